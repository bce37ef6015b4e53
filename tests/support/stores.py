"""Stores that are filled directly, with no site."""

import asyncio
import random
import secrets
import sqlite3
import time
from contextlib import asynccontextmanager, closing
from dataclasses import replace

from pagetext_common import entry
from pagetext_common.article import Article, Metadata
from pagetext_common.exchange import Purge
from pagetext_common.urls import digest, host_of
from pagetext_retriever.model.document import Document
from pagetext_retriever.model.records import Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.store.access import Store
from pagetext_retriever.store.purges import Mark
from pagetext_retriever.store.tables import FILE_NAME, Tables, Write

DAY = 24 * 3600


def record(url, size=300, turn=1, **fields):
    """Any later turn is a later revision."""
    article = Article(Metadata(url=url), random.Random(f"{url} {turn}").randbytes(size).hex(), "", "")
    payload, revision = entry.pack(url, article, [host_of(url)]), article.metadata.revision
    about = {"hosts": [host_of(url)], "addresses": [digest(url)], "visit": f"v{turn}", "origins": ["v1"]}
    return Record(payload=payload, revision=revision, checked_at=1, turn=turn, **about | fields)


def unsaved(stored):
    """Without what the store sets."""
    return replace(stored, row="", has_snapshot=False)


def snapshot(url, size=6000):
    return Snapshot.of(url, {url: Document(url, "text/html", random.Random(url).randbytes(size))})


def write(url, size=300, snapshot_size=0, **more):
    copy = record(url, size)
    return Write(url, [], [copy], {copy.copy_id: snapshot(url, snapshot_size)} if snapshot_size else {}, **more)


def fill(folder, urls, size=300, snapshot_size=0, days_ago=0, claims=()):
    tables = Tables(folder, 1 << 30)
    with closing(tables.database):
        tables.database.run("PRAGMA synchronous = OFF")
        for url in urls:
            tables.save(write(url, size, snapshot_size), time.time() - days_ago * DAY)
        tables.claim(claims)


def sql(folder, query):
    with closing(sqlite3.connect(folder / FILE_NAME, isolation_level=None)) as database:
        return database.execute(query).fetchall()


def count(folder, table):
    return sql(folder, f"SELECT count(*) FROM {table}")[0][0]


def zero_block(file, number):
    """The first is number 1, as SQLite counts its pages."""
    with file.open("r+b") as opened:
        opened.seek((number - 1) * 4096)
        opened.write(bytes(4096))


@asynccontextmanager
async def opened(folder, budget=1 << 30, keep_snapshots=True, keep_days=0, on_change=None):
    with closing(Store(folder, budget, on_change)) as store:
        await store.open(keep_snapshots, keep_days)
        yield store


async def snapshot_of(store, url):
    return await store.snapshot(found) if (found := await store.get(url)) else None


async def claims_of(store):
    return (await store.promises())[0]


def purge(store, **what):
    return store.purge(Mark.of(Purge(**what, token=secrets.token_hex(4))))


def knowing_purges(store, write):
    """As a visit that begins now would write it."""
    copy, purges = write.page[0], store.purges
    return write._replace(page=[replace(copy, purges=purges.known(digest(write.url), copy, purges.count))])


async def held(store, urls):
    return [found is not None for found in await asyncio.gather(*map(store.get, urls))]


async def eventually(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)
