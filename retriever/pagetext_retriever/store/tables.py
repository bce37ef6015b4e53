"""Reading and writing the store's rows."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import Literal, NamedTuple, TypeVar

from pagetext_common.exchange import KEEP_SECONDS, Purge
from pagetext_common.urls import digest
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.store import rows
from pagetext_retriever.store.damaged_file import DamagedFile, NotCopiedYet
from pagetext_retriever.store.database import Database
from pagetext_retriever.store.purges import DatedPurges, PurgeMark, names_of

FILE_NAME = "store.sqlite"
EVERY_PAGE = "*"
# A purge of more pages than this reports that every page has changed.
_MOST_NAMED = 2000
_HAS_SNAPSHOT = "EXISTS (SELECT 1 FROM snapshots WHERE key = pages.key)"

T = TypeVar("T")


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
    copy: Literal["same", "new", "restored"] = "same"
    """Whether the payload is a new one, which the object store lacks, or came from there."""
    deliveries: Sequence[Delivery] = ()
    """The callbacks that become due as the claim ends."""


class Tables:
    """Each call may raise sqlite3.Error, OSError or NotCopiedYet. Use it from one thread at a time."""

    def __init__(self, folder: Path, budget: int) -> None:
        log_bytes = min(budget // 8, 16 << 20)
        self.database, self.budget = Database(folder / FILE_NAME, log_bytes), budget - 2 * log_bytes
        self.damaged = DamagedFile.beside(self.database.path)
        self.changed: list[str] = []
        """Keys that were written or removed, for the caller to take."""
        self.uses: dict[str, float] = {}
        """The new `expires` of pages that were read. Housekeeping writes them, so that a read stays quick."""
        self.released: set[str] = set()
        """Claims and callbacks that have ended during a salvage, which must not copy them."""
        self.copy_target = ""
        """Stands for the object store, if there is one. See `copies.py`."""
        self.uncopied: dict[str, None] = {}
        self.dated_purges = DatedPurges()

    def expires(self) -> float:
        """For a page that is used now. It is always KEEP_SECONDS ahead, whatever PAGETEXT_KEEP_DAYS says."""
        return self._clock_offset + time.monotonic()

    @cached_property
    def _clock_offset(self) -> float:
        """The store's clock goes on from the latest use in the file, so the time that it was off does not count."""
        ((latest,),) = self.database.run("SELECT max(expires) FROM pages WHERE expires < 1e12")
        now = time.time() + KEEP_SECONDS
        return float(min(latest or now, now)) - time.monotonic()

    @cached_property
    def purges(self) -> list[PurgeMark]:
        """Those that are not finished."""
        marks = [PurgeMark(*row) for row in self.database.run("SELECT low, high, last_rowid FROM purges")]
        for file in self.damaged:
            with suppress(NotCopiedYet):
                marks += [PurgeMark(*row) for row in file.run("SELECT low, high, 0 FROM purges")]
        return marks

    def records(self, urls: Sequence[str]) -> list[Record | None]:
        keys, expires = list(map(digest, urls)), self.expires()
        query = "SELECT key, {}, value, " + _HAS_SNAPSHOT + " FROM pages WHERE key IN ({})"
        found = {key: rest for key, *rest in self.database.run(query.format("rowid", slots(keys)), *keys)}
        for file in self.damaged:
            if missing := [key for key in keys if key not in found]:
                found |= {key: rest for key, *rest in file.run(query.format(-1, slots(missing)), *missing)}
        purges = self.purges
        records: list[Record | None] = [None] * len(urls)
        for index, (url, key) in enumerate(zip(urls, keys, strict=True)):
            if key in found:
                rowid, value, has_snapshot = found[key]
                has_snapshot = has_snapshot or (rowid < 0 and self._may_have_uncopied_snapshot(key))
                with suppress(*rows.BAD_ROW):
                    record = rows.decode_record(url, key, value, bool(has_snapshot))
                    is_purged = any(
                        mark.covers(key, rowid, names_of(record.addresses, record.hosts)) for mark in purges
                    )
                    if not (is_purged or self.dated_purges.covers(key, record)):
                        records[index], self.uses[key] = record, expires
        return records

    def snapshot(self, url: str) -> Snapshot | None:
        key = digest(url)
        if self.purges or self.damaged:
            (record,) = self.records([url])
            if not (record and record.has_snapshot):
                return None
        found = self.database.run("SELECT value FROM snapshots WHERE key = ?", key)
        with suppress(*rows.BAD_ROW):
            return rows.decode_snapshot(key, found[0][0] if found else self._uncopied_snapshot(key))
        return None

    def save(self, key: str, write: Write, used_at: float | None = None) -> Record:
        """Gives the record as stored. The caller has compared revisions and made room."""
        record = replace(write.record, revision=rows.new_revision())
        keeps_snapshot = record.has_snapshot and write.revision and not write.snapshot
        snapshot = rows.encode_snapshot(key, write.snapshot) if write.snapshot else None
        if keeps_snapshot:
            snapshot = self._uncopied_snapshot(key)
        value, rowid = rows.encode_record(write.url, key, record), self._last_rowid() + 1
        expires = used_at + KEEP_SECONDS if used_at else self.expires()
        with self.database.transaction() as connection:
            insert_page(connection, rowid, key, value, expires, names_of(record.addresses, record.hosts))
            if not keeps_snapshot:
                delete(connection, ["snapshots"], [key])
            if snapshot:
                connection.execute("INSERT OR IGNORE INTO snapshots VALUES (?, ?)", (key, snapshot))
            if self.copy_target and (write.copy == "restored" or not record.is_lasting):
                connection.execute("INSERT OR REPLACE INTO copied VALUES (?, ?)", (key, self.copy_target))
            elif write.copy == "new":
                delete(connection, ["copied"], [key])
                if self.copy_target:
                    self.uncopied[key] = None
            if write.claim:
                connection.execute("INSERT OR REPLACE INTO claims VALUES (?, ?)", (key, rows.seal(key, write.claim)))
            elif write.ends_claim:
                self._delete_claims(connection, [key])
            _insert_deliveries(connection, write.deliveries)
            ((has_snapshot,),) = connection.execute(f"SELECT {_HAS_SNAPSHOT} FROM pages WHERE key = ?", [key])
        self.changed.append(key)
        self.uses.pop(key, None)
        return replace(record, has_snapshot=bool(has_snapshot))

    def remove(self, keys: Sequence[str]) -> None:
        if keys:
            with self.database.transaction() as connection:
                delete(connection, ["pages", "names", "snapshots", "copied"], keys)
            self.changed += keys

    def holds(self, key: str) -> bool:
        return bool(self.database.run("SELECT 1 FROM pages WHERE key = ?", key))

    def begin_purge(self, purge: Purge) -> PurgeMark:
        self.purges.append(mark := PurgeMark.of(purge, self._last_rowid()))
        try:
            self.database.run("INSERT INTO purges VALUES (?, ?, ?)", mark.low, mark.high, mark.last_rowid)
            keys = self.covered_by(mark, _MOST_NAMED)
        except BaseException:
            self.changed.append(EVERY_PAGE)
            raise
        self.changed += [EVERY_PAGE] if self.damaged or len(keys) >= _MOST_NAMED else keys
        return mark

    def covered_by(self, mark: PurgeMark, most: int) -> list[str]:
        query = """
            SELECT key FROM pages WHERE key = ?1 AND rowid <= ?3 UNION ALL
            SELECT key FROM names CROSS JOIN pages USING (key) WHERE name BETWEEN ?1 AND ?2 AND pages.rowid <= ?3
            LIMIT ?4"""
        return [key for (key,) in self.database.run(query, mark.low, mark.high, mark.last_rowid, most)]

    def claims(self, from_damaged: bool = True) -> list[Claim]:
        return self._all("claims", rows.decode_claim, from_damaged)

    def deliveries(self, from_damaged: bool = True) -> list[Delivery]:
        return self._all("callbacks", rows.decode_delivery, from_damaged)

    def _all(self, table: str, decode: Callable[[str, object], T], from_damaged: bool) -> list[T]:
        query, found = f"SELECT key, value FROM {table} ORDER BY rowid", []
        values: dict[str, bytes] = {}
        for file in reversed(self.damaged) if from_damaged else ():
            if file.run("SELECT 1 FROM sqlite_master WHERE name = ?", table):  # An older release's has no callbacks.
                values |= dict(file.run(query))
        for key, value in (values | dict(self.database.run(query))).items():
            with suppress(*rows.BAD_ROW):
                found.append(decode(key, value))
        return found

    def claim(self, claims: Sequence[Claim], deliveries: Sequence[Delivery] = ()) -> None:
        """All in one transaction, and past the budget if need be."""
        values = [(key := digest(claim.url), rows.seal(key, claim)) for claim in claims]
        with self.database.transaction() as connection:
            connection.executemany("INSERT OR REPLACE INTO claims VALUES (?, ?)", values)
            _insert_deliveries(connection, deliveries)

    def end_deliveries(self, deliveries: Sequence[Delivery]) -> None:
        keys = [delivery.webhook_id for delivery in deliveries]
        with self.database.transaction() as connection:
            delete(connection, ["callbacks"], keys)
        if self.damaged:
            self.released.update(keys)

    def release(self, urls: Sequence[str]) -> None:
        with self.database.transaction() as connection:
            self._delete_claims(connection, list(map(digest, urls)))

    def set_aside(self) -> None:
        """Goes on in a new file, into which the salvage copies the damaged one."""
        self.database.close()
        self.damaged.insert(0, DamagedFile.set_aside(self.database.path))
        for mark in vars(self).get("purges", ()):
            mark.last_rowid = 0

    def _delete_claims(self, connection: Connection, keys: Sequence[str]) -> None:
        delete(connection, ["claims"], keys)
        if self.damaged:
            self.released.update(keys)

    def _last_rowid(self) -> int:
        """SQLite would use a deleted rowid again, which an unfinished purge may cover."""
        ((last,),) = self.database.run("SELECT max(rowid) FROM pages")
        return max(0, last or 0, *(mark.last_rowid for mark in self.purges))

    def _may_have_uncopied_snapshot(self, key: str) -> bool:
        try:
            return any(file.run("SELECT 1 FROM snapshots WHERE key = ?", key) for file in self.damaged)
        except NotCopiedYet:
            return True

    def _uncopied_snapshot(self, key: str) -> bytes | None:
        """Only of a page that has not been written since the damage. No write is refused for a snapshot's sake."""
        if not self.damaged or self.database.run("SELECT 1 FROM pages WHERE key = ? AND rowid > 0", key):
            return None
        try:
            found = self.damaged[0].run("SELECT value FROM snapshots WHERE key = ?", key)
        except NotCopiedYet as error:
            if error.worth_waiting:
                raise
            return None
        return found[0][0] if found else None


def insert_page(connection: Connection, rowid: int, key: str, value: bytes, expires: float, names: set[str]) -> None:
    query = "INSERT OR REPLACE INTO pages (rowid, key, value, expires) VALUES (?, ?, ?, ?)"
    connection.execute(query, (rowid, key, value, expires))
    delete(connection, ["names"], [key])
    connection.executemany("INSERT INTO names VALUES (?, ?)", [(name, key) for name in names])


def _insert_deliveries(connection: Connection, deliveries: Sequence[Delivery]) -> None:
    if values := [(each.webhook_id, rows.seal(each.webhook_id, each)) for each in deliveries]:
        connection.executemany("INSERT OR REPLACE INTO callbacks VALUES (?, ?)", values)


def delete(connection: Connection, tables: Iterable[str], keys: Sequence[str]) -> None:
    for table in tables:
        connection.execute(f"DELETE FROM {table} WHERE key IN ({slots(keys)})", keys)


def slots(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))
