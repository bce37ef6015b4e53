"""Reading and writing the store's rows. Each copy of a page is one row, and its keys share the page's digest."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple, TypeVar

from pagetext_common.urls import digest
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.records import Claim, Page, Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.policy.revisions import current_first
from pagetext_retriever.store import rows, usage
from pagetext_retriever.store.damaged_file import DamagedFile, NotCopiedYet
from pagetext_retriever.store.database import Database, delete, slots
from pagetext_retriever.store.purges import Mark, Purges, names_of

FILE_NAME = "store.sqlite"
EVERY_PAGE = "*"
OF_PAGE = "key BETWEEN ?1 AND ?1 || '~'"
# A purge of more pages than this reports that every page has changed.
_MOST_NAMED = 2000
_ROW_TABLES = ("pages", "names", "snapshots", "copied", "usage")

T = TypeVar("T")


class Write(NamedTuple):
    """All that one transaction changes for a page."""

    url: str
    old: Page
    """What the new page was decided on."""
    page: Page
    snapshots: Mapping[str, Snapshot] = {}
    """By `copy_id`. Any other copy keeps the stored one, if its record says that it has one."""
    claim: Claim | None = None
    """Replaces the URL's claim."""
    ends_claim: bool = False
    restored: Collection[str] = ()
    """The `copy_id` of each copy that came from the object store."""
    deliveries: Sequence[Delivery] = ()
    """The callbacks that become due as the claim ends."""


@dataclass(slots=True)
class PurgeProgress:
    after: tuple[str, str] | None = ("", "")
    """The last name and key that were looked at. None when all have been."""
    removed: set[str] = field(default_factory=set)
    is_foreign: bool = False


class Tables:
    """Each call may raise sqlite3.Error, OSError or NotCopiedYet. Use it from one thread at a time."""

    def __init__(self, folder: Path, budget: int) -> None:
        log_bytes = min(budget // 8, 16 << 20)
        self.database, self.budget = Database(folder / FILE_NAME, log_bytes), budget - 2 * log_bytes
        self.damaged = DamagedFile.beside(self.database.path)
        self.changed: list[str] = []
        """Digests of the pages that were written or removed, for the caller to take."""
        self.uses: dict[str, float] = {}
        """When pages were read. Housekeeping writes that down, so that a read stays quick."""
        self.released: set[str] = set()
        """Claims and callbacks that have ended during a salvage, which must not copy them."""
        self.copy_target = ""
        """Stands for the object store, if there is one. See `copies.py`."""
        self.uncopied: dict[str, None] = {}
        self.purges = Purges()
        self.unfinished: dict[Mark, PurgeProgress] = {}
        """The purges whose rows are hidden, but may not be deleted yet."""
        self._has_marks = False

    def now(self) -> float:
        return self._clock_offset + time.monotonic()

    @cached_property
    def _clock_offset(self) -> float:
        """The store's clock goes on from the latest use in the file, so the time that it was off does not count."""
        query = "SELECT max(used) FROM usage UNION ALL SELECT max(expires) - ? FROM pages WHERE expires < 1e12"
        latest = max((at for (at,) in self.database.run(query, usage.OLD_KEEP_SECONDS) if at), default=time.time())
        return float(min(latest, time.time())) - time.monotonic()

    def load_marks(self) -> None:
        if not self._has_marks:
            marks = self._all("marks", rows.decode_mark, from_damaged=False)
            for file in self.damaged:  # The salvage finds those that SQL cannot.
                with suppress(NotCopiedYet):
                    found = file.run("SELECT key, value FROM marks") if file.has_table("marks") else []
                    marks += _decoded(found, rows.decode_mark)
                    old = file.run("SELECT low FROM purges") if file.has_table("purges") else []
                    marks += [(Mark(name, "0.3"), False) for (name,) in old]
            for mark, is_finished in marks:
                if self.purges.add(mark) and not is_finished:
                    self.unfinished[mark] = PurgeProgress()
            self._has_marks = True

    def pages(self, urls: Sequence[str], from_damaged: bool = True) -> list[Page]:
        self.load_marks()
        names, now = list(map(digest, urls)), self.now()
        found = self._rows(self.database.run, names)
        for file in self.damaged if from_damaged else ():
            try:
                found = {name: more | found[name] for name, more in self._rows(file.run, names).items()}
            except NotCopiedYet:
                if not all(found.values()):
                    raise
        pages = []
        for url, name in zip(urls, names, strict=True):
            records = []
            for key, (value, has_snapshot) in found[name].items():
                with suppress(*rows.BAD_ROW):
                    record = rows.decode_record(key, value, url, has_snapshot or self._may_have_uncopied_snapshot(key))
                    if not self.purges.covers(name, record):
                        records.append(record)
                        self.uses[name] = now
            pages.append(current_first(records))
        return pages

    def snapshot(self, key: str) -> Snapshot | None:
        with suppress(*rows.BAD_ROW):
            return rows.decode_snapshot(key, self._snapshot_value(key))
        return None

    def changed_records(self, write: Write) -> list[Record]:
        name = digest(write.url)
        return [record for record in write.page if record not in write.old or record.row != rows.row_key(name, record)]

    def save(self, write: Write, used: float | None = None) -> Page:
        """Gives the page as stored. The caller has compared `old` with the rows, and made room."""
        name, used, page = digest(write.url), used or self.now(), []
        # Copies that were read from a damaged file move along with their page.
        changed = write.page if self.damaged else self.changed_records(write)
        keys = [rows.row_key(name, record) for record in write.page]
        snapshots = {record.copy_id: self._snapshot_to_write(name, record, write) for record in changed}
        turns = {record.row: record.turn for record in write.old}
        with self.database.transaction() as connection:
            present = [key for (key,) in connection.execute(f"SELECT key FROM pages WHERE {OF_PAGE}", [name])]
            delete(connection, _ROW_TABLES, [key for key in present if key not in keys])
            for key, record in zip(keys, write.page, strict=True):
                if record in changed:
                    insert_row(connection, key, rows.encode_record(write.url, key, record), record)
                    if snapshot := snapshots[record.copy_id]:
                        connection.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?)", (key, snapshot))
                    elif not (record.has_snapshot and record.row == key):
                        delete(connection, ["snapshots"], [key])
                if self.copy_target and (record.copy_id in write.restored or not record.is_lasting):
                    connection.execute("INSERT OR REPLACE INTO copied VALUES (?, ?)", (key, self.copy_target))
                elif turns.get(key) != record.turn:
                    delete(connection, ["copied"], [key])
                    self.uncopied.update({key: None} if self.copy_target else {})
                usage.note_row(connection, key, write.url, record, usage.tier_of(record, write.page), used)
                has_snapshot = bool(connection.execute("SELECT 1 FROM snapshots WHERE key = ?", [key]).fetchall())
                page.append(replace(record, row=key, has_snapshot=has_snapshot))
            if write.claim:
                connection.execute("INSERT OR REPLACE INTO claims VALUES (?, ?)", (name, rows.seal(name, write.claim)))
            elif write.ends_claim:
                self._delete_claims(connection, [name])
            _insert_deliveries(connection, write.deliveries)
        self.changed.append(name)
        self.uses.pop(name, None)
        return page

    def adopt(self, key: str, value: bytes, used: float) -> bool:
        """Adds a row from an older release's file, unless there is one with its key."""
        self.load_marks()
        with self.database.transaction() as connection:
            return self.adopt_in(connection, key, value, used)

    def adopt_in(self, connection: Connection, key: str, value: bytes, used: float) -> bool:
        """Raises what BAD_ROW names."""
        url, record = rows.peek_record(key, value)
        if self.purges.covers(rows.page_of(key), record):
            for progress in self.unfinished.values():
                progress.removed.add(rows.page_of(key))
            return False
        if connection.execute("SELECT 1 FROM pages WHERE key = ?", [key]).fetchall():
            return False
        insert_row(connection, key, value, record)
        usage.note_row(connection, key, url, record, usage.tier_of(record, [record]), used)
        self.changed.append(rows.page_of(key))
        return True

    def remove(self, keys: Sequence[str]) -> None:
        if keys:
            with self.database.transaction() as connection:
                delete(connection, _ROW_TABLES, keys)
            self.changed += map(rows.page_of, keys)

    def begin_purges(self, marks: Sequence[Mark], are_foreign: bool = False) -> None:
        """They hide their rows at once. Another retriever's mark is finished at once, if it names no row."""
        self.load_marks()
        named: list[str] = []
        try:
            for mark in marks:
                self.purges.add(mark)
                self.unfinished.setdefault(mark, PurgeProgress(is_foreign=are_foreign))
            for mark in marks:
                named += (keys := [key for _, key in self.named_by(mark, ("", ""), _MOST_NAMED)])
                if are_foreign and not (keys or self.damaged):
                    del self.unfinished[mark]
            self.save_marks({mark: mark not in self.unfinished for mark in marks})
        except BaseException:
            self.changed.append(EVERY_PAGE)
            raise
        self.changed += [EVERY_PAGE] if self.damaged or len(named) >= _MOST_NAMED else map(rows.page_of, named)

    def save_marks(self, is_finished: Mapping[Mark, bool]) -> None:
        with self.database.transaction() as connection:
            values = [rows.encode_mark(*each) for each in is_finished.items()]
            connection.executemany("INSERT OR REPLACE INTO marks VALUES (?, ?)", values)

    def named_by(self, mark: Mark, after: tuple[str, str], most: int) -> list[tuple[str, str]]:
        """The names and keys of rows that the mark may cover, in order. A page's own rows come first."""
        own = f"SELECT '', key FROM pages WHERE {OF_PAGE} AND ('', key) > (?2, ?3) ORDER BY key"
        query = """SELECT name, key FROM names WHERE (name, key) > (?1, ?2) AND name <= ?3
            ORDER BY name, key LIMIT ?4"""
        return [
            *self.database.run(own, mark.name, *after),
            *self.database.run(query, *max(after, (mark.name, "")), mark.last_name, most),
        ]

    def claims(self, from_damaged: bool = True) -> list[Claim]:
        return self._all("claims", rows.decode_claim, from_damaged)

    def deliveries(self, from_damaged: bool = True) -> list[Delivery]:
        return self._all("callbacks", rows.decode_delivery, from_damaged)

    def claim(self, claims: Sequence[Claim], deliveries: Sequence[Delivery] = ()) -> None:
        """All in one transaction, and past the budget if need be."""
        values = [(key := digest(claim.name), rows.seal(key, claim)) for claim in claims]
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

    def _rows(
        self, run: Callable[..., list[tuple[str, bytes, bool]]], names: Sequence[str]
    ) -> dict[str, dict[str, tuple[bytes, bool]]]:
        """Each page's values by key, and whether they have a snapshot."""
        query = f"""SELECT key, value, EXISTS (SELECT 1 FROM snapshots WHERE key = pages.key)
            FROM (VALUES ({slots(names).replace(",", "),(")})) CROSS JOIN pages
            WHERE key BETWEEN column1 AND column1 || '~'"""
        found: dict[str, dict[str, tuple[bytes, bool]]] = {name: {} for name in names}
        for key, value, has_snapshot in run(query, *names):
            found.get(rows.page_of(str(key)), {})[key] = value, bool(has_snapshot)
        return found

    def _all(self, table: str, decode: Callable[[str, object], T], from_damaged: bool) -> list[T]:
        query, values = f"SELECT key, value FROM {table} ORDER BY rowid", dict[str, bytes]()
        for file in reversed(self.damaged) if from_damaged else ():
            if file.has_table(table):
                values |= {key: value for key, value in file.run(query) if key not in self.released}
        return _decoded((values | dict(self.database.run(query))).items(), decode)

    def _delete_claims(self, connection: Connection, keys: Sequence[str]) -> None:
        delete(connection, ["claims"], keys)
        if self.damaged:
            self.released.update(keys)

    def _snapshot_to_write(self, name: str, record: Record, write: Write) -> bytes | None:
        """A new one, or one that must move with its record."""
        if snapshot := write.snapshots.get(record.copy_id):
            return rows.encode_snapshot(name, snapshot)
        must_move = record.has_snapshot and (self.damaged or record.row != rows.row_key(name, record))
        try:
            return self._snapshot_value(record.row) if must_move else None
        except NotCopiedYet as error:
            if error.worth_waiting:
                raise
            return None  # No write is refused for a snapshot's sake.

    def _snapshot_value(self, key: str) -> bytes | None:
        files: list[Database | DamagedFile] = [self.database, *self.damaged]
        for file in files:
            for (value,) in file.run("SELECT value FROM snapshots WHERE key = ?", key):
                return bytes(value)
        return None

    def _may_have_uncopied_snapshot(self, key: str) -> bool:
        try:
            return any(file.run("SELECT 1 FROM snapshots WHERE key = ?", key) for file in self.damaged)
        except NotCopiedYet:
            return True


def insert_row(connection: Connection, key: str, value: bytes, record: Record) -> None:
    connection.execute("INSERT OR REPLACE INTO pages (key, value) VALUES (?, ?)", (key, value))
    delete(connection, ["names"], [key])
    names = names_of(record.all_addresses, record.hosts) - {rows.page_of(key)}
    connection.executemany("INSERT INTO names VALUES (?, ?)", [(name, key) for name in names])


def _decoded(found: Iterable[tuple[str, object]], decode: Callable[[str, object], T]) -> list[T]:
    decoded = []
    for key, value in found:
        with suppress(*rows.BAD_ROW):
            decoded.append(decode(key, value))
    return decoded


def _insert_deliveries(connection: Connection, deliveries: Sequence[Delivery]) -> None:
    if values := [(each.webhook_id, rows.seal(each.webhook_id, each)) for each in deliveries]:
        connection.executemany("INSERT OR REPLACE INTO callbacks VALUES (?, ?)", values)
