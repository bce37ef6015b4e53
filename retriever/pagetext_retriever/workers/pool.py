"""Extraction runs in processes that can be killed, so that a page can only ever fail itself.

Slow tasks never hold every extractor. A task cannot be known to be slow until it runs, so each starts on trial. If it
outlasts its trial it needs a slow slot, and with none free it is stopped, and starts again when there is one.
"""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from pagetext_common.errors import Code, PageError
from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.metrics import EXTRACT_SECONDS
from pagetext_retriever.model.document import Redirect, seconds_limit
from pagetext_retriever.scheduling.gates import Gate, Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.workers.process import Died, Extractor, OutOfTime
from pagetext_retriever.workers.task import Task, Thin

Result = bytes | Draft | Redirect | Thin

# In seconds of CPU. PDFs and large pages are suspects: few of them line up at once, and their trial is short.
_TRIAL, _SUSPECTS_TRIAL = 2.0, 0.5
_SUSPECT_BYTES, _SURELY_SLOW_BYTES = 1 << 20, 8 << 20
_LOOK_SECONDS = 0.1
_STALLED_SECONDS = 30


class _NoSlowSlot(Exception):
    pass


class Extractors:
    def __init__(self, settings: RetrieverSettings) -> None:
        self._settings = settings
        self._all = Gate(settings.extractors, "extractor")
        self._slow, self._suspects = (Gate(max(1, settings.extractors - 1), "extractor") for _ in range(2))
        self._idle: list[Extractor] = []
        self._busy: set[Extractor] = set()

    async def run(self, task: Task, ticket: Ticket, on_start: Callable[[], object] = bool) -> Result:
        size = task.document.size if task.document else 0
        suspect = task.kind == "pdf" or size > _SUSPECT_BYTES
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
        for extractor in (*self._idle, *self._busy):
            extractor.kill()

    async def _run(self, task: Task, ticket: Ticket, on_start: Callable[[], object], trial: float | None) -> Result:
        async with self._all.slot(ticket):
            ticket.activity = "extracting"
            on_start()
            try:
                with EXTRACT_SECONDS.labels(task.kind).time():
                    try:
                        return await self._attempt(task, ticket, trial)
                    except Died:  # Something else may have killed the extractor.
                        return await self._attempt(task, ticket, trial)
            except OutOfTime:
                limit = f"{seconds_limit(task.kind, self._settings):g} s of CPU"
                message = f"The document took over {limit} to extract. Open it in a browser instead."
            except (MemoryError, Died):
                limit = self._settings.extractor_memory_bytes.human_readable()
                message = f"The document crashed its extractor or needed over {limit}. Open it in a browser instead."
            raise PageError(Code.UNREADABLE, message)

    async def _attempt(self, task: Task, ticket: Ticket, trial: float | None) -> Result:
        extractor, seconds = await self._take(), seconds_limit(task.kind, self._settings)
        work = asyncio.create_task(
            extractor.run(replace(task, document=task.document and task.document.loaded()), seconds)
        )
        try:
            await self._watch(work, extractor, ticket, trial)
            return work.result()
        finally:
            self._busy.discard(extractor)
            if work.done() and isinstance(work.exception(), PageError | None):
                self._idle.append(extractor)
            else:
                work.cancel()
                extractor.kill()

    async def _take(self) -> Extractor:
        while self._idle and not self._idle[-1].is_alive:
            self._idle.pop().kill()
        memory = int(self._settings.extractor_memory_bytes)
        self._busy.add(extractor := self._idle.pop() if self._idle else await Extractor.start(memory))
        return extractor

    async def _watch(
        self, work: asyncio.Task[Result], extractor: Extractor, ticket: Ticket, trial: float | None
    ) -> None:
        before = last = extractor.cpu_seconds()
        stalled = 0.0
        while not (await asyncio.wait([work], timeout=_LOOK_SECONDS))[0]:
            now = extractor.cpu_seconds()
            stalled, last = stalled + _LOOK_SECONDS if now == last else 0, now
            if stalled > _STALLED_SECONDS:
                raise PageError(Code.UNAVAILABLE, "The server is too busy to extract this. Ask again.", retry_after=1)
            if trial and now - before > trial and not self._slow.is_held_by(ticket):
                if self._slow.is_full:
                    raise _NoSlowSlot
                await self._slow.enter(ticket)
                self._suspects.leave(ticket)
