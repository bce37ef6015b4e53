"""Purges, eviction, expiry and the salvage, each in slices of a few tens of milliseconds."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from prometheus_client import Gauge

from pagetext_retriever.store.copies import Copies
from pagetext_retriever.store.damaged_file import DamagedFile
from pagetext_retriever.store.salvage import Salvage
from pagetext_retriever.store.tables import Tables, delete, slots

log = logging.getLogger(__name__)

_DAY = 24 * 3600
_USES_EVERY_SECONDS = 10
_REPORT_EVERY_SECONDS = 10
# About what the deletion of one page adds to the write-ahead log.
_LOG_BYTES_PER_ROW = 64 * 1024
_MOST_SEARCHED = 5000
_BYTES = Gauge("pagetext_store_bytes", "The size of the store's file.")
_ROWS = Gauge("pagetext_store_rows", "Pages in the store, with feeds and failures.")

Chore = Callable[[], bool]
"""Does one slice, and says whether there was anything to do."""


class Housekeeping:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._database, self.copies = tables, tables.database, Copies(tables)
        self.keep_snapshots, self.keep_days = True, 0
        self._slice_rows = max(1, min(100, self._database.log_bytes // _LOG_BYTES_PER_ROW))
        self._slice_bytes = self._database.log_bytes // 8
        self._headroom = min(tables.budget // 32, 16 << 20)
        self._salvage: tuple[DamagedFile, Iterator[None]] | None = None
        self._uses_due = time.monotonic() + _USES_EVERY_SECONDS
        self._removed: Counter[str] = Counter()
        self._report_due = self._measure_due = 0.0

    @property
    def chores(self) -> list[Chore]:
        removals = [self.purge, self.copies.purge, self._evict_ahead, self._expire, self._drop_snapshots]
        return [
            self.salvage,
            self.copies.sweep,
            *removals,
            self._measure_when_due,
            self._write_uses_when_due,
            self._shrink,
            self._report_when_due,
        ]

    def has_room(self, needed: int) -> bool:
        """A file that is still over a lowered budget may be written to, as long as it does not grow."""
        space = self._database.space()
        return space.used + needed <= max(self._tables.budget, space.size)

    def evict(self, pages_too: bool = True) -> bool:
        """Snapshots go first, oldest first. Then the pages that were least recently asked for. Claims never go.

        With an object store, all that it holds goes before anything that it lacks.
        """
        reason = "evicted to keep the disk budget"
        if self._tables.copy_target:
            if self._remove_oldest_snapshots(f"snapshots {reason}", copied=True):
                return True
            if self._remove_least_used(f"pages {reason}", float("inf"), copied=True):
                return True
            reason += ", before they could be written to the object store"
        if self._remove_oldest_snapshots(f"snapshots {reason}"):
            return True
        return pages_too and self._remove_least_used(f"pages {reason}", float("inf"))

    def salvage(self) -> bool:
        if not self._tables.damaged:
            return False
        file = self._tables.damaged[0]
        if not (self._salvage and self._salvage[0] is file):
            self._salvage = file, Salvage(self._tables, file, self.keep_snapshots).slices()
        current, self._salvage = self._salvage, None  # After a fault it starts again.
        for _ in islice(current[1], 1):
            self._salvage = current
        return True

    def purge(self) -> bool:
        """A purge ends when no file has its pages' bytes: not a damaged one, the log, nor this one's free pages."""
        tables = self._tables
        if tables.damaged or not tables.purges:
            return False
        busy = False
        for mark in tables.purges[:]:
            if keys := tables.covered_by(mark, self._slice_rows):
                mark.removed.update(self._remove_pages(keys))
            elif not self._database.space().free:
                self._database.run("DELETE FROM purges WHERE low = ? AND last_rowid = ?", mark.low, mark.last_rowid)
                self._database.empty_log()
                tables.purges.remove(mark)
            if busy := mark in tables.purges:
                break
        if busy:
            self._database.shrink(self._slice_bytes)
        return True

    def write_uses(self) -> bool:
        keys = self._one_slice("pages", list(islice(self._tables.uses, self._slice_rows)))
        self._write_uses(keys)
        return bool(keys)

    def report(self) -> None:
        for what, count in self._removed.items():
            log.info("%d %s", count, what)
        self._removed.clear()

    def _evict_ahead(self) -> bool:
        return self._database.space().used > self._tables.budget - self._headroom and self.evict()

    def _expire(self) -> bool:
        before = self._tables.expires() - self.keep_days * _DAY
        reason = f"pages expired after {self.keep_days} days"
        return self.keep_days > 0 and self._remove_least_used(reason, before, copied=bool(self._tables.copy_target))

    def _drop_snapshots(self) -> bool:
        return not self.keep_snapshots and self._remove_oldest_snapshots("snapshots removed: PAGETEXT_SNAPSHOTS is off")

    def _write_uses_when_due(self) -> bool:
        if time.monotonic() < self._uses_due:
            return False
        busy = self.write_uses()
        if not self._tables.uses:
            self._uses_due = time.monotonic() + _USES_EVERY_SECONDS
        return busy

    def _shrink(self) -> bool:
        """Some free pages stay, since the next writes would take them back."""
        space = self._database.space()
        spare = space.free - self._headroom * (1 if space.size > self._tables.budget else 2)
        if spare <= 0:
            return False
        self._database.shrink(min(spare, self._slice_bytes))
        return self._database.space().size < space.size

    def _measure_when_due(self) -> bool:
        """Counting reads a whole index, so a large store is counted less often."""
        if (now := time.monotonic()) > self._measure_due:
            _BYTES.set(self._database.space().size)
            _ROWS.set(self._database.run("SELECT count(*) FROM pages")[0][0])
            self._measure_due = now + min(300, 200 * (time.monotonic() - now))
        return False

    def _report_when_due(self) -> bool:
        if self._removed and time.monotonic() > self._report_due:
            self._report_due = time.monotonic() + _REPORT_EVERY_SECONDS
            self.report()
        return False

    def _remove_oldest_snapshots(self, reason: str, copied: bool = False) -> bool:
        if keys := self._one_slice("snapshots", self._first("SELECT key FROM snapshots ORDER BY rowid", copied)):
            with self._database.transaction() as connection:
                delete(connection, ["snapshots"], keys)
            self._removed[reason] += len(keys)
        return bool(keys)

    def _remove_least_used(self, reason: str, before: float, copied: bool = False) -> bool:
        keys = self._first("SELECT key FROM pages WHERE expires < ? ORDER BY expires", copied, before)
        if unused := [key for key in keys if key not in self._tables.uses]:
            self._removed[reason] += len(self._remove_pages(unused))
        else:
            self._write_uses(self._one_slice("pages", keys))
        return bool(keys)

    def _first(self, query: str, copied: bool, *values: object) -> list[str]:
        """A slice's worth of the query's keys. With `copied`, only those that the object store has."""
        if copied:
            marked = "EXISTS (SELECT 1 FROM copied WHERE key = found.key AND target = ?)"
            query = f"SELECT key FROM ({query} LIMIT {_MOST_SEARCHED}) AS found WHERE {marked}"
            values = (*values, self._tables.copy_target)
        return [key for (key,) in self._database.run(f"{query} LIMIT ?", *values, self._slice_rows)]

    def _remove_pages(self, keys: Sequence[str]) -> Sequence[str]:
        """Removes as many as make one slice, and gives their keys."""
        keys = self._one_slice("snapshots", self._one_slice("pages", keys))
        self._tables.remove(keys)
        return keys

    def _write_uses(self, keys: Sequence[str]) -> None:
        if uses := [(self._tables.uses[key], key) for key in keys]:
            with self._database.transaction() as connection:
                connection.executemany("UPDATE pages SET expires = ? WHERE key = ?", uses)
            for key in keys:
                del self._tables.uses[key]

    def _one_slice(self, table: str, keys: Sequence[str]) -> Sequence[str]:
        """The first of these keys, up to a slice's worth of bytes."""
        sizes = dict(self._database.run(f"SELECT key, length(value) FROM {table} WHERE key IN ({slots(keys)})", *keys))
        total = 0
        for count, key in enumerate(keys, 1):
            if (total := total + (sizes.get(key) or 0)) >= self._slice_bytes:
                return keys[:count]
        return keys
