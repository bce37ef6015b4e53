import asyncio
import sqlite3
from dataclasses import replace

import pytest

from pagetext_common.errors import Code, Failure
from pagetext_common.exchange import Purge
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.store.access import StoreFault, Write
from pagetext_retriever.store.database import Database
from pagetext_retriever.store.rows import seal, unseal
from pagetext_retriever.store.tables import Tables
from tests.support.stores import count, fill, held, opened, record, snapshot, sql, write

A, B, C = URLS = [f"https://a.example/{n}" for n in range(3)]


def fail(*_):
    raise sqlite3.OperationalError("disk I/O error")


def rewrite_header(folder, table, url, change):
    key = digest(url)
    header, body = unseal(key, sql(folder, f"SELECT value FROM {table} WHERE key = '{key}'")[0][0])
    change(header)
    sql(folder, f"UPDATE {table} SET value = x'{seal(key, header, body).hex()}' WHERE key = '{key}'")


async def test_a_write_needs_the_present_revision(tmp_path):
    async with opened(tmp_path) as store:
        first = await store.commit(write(A, snapshot_size=10, claim=Claim(A)))
        assert await store.commit(write(A, 5, ends_claim=True)) is None
        assert (await store.get(A), count(tmp_path, "claims")) == (first, 1)
        second = await store.commit(Write(A, first.revision, first, ends_claim=True))
        assert second.revision not in (0, first.revision)
        assert (await store.snapshot(A), count(tmp_path, "claims")) == (snapshot(A, 10), 0)
        await store.commit(Write(A, second.revision, record(A)))
        assert await store.snapshot(A) is None


async def test_a_copy_of_a_purged_page_is_not_written(tmp_path):
    async with opened(tmp_path) as store:
        source = A, (await store.commit(write(A))).revision
        assert await store.commit(write(B, source=source))
        await store.purge(Purge(url=A))
        assert await store.commit(write(C, source=source)) is None


async def test_a_record_decided_after_a_read_fault_never_replaces_the_row(tmp_path, monkeypatch):
    fill(tmp_path, [A])
    async with opened(tmp_path) as store:
        with monkeypatch.context() as broken:
            broken.setattr(Database, "run", fail)
            with pytest.raises(StoreFault):
                await store.get(A)
            worse = await store.commit(write(A, 5))
            assert (await store.get(A), store.is_saved(A)) == (worse, False)
        assert await store.commit(Write(A, worse.revision, worse)) is None
        assert (await store.get(A), store.is_saved(A)) == (record(A), True)


async def test_a_refused_write_is_held_and_leaves_the_row_and_the_claim(tmp_path, monkeypatch):
    fill(tmp_path, [A], claims=[Claim(A)])
    async with opened(tmp_path) as store:
        with monkeypatch.context() as broken:
            broken.setattr(Tables, "save", fail)
            await store.commit(Write(A, (await store.get(A)).revision, record(A, 5), ends_claim=True))
        assert (await store.get(A), count(tmp_path, "claims")) == (record(A, 5), 1)
    async with opened(tmp_path) as store:
        assert await store.get(A) == record(A)


async def test_a_record_past_the_budget_evicts_nothing(tmp_path):
    fill(tmp_path, [A])
    async with opened(tmp_path, 1 << 20) as store:
        await store.commit(write(B, 1 << 20))
        assert (store.is_saved(B), count(tmp_path, "pages")) == (False, 1)


async def test_fields_of_a_later_release_are_ignored(tmp_path):
    fill(tmp_path, URLS, snapshot_size=10, claims=[Claim(A)])
    unknown = {"code": "later", "message": ""}
    rewrite_header(tmp_path, "pages", A, lambda row: row.update(later=1, validators={"later": 1}, last_error=unknown))
    rewrite_header(tmp_path, "pages", B, lambda row: row.update(validators=7))
    rewrite_header(tmp_path, "snapshots", A, lambda row: row["steps"][A].update(later=1))
    rewrite_header(tmp_path, "claims", A, lambda row: row.update(later=1))
    async with opened(tmp_path) as store:
        assert await held(store, URLS) == [True, False, True]
        assert (await store.snapshot(A), await store.open(True)) == (snapshot(A, 10), [Claim(A)])


async def test_a_row_without_a_revision_can_be_replaced_once(tmp_path):
    fill(tmp_path, [A])
    rewrite_header(tmp_path, "pages", A, lambda row: (row.pop("revision"), row.pop("url")))
    async with opened(tmp_path) as store:
        old = await store.get(A)
        failed = Write(A, old.revision, replace(old, last_error=Failure(Code.INTERNAL, "")))
        assert await store.commit(Write(A, 0, Record())) is None
        assert [bool(await store.commit(failed)) for _ in range(2)] == [True, False]


async def test_another_pages_row_is_a_miss(tmp_path):
    fill(tmp_path, [A])
    sql(tmp_path, f"UPDATE pages SET key = '{digest(B)}'")
    async with opened(tmp_path) as store:
        assert await asyncio.gather(store.get(A), store.get(B)) == [None, None]
