"""Which rows the object store lacks.

A row that is in the object store, or never will be, is named in the table `copied`. A new copy is not.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from pagetext_retriever.store.rows import BAD_ROW, page_of, peek_record
from pagetext_retriever.store.tables import Tables

_ROWS_AT_ONCE, _BYTES_AT_ONCE = 32, 8 << 20
_SLICE_ROWS, _MOST_WAITING = 2000, 50_000


class RawRow(NamedTuple):
    """A copy's values as the store holds them."""

    key: str
    value: bytes
    snapshot: bytes


class Copies:
    """For the store's thread, but for `waiting` and `count_waiting`."""

    def __init__(self, tables: Tables) -> None:
        self._tables, self._database = tables, tables.database
        self.waiting = tables.uncopied
        self._taken: list[str] = []
        self._swept_to: str | None = ""

    def turn_on(self, target: str) -> None:
        """Before the store is opened. `target` stands for the object store, so that a move to another copies all."""
        self._tables.copy_target = target

    def count_waiting(self) -> int:
        """At least 1 until the search for older rows has ended."""
        return len(self.waiting) + len(self._taken) or int(self._swept_to is not None)

    def sweep(self) -> bool:
        """A chore: finds the rows that are not copied, which an earlier run left or a salvage copied."""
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
        query = "SELECT pages.value, snapshots.value FROM pages LEFT JOIN snapshots USING (key) WHERE key = ?"
        for key in list(islice(self.waiting, _ROWS_AT_ONCE)):
            for value, snapshot in self._database.run(query, key):
                if self._is_to_write(key, value):
                    rows.append(RawRow(key, value, snapshot or b""))
                    self._taken.append(key)
                    size += len(value) + len(snapshot or b"")
                else:
                    self._mark([key])
            del self.waiting[key]
            if size > _BYTES_AT_ONCE:
                break
        return rows

    def settle(self, written: Collection[str]) -> None:
        self._mark([key for key in written if key not in self.waiting])
        self.waiting.update((key, None) for key in self._taken if key not in written)
        self._taken = []

    def _is_to_write(self, key: str, value: bytes) -> bool:
        with suppress(*BAD_ROW):
            record = peek_record(key, value)[1]
            return record.is_lasting and not self._tables.purges.covers(page_of(key), record)
        return False

    def _mark(self, keys: Sequence[str]) -> None:
        with self._database.transaction() as connection:
            query = "INSERT OR REPLACE INTO copied SELECT key, ? FROM pages WHERE key = ?"
            connection.executemany(query, [(self._tables.copy_target, key) for key in keys])
