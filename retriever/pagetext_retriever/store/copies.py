"""Which rows the object store lacks, and the removal of rows that another retriever has purged there.

A row that is in the object store, or never will be, has a mark in the table `copied`. A new copy deletes its mark.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pagetext_retriever.store.purges import PurgeMark, names_of
from pagetext_retriever.store.rows import BAD_ROW, peek_record
from pagetext_retriever.store.tables import EVERY_PAGE, Tables

_ROWS_AT_ONCE, _BYTES_AT_ONCE = 32, 8 << 20
_SLICE_ROWS, _MOST_WAITING = 2000, 50_000
# A slow purge elsewhere may have deleted the object of a page that was fetched again this soon after it.
_PURGE_SECONDS = 600


class RawRow(NamedTuple):
    """A page's values as the store holds them."""

    key: str
    value: bytes
    snapshot: bytes


class Copies:
    """For the store's thread, but for `purges`, `waiting` and `count_waiting`."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self._database = tables, tables.database
        self.purges, self.waiting = tables.dated_purges, tables.uncopied
        self._taken: list[str] = []
        self._swept_to: str | None = ""
        self._to_purge: list[tuple[PurgeMark, tuple[str, str]]] = []

    def turn_on(self, target: str) -> None:
        """Before the store is opened. `target` stands for the object store, so that a move to another copies all."""
        self._tables.copy_target = target

    def count_waiting(self) -> int:
        """At least 1 until the search for older rows has ended."""
        return len(self.waiting) + len(self._taken) or int(self._swept_to is not None)

    def sweep(self) -> bool:
        """A chore: finds the rows with no mark, which an earlier run left or a salvage copied."""
        if self._tables.damaged:
            self._swept_to = ""
        if (
            not self._tables.copy_target
            or self._swept_to is None
            or self._tables.damaged
            or len(self.waiting) > _MOST_WAITING
        ):
            return False
        query = """SELECT key, EXISTS (SELECT 1 FROM copied WHERE key = pages.key AND target = ?)
            FROM pages WHERE key > ? ORDER BY key LIMIT ?"""
        found = self._database.run(query, self._tables.copy_target, self._swept_to, _SLICE_ROWS)
        self.waiting.update((key, None) for key, is_marked in found if not is_marked)
        self._swept_to = found[-1][0] if found else None
        return True

    def take(self) -> list[RawRow]:
        """The next rows to write. Those that `settle` is not told of are taken again later."""
        self.waiting.update(dict.fromkeys(self._taken))
        self._taken, rows, size = [], [], 0
        query = (
            "SELECT pages.rowid, pages.value, snapshots.value FROM pages LEFT JOIN snapshots USING (key) WHERE key = ?"
        )
        for key in list(islice(self.waiting, _ROWS_AT_ONCE)):
            for rowid, value, snapshot in self._database.run(query, key):
                if self._is_to_write(key, rowid, value):
                    rows.append(RawRow(key, value, snapshot or b""))
                    self._taken.append(key)
                    size += len(value) + len(snapshot or b"")
                else:
                    self._mark([key])
            del self.waiting[key]
            if size > _BYTES_AT_ONCE:
                break
        return rows

    def settle(self, written: Mapping[str, bool]) -> None:
        """A row that was not written, since the object is better, goes. The next ask restores the object."""
        unchanged = [key for key in written if key not in self.waiting]
        self._mark([key for key in unchanged if written[key]])
        self._tables.remove([key for key in unchanged if not written[key]])
        self.waiting.update((key, None) for key in self._taken if key not in written)
        self._taken = []

    def apply_marks(self, marks: Sequence[tuple[str, float]]) -> bool:
        """Hides at once what the purges cover. Says whether there may be any such row."""
        before = len(self._to_purge)
        for name, at in marks:
            if self.purges.add(name, at):
                mark = PurgeMark.of_name(name, 1 << 62)
                if self._tables.damaged or self._tables.covered_by(mark, 1):
                    self._to_purge.append((mark, ("", "")))
        if len(self._to_purge) > before:
            self._tables.changed.append(EVERY_PAGE)
        return len(self._to_purge) > before

    def purge(self) -> bool:
        """A chore: deletes the rows that `apply_marks` hid."""
        if not self._to_purge or self._tables.damaged:
            return False
        mark, after = self._to_purge[-1]
        query = """SELECT name, key FROM names WHERE name BETWEEN ?1 AND ?2 AND (name, key) > (?3, ?4)
            ORDER BY name, key LIMIT ?5"""
        found = self._database.run(query, mark.low, mark.high, *after, _ROWS_AT_ONCE)
        covered = []
        for key in {mark.low, *(key for _, key in found)}:
            for (value,) in self._database.run("SELECT value FROM pages WHERE key = ?", key):
                with suppress(*BAD_ROW):
                    record = peek_record(key, value)[1]
                    if self.purges.covers(key, record):
                        covered.append(key)
                    elif record.accepted_at < self.purges.dates[mark.low] + _PURGE_SECONDS:
                        self.waiting[key] = None
        self._tables.remove(covered)
        self._to_purge[-1:] = [(mark, found[-1])] if found else []
        return True

    def _is_to_write(self, key: str, rowid: int, value: bytes) -> bool:
        with suppress(*BAD_ROW):
            record = peek_record(key, value)[1]
            names = names_of(record.addresses, record.hosts)
            is_purged = any(mark.covers(key, rowid, names) for mark in self._tables.purges)
            return record.is_lasting and not is_purged and not self.purges.covers(key, record)
        return False

    def _mark(self, keys: Sequence[str]) -> None:
        with self._database.transaction() as connection:
            query = "INSERT OR REPLACE INTO copied SELECT key, ? FROM pages WHERE key = ?"
            connection.executemany(query, [(self._tables.copy_target, key) for key in keys])
