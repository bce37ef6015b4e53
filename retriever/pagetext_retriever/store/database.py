"""The SQLite file. requests-cache's storage opens it and makes the table of pages; the other tables stand beside it."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from requests_cache.backends.sqlite import SQLiteDict

from pagetext_retriever.store.raw_file import PAGE_BYTES

_TABLES = """
CREATE TABLE IF NOT EXISTS claims (key TEXT PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS callbacks (key TEXT PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS snapshots (key TEXT PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS names (name TEXT, key TEXT, PRIMARY KEY (name, key)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS names_by_key ON names (key);
CREATE TABLE IF NOT EXISTS copied (key TEXT PRIMARY KEY, target TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS marks (key TEXT PRIMARY KEY, value BLOB);
CREATE TABLE IF NOT EXISTS usage (key TEXT, share INT, site INT, tier INT, used REAL, bytes INT, UNIQUE (key, share));
CREATE INDEX IF NOT EXISTS usage_by_age ON usage (share, tier, used);
CREATE INDEX IF NOT EXISTS usage_by_site ON usage (share, site, tier, used);
CREATE TABLE IF NOT EXISTS sites (share INT, site INT, bytes INT, PRIMARY KEY (share, site)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS sites_by_size ON sites (share, bytes);
-- Site -1 is the sum of a share.
CREATE TRIGGER IF NOT EXISTS usage_added AFTER INSERT ON usage BEGIN
    INSERT INTO sites VALUES (new.share, new.site, new.bytes), (new.share, -1, new.bytes)
    ON CONFLICT (share, site) DO UPDATE SET bytes = bytes + excluded.bytes;
END;
CREATE TRIGGER IF NOT EXISTS usage_removed AFTER DELETE ON usage BEGIN
    UPDATE sites SET bytes = bytes - old.bytes WHERE share = old.share AND site IN (old.site, -1);
    DELETE FROM sites WHERE share = old.share AND site = old.site AND bytes = 0;
END;
"""
# 0.3 noted an unfinished purge by the last rowid that it covered.
_FINISH_OLD_PURGES = """
BEGIN;
CREATE TEMP TABLE purged AS
    SELECT key FROM purges JOIN pages ON key = low AND pages.rowid <= last_rowid UNION
    SELECT key FROM purges JOIN names ON name BETWEEN low AND high JOIN pages USING (key)
    WHERE pages.rowid <= last_rowid;
DELETE FROM pages WHERE key IN purged;
DELETE FROM snapshots WHERE key IN purged;
DELETE FROM names WHERE key IN purged;
DELETE FROM copied WHERE key IN purged;
DROP TABLE purges;
COMMIT;
"""
HAS_USAGE = 1
"""The file's user_version once every row is in `usage`, which releases before 0.4 did not have."""


class Space(NamedTuple):
    """The file's bytes, and those of them in free pages."""

    size: int
    free: int

    @property
    def used(self) -> int:
        return self.size - self.free


class _Storage(SQLiteDict):
    def init_db(self) -> None:
        """The library would leave a damaged file open."""
        try:
            super().init_db()  # type: ignore[no-untyped-call]
        except sqlite3.Error:
            self.close()  # type: ignore[no-untyped-call]
            raise

    @contextmanager
    def connection(self, commit: bool = False) -> Iterator[sqlite3.Connection]:
        """The library's own transactions hide a full disk, or wait for ever on one."""
        with super().connection() as connection:
            yield connection


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_full(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL


def delete_file(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def delete(connection: sqlite3.Connection, tables: Iterable[str], keys: Sequence[str]) -> None:
    for table in tables:
        connection.executemany(f"DELETE FROM {table} WHERE key = ?", zip(keys))


def slots(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


class Database:
    """Opens at its first use, and again after a fault. Use it from one thread at a time."""

    def __init__(self, path: Path, log_bytes: int) -> None:
        self.path, self.log_bytes = path, log_bytes
        self._storage: _Storage | None = None

    def run(self, sql: str, *values: object) -> list[Any]:
        with self._open().connection() as connection:
            return connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._open().connection() as connection, connection:
            connection.execute("BEGIN")
            yield connection

    def space(self) -> Space:
        pages, free = (self.run(f"PRAGMA {count}")[0][0] for count in ("page_count", "freelist_count"))
        return Space(pages * PAGE_BYTES, free * PAGE_BYTES)

    def shrink(self, most_bytes: int) -> None:
        """Gives free pages back to the file system."""
        with self._open().connection() as connection:
            connection.executescript(f"PRAGMA incremental_vacuum({max(1, most_bytes // PAGE_BYTES)})")

    def empty_log(self) -> None:
        """After this, what was written outlasts a power cut, and what was deleted is in neither file."""
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        if self._storage is not None:
            self._storage.close()  # type: ignore[no-untyped-call]
            self._storage = None

    def _open(self) -> _Storage:
        if self._storage is None:
            self.path.parent.mkdir(exist_ok=True)
            if not (self.path.exists() and self.path.stat().st_size):
                self.path.touch(mode=0o600)  # It holds callbacks' secrets. SQLite gives its log the same mode.
                # Only a new file can be told to give freed pages back.
                with closing(sqlite3.connect(self.path)) as new:
                    new.executescript(
                        f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL; VACUUM;"
                        f"PRAGMA user_version = {HAS_USAGE}"
                    )
            storage = _Storage(self.path, "pages", serializer=None, wal=True)
            with ExitStack() as on_fault, storage.connection() as connection:
                on_fault.callback(storage.close)
                connection.executescript(
                    f"PRAGMA journal_size_limit = {self.log_bytes}; PRAGMA secure_delete = FAST;"
                    f"PRAGMA wal_autocheckpoint = {self.log_bytes // 2 // PAGE_BYTES}; {_TABLES}"
                )
                if connection.execute("PRAGMA auto_vacuum").fetchone() == (1,):  # FULL, as 0.2 made it.
                    connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
                if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'purges'").fetchall():
                    connection.executescript("PRAGMA temp_store = MEMORY;" + _FINISH_OLD_PURGES)
                on_fault.pop_all()
            self._storage = storage
        return self._storage
