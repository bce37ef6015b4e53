import asyncio
import errno
import os
import random
import shutil
import sqlite3
import struct
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from pagetext_common.exchange import Status
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Claim
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store import damaged_file, raw_file, tables
from pagetext_retriever.store.access import StoreFault, Write
from pagetext_retriever.store.damaged_file import DamagedFile
from pagetext_retriever.store.housekeeping import Housekeeping
from pagetext_retriever.store.migration import migrate
from pagetext_retriever.store.tables import FILE_NAME
from tests.support.stores import (
    claims_of,
    count,
    eventually,
    fill,
    held,
    opened,
    purge,
    record,
    snapshot,
    snapshot_of,
    sql,
    write,
    zero_block,
)

URLS = [f"https://h{n % 2}.example/{n}" for n in range(400)]
CLAIMS = [Claim(f"https://c.example/{n}") for n in range(5)]
TREES = ["pages", "snapshots", "claims", "names", "names_by_key", "usage", "sqlite_autoindex_pages_1"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    fill(folder := tmp_path_factory.mktemp("whole"), URLS, snapshot_size=6000, claims=CLAIMS)
    return folder


@pytest.fixture
def patient(monkeypatch):
    """A read waits for the salvage however busy the machine is."""
    monkeypatch.setattr(damaged_file, "_WAIT_SECONDS", 120)


@pytest.fixture
def file(whole, tmp_path):
    return shutil.copy(whole / FILE_NAME, tmp_path / FILE_NAME)


def cut(file, length=4096):
    os.truncate(file, file.stat().st_size - length)


def salvaged(folder):
    return eventually(lambda: not list(folder.glob("*damaged*")))


async def assert_nearly_all_is_kept(folder, claims=CLAIMS):
    async with opened(folder) as store:
        # Reading and writing everything brings the damage to light.
        for found, url in zip(await asyncio.gather(*map(store.get, URLS)), URLS, strict=True):
            if found:
                await snapshot_of(store, url)
                await store.commit(Write(url, [found], [replace(found, checked_at=2)]))
        await salvaged(folder)
        assert sum(await held(store, URLS)) >= 0.98 * len(URLS)
        assert sum([await snapshot_of(store, url) == snapshot(url) for url in URLS]) >= 0.98 * len(URLS)
        assert set(await claims_of(store)) >= set(claims)


@pytest.mark.parametrize("tree", TREES)
async def test_a_zeroed_root_costs_no_other_rows(patient, file, tree, caplog):
    zero_block(file, sql(file.parent, f"SELECT rootpage FROM sqlite_master WHERE name = '{tree}'")[0][0])
    await assert_nearly_all_is_kept(file.parent, [] if tree == "claims" else CLAIMS)
    assert "400 pages kept and 0 lost" in caplog.text


@pytest.mark.parametrize("block", [1, 2, *random.Random(1).sample(range(20, 600), 4)])
async def test_a_zeroed_block_costs_its_own_rows(patient, file, block):
    zero_block(file, block)
    await assert_nearly_all_is_kept(file.parent)


@pytest.mark.parametrize("length", [100, 4096, 20_000])
async def test_a_file_that_is_cut_short_costs_its_last_rows(patient, file, length):
    cut(file, length)
    await assert_nearly_all_is_kept(file.parent)


async def test_a_file_that_is_no_database_is_replaced(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"not a database" * 1000)
    async with opened(tmp_path) as store:
        assert await store.commit(write(URLS[0])) == await store.page(URLS[0])
        assert store.is_saved(URLS[0])


async def test_an_interrupted_salvage_serves_uncopied_rows_and_undoes_no_write_or_purge(file, monkeypatch):
    cut(file)
    with monkeypatch.context() as stalled:
        stalled.setattr(Housekeeping, "salvage", lambda _: False)
        async with opened(file.parent) as store:
            old = await store.get(URLS[0])
            assert (old.has_snapshot, count(file.parent, "pages")) == (True, 0)
            await store.commit(Write(URLS[0], [old], [replace(old, checked_at=2)]))
            old = await store.page(URLS[2])
            await store.commit(Write(URLS[2], old, [record(URLS[2], turn=2), *old]))
            purge(store, host="h1.example")
            assert await held(store, URLS[:4]) == [True, False] * 2
    async with opened(file.parent) as store:
        await salvaged(file.parent)
        assert await held(store, URLS[:300]) == [True, False] * 150
        assert (await snapshot_of(store, URLS[0]), await snapshot_of(store, URLS[2])) == (snapshot(URLS[0]), None)
        assert [copy.turn for copy in await store.page(URLS[2])] == [2, 1]
        assert (await store.get(URLS[0])).checked_at == 2


async def test_a_row_that_sql_cannot_reach_is_a_fault_until_it_is_copied(file, monkeypatch):
    zero_block(file, 1)
    monkeypatch.setattr(Housekeeping, "salvage", lambda _: False)
    monkeypatch.setattr("pagetext_retriever.store.damaged_file._WAIT_SECONDS", 0)
    async with opened(file.parent) as store:
        with pytest.raises(StoreFault):
            await store.get(URLS[0])


async def test_on_a_full_disk_the_damaged_file_is_served_and_no_purge_gives_it_up(file, monkeypatch, caplog):
    def refuse(*_):
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorcode = sqlite3.SQLITE_FULL
        raise error

    cut(file)
    monkeypatch.setattr(tables, "insert_row", refuse)
    async with opened(file.parent) as store:
        await eventually(lambda: "disk is full" in caplog.text)
        assert all(await held(store, URLS[:300]))
        with pytest.raises(StoreFault):
            await purge(store, url=URLS[0])
        assert await held(store, URLS[:3]) == [False, True, True]


async def test_a_file_stays_aside_until_every_read_of_it_has_succeeded(file, monkeypatch, caplog):
    def unreadable(descriptor, length, at, read=os.pread):
        if at // 4096 % 50 == 25:
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return read(descriptor, length, at)

    zero_block(file, 1)
    with monkeypatch.context() as broken:
        broken.setattr(os, "pread", unreadable)
        async with opened(file.parent) as store:
            await eventually(lambda: "could not be read in full (Input/output error)" in caplog.text)
            assert list(file.parent.glob("*damaged*"))
            broken.undo()
            await salvaged(file.parent)
            assert all(await held(store, URLS))
            assert count(file.parent, "snapshots") == len(URLS)


async def test_commits_in_the_log_of_a_damaged_file_are_kept(tmp_path):
    (killed := tmp_path / "killed").mkdir()
    async with opened(tmp_path) as store:
        for url in URLS[:5]:
            await store.commit(write(url))
        for name in (FILE_NAME, f"{FILE_NAME}-wal"):
            subprocess.run(["cp", tmp_path / name, killed], check=True)
    DamagedFile.set_aside(killed / FILE_NAME)
    async with opened(killed) as store:
        await salvaged(killed)
        assert all(await held(store, URLS[:5]))


async def test_a_damaged_file_that_the_operator_deletes_is_forgotten(file, monkeypatch):
    cut(file)
    with monkeypatch.context() as stalled:
        stalled.setattr(Housekeeping, "salvage", lambda _: False)
        async with opened(file.parent) as store:
            next(file.parent.glob("*damaged*")).unlink()
            stalled.undo()
            assert await store.get(URLS[0]) is None


@pytest.mark.parametrize("block", [1, 3])
async def test_a_damaged_version_1_file_gives_its_articles(tmp_path, block):
    with closing(sqlite3.connect(old := tmp_path / "articles.sqlite")) as database, database:
        database.executescript("PRAGMA auto_vacuum = 1; CREATE TABLE replies (key TEXT PRIMARY KEY, value, expires)")
        head = struct.pack("<dHB", 0, Status.ARTICLE, 0)
        rows = [(digest(url), head + record(url).payload, 0) for url in URLS]
        database.executemany("INSERT INTO replies VALUES (?, ?, ?)", rows)
    zero_block(old, block)
    migrate(tmp_path, old, 1 << 30, RetrieverSettings())
    async with opened(tmp_path) as store:
        assert (all(await held(store, URLS)), old.exists()) == (True, False)


def test_the_raw_scan_gives_what_sql_gives_and_no_deleted_row(tmp_path):
    chance = random.Random(1)
    sizes = [*range(4030, 4070), *range(8120, 8170), *(chance.randrange(30_000) for _ in range(200))]
    with closing(sqlite3.connect(tmp_path / "file")) as database:
        database.executescript("PRAGMA auto_vacuum = 2; PRAGMA secure_delete = 0; CREATE TABLE t (a, b, c)")
        numbers = [None, 0, 1, -5, 1 << 40, 0.5]
        rows = [(f"é{n}", chance.randbytes(size), chance.choice(numbers)) for n, size in enumerate(sizes)]
        with database:
            database.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)
            database.execute("DELETE FROM t WHERE rowid > 200")
    assert sorted(tuple(row) for page in raw_file.scan(tmp_path / "file", []) for row in page) == sorted(rows[:200])
