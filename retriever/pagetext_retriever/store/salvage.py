"""Copies every readable row out of a damaged file. It replaces no row, so after a kill it can simply start again."""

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
from pagetext_retriever.store.purges import names_of
from pagetext_retriever.store.rows import BAD_ROW, unseal
from pagetext_retriever.store.tables import Tables, insert_page

log = logging.getLogger(__name__)

_SLICE_SECONDS = 0.03

_Copy = Callable[[sqlite3.Connection, str, bytes, Any], None]
"""Takes a row's key, value and header."""


class Salvage:
    def __init__(self, tables: Tables, file: DamagedFile, keep_snapshots: bool) -> None:
        self._tables, self._file, self._keep_snapshots = tables, file, keep_snapshots
        self._found: Counter[str] = Counter()

    def slices(self) -> Iterator[None]:
        """Snapshots come last. A full disk stops the copy of the other rows, unless a purge needs the file gone."""
        has_pages = False
        try:
            yield from self._copy_all(self._copy_page_or_claim)
            has_pages = True
            if self._keep_snapshots:
                yield from self._copy_all(self._copy_snapshot)
        except FileNotFoundError:
            log.warning("the damaged file was deleted before it was copied")
        except sqlite3.Error as error:
            if not (is_full(error) and (has_pages or self._tables.purges)):
                raise
            log.warning("the disk is full, so the rest of the damaged file is given up")
        self._finish()

    def _copy_all(self, copy: _Copy) -> Iterator[None]:
        pages, has_more = raw_file.scan(self._file.path), True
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
            yield

    def _copy_page_or_claim(self, connection: sqlite3.Connection, key: str, value: bytes, header: Any) -> None:
        tables = self._tables
        if "checked_at" in header:
            names = names_of(header["addresses"], header["hosts"])
            self._found["pages"] += 1
            purges = [mark for mark in tables.purges if mark.covers(key, -1, names)]
            for mark in purges:
                mark.removed.add(key)
            if not (purges or tables.holds(key)):
                ((first,),) = connection.execute("SELECT min(rowid) FROM pages")
                insert_page(connection, min(first or 0, 0) - 1, key, value, tables.expires(), names)
        elif "retries" in header or "webhook_id" in header:
            table = "claims" if "retries" in header else "callbacks"
            self._found[table] += 1
            if key not in tables.released:
                connection.execute(f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", (key, value))

    def _copy_snapshot(self, connection: sqlite3.Connection, key: str, value: bytes, header: Any) -> None:
        if "steps" in header and self._tables.database.space().used + len(value) < self._tables.budget:
            self._found["snapshots"] += 1
            query = "INSERT OR IGNORE INTO snapshots SELECT key, ? FROM pages WHERE key = ? AND rowid < 0"
            connection.execute(query, (value, key))

    def _finish(self) -> None:
        counts = []
        had_callbacks = self._found["callbacks"] or self._file.count("callbacks")
        for table in ("pages", "snapshots", "claims", *(["callbacks"] if had_callbacks else [])):
            found, before = self._found[table], self._file.count(table)
            lost = "an unknown number" if before is None else max(0, before - found)
            counts.append(f"{found} {table} kept and {lost} lost")
        try:
            self._tables.database.empty_log()  # The copy must outlast a power cut before the original goes.
        except sqlite3.Error as error:
            if not is_full(error):
                raise
        self._file.path.unlink(missing_ok=True)
        self._tables.damaged.remove(self._file)
        if not self._tables.damaged:
            self._tables.released.clear()
        log.warning("salvaged the store's damaged file: %s", ", ".join(counts))
