"""Clients take turns at binding, so that a long book delays another client's by moments."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from pagetext_frontend.model.refusals import Refusal

_TURNS_AT_ONCE, _TURN_SECONDS = 2, 0.25
# Each book that is begun holds a temporary file.
_BOOKS_FOR_A_CLIENT, _SECONDS_IN_LINE = 4, 10


@dataclass
class _Share:
    books: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_BOOKS_FOR_A_CLIENT))
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)


class Turns:
    def __init__(self, seconds_in_line: float = _SECONDS_IN_LINE) -> None:
        self._turns, self._seconds_in_line = asyncio.Semaphore(_TURNS_AT_ONCE), seconds_in_line
        self._shares = WeakValueDictionary[str, _Share]()

    async def run(self, client: str, steps: Iterator[None]) -> None:
        """Takes the steps in a thread. A client has one turn at a time, and then goes to the back of the line."""
        share = self._shares.setdefault(client, _Share())
        try:
            await asyncio.wait_for(share.books.acquire(), self._seconds_in_line)
        except TimeoutError:
            message = "The server is busy with this client's other books. Ask again shortly."
            raise Refusal(503, message, {"Retry-After": "5"}) from None
        try:
            has_more = True
            while has_more:
                async with share.turn, self._turns:
                    has_more = await asyncio.to_thread(_take_turn, steps)
        finally:
            share.books.release()


def _take_turn(steps: Iterator[None]) -> bool:
    """Whether there may be more steps."""
    end = time.monotonic() + _TURN_SECONDS
    return any(time.monotonic() > end for _ in steps)
