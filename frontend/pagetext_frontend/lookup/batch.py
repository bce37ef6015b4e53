"""The outcomes of one request, as they come in."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from itertools import filterfalse

from pagetext_common.errors import Code, Failure
from pagetext_common.tasks import spawn
from pagetext_frontend.model.outcomes import Outcome
from pagetext_frontend.request_log import count_results

# Added to the client's wait, to fail over from a frozen retriever. The frontend cannot answer `pending` by itself:
# that promises a stored claim, which only a retriever can write.
_GRACE = 5.0
# In a streamed batch, failures this close together are rechecked together.
_GATHER_SECONDS = 0.05
_NO_ANSWER = Failure(Code.UNAVAILABLE, "The page's retriever did not answer in time. Ask again shortly.", retry_after=2)

Recheck = Callable[[Mapping[str, Outcome]], Awaitable[Mapping[str, Outcome]]]
"""Takes outcomes by key, and returns a better one for those that have one."""


class Batch:
    """Its lookups continue if the client disconnects."""

    def __init__(self, known: list[Outcome | None], wait: float, recheck: Recheck | None = None) -> None:
        self.outcomes: list[Outcome] = [outcome or _NO_ANSWER for outcome in known]
        self.deadline = time.monotonic() + wait
        self._open = {index for index, outcome in enumerate(known) if outcome is None}
        self._ready = list(filterfalse(self._open.__contains__, range(len(known))))
        self._progress = asyncio.Event()
        self.recheck = recheck
        self._held: dict[str, tuple[list[int], Outcome]] = {}
        self._recheck_timer: asyncio.TimerHandle | None = None
        self._is_streamed = True

    def settle(self, indexes: list[int], outcome: Outcome) -> None:
        for index in indexes:
            self.outcomes[index] = outcome
        self._open.difference_update(indexes)
        self._ready += indexes
        self._progress.set()
        if self._held:
            self._schedule_recheck()

    def hold(self, key: str, indexes: list[int], outcome: Outcome) -> None:
        """Settles on this outcome, unless the recheck finds something better in time."""
        for index in indexes:
            self.outcomes[index] = outcome
        self._held[key] = indexes, outcome
        self._schedule_recheck()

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
        self._is_streamed = False
        async for _ in self.as_ready():
            pass
        return self.outcomes

    def _schedule_recheck(self) -> None:
        """Now if no other page is open. Otherwise it waits for more failures, though only briefly in a stream."""
        if sum(len(indexes) for indexes, _ in self._held.values()) == len(self._open):
            self._start_recheck()
        elif not self._recheck_timer:
            delay = _GATHER_SECONDS if self._is_streamed else self.deadline + _GRACE / 2 - time.monotonic()
            self._recheck_timer = asyncio.get_running_loop().call_later(delay, self._start_recheck)

    def _start_recheck(self) -> None:
        if self._recheck_timer:
            self._recheck_timer.cancel()
        held, self._held, self._recheck_timer = self._held, {}, None
        spawn(self._settle_held(held))

    async def _settle_held(self, held: Mapping[str, tuple[list[int], Outcome]]) -> None:
        better: Mapping[str, Outcome] = {}
        try:
            if self.recheck:
                better = await self.recheck({key: outcome for key, (_, outcome) in held.items()})
        finally:
            for key, (indexes, outcome) in held.items():
                self.settle(indexes, better.get(key, outcome))
