"""Copies every readable row out of damaged files. It replaces no row, so after a kill it can simply start again."""

import logging
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from pagetext_retriever.store import raw_file
from pagetext_retriever.store.damaged_file import DamagedFile
from pagetext_retriever.store.database import is_full
from pagetext_retriever.store.rows import BAD_ROW, decode_mark, unseal
from pagetext_retriever.store.tables import PurgeProgress, Tables
from pagetext_retriever.store.usage import Share

log = logging.getLogger(__name__)

_SLICE_SECONDS = 0.03
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1, 3600
# What tells each table's rows, by a field of their headers.
_TABLES = {"checked_at": "pages", "retries": "claims", "webhook_id": "callbacks", "mark": "marks"}

_Copy = Callable[[sqlite3.Connection, str, bytes, Any], None]
"""Takes a row's key, value and header."""


class Salvage:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._found: Counter[str] = Counter()
        self._faults: list[OSError] = []
        self._slices: Iterator[bool] = iter(())
        self._newest: DamagedFile | None = None
        self._pause, self._paused_until = _FIRST_PAUSE_SECONDS, 0.0

    @property
    def is_waiting(self) -> bool:
        """Whether a file could not be read in full, and waits to be tried again."""
        return time.monotonic() < self._paused_until

    def step(self, keep_snapshots: bool) -> bool:
        """It starts again after an exception, and when the new file is set aside in its turn."""
        if self.is_waiting:
            return False
        if self._tables.damaged[0] is not self._newest or not next(self._slices, False):
            self._newest = self._tables.damaged[0] if self._tables.damaged else None
            self._slices = self._copy_files(keep_snapshots)
        return True

    def _copy_files(self, keep_snapshots: bool) -> Iterator[bool]:
        self._tables.load_marks()
        for file in self._tables.damaged[:]:
            self._found, self._faults = Counter(), []
            yield from self._copy_file(file, keep_snapshots)
            if self._faults:
                log.warning(
                    "%s could not be read in full (%s). It stays, and is tried again. Delete it to give up its rest",
                    file.path.name,
                    self._faults[-1].strerror,
                )
            else:
                self._finish(file)
        if self._tables.damaged:
            self._paused_until = time.monotonic() + self._pause
            self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        else:
            self._pause = _FIRST_PAUSE_SECONDS

    def _copy_file(self, file: DamagedFile, keep_snapshots: bool) -> Iterator[bool]:
        """Snapshots come last, and only they are given up on a full disk."""
        has_pages = False
        try:
            yield from self._copy_all(file, self._copy_row)
            has_pages = True
            if keep_snapshots:
                yield from self._copy_all(file, self._copy_snapshot)
        except FileNotFoundError:
            log.warning("the damaged file was deleted before it was copied")
        except sqlite3.Error as error:
            if not (is_full(error) and has_pages):
                raise
            log.warning("the disk is full, so the rest of the damaged file's snapshots are given up")

    def _copy_all(self, file: DamagedFile, copy: _Copy) -> Iterator[bool]:
        pages, has_more = raw_file.scan(file.path, self._faults), True
        while has_more:
            has_more, deadline = False, time.monotonic() + _SLICE_SECONDS
            with self._tables.database.transaction() as connection:
                for rows in pages:
                    for row in rows:
                        if len(row) > 1 and isinstance(row[0], str) and isinstance(row[1], bytes):
                            with suppress(*BAD_ROW):
                                copy(connection, row[0], row[1], unseal(row[0], row[1])[0])
                    if has_more := time.monotonic() > deadline:
                        break
            yield True

    def _copy_row(self, connection: sqlite3.Connection, key: str, value: bytes, header: Any) -> None:
        tables = self._tables
        for table in (table for name, table in _TABLES.items() if name in header):
            self._found[table] += 1
            if table == "pages":
                tables.adopt_in(connection, key, value, tables.now())
            elif key not in tables.released:
                connection.execute(f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", (key, value))
            if table == "marks" and tables.purges.add(mark := decode_mark(key, value)[0]):
                tables.unfinished[mark] = PurgeProgress()

    def _copy_snapshot(self, connection: sqlite3.Connection, key: str, value: bytes, header: Any) -> None:
        if "steps" in header and self._tables.database.space().used + len(value) < self._tables.budget:
            self._found["snapshots"] += 1
            query = "INSERT OR IGNORE INTO snapshots SELECT key, ? FROM pages WHERE key = ?"
            if connection.execute(query, (value, key)).rowcount:
                query = "INSERT INTO usage SELECT key, ?, site, tier, used, ? FROM usage WHERE key = ?"
                connection.execute(query, (Share.SNAPSHOTS, len(value), key))

    def _finish(self, file: DamagedFile) -> None:
        counts = []
        had_callbacks = self._found["callbacks"] or file.count("callbacks")
        for table in ("pages", "snapshots", "claims", *(["callbacks"] if had_callbacks else [])):
            found, before = self._found[table], file.count(table)
            lost = "an unknown number" if before is None else max(0, before - found)
            counts.append(f"{found} {table} kept and {lost} lost")
        try:
            self._tables.database.empty_log()  # The copy must outlast a power cut before the original goes.
        except sqlite3.Error as error:
            if not is_full(error):
                raise
        file.path.unlink(missing_ok=True)
        self._tables.damaged.remove(file)
        if not self._tables.damaged:
            self._tables.released.clear()
        log.warning("salvaged the store's damaged file: %s", ", ".join(counts))
