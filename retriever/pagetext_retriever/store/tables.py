"""Reading and writing the store's rows, within its budget."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from pagetext_common.exchange import KEEP_SECONDS, Purge
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.store.database import Database, delete_file
from pagetext_retriever.store.rows import (
    BAD_ROW,
    decode_claim,
    decode_record,
    decode_snapshot,
    encode_record,
    encode_snapshot,
    new_revision,
    seal,
)

FILE_NAME = "store.sqlite"
# For the indexes, and pages that are part empty.
_ROW_OVERHEAD = 16 * 1024
_USES_WAIT_SECONDS = 10


class Write(NamedTuple):
    """All that one transaction changes for a page."""

    url: str
    revision: int
    """Of the record that this one was decided on. 0 if there was none."""
    record: Record
    snapshot: Snapshot | None = None
    """With none, the stored one stays if the record says that it has one."""
    claim: Claim | None = None
    """Replaces the URL's claim."""
    ends_claim: bool = False
    source: tuple[str, int] | None = None
    """The URL and revision of another page that the record was copied from."""


class Tables:
    """Each call may raise sqlite3.Error or OSError. Use it from one thread at a time."""

    def __init__(self, folder: Path, budget: int) -> None:
        log_bytes = min(budget // 8, 16 << 20)
        self.database, self._budget = Database(folder / FILE_NAME, log_bytes), budget - 2 * log_bytes
        self.changed: list[str] = []
        """Keys that were written or removed, for the caller to take."""
        self._claims: dict[str, bytes] = {}
        self._uses: dict[str, float] = {}
        self._uses_written = time.monotonic()

    def records(self, urls: Sequence[str]) -> list[Record | None]:
        keys = list(map(digest, urls))
        query = "SELECT key, value, EXISTS (SELECT 1 FROM snapshots WHERE key = pages.key) FROM pages WHERE key IN"
        rows = {key: rest for key, *rest in self.database.run(f"{query} ({','.join('?' * len(keys))})", *keys)}
        records: list[Record | None] = [None] * len(urls)
        for index, (url, key) in enumerate(zip(urls, keys, strict=True)):
            if key in rows:
                with suppress(*BAD_ROW):
                    records[index] = decode_record(url, key, rows[key][0], bool(rows[key][1]))
                    self._uses[key] = time.time()
        return records

    def snapshot(self, url: str) -> Snapshot | None:
        for (value,) in self.database.run("SELECT value FROM snapshots WHERE key = ?", digest(url)):
            with suppress(*BAD_ROW):
                return decode_snapshot(digest(url), value)
        return None

    def save(self, key: str, write: Write, used_at: float | None = None) -> Record | None:
        """Gives the record as stored, or None if it cannot fit. It does not compare revisions."""
        record = replace(write.record, revision=new_revision())
        value = encode_record(write.url, key, record)
        snapshot = encode_snapshot(key, write.snapshot) if write.snapshot else b""
        if not self.make_room(len(value) + _ROW_OVERHEAD):
            return None
        if snapshot and not self._drop_snapshots(len(value) + len(snapshot) + _ROW_OVERHEAD):
            snapshot = b""
        with self.database.transaction() as rows:
            expires = (used_at or time.time()) + KEEP_SECONDS
            rows.execute("INSERT OR REPLACE INTO pages VALUES (?, ?, ?)", (key, value, expires))
            _delete(rows, ["names", *(["snapshots"] if write.snapshot or not record.has_snapshot else [])], [key])
            names = {*record.addresses, *map(_host_name, record.hosts)}
            rows.executemany("INSERT INTO names VALUES (?, ?)", [(name, key) for name in names])
            if snapshot:
                rows.execute("INSERT INTO snapshots VALUES (?, ?)", (key, snapshot))
            if write.claim:
                rows.execute("INSERT OR REPLACE INTO claims VALUES (?, ?)", (key, seal(key, write.claim)))
            elif write.ends_claim:
                _delete(rows, ["claims"], [key])
            has_snapshot = bool(rows.execute("SELECT 1 FROM snapshots WHERE key = ?", [key]).fetchall())
        self.changed.append(key)
        self._uses.pop(key, None)
        return replace(record, has_snapshot=has_snapshot)

    def holds(self, key: str) -> bool:
        return bool(self.database.run("SELECT 1 FROM pages WHERE key = ?", key))

    def purge(self, purge: Purge) -> set[str]:
        if purge.url:
            query = "SELECT key FROM names WHERE name = ?1 UNION SELECT key FROM pages WHERE key = ?1"
            found = self.database.run(query, digest(purge.url))
        else:
            name = _host_name(purge.host)
            found = self.database.run("SELECT DISTINCT key FROM names WHERE name BETWEEN ? AND ?", name, f"{name}\x7f")
        keys = [key for (key,) in found]
        for start in range(0, len(keys), 20):  # In parts, so that the log stays small.
            self._remove(keys[start : start + 20])
        self.database.empty_log()
        return set(keys)

    def claims(self) -> list[Claim]:
        claims = []
        for key, value in self.database.run("SELECT key, value FROM claims ORDER BY rowid"):
            with suppress(*BAD_ROW):
                claims.append(decode_claim(str(key), value))
                self._claims[key] = value
        return claims

    def claim(self, claims: Sequence[Claim]) -> None:
        """All in one transaction, and past the budget if need be."""
        values = {(key := digest(claim.url)): seal(key, claim) for claim in claims}
        self._write_claims(values)
        self._claims |= values

    def release(self, urls: Sequence[str]) -> None:
        keys = list(map(digest, urls))
        for key in keys:
            self._claims.pop(key, None)
        with self.database.transaction() as rows:
            _delete(rows, ["claims"], keys)

    def make_room(self, needed: int = 0) -> bool:
        """Snapshots go first, oldest first. Then the pages that were least recently asked for. Claims never go."""
        if needed > self._budget:
            return False
        while not self._drop_snapshots(needed):
            self.write_uses()
            if not (oldest := self.database.run("SELECT key FROM pages ORDER BY expires LIMIT 1")):
                return False
            self._remove(oldest[0])
        return True

    def tidy(self) -> None:
        """Reading writes nothing, so that it stays quick. The times of use are written here, now and then."""
        if time.monotonic() > self._uses_written + _USES_WAIT_SECONDS:
            self.write_uses()
            unused = self.database.run("SELECT key FROM pages WHERE expires < ? LIMIT 2000", time.time())
            for key in unused:
                self._remove(key)

    def write_uses(self) -> None:
        uses, self._uses, self._uses_written = self._uses, {}, time.monotonic()
        for key, used_at in uses.items():  # Singly, since each may write a page of the log.
            self.database.run("UPDATE pages SET expires = ? WHERE key = ?", used_at + KEEP_SECONDS, key)

    def drop_all_snapshots(self) -> None:
        while self._drop_oldest_snapshot():
            pass

    def start_over(self) -> None:
        """In place of a damaged file, one that holds the claims alone."""
        self.database.close()
        delete_file(self.database.path)
        self._write_claims(self._claims)

    def _write_claims(self, values: dict[str, bytes]) -> None:
        with self.database.transaction() as rows:
            rows.executemany("INSERT OR REPLACE INTO claims VALUES (?, ?)", values.items())

    def _drop_snapshots(self, needed: int) -> bool:
        while self.database.size + needed > self._budget:
            if needed > self._budget or not self._drop_oldest_snapshot():
                return False
        return True

    def _drop_oldest_snapshot(self) -> bool:
        with self.database.transaction() as rows:
            return rows.execute("DELETE FROM snapshots WHERE rowid = (SELECT min(rowid) FROM snapshots)").rowcount > 0

    def _remove(self, keys: Sequence[str]) -> None:
        self.changed += keys
        with self.database.transaction() as rows:
            _delete(rows, ["pages", "names", "snapshots"], keys)


def _delete(rows: Connection, tables: Iterable[str], keys: Sequence[str]) -> None:
    for table in tables:
        rows.executemany(f"DELETE FROM {table} WHERE key = ?", zip(keys))


def _host_name(host: str) -> str:
    """`.com.example.www.`, so that a host and its subdomains are one range of the index."""
    return f".{'.'.join(reversed(host.split('.')))}."
