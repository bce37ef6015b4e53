"""The store as the event loop uses it. One thread does each thing in the order asked."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache
from prometheus_client import Counter

from pagetext_common.exchange import Purge
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.store.database import is_damage
from pagetext_retriever.store.rows import new_revision
from pagetext_retriever.store.tables import Tables, Write

__all__ = ["OnChange", "Store", "StoreFault", "Write"]

log = logging.getLogger(__name__)

T = TypeVar("T")

_FAULTS = Counter("pagetext_store_faults", "Reads and writes that the store failed: a full disk or a damaged file.")
_UNSAVED_BYTES = 32 << 20
# SQLite's oldest limit on a statement's values is 999.
_MOST_TOGETHER = 500
_EVERY_PAGE = "*"

OnChange = Callable[[Collection[str] | None], object]
"""Is given the digests of the pages that changed or went, or None if all did."""


class StoreFault(Exception):
    """The store could not be read or written. It may well hold the page."""


class _Task(NamedTuple):
    operation: Callable[[list[Any]], Sequence[Any]]
    """Takes the items of the tasks that come together, and gives a result or a StoreFault for each."""
    item: object
    result: asyncio.Future[Any]


class _Held(NamedTuple):
    """A record that the disk refused."""

    record: Record
    over: int
    """The revision of the row that it stands in for."""


class Store:
    def __init__(self, folder: Path, budget: int, on_change: OnChange | None = None) -> None:
        self._tables, self._on_change = Tables(folder, budget), on_change
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[_Task] = []
        # What the disk did not take is kept a while, or a handed-off link could never be collected.
        self._held: LRUCache[str, _Held] = LRUCache(_UNSAVED_BYTES, lambda held: len(held.record.payload) + 1000)

    async def open(self, keep_snapshots: bool, keep_days: int = 30) -> list[Claim]:
        """Gives the claims, and goes on to apply settings that have changed."""
        claims = await self._call(lambda: self._attempt(self._tables.claims) or [])
        if not keep_snapshots:
            self._call(self._tables.drop_all_snapshots)
        self._call(self._tables.make_room)
        return claims

    def get(self, url: str) -> asyncio.Future[Record | None]:
        """Raises StoreFault."""
        return self._ask(self._read, url)

    def is_saved(self, url: str) -> bool:
        return url not in self._held

    def snapshot(self, url: str) -> asyncio.Future[Snapshot | None]:
        """Raises StoreFault."""
        return self._call(lambda: self._tables.snapshot(url) if self.is_saved(url) else None)

    def commit(self, write: Write) -> asyncio.Future[Record | None]:
        """Gives the record as stored or, if the disk refuses it, as held in memory.

        Gives None, and changes nothing, if a revision that it names is not the present one or cannot be checked.
        """
        return self._call(lambda: self._commit(write))

    def save(self, url: str, record: Record, snapshot: Snapshot | None = None) -> asyncio.Future[Record | None]:
        return self._call(lambda: self._commit(Write(url, self._revision(url) or 0, record, snapshot)))

    def amend(self, url: str, old: Record, new: Record) -> None:
        self.commit(Write(url, old.revision, new))

    def claim(self, claim: Claim) -> asyncio.Future[bool]:
        return self._ask(self._claim, claim)

    def release(self, url: str) -> asyncio.Future[bool]:
        return self._ask(self._release, url)

    def purge(self, purge: Purge) -> asyncio.Future[set[str]]:
        """Gives the digests of the pages that it removed. Raises StoreFault."""

        def remove() -> set[str]:
            self._held.clear()
            return self._tables.purge(purge)

        return self._call(remove)

    def close(self) -> None:
        self._thread.shutdown()
        self._perform(self._waiting)
        self._attempt(self._tables.write_uses)
        self._tables.database.close()

    def _read(self, urls: list[str]) -> list[Record | StoreFault | None]:
        stored = self._attempt(lambda: self._tables.records(urls))
        if stored is None:
            return [self._held[url].record if url in self._held else StoreFault() for url in urls]
        for url, record in zip(urls, stored, strict=True):
            if url in self._held and self._held[url].over != (record.revision if record else 0):
                del self._held[url]
        return [self._held[url].record if url in self._held else row for url, row in zip(urls, stored, strict=True)]

    def _revision(self, url: str) -> int | None:
        (record,) = self._read([url])
        return None if isinstance(record, StoreFault) else record.revision if record else 0

    def _commit(self, write: Write) -> Record | None:
        url = write.url
        if write.source and self._revision(write.source[0]) != write.source[1]:
            return None
        if (self._revision(url) or 0) != write.revision:
            return None
        over = self._held[url].over if url in self._held else write.revision

        def save() -> Record | None:
            (row,) = self._tables.records([url])
            return self._tables.save(digest(url), write) if (row.revision if row else 0) == over else None

        record = self._attempt(save)
        self._held.pop(url, None)
        if not record:
            record = replace(write.record, has_snapshot=False, revision=new_revision())
            self._tables.changed.append(digest(url))
            with suppress(ValueError):  # Too large.
                self._held[url] = _Held(record, over)
        return record

    def _claim(self, claims: list[Claim]) -> list[bool]:
        def write() -> bool:
            self._tables.claim(claims)
            self._attempt(self._tables.make_room)
            return True

        return [bool(self._attempt(write))] * len(claims)

    def _release(self, urls: list[str]) -> list[bool]:
        def write() -> bool:
            self._tables.release(urls)
            return True

        return [bool(self._attempt(write))] * len(urls)

    def _call(self, call: Callable[[], T]) -> asyncio.Future[T]:
        return self._ask(lambda _: [call()], None)

    def _ask(self, operation: Callable[[list[Any]], Sequence[T | StoreFault]], item: object) -> asyncio.Future[T]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._send)
        self._waiting.append(task := _Task(operation, item, loop.create_future()))
        return task.result

    def _send(self) -> None:
        waiting, self._waiting = self._waiting, []
        for start in range(0, len(waiting), _MOST_TOGETHER):
            self._thread.submit(self._perform, waiting[start : start + _MOST_TOGETHER])

    def _perform(self, tasks: list[_Task]) -> None:
        for operation, group in groupby(tasks, lambda task: task.operation):
            together = list(group)
            results = self._attempt(lambda: operation([task.item for task in together]))  # noqa: B023
            self._attempt(self._tables.tidy)
            changed, self._tables.changed = self._tables.changed, []
            with suppress(RuntimeError):  # The loop has ended.
                together[0].result.get_loop().call_soon_threadsafe(self._deliver, together, results, changed)

    def _deliver(self, tasks: list[_Task], results: Sequence[Any] | None, changed: list[str]) -> None:
        if changed and self._on_change:
            self._on_change(None if _EVERY_PAGE in changed else changed)
        for task, result in zip(tasks, results or [StoreFault() for _ in tasks], strict=True):
            if task.result.cancelled():
                continue
            if isinstance(result, StoreFault):
                task.result.set_exception(result)
                task.result.exception()  # Marks it as retrieved: the fault is logged already.
            else:
                task.result.set_result(result)

    def _attempt(self, call: Callable[[], T], again: bool = True) -> T | None:
        try:
            return call()
        except (sqlite3.Error, OSError) as error:
            _FAULTS.inc()
            log.warning("the store failed: %s", getattr(error, "strerror", None) or str(error).partition(" '")[0])
            if again and is_damage(error):
                self._tables.changed.append(_EVERY_PAGE)
                self._attempt(self._tables.start_over, again=False)
                return self._attempt(call, again=False)
        except Exception:
            log.exception("the store met a fault in pagetext")
        return None
