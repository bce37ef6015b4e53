"""Extraction runs in processes that can be killed, so that a page can only ever fail itself.

Slow tasks never hold every extractor. A task cannot be known to be slow until it runs, so each starts on trial. If it
outlasts its trial it needs a slow slot, and with none free it is stopped, and starts again when there is one.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from itertools import chain

from pagetext_common.errors import Code, PageError
from pagetext_retriever.metrics import EXTRACT_SECONDS
from pagetext_retriever.scheduling.gates import Gate, Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.workers.process import Died, Extractor, OutOfTime
from pagetext_retriever.workers.task import Extracted, Task

# In seconds of CPU. Slow kinds and large pages are suspects: few of them line up at once, and their trial is short.
_TRIAL, _SUSPECTS_TRIAL = 2.0, 0.5
_SUSPECT_BYTES, _SURELY_SLOW_BYTES = 1 << 20, 8 << 20
_SAMPLE_SECONDS = 0.1
_STALLED_SECONDS = 30

OnStart = Callable[[], object] | None


class _NoSlowSlot(Exception):
    pass


class Extractors:
    def __init__(self, settings: RetrieverSettings) -> None:
        self._settings = settings
        self._all = Gate(settings.extractors, "extractor")
        self._slow, self._suspects = (Gate(max(1, settings.extractors - 1), "extractor") for _ in range(2))
        self._idle: defaultdict[str, list[Extractor]] = defaultdict(list)
        """By the kind that they are kept for, or under "" for all others."""
        self._busy: set[Extractor] = set()

    async def run(self, task: Task, ticket: Ticket, on_start: OnStart = None) -> Extracted:
        size = task.document.size if task.document else 0
        suspect = task.kind.is_slow or size > _SUSPECT_BYTES
        try:
            if size <= _SURELY_SLOW_BYTES:
                async with self._suspects.slot(ticket) if suspect else nullcontext():
                    return await self._run(task, ticket, on_start, _SUSPECTS_TRIAL if suspect else _TRIAL)
        except _NoSlowSlot:
            pass
        finally:
            self._slow.leave(ticket)
        async with self._slow.slot(ticket):
            return await self._run(task, ticket, on_start, None)

    def close(self) -> None:
        for extractor in chain(*self._idle.values(), self._busy):
            extractor.kill()

    async def _run(self, task: Task, ticket: Ticket, on_start: OnStart, trial: float | None) -> Extracted:
        seconds = float(getattr(self._settings, task.kind.cpu_setting))
        async with self._all.slot(ticket):
            ticket.activity = "extracting"
            if on_start:
                on_start()
            try:
                with EXTRACT_SECONDS.labels(task.kind.name).time():
                    try:
                        return await self._attempt(task, ticket, trial, seconds)
                    except Died:  # Something else may have killed the extractor.
                        return await self._attempt(task, ticket, trial, seconds)
            except OutOfTime:
                message = f"The document took over {seconds:g} s of CPU to extract. Open it in a browser instead."
            except (MemoryError, Died):
                limit = self._settings.extractor_memory_bytes.human_readable()
                message = f"The document crashed its extractor or needed over {limit}. Open it in a browser instead."
            raise PageError(Code.UNREADABLE, message)

    async def _attempt(self, task: Task, ticket: Ticket, trial: float | None, seconds: float) -> Extracted:
        idle = self._idle[task.kind.name if task.kind.has_own_extractors else ""]
        extractor = await self._take(idle)
        work = asyncio.create_task(extractor.run(task, seconds))
        try:
            await self._watch(work, extractor, ticket, trial, seconds)
            return work.result()
        finally:
            self._busy.discard(extractor)
            if work.done() and isinstance(work.exception(), PageError | None):
                idle.append(extractor)
            else:
                work.cancel()
                extractor.kill()

    async def _take(self, idle: list[Extractor]) -> Extractor:
        while idle and not idle[-1].is_alive:
            idle.pop().kill()
        memory = int(self._settings.extractor_memory_bytes)
        self._busy.add(extractor := idle.pop() if idle else await Extractor.start(memory))
        return extractor

    async def _watch(
        self, work: asyncio.Task[Extracted], extractor: Extractor, ticket: Ticket, trial: float | None, seconds: float
    ) -> None:
        """Samples the task's CPU time, with that of its child processes, which the kernel's own timer leaves out."""
        before, used, stalled = extractor.cpu_seconds(), 0.0, 0.0
        while not (await asyncio.wait([work], timeout=_SAMPLE_SECONDS))[0]:
            last_used, used = used, extractor.cpu_seconds(running_children=True) - before
            stalled = stalled + _SAMPLE_SECONDS if used == last_used else 0
            if used > seconds:
                raise OutOfTime
            if stalled > _STALLED_SECONDS:
                raise PageError(Code.UNAVAILABLE, "The server is too busy to extract this. Ask again.", retry_after=1)
            if trial and used > trial and not self._slow.is_held_by(ticket):
                if self._slow.is_full:
                    raise _NoSlowSlot
                await self._slow.enter(ticket)
                self._suspects.leave(ticket)
