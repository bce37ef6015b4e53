"""The object store as a retriever uses it: read before the site, and written behind the commit."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from cachetools import TTLCache
from prometheus_client import Gauge

from pagetext_common.exchange import Purge
from pagetext_common.tasks import spawn
from pagetext_common.urls import digest
from pagetext_retriever.model.kinds import kind_of_key
from pagetext_retriever.model.records import Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.objects import marks
from pagetext_retriever.objects.bucket import Bucket, ObjectFault
from pagetext_retriever.objects.pages import PageObjects
from pagetext_retriever.objects.purging import delete_objects
from pagetext_retriever.store.access import Store, StoreFault
from pagetext_retriever.store.copies import RawRow
from pagetext_retriever.store.purges import Mark

log = logging.getLogger(__name__)

_WRITE_EVERY_SECONDS, _RETRY_SECONDS, _NOTE_RUNNING_SECONDS = 0.5, 5, 10
_MOST_TRACKED, _STRAYS_AT_ONCE = 50_000, 16
_WAITING = Gauge("pagetext_object_store_waiting_rows", "Rows that are not in the object store yet.")


class ObjectStore:
    def __init__(
        self, address: str, folder: Path, store: Store, keep_snapshots: bool, on_purge: Callable[[], object]
    ) -> None:
        """`on_purge` is called when another retriever's mark has removed pages here."""
        self._bucket, self._store, self._copies = Bucket(address), store, store.copies
        self._pages = PageObjects(self._bucket, store, keep_snapshots)
        self._marks, self._writing = marks.Marks(self._bucket, folder, store, on_purge), asyncio.Lock()
        self._copies.turn_on(digest(address)[:8])
        self._restoring: dict[str, asyncio.Task[None]] = {}
        self._catching_up: asyncio.Task[bool] | None = None
        # Both by digest: what had no object just now, and what could not be looked for.
        self._absent: TTLCache[str, bool] = TTLCache(_MOST_TRACKED, 30)
        self._unseen: TTLCache[str, bool] = TTLCache(_MOST_TRACKED, 24 * 3600)
        self.is_down = self._writes_fail = False
        self._task: asyncio.Task[None] | None = None
        _WAITING.set_function(self._copies.count_waiting)

    async def start(self) -> None:
        self._marks.distrust_if_away()
        if not await self._try(self._marks.read) and self._store.trusted is not None:
            log.warning("purges may have been missed, so stored pages are not served until the object store answers")
        self._marks.note_running()
        self._task = spawn(self._run())

    def stop(self) -> None:
        """What waits to be written is found again at the next start."""
        self._marks.note_running()
        if self._task:
            self._task.cancel()

    async def get(self, url: str) -> Record | None:
        """The store's record, after the page's objects have been restored if it had no copy. Raises StoreFault."""
        record = await self._store.get(url)
        if (record and record.payload) or kind_of_key(url).is_polled or digest(url) in self._absent:
            return record
        await self.restore(url)
        return record if digest(url) in self._absent else await self._store.get(url)

    async def restore(self, url: str) -> None:
        """Adds to the store the copies that it lacks. After a fault the page is unseen."""
        if url not in self._restoring:
            self._restoring[url] = task = spawn(self._restore(url))
            task.add_done_callback(lambda _: self._restoring.pop(url))
        await asyncio.wait([self._restoring[url]])

    def is_unseen(self, url: str) -> bool:
        """Whether the object store could not be read, and may hold a better answer."""
        return digest(url) in self._unseen

    async def catch_up(self) -> None:
        """Reads the latest purges, so that a visit which begins now knows of them."""
        if not self.is_down:
            if not self._catching_up or self._catching_up.done():
                self._catching_up = spawn(self._try(partial(self._marks.read, marks.BEFORE_WORK_SECONDS)))
            await asyncio.wait([self._catching_up])

    async def snapshot(self, url: str, record: Record) -> Snapshot | None:
        """For a row that has lost its own. Raises ObjectFault."""
        if self.is_down:
            raise ObjectFault(TimeoutError())
        try:
            return await self._pages.snapshot(url, record)
        except ObjectFault as fault:
            self._note(fault)
            raise

    def purge(self, purge: Purge) -> asyncio.Task[int]:
        """The task gives the number of pages whose objects it deleted, or raises ObjectFault."""

        async def delete() -> int:
            await self._marks.write(Mark.of(purge))
            async with self._writing:
                return await delete_objects(self._bucket, purge, self._store.purges)

        return spawn(delete())

    async def _restore(self, url: str) -> None:
        async def look() -> None:
            if not await self._pages.restore(url):
                self._absent[digest(url)] = True

        await self.catch_up()
        if not self.is_down and await self._try(look):
            self._unseen.pop(digest(url), None)
        else:
            self._unseen[digest(url)] = True

    async def _run(self) -> None:
        noted_at = time.monotonic()
        while True:
            await asyncio.sleep(_RETRY_SECONDS if self.is_down or self._writes_fail else _WRITE_EVERY_SECONDS)
            while await self._has_read_marks() and self._has_work():
                if not await self._try(self._write_some) or self._writes_fail:
                    break
            if time.monotonic() > noted_at + _NOTE_RUNNING_SECONDS:
                self._marks.note_running()
                noted_at = time.monotonic()

    def _has_work(self) -> bool:
        return bool(self._copies.waiting or self._store.stray or self._writes_fail)

    async def _has_read_marks(self) -> bool:
        seconds = 0 if self.is_down else marks.BEFORE_WORK_SECONDS if self._has_work() else marks.EVERY_SECONDS
        if (has_read := await self._try(partial(self._marks.read, seconds))) and self.is_down and not seconds:
            log.info("the object store is back")
            self.is_down = False
        return has_read

    async def _try(self, step: Callable[[], Awaitable[object]]) -> bool:
        try:
            await step()
        except ObjectFault as fault:
            self._note(fault)
        except StoreFault:
            pass  # It is logged already.
        except Exception:
            log.exception("the object store met a fault in pagetext")
        else:
            return True
        return False

    def _note(self, fault: ObjectFault) -> None:
        if not self.is_down:
            log.warning("the object store is skipped for now: %s", fault)
        self.is_down = True

    async def _write_some(self) -> None:
        async with self._writing:
            rows: list[RawRow] = await self._store.call(self._copies.take)
            strays = list(islice(self._store.stray.copy(), _STRAYS_AT_ONCE))
            work = [*map(self._write, rows), *map(self._tidy_stray, strays)]
            errors = await asyncio.gather(*work, return_exceptions=True)
            written = [row.key for row, error in zip(rows, errors, strict=False) if not error]
            await self._store.call(partial(self._copies.settle, written))
        # A store that is full, or that refuses one object, is still read.
        error = next(filter(None, errors), None)
        if error and not self._writes_fail:
            trace = None if isinstance(error, ObjectFault | StoreFault) else error
            log.warning("a write to the object store failed, and will be tried again: %s", error, exc_info=trace)
        self._writes_fail = bool(error)

    async def _write(self, row: RawRow) -> None:
        """Unless the page had no object just now, another server may have written copies that this one lacks."""
        if (url := await self._pages.write(row)) and not self._absent.pop(digest(url), False):
            await self._pages.restore(url, tidy=True)
            self._unseen.pop(digest(url), None)

    async def _tidy_stray(self, url: str) -> None:
        with suppress(StoreFault):
            await self._pages.restore(url, tidy=True)
        self._store.stray.pop(url, None)
