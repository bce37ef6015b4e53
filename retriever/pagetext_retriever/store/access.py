"""The store as the event loop uses it: reads, conditional writes, and what each gives when the disk fails."""

import asyncio
import logging
import shutil
import sqlite3
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from cachetools import LRUCache
from prometheus_client import Counter

from pagetext_common.urls import digest
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.document import Document
from pagetext_retriever.model.records import Claim, Page, Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.policy.revisions import merged
from pagetext_retriever.store.damaged_file import NotCopiedYet
from pagetext_retriever.store.database import is_damage
from pagetext_retriever.store.housekeeping import Chore, Housekeeping
from pagetext_retriever.store.pieces import Pieces, Start
from pagetext_retriever.store.purges import Mark
from pagetext_retriever.store.tables import EVERY_PAGE, Tables, Write
from pagetext_retriever.store.thread import LATER, StoreThread
from pagetext_retriever.store.usage import Share, share_of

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
_HELD_EVERY_SECONDS = 2
_CLOSE_SECONDS = 1

OnChange = Callable[[Collection[str] | None], object]
"""Is given the digests of the pages that changed or went, or None if all did."""


class StoreFault(Exception):
    """The store could not be read or written. It may well hold the page."""


class _Damaged(StoreFault):
    """Unlike other faults, it may touch only some rows."""


class Store:
    def __init__(self, folder: Path, budget: int, on_change: OnChange | None = None) -> None:
        self._tables, self._on_change = Tables(folder, budget), on_change
        self._housekeeping = Housekeeping(self._tables)
        self._pieces = Pieces(self._tables)
        self.purges, self.stray = self._tables.purges, self._housekeeping.purging.stray
        self.copies = self._housekeeping.copies
        """Use it through `call`."""
        self.trusted: set[str] | None = None
        """While purges may have been missed, the pages that were first stored since the start. No other is read."""
        self._thread = StoreThread(self._housekeep, self._take_changes)
        # What the disk did not take is kept until it does, or a handed-off link could never be collected.
        self._held: LRUCache[str, Page] = LRUCache(_HELD_BYTES, lambda page: _size(page) + 1000)
        self._refused: set[str] = set()
        self._paused_until: dict[Chore, float] = {}
        self._chores_left: list[Chore] = []
        self._idle_until = self._held_due = 0.0
        self._faults = 0

    async def open(self, keep_snapshots: bool, keep_days: int = 0) -> None:
        """Housekeeping goes on to apply settings that have changed."""
        self._housekeeping.keep_snapshots, self._housekeeping.keep_days = keep_snapshots, keep_days
        with suppress(StoreFault):
            await self.call(self._tables.load_marks)

    async def promises(self) -> tuple[list[Claim], list[Delivery], bool]:
        """The stored claims and callbacks, and whether those are all."""
        for whole in (True, False):
            with suppress(StoreFault):
                claims = await self.call(partial(self._tables.claims, whole))
                return claims, await self.call(partial(self._tables.deliveries, whole)), whole
        return [], [], False

    def page(self, url: str) -> asyncio.Future[Page]:
        """Raises StoreFault."""
        return self._thread.ask(self._read, url)

    def get(self, url: str) -> asyncio.Future[Record | None]:
        """The current copy, or else the failure. Raises StoreFault."""
        return self._thread.ask(self._read_current, url)

    def start(self, url: str) -> asyncio.Future[Start | None]:
        """The start of the current copy's envelope. With None, `get` may still find one. Raises StoreFault."""
        return self.call(lambda: self._pieces.start(url) if self._is_trusted(url) else None)

    def piece(self, url: str, revision: str, left: int, most: int) -> asyncio.Future[bytes | None]:
        """Of that envelope. Raises StoreFault."""
        return self.call(lambda: self._pieces.piece(url, revision, left, most) if self._is_trusted(url) else None)

    def note_uses(self, digests: Sequence[str]) -> asyncio.Future[None]:
        """Counts these pages as asked for, without reading them. Raises StoreFault."""
        return self.call(lambda: self._tables.uses.update(dict.fromkeys(digests, self._tables.now())))

    def keep_marks(self, marks: Sequence[Mark]) -> asyncio.Future[None]:
        """For marks that name no row. They hold at once. Raises StoreFault."""
        new = list(filter(self.purges.add, marks))
        return self.call(lambda: self._tables.save_marks(dict.fromkeys(new, True)))

    def is_saved(self, url: str) -> bool:
        return url not in self._held

    def snapshot(self, record: Record) -> asyncio.Future[Snapshot | None]:
        """Raises StoreFault."""
        return self.call(lambda: self._tables.snapshot(record.row) if record.has_snapshot else None)

    def commit(self, write: Write) -> asyncio.Future[Page | None]:
        """Gives the page as stored or, if the disk refuses it, as held in memory.

        Gives None, and changes nothing, if the page is no longer the old one, or a purge covers the new one.
        """
        return self.call(partial(self._commit, write))

    def claim(self, claim: Claim, deliveries: Sequence[Delivery] = ()) -> asyncio.Future[bool]:
        return self._thread.ask(self._claim, (claim, deliveries))

    def save_delivery(self, delivery: Delivery) -> asyncio.Future[bool]:
        return self._thread.ask(self._claim, (None, [delivery]))

    def end_delivery(self, delivery: Delivery) -> asyncio.Future[bool]:
        return self._thread.ask(self._end_deliveries, delivery)

    def release(self, url: str) -> asyncio.Future[bool]:
        return self._thread.ask(self._release, url)

    def purge(self, mark: Mark) -> asyncio.Future[set[str]]:
        """It holds at once, and gives the digests of its pages when they are deleted. Raises StoreFault."""
        self.purges.add(mark)

        @cache
        def begin() -> set[str]:
            self._begin_purges([mark], are_foreign=False)
            return self._tables.unfinished[mark].removed

        def result() -> object:
            removed, housekeeping = begin(), self._housekeeping
            if mark not in self._tables.unfinished:
                return removed
            blocked = {housekeeping.purging.step, housekeeping.salvage} & self._paused_until.keys()
            return StoreFault() if blocked or housekeeping.is_salvage_stalled else LATER

        return self.call(result)

    async def learn(self, marks: Sequence[Mark]) -> bool:
        """Takes the marks in the object store, and says whether a new one may have hidden a page."""
        if not (new := list(filter(self.purges.add, marks))):
            return False

        def begin() -> bool:
            had_held = bool(self._held)
            self._begin_purges(new, are_foreign=True)
            return had_held or bool(self._tables.unfinished)

        with suppress(StoreFault):  # They hold all the same, and are read again at the next start.
            return bool(await self.call(begin))
        return True

    def close(self) -> None:
        """Housekeeping that is under way goes on at the next start."""
        self._thread.stop(StoreFault())
        deadline = time.monotonic() + _CLOSE_SECONDS
        while self._tables.uses and time.monotonic() < deadline:
            if self._attempt(self._housekeeping.room.write_uses) is not True:
                break
        self._housekeeping.room.report()
        self._tables.database.close()

    def _begin_purges(self, marks: Sequence[Mark], are_foreign: bool) -> None:
        for url in list(self._held):
            self._hold(url, self._held[url])
        self._paused_until.clear()
        self._idle_until = 0
        self._tables.begin_purges(marks, are_foreign)

    def _read_current(self, urls: list[str]) -> Sequence[object]:
        return [next(iter(page), None) if isinstance(page, list) else page for page in self._read(urls)]

    def _read(self, urls: list[str]) -> Sequence[object]:
        return list(map(self._with_held, urls, self._on_disk(urls)))

    def _on_disk(self, urls: list[str], from_damaged: bool = True) -> list[Any]:
        """For each, its page, LATER or a StoreFault."""
        pages = self._attempt(lambda: self._tables.pages(urls, from_damaged))
        if isinstance(pages, list):
            return [
                page if self._is_trusted(url) or not page else StoreFault()
                for url, page in zip(urls, pages, strict=True)
            ]
        if len(urls) > 1 and (pages is LATER or isinstance(pages, _Damaged)):  # One row's damage hides no other.
            return [self._on_disk([url])[0] for url in urls]
        return [pages] * len(urls)

    def _is_trusted(self, url: str) -> bool:
        return (trusted := self.trusted) is None or url in trusted

    def _with_held(self, url: str, on_disk: Any) -> Any:
        if url not in self._held or on_disk is LATER:
            return on_disk
        held = self._unpurged(url, self._held[url])
        return merged([*held, *on_disk]) if isinstance(on_disk, list) else held or on_disk

    def _unpurged(self, url: str, page: Page) -> Page:
        return [record for record in page if not self.purges.covers(digest(url), record)]

    def _commit(self, write: Write) -> object:
        url = write.url
        if (on_disk := self._on_disk([url])[0]) is LATER:
            return LATER
        present = self._with_held(url, on_disk)
        if list(write.old) != (present if isinstance(present, list) else []):
            return None
        if len(self._unpurged(url, write.page)) < len(write.page):
            return None
        if isinstance(on_disk, _Damaged):  # What the damaged file holds joins the page when it has been salvaged.
            on_disk = self._on_disk([url], from_damaged=False)[0]
        saved = self._attempt(lambda: self._save(write._replace(old=on_disk))) if isinstance(on_disk, list) else None
        if saved is LATER:
            return LATER
        if not isinstance(saved, list):
            self._hold(url, write.page)
            return list(write.page)
        if self.trusted is not None:
            self.trusted.add(url)
        self._held.pop(url, None)
        return saved

    def _hold(self, url: str, page: Page) -> None:
        self._held.pop(url, None)
        self._tables.changed.append(digest(url))
        with suppress(ValueError):  # Too large.
            if kept := self._unpurged(url, page):
                self._held[url] = kept

    def _save_held(self) -> bool:
        """A chore: writes one of the pages that the disk refused. Each is tried every few seconds."""
        if time.monotonic() > self._held_due:
            self._refused, self._held_due = set(self._held), time.monotonic() + _HELD_EVERY_SECONDS
        if not self._refused:
            return False
        url, faults = self._refused.pop(), self._faults
        if url in self._held and (page := self._read([url])[0]) and isinstance(page, list):
            self._commit(Write(url, page, page))
        if self._faults > faults:  # The others would only fill the log.
            self._refused.clear()
        return True

    def _save(self, write: Write) -> object:
        """Gives the page, None if it cannot be stored, or LATER while room is being made."""
        room = self._housekeeping.room
        needed = _size(self._tables.changed_records(write)) + _ROW_OVERHEAD
        if not room.has_room(needed):
            return LATER if room.evict(share_of(write.page[0]), needed) else None
        steps = (step for snapshot in write.snapshots.values() for step in snapshot.steps.values())
        more = sum(len(step.body) for step in steps if isinstance(step, Document))
        if more and not room.has_room(needed + more):
            if room.evict(Share.SNAPSHOTS, more):
                return LATER
            write = write._replace(snapshots={})
        return self._tables.save(write)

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
        chores = [*self._housekeeping.chores, self._save_held]
        turns = self._chores_left + [chore for chore in chores if chore not in self._chores_left]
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
            self._faults += 1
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
        self._tables.set_aside()
        log.warning("the store's file is damaged: its rows are being copied into a new one")
        self._paused_until.clear()
        return True


def _size(records: Page) -> int:
    return sum(len(record.payload) for record in records)
