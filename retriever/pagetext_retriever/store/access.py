"""The store as the event loop uses it. One thread does each thing in the order asked, and a fault is only a miss."""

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
from pagetext_retriever.store.tables import Tables, Write

log = logging.getLogger(__name__)

T = TypeVar("T")

_FAULTS = Counter("pagetext_store_faults", "Reads and writes that the store failed: a full disk or a damaged file.")
_UNSAVED_BYTES = 32 << 20
# SQLite's oldest limit on a statement's values is 999.
_MOST_TOGETHER = 500
_EVERY_PAGE = "*"

OnChange = Callable[[Collection[str] | None], object]
"""Is given the digests of the pages that changed or went, or None if all did."""


class _Task(NamedTuple):
    operation: Callable[[list[Any]], Sequence[Any]]
    """Takes the items of the tasks that come together, and gives a result for each."""
    item: object
    result: asyncio.Future[Any]
    """None after a fault."""


class Store:
    def __init__(self, folder: Path, budget: int, on_change: OnChange = bool) -> None:
        self._tables, self._on_change = Tables(folder, budget), on_change
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[_Task] = []
        # What the disk did not take is kept a while, or a handed-off link could never be collected.
        self._unsaved: LRUCache[str, Record] = LRUCache(_UNSAVED_BYTES, lambda record: len(record.payload) + 1000)

    async def open(self, keep_snapshots: bool) -> list[Claim]:
        """Gives the claims, and goes on to apply settings that have changed."""
        claims = await self._call(self._tables.claims)
        if not keep_snapshots:
            self._call(self._tables.drop_all_snapshots)
        self._call(self._tables.make_room)
        return claims or []

    def get(self, url: str) -> asyncio.Future[Record | None]:
        return self._ask(self._read, url)

    def is_saved(self, url: str) -> bool:
        return url not in self._unsaved

    def snapshot(self, url: str) -> asyncio.Future[Snapshot | None]:
        return self._call(lambda: self._tables.snapshot(url) if self.is_saved(url) else None)

    def save(self, url: str, record: Record, snapshot: Snapshot | None = None) -> asyncio.Future[bool | None]:
        def write() -> bool:
            self._unsaved.pop(url, None)
            with suppress(ValueError):  # Too large.
                self._unsaved[url] = replace(record, has_snapshot=False)
            if saved := self._tables.save(Write(digest(url), record, snapshot)):
                self._unsaved.pop(url, None)
            return saved

        return self._call(write)

    def amend(self, url: str, old: Record, new: Record) -> None:
        """Saves `new`, unless the page has changed or gone since `old` was read."""
        self._call(lambda: self._tables.records([url]) == [old] and self._tables.save(Write(digest(url), new)))

    def claim(self, claim: Claim) -> asyncio.Future[bool | None]:
        return self._ask(self._claim, claim)

    def release(self, url: str) -> asyncio.Future[bool | None]:
        return self._ask(self._release, url)

    def purge(self, purge: Purge) -> asyncio.Future[set[str] | None]:
        def remove() -> set[str]:
            self._unsaved.clear()
            return self._tables.purge(purge)

        return self._call(remove)

    def close(self) -> None:
        self._thread.shutdown()
        self._perform(self._waiting)
        self._attempt(self._tables.write_uses)
        self._tables.database.close()

    def _read(self, urls: list[str]) -> list[Record | None]:
        stored = self._attempt(lambda: self._tables.records(urls)) or [None] * len(urls)
        return [self._unsaved.get(url, record) for url, record in zip(urls, stored, strict=True)]

    def _claim(self, claims: list[Claim]) -> list[bool]:
        self._tables.claim(claims)
        self._attempt(self._tables.make_room)
        return [True] * len(claims)

    def _release(self, urls: list[str]) -> list[bool]:
        self._tables.release(urls)
        return [True] * len(urls)

    def _call(self, call: Callable[[], T]) -> asyncio.Future[T | None]:
        return self._ask(lambda _: [call()], None)

    def _ask(self, operation: Callable[[list[Any]], Sequence[T]], item: object) -> asyncio.Future[T | None]:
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
        if changed:
            self._on_change(None if _EVERY_PAGE in changed else changed)
        for task, result in zip(tasks, results or [None] * len(tasks), strict=True):
            if not task.result.cancelled():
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
