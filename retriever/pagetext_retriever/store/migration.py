"""Takes the articles out of a version 1 data dir. Each is deleted there once it is safe here, so a kill loses none."""

import logging
import shutil
import sqlite3
import struct
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from pagetext_common import entry
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import PageError
from pagetext_common.exchange import Status
from pagetext_common.urls import digest, normalise
from pagetext_retriever.model.records import Record
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store import raw_file, rows
from pagetext_retriever.store.database import delete_file, is_damage
from pagetext_retriever.store.room import Room
from pagetext_retriever.store.tables import Tables
from pagetext_retriever.store.usage import OLD_KEEP_SECONDS

log = logging.getLogger(__name__)

_AT_ONCE = 200
# Fresh until, status, and the length of the ETag that follows.
_EMBEDDED_HEAD = struct.Struct("<dHB")
# nginx's own version of the layout, and fresh until.
_NGINX_HEAD = struct.Struct("@Nl")


class _Old(NamedTuple):
    key: str
    entry: bytes
    fresh_until: float
    used_at: float


def migrate(folder: Path, embedded_file: Path | None, budget: int, settings: RetrieverSettings) -> None:
    """`folder` is one retriever's. What cannot be moved now stays for the next start."""
    tables, moved = Tables(folder, budget), 0
    room = Room(tables)
    log.info("moving articles into the store of %s", folder.name)
    try:
        for source in (_from_nginx(folder), *([_from_embedded(embedded_file)] if embedded_file else [])):
            for articles in source:
                moved += sum(_move(old, tables, settings.fresh_seconds) for old in articles)
                while tables.database.space().used > tables.budget:
                    if not room.evict():
                        break
                tables.changed.clear()
                tables.database.empty_log()
    except (sqlite3.Error, OSError) as error:
        log.warning("the move stopped, and goes on at the next start: %s", error)
    finally:
        tables.database.close()
    room.report()
    log.info("moved %d articles", moved)


def _move(old: _Old, tables: Tables, fresh_seconds: int) -> bool:
    """With no version and no snapshot, the page is fetched in full when it turns stale."""
    try:
        opened = entry.unpack(old.entry)
        address = digest(normalise(opened.metadata.url, len(old.entry) * 1000))
    except (DamagedEntry, PageError):
        return False
    now = time.time()
    checked_at = max(1, min(now, old.fresh_until - fresh_seconds))
    record = Record(payload=old.entry, hosts=opened.hosts, addresses=[address], checked_at=checked_at)
    # nginx does not write down a use, so a file's age may overstate its neglect.
    used_at = max(old.used_at, now - OLD_KEEP_SECONDS / 2)
    return tables.adopt(old.key, rows.encode_record("", old.key, replace(record, accepted_at=checked_at)), used_at)


def _from_embedded(file: Path) -> Iterator[list[_Old]]:
    try:
        with closing(sqlite3.connect(file, isolation_level=None)) as old:
            has_table = old.execute("SELECT 1 FROM sqlite_master WHERE name = 'replies'").fetchall()
            newest = "SELECT rowid, key, value, expires FROM replies ORDER BY rowid DESC LIMIT ?"
            while has_table and (some := old.execute(newest, [_AT_ONCE]).fetchall()):
                yield [article for row in some if (article := _read_row(*row[1:]))]
                old.execute("DELETE FROM replies WHERE rowid >= ?", [some[-1][0]])
    except sqlite3.Error as error:
        if not is_damage(error):
            raise
        log.warning("%s is damaged: the pages that cannot be read from it will be fetched again", file.name)
        faults: list[OSError] = []
        rest: Iterator[Any] = chain.from_iterable(raw_file.scan(file, faults))
        while some := list(islice(rest, _AT_ONCE)):
            yield [article for row in some if len(row) == 3 and (article := _read_row(*row))]
        if faults:
            raise faults[-1] from None
    delete_file(file)


def _read_row(key: str, value: bytes, expires: float) -> _Old | None:
    with suppress(struct.error, TypeError):
        fresh_until, status, length = _EMBEDDED_HEAD.unpack_from(value)
        if status == Status.ARTICLE:
            return _Old(key, value[_EMBEDDED_HEAD.size + length :], fresh_until, expires - OLD_KEEP_SECONDS)
    return None


def _from_nginx(folder: Path) -> Iterator[list[_Old]]:
    files = (folder / "cache").glob("*/*/*")
    while some := list(islice(files, _AT_ONCE)):
        yield [article for file in some if (article := _read_file(file))]
        for file in some:
            file.unlink()
    for name in ("partial", "cache"):
        shutil.rmtree(folder / name, ignore_errors=True)


def _read_file(file: Path) -> _Old | None:
    content = file.read_bytes()
    key, _, response = content.partition(b"\nKEY: ")[2].partition(b"\n")
    url, body = unquote(key.decode(errors="replace")), response.partition(b"\r\n\r\n")[2]
    if not entry.is_whole(url, body):
        return None
    return _Old(digest(url), body, _NGINX_HEAD.unpack_from(content)[1], file.stat().st_mtime)
