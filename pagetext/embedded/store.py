"""Replies on disk, in requests-cache's SQLite storage, within a budget."""

import logging
import sqlite3
import struct
import time
from pathlib import Path
from typing import NamedTuple

from requests_cache.backends.sqlite import SQLiteDict
from requests_cache.serializers.pipeline import SerializerPipeline, Stage

from pagetext_common.exchange import KEEP_SECONDS, Status
from pagetext_common.urls import digest

log = logging.getLogger(__name__)

_HEAD = struct.Struct("<dHB")
_TABLE = "replies"


class Record(NamedTuple):
    fresh_until: float
    status: Status
    etag: str | None
    body: bytes

    @property
    def expires_unix(self) -> float:
        """requests-cache indexes this. Every read renews it, so it also orders the records by last use."""
        return time.time() + KEEP_SECONDS

    def to_bytes(self) -> bytes:
        etag = (self.etag or "").encode()
        return _HEAD.pack(self.fresh_until, self.status, len(etag)) + etag + self.body

    @classmethod
    def from_bytes(cls, data: bytes) -> "Record | None":
        try:
            fresh_until, status, length = _HEAD.unpack_from(data)
            end = _HEAD.size + length
            return cls(fresh_until, Status(status), data[_HEAD.size : end].decode() or None, data[end:])
        except (struct.error, ValueError, TypeError):
            return None


class Store:
    """A fault of the disk is a miss. Use it from one thread."""

    def __init__(self, path: Path, budget: int) -> None:
        self._path = path
        # The write-ahead log takes the rest.
        self._budget, self._log_bytes = budget * 3 // 4, min(budget // 8, 4 << 20)
        self._table: SQLiteDict | None = None

    def get(self, url: str) -> Record | None:
        try:
            record: Record | None = self._open().get(digest(url))
        except sqlite3.Error as error:
            self._recover(error)
            return None
        if record:
            self._attempt(f"UPDATE {_TABLE} SET expires = ? WHERE key = ?", record.expires_unix, digest(url))
        return record

    def put(self, url: str, record: Record) -> None:
        try:
            self._make_room(len(record.body))
            if len(record.body) < self._budget:
                self._open()[digest(url)] = record
        except sqlite3.Error as error:
            self._recover(error)

    def close(self) -> None:
        if self._table is not None:
            self._table.close()
            self._table = None

    def _open(self) -> SQLiteDict:
        if self._table is None:
            if not self._path.exists():
                # Only a new file can be told to give freed pages back.
                fresh = sqlite3.connect(self._path)
                fresh.executescript("PRAGMA auto_vacuum = FULL; VACUUM")
                fresh.close()
            codec = SerializerPipeline([Stage(dumps=Record.to_bytes, loads=Record.from_bytes)], is_binary=True)
            self._table = SQLiteDict(self._path, _TABLE, serializer=codec, wal=True)
            self._execute(f"PRAGMA journal_size_limit = {self._log_bytes}")
            self._execute(f"PRAGMA wal_autocheckpoint = {self._log_bytes // 4096}")
        return self._table

    def _execute(self, sql: str, *values: object) -> list[tuple[int, ...]]:
        with self._open().connection() as connection:
            return connection.execute(sql, values).fetchall()

    def _attempt(self, sql: str, *values: object) -> None:
        try:
            self._execute(sql, *values)
        except sqlite3.Error as error:
            self._recover(error)

    def _make_room(self, needed: int) -> None:
        self._execute(f"DELETE FROM {_TABLE} WHERE expires < ?", time.time())
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        oldest = f"DELETE FROM {_TABLE} WHERE rowid = (SELECT rowid FROM {_TABLE} ORDER BY expires LIMIT 1) RETURNING 1"
        while needed < self._budget < self._execute(size)[0][0] + needed and self._execute(oldest):
            pass

    def _recover(self, error: sqlite3.Error) -> None:
        log.warning("the cache file cannot be used: %s", error)
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            self.close()
            self._path.replace(self._path.with_suffix(".damaged"))
            for suffix in ("-wal", "-shm"):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
