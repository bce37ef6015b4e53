"""The object store as a retriever uses it: read before the site, and written behind the commit."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cachetools import TTLCache
from prometheus_client import Gauge

from pagetext_common.exchange import Purge
from pagetext_common.tasks import spawn
from pagetext_common.urls import digest, host_of
from pagetext_retriever.model.kinds import kind_of_key
from pagetext_retriever.model.records import Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.objects import layout
from pagetext_retriever.objects.bucket import ANSWER_SECONDS, Bucket, ObjectFault
from pagetext_retriever.objects.purging import delete_objects
from pagetext_retriever.objects.writer import Writer
from pagetext_retriever.store.access import Store, StoreFault, Write
from pagetext_retriever.store.copies import RawRow
from pagetext_retriever.store.purges import PurgeMark
from pagetext_retriever.store.rows import BAD_ROW, decode_record, decode_snapshot

log = logging.getLogger(__name__)

_WRITE_EVERY_SECONDS, _MARKS_EVERY_SECONDS, _RETRY_SECONDS = 0.5, 60, 5
# Marks are listed from this long before the last look, in case another machine's clock is behind.
_CLOCK_SKEW_SECONDS = 3600
_MOST_TRACKED = 50_000
_WAITING = Gauge("pagetext_object_store_waiting_rows", "Rows that are not in the object store yet.")


class LastingCopies:
    def __init__(self, address: str, store: Store, keep_snapshots: bool, on_purge: Callable[[], object]) -> None:
        """`on_purge` is called when another retriever's mark has removed pages here."""
        self._bucket, self._store, self._copies = Bucket(address), store, store.copies
        self._keep_snapshots, self._on_purge = keep_snapshots, on_purge
        self._writer, self._writing = Writer(self._bucket, self._copies.purges, keep_snapshots), asyncio.Lock()
        self._copies.turn_on(digest(address)[:8])
        self._restoring: dict[str, asyncio.Task[None]] = {}
        # Both by digest: what had no object just now, and what was fetched without a look.
        self._absent: TTLCache[str, bool] = TTLCache(_MOST_TRACKED, 30)
        self._unseen: TTLCache[str, bool] = TTLCache(_MOST_TRACKED, 24 * 3600)
        self._is_down, self._writes_fail, self._marks_read_at = False, False, 0.0
        self._task: asyncio.Task[None] | None = None
        _WAITING.set_function(self._copies.count_waiting)

    async def start(self) -> None:
        await self._try(self._read_marks)
        self._task = spawn(self._run())

    def stop(self) -> None:
        """What waits to be written is found again at the next start."""
        if self._task:
            self._task.cancel()

    async def get(self, url: str) -> Record | None:
        """The store's record, after the object has been restored to it if it had no copy. Raises StoreFault."""
        record = await self._store.get(url)
        if (record and record.payload) or kind_of_key(url).is_polled or digest(url) in self._absent:
            return record
        if url not in self._restoring:
            self._restoring[url] = task = spawn(self._restore(url, record.revision if record else 0))
            task.add_done_callback(lambda _: self._restoring.pop(url))
        await asyncio.wait([self._restoring[url]])
        return record if digest(url) in self._absent else await self._store.get(url)

    @property
    def is_down(self) -> bool:
        return self._is_down

    def is_unseen(self, url: str) -> bool:
        """Whether the object store was passed by, and may hold a better answer."""
        return digest(url) in self._unseen

    async def snapshot(self, url: str) -> Snapshot | None:
        """For a row that has lost its own."""
        with suppress(ObjectFault):
            return found[1] if (found := await self._read(url)) else None
        return None

    def purge(self, purge: Purge) -> asyncio.Task[int]:
        """It holds here at once. The task gives the number of objects that it deleted, or raises ObjectFault."""
        name, now = PurgeMark.of(purge, 0).low, time.time()
        self._copies.purges.add(name, now)

        async def delete() -> int:
            await self._bucket.put(layout.mark_path(now, name))
            async with self._writing:
                return await delete_objects(self._bucket, purge)

        return spawn(delete())

    async def _read(self, url: str) -> tuple[Record, Snapshot | None] | None:
        key = digest(url)
        if self._is_down:
            raise ObjectFault(TimeoutError())
        try:
            found = await self._bucket.get(layout.page_path(host_of(url), key), ANSWER_SECONDS)
        except ObjectFault as fault:
            self._note(fault)
            raise
        with suppress(*BAD_ROW):
            row = layout.unpack(key, found.content if found else b"")
            record, snapshot = decode_record(url, key, row.value, has_snapshot=False), None
            with suppress(*BAD_ROW):
                snapshot = decode_snapshot(key, row.snapshot) if self._keep_snapshots else None
            return None if self._copies.purges.covers(key, record) else (record, snapshot)
        return None

    async def _restore(self, url: str, revision: int) -> None:
        try:
            found = await self._read(url)
        except ObjectFault:
            self._unseen[digest(url)] = True
            return
        self._unseen.pop(digest(url), None)
        if found:
            with suppress(StoreFault):
                await self._store.commit(Write(url, revision, replace(found[0], revision=0), found[1], copy="restored"))
        else:
            self._absent[digest(url)] = True

    async def _run(self) -> None:
        while True:
            await asyncio.sleep(_RETRY_SECONDS if self._is_down or self._writes_fail else _WRITE_EVERY_SECONDS)
            while await self._has_read_marks() and (self._copies.waiting or self._writes_fail):
                if not await self._try(self._write_some) or self._writes_fail:
                    break

    async def _has_read_marks(self) -> bool:
        """They are read every minute, and after any fault."""
        is_recent = 0 <= time.time() - self._marks_read_at < _MARKS_EVERY_SECONDS
        return (is_recent and not (self._is_down or self._writes_fail)) or await self._try(self._read_marks)

    async def _try(self, step: Callable[[], Awaitable[None]]) -> bool:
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
        if not self._is_down:
            log.warning("the object store is passed by for now: %s", fault)
        self._is_down = True

    async def _read_marks(self) -> None:
        now, after = time.time(), layout.mark_path(self._marks_read_at - _CLOCK_SKEW_SECONDS)
        async for paths in self._bucket.list(layout.PURGES, after, ANSWER_SECONDS if self._task is None else 10):
            marks = list(filter(None, map(layout.read_mark, paths)))
            if await self._store.call(partial(self._copies.apply_marks, marks)):
                self._on_purge()
        if self._is_down:
            log.info("the object store is back")
        self._is_down, self._marks_read_at = False, now

    async def _write_some(self) -> None:
        async with self._writing:
            rows: list[RawRow] = await self._store.call(self._copies.take)
            writes = (self._writer.write(row, self._absent.pop(row.key, False)) for row in rows)
            results = dict(
                zip((row.key for row in rows), await asyncio.gather(*writes, return_exceptions=True), strict=True)
            )
            done = {key: result for key, result in results.items() if isinstance(result, bool)}
            await self._store.call(partial(self._copies.settle, done))
        for key in done:
            self._unseen.pop(key, None)
        # A store that is full, or that refuses one object, is still read.
        errors = [result for result in results.values() if isinstance(result, BaseException)]
        if errors and not self._writes_fail:
            trace = None if isinstance(errors[0], ObjectFault) else errors[0]
            log.warning("a write to the object store failed, and will be tried again: %s", errors[0], exc_info=trace)
        self._writes_fail = bool(errors)
