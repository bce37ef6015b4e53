"""The store as the event loop uses it: reads, conditional writes, and what each gives when the disk fails."""

import asyncio
import logging
import shutil
import sqlite3
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache
from prometheus_client import Counter

from pagetext_common.exchange import Purge
from pagetext_common.urls import digest
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.document import Document
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.store.damaged_file import NotCopiedYet
from pagetext_retriever.store.database import is_damage
from pagetext_retriever.store.housekeeping import Chore, Housekeeping
from pagetext_retriever.store.rows import new_revision
from pagetext_retriever.store.tables import EVERY_PAGE, Tables, Write
from pagetext_retriever.store.thread import LATER, StoreThread

__all__ = ["OnChange", "Store", "StoreFault", "Write"]

log = logging.getLogger(__name__)

_FAULTS = Counter("pagetext_store_faults", "Reads and writes that the store failed: a full disk or a damaged file.")
_HELD_BYTES = 32 << 20
# For a row's header, the indexes, and pages that are part empty.
_ROW_OVERHEAD = 16 * 1024
# With less free disk than this, a damaged file serves more than a new one could.
_NEW_FILE_BYTES = 1 << 20
_CHORE_PAUSE_SECONDS = 10
_CHORES_EVERY_SECONDS = 0.05
_CLOSE_SECONDS = 1

OnChange = Callable[[Collection[str] | None], object]
"""Is given the digests of the pages that changed or went, or None if all did."""


class StoreFault(Exception):
    """The store could not be read or written. It may well hold the page."""


class _Damaged(StoreFault):
    """Unlike other faults, it may touch only some rows."""


class _Held(NamedTuple):
    """A record that the disk refused."""

    record: Record
    over: int
    """The revision of the row that it stands in for."""


class Store:
    def __init__(self, folder: Path, budget: int, on_change: OnChange | None = None) -> None:
        self._tables, self._on_change = Tables(folder, budget), on_change
        self._housekeeping = Housekeeping(self._tables)
        self.copies = self._housekeeping.copies
        """Use it through `call`."""
        self._thread = StoreThread(self._housekeep, self._take_changes)
        # What the disk did not take is kept a while, or a handed-off link could never be collected.
        self._held: LRUCache[str, _Held] = LRUCache(_HELD_BYTES, lambda held: len(held.record.payload) + 1000)
        self._paused_until: dict[Chore, float] = {}
        self._chores_left: list[Chore] = []
        self._idle_until = 0.0
        self._purges_begun = 0

    async def open(self, keep_snapshots: bool, keep_days: int = 30) -> list[Claim]:
        """Gives the claims. Housekeeping goes on to apply settings that have changed."""
        self._housekeeping.keep_snapshots, self._housekeeping.keep_days = keep_snapshots, keep_days
        return await self._all(self._tables.claims)

    async def deliveries(self) -> list[Delivery]:
        return await self._all(self._tables.deliveries)

    async def _all(self, read: Callable[[bool], list[Any]]) -> list[Any]:
        for from_damaged in (True, False):
            with suppress(StoreFault):
                return list(await self.call(partial(read, from_damaged)))
        return []

    def get(self, url: str) -> asyncio.Future[Record | None]:
        """Raises StoreFault."""
        return self._thread.ask(self._read, url)

    def is_saved(self, url: str) -> bool:
        return url not in self._held

    def snapshot(self, url: str) -> asyncio.Future[Snapshot | None]:
        """Raises StoreFault."""
        return self.call(lambda: self._tables.snapshot(url) if self.is_saved(url) else None)

    def commit(self, write: Write) -> asyncio.Future[Record | None]:
        """Gives the record as stored or, if the disk refuses it, as held in memory.

        Gives None, and changes nothing, if a revision that it names is not the present one or cannot be checked,
        or if a purge began while it waited for room.
        """
        purges_before = cache(lambda: self._purges_begun)
        return self.call(lambda: self._commit(write) if purges_before() == self._purges_begun else None)

    def claim(self, claim: Claim, deliveries: Sequence[Delivery] = ()) -> asyncio.Future[bool]:
        return self._thread.ask(self._claim, (claim, deliveries))

    def save_delivery(self, delivery: Delivery) -> asyncio.Future[bool]:
        return self._thread.ask(self._claim, (None, [delivery]))

    def end_delivery(self, delivery: Delivery) -> asyncio.Future[bool]:
        return self._thread.ask(self._end_deliveries, delivery)

    def release(self, url: str) -> asyncio.Future[bool]:
        return self._thread.ask(self._release, url)

    def purge(self, purge: Purge) -> asyncio.Future[set[str]]:
        """It holds at once, and gives the digests of its pages when they are deleted. Raises StoreFault."""

        @cache
        def begin() -> Any:
            self._purges_begun += 1
            self._tables.changed += map(digest, self._held)
            self._held.clear()
            self._paused_until.clear()
            self._idle_until = 0
            return self._tables.begin_purge(purge)

        def result() -> object:
            if begin() not in self._tables.purges:
                return begin().removed
            blocked = {self._housekeeping.purge, self._housekeeping.salvage} & self._paused_until.keys()
            return StoreFault() if blocked else LATER

        return self.call(result)

    def close(self) -> None:
        """Housekeeping that is under way goes on at the next start."""
        self._thread.stop(StoreFault())
        deadline = time.monotonic() + _CLOSE_SECONDS
        while self._tables.uses and time.monotonic() < deadline:
            if self._attempt(self._housekeeping.write_uses) is not True:
                break
        self._housekeeping.report()
        self._tables.database.close()

    def _read(self, urls: list[str]) -> Sequence[object]:
        stored = self._attempt(lambda: self._tables.records(urls))
        if isinstance(stored, list):
            return list(map(self._held_or, urls, stored))
        if len(urls) > 1 and (
            stored is LATER or isinstance(stored, _Damaged)
        ):  # One row's damage must not hide the others.
            return [self._read([url])[0] for url in urls]
        return [self._held[url].record if url in self._held else stored for url in urls]

    def _held_or(self, url: str, row: Record | None) -> Record | None:
        if url in self._held and self._held[url].over != _revision(row):
            del self._held[url]
        return self._held[url].record if url in self._held else row

    def _commit(self, write: Write) -> object:
        for url, revision in filter(None, [write.source, (write.url, write.revision)]):
            if (present := self._read([url])[0]) is LATER:
                return LATER
            if _revision(present) != revision:
                return None
        url = write.url
        over = self._held[url].over if url in self._held else write.revision
        write = write._replace(copy="new") if url in self._held else write
        refused = isinstance(present, StoreFault)
        if (result := None if refused else self._attempt(lambda: self._save(write, over))) is LATER:
            return LATER
        self._held.pop(url, None)
        if isinstance(result, Record):
            return result
        record = replace(write.record, has_snapshot=False, revision=new_revision())
        self._tables.changed.append(digest(url))
        with suppress(ValueError):  # Too large.
            self._held[url] = _Held(record, over)
        return record

    def _save(self, write: Write, over: int) -> object:
        """Gives the record, None if it cannot be stored, or LATER while room is being made."""
        tables, housekeeping = self._tables, self._housekeeping
        needed = len(write.record.payload) + _ROW_OVERHEAD
        # Without a held record the caller has just read the row, unless damage has come to light since.
        if (write.url in self._held or tables.damaged) and _revision(tables.records([write.url])[0]) != over:
            return None
        if needed > tables.budget:
            return None
        if not housekeeping.has_room(needed):
            return LATER if housekeeping.evict() else None
        if write.snapshot:
            needed += sum(len(step.body) for step in write.snapshot.steps.values() if isinstance(step, Document))
            if not housekeeping.has_room(needed):
                if needed <= tables.budget and housekeeping.evict(pages_too=False):
                    return LATER
                write = write._replace(snapshot=None, record=replace(write.record, has_snapshot=False))
        return tables.save(digest(write.url), write)

    def _claim(self, items: list[tuple[Claim | None, Sequence[Delivery]]]) -> list[bool]:
        claims, deliveries = [claim for claim, _ in items if claim], [each for _, some in items for each in some]
        return [self._attempt(lambda: self._tables.claim(claims, deliveries)) is None] * len(items)

    def _end_deliveries(self, deliveries: list[Delivery]) -> list[bool]:
        return [self._attempt(lambda: self._tables.end_deliveries(deliveries)) is None] * len(deliveries)

    def _release(self, urls: list[str]) -> list[bool]:
        return [self._attempt(lambda: self._tables.release(urls)) is None] * len(urls)

    def call(self, call: Callable[[], object]) -> asyncio.Future[Any]:
        """Runs it on the store's thread. Raises StoreFault."""
        return self._thread.ask(lambda _: [self._attempt(call)], None)

    def _housekeep(self) -> bool:
        """One slice of the next chore that has work. They take turns, and one that fails is paused."""
        now = time.monotonic()
        if now < self._idle_until:
            return False
        self._paused_until = {chore: until for chore, until in self._paused_until.items() if until > now}
        turns = self._chores_left + [chore for chore in self._housekeeping.chores if chore not in self._chores_left]
        for index, chore in enumerate(turns):
            if chore not in self._paused_until:
                if (result := self._attempt(chore)) is True:
                    self._chores_left = turns[index + 1 :]
                    return True
                if result is not False:
                    self._paused_until[chore] = now + _CHORE_PAUSE_SECONDS
        self._idle_until = now + _CHORES_EVERY_SECONDS
        return False

    def _take_changes(self) -> Callable[[], object] | None:
        changed, self._tables.changed = self._tables.changed, []
        if changed and self._on_change:
            return partial(self._on_change, None if EVERY_PAGE in changed else changed)
        return None

    def _attempt(self, call: Callable[[], object], again: bool = True) -> Any:
        """The call's result, LATER, or a StoreFault."""
        try:
            return call()
        except NotCopiedYet as error:
            return LATER if error.worth_waiting else _Damaged()
        except (sqlite3.Error, OSError) as error:
            _FAULTS.inc()
            log.warning("the store failed: %s", getattr(error, "strerror", None) or str(error).partition(" '")[0])
            if not is_damage(error):
                return StoreFault()
            if again and self._attempt(self._set_aside, again=False) is True:
                return self._attempt(call, again=False)
            return _Damaged()
        except Exception:
            log.exception("the store met a fault in pagetext")
            return StoreFault()

    def _set_aside(self) -> bool:
        if shutil.disk_usage(self._tables.database.path.parent).free < _NEW_FILE_BYTES:
            log.warning("the store's file is damaged, and cannot be salvaged while the disk is full")
            return False
        log.warning("the store's file is damaged: its rows are being copied into a new one")
        self._tables.set_aside()
        self._paused_until.clear()
        return True


def _revision(row: object) -> int:
    return row.revision if isinstance(row, Record) else 0
