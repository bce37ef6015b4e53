"""Extraction runs in processes that can be killed, so that a page can only ever fail itself."""

import asyncio
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from pebble import ProcessExpired, ProcessPool

from pagetext_common.errors import Code, PageError
from pagetext_retriever.jobs.gates import Gate
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.workers.limits import confine, then_shrink

T = TypeVar("T")


class Extractors:
    def __init__(self, settings: RetrieverSettings) -> None:
        self._settings = settings
        self.gate = Gate(settings.extractors, "extractor")
        # numpy's thread pool would take most of an extractor's address space.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(["pagetext_retriever.workers.preload"])
        self._pool: ProcessPool | None = None
        self._starting = asyncio.Lock()

    async def run(self, seconds: float, work: Callable[[], T]) -> T:
        """Call this while holding a slot of `gate`."""
        try:
            try:
                return await self._attempt(seconds, work)
            except (ProcessExpired, BrokenProcessPool):
                return await self._attempt(seconds, work)  # Something else may have killed the extractor.
        except TimeoutError:
            raise PageError(Code.UNREADABLE, f"The document took over {seconds:g} s to extract.") from None
        except (MemoryError, ProcessExpired):
            limit = self._settings.extractor_memory_bytes.human_readable()
            raise PageError(Code.UNREADABLE, f"The document crashed its extractor or needed over {limit}.") from None

    def close(self) -> None:
        if self._pool:
            self._pool.stop()
            self._pool.join()

    async def _attempt(self, seconds: float, work: Callable[[], T]) -> T:
        async with self._starting:
            # pebble gives up its whole pool when an idle extractor is killed.
            if not (self._pool and self._pool.active):
                self._pool = await asyncio.to_thread(self._new_pool)
        return await asyncio.wrap_future(self._pool.schedule(then_shrink, [work], timeout=seconds))

    def _new_pool(self) -> ProcessPool:
        """Blocks until the extractors have loaded."""
        self.close()
        memory = int(self._settings.extractor_memory_bytes)
        pool = ProcessPool(self._settings.extractors, initializer=confine, initargs=[memory], context=self._context)
        pool.schedule(bool).result()
        return pool
