"""Spaces calls evenly, so that they stay under a rate in any minute."""

import asyncio
import math
import time

from pagetext_common.exchange import WaitingFor
from pagetext_retriever.scheduling.gates import Gate, Ticket

# A second is added for calls that take unequal times to arrive.
_MINUTE = 61


class Pace:
    def __init__(self, per_minute: float, reason: WaitingFor) -> None:
        # A whole number of calls, or several retrievers' fractions could add up past the rate.
        self._interval = _MINUTE / max(math.ceil(per_minute) - 1, per_minute / 2)
        self._gate, self._next, self._paused_until = Gate(1, reason), 0.0, 0.0

    @property
    def is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)

    async def turn(self, ticket: Ticket) -> None:
        """Returns when the ticket may make one call."""
        async with self._gate.slot(ticket):
            ticket.activity = "waiting"
            while (left := max(self._next, self._paused_until) - time.monotonic()) > 0:
                await asyncio.sleep(left)
            self._next, ticket.activity = time.monotonic() + self._interval, "fetching"
