"""The outcomes of one request, as they come in."""

import asyncio
import time
from collections.abc import AsyncIterator
from itertools import filterfalse

from pagetext_common.errors import Code, Failure
from pagetext_frontend.model.outcomes import Outcome
from pagetext_frontend.request_log import count_results

# On top of the client's wait: time to pass a frozen retriever. Only a retriever may say `pending`, which is a promise.
_GRACE = 5.0
_NO_ANSWER = Failure(Code.UNAVAILABLE, "The page's retriever did not answer in time. Ask again shortly.", retry_after=2)


class Batch:
    """The asks behind it go on if the client leaves."""

    def __init__(self, known: list[Outcome | None], wait: float) -> None:
        self.outcomes: list[Outcome] = [outcome or _NO_ANSWER for outcome in known]
        self.deadline = time.monotonic() + wait
        self._open = {index for index, outcome in enumerate(known) if outcome is None}
        self._ready = list(filterfalse(self._open.__contains__, range(len(known))))
        self._progress = asyncio.Event()

    def settle(self, indexes: list[int], outcome: Outcome) -> None:
        for index in indexes:
            self.outcomes[index] = outcome
        self._open.difference_update(indexes)
        self._ready += indexes
        self._progress.set()

    async def as_ready(self) -> AsyncIterator[list[int]]:
        """Yields every index once, in groups."""
        while self._open or self._ready:
            if not self._ready:
                self._progress.clear()
                try:
                    await asyncio.wait_for(self._progress.wait(), self.deadline + _GRACE - time.monotonic())
                except TimeoutError:
                    yield sorted(self._open.union(self._ready))
                    break
            ready, self._ready = self._ready, []
            yield ready
        count_results(self.outcomes)

    async def complete(self) -> list[Outcome]:
        async for _ in self.as_ready():
            pass
        return self.outcomes
