"""Reading part of an envelope from its row, so that a large one is never in memory. For the store's thread."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from sqlite3 import Blob
from typing import NamedTuple

from cachetools import TTLCache

from pagetext_common import envelope
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Record
from pagetext_retriever.policy.revisions import current_first
from pagetext_retriever.store import rows
from pagetext_retriever.store.tables import OF_PAGE, Tables

# Holds an envelope's hosts, after any number of redirects, and the start of its content.
_START_BYTES = 16 << 10
_CHECKED_AT_ONCE = 256 << 10
_MOST_TRACKED, _CHECK_EVERY_SECONDS = 10_000, 600


class Start(NamedTuple):
    record: Record
    """Its payload is only the start of the envelope."""
    length: int
    """Of the whole envelope."""
    rowid: int


class Pieces:
    """Each call gives None if the file has no such copy. It may be elsewhere: the caller then reads as usual."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._checked: TTLCache[str, bool] = TTLCache(_MOST_TRACKED, _CHECK_EVERY_SECONDS)

    def start(self, url: str) -> Start | None:
        tables, name, found = self._tables, digest(url), dict[str, Start]()
        tables.load_marks()
        query = f"SELECT key, rowid FROM pages WHERE {OF_PAGE} AND typeof(value) = 'blob'"
        for key, rowid in tables.database.run(query, name):
            with self._value(rowid) as value, suppress(*rows.BAD_ROW):
                body_at = rows.body_offset(value.read(rows.HEAD_BYTES))
                value.seek(0)
                record = rows.peek_record(key, value.read(body_at + _START_BYTES), url, is_cut=True)[1]
                if not tables.purges.covers(name, record):
                    found[key] = Start(record, len(value) - body_at, rowid)
        page = current_first([each.record for each in found.values()])
        if not (page and page[0].payload):
            return None
        tables.uses[name] = tables.now()
        return found[page[0].row]

    def piece(self, url: str, revision: str, left: int, most: int) -> bytes | None:
        """It begins `left` bytes before the envelope's end. A damaged row is removed, so that it is fetched again."""
        start = self.start(url)
        if not start or envelope.revision(start.record.payload) != revision or not 0 < left <= start.length:
            return None
        with self._value(start.rowid) as value:
            value.seek(len(value) - start.length)
            chunks = iter(partial(value.read, _CHECKED_AT_ONCE), b"")
            if start.record.row in self._checked or envelope.are_whole(url, chunks):
                self._checked.setdefault(start.record.row, True)
                value.seek(len(value) - left)
                return value.read(most)
        self._tables.remove([start.record.row])
        return None

    @contextmanager
    def _value(self, rowid: int) -> Iterator[Blob]:
        database = self._tables.database
        with database.transaction() as connection, connection.blobopen("pages", "value", rowid, readonly=True) as blob:
            yield blob
