import asyncio
import sqlite3
from dataclasses import replace

import pytest

from pagetext_common.urls import digest
from pagetext_retriever.model.records import Claim
from pagetext_retriever.store.access import StoreFault, Write
from pagetext_retriever.store.database import Database
from pagetext_retriever.store.rows import seal, unseal
from pagetext_retriever.store.tables import Tables
from tests.support.stores import (
    claims_of,
    count,
    eventually,
    fill,
    held,
    knowing_purges,
    opened,
    purge,
    record,
    snapshot,
    snapshot_of,
    sql,
    unsaved,
    write,
)

A, B, C = URLS = [f"https://a.example/{n}" for n in range(3)]


def fail(*_):
    raise sqlite3.OperationalError("disk I/O error")


def rewrite_header(folder, table, url, change):
    ((key, value),) = sql(folder, f"SELECT key, value FROM {table} WHERE key LIKE '{digest(url)}%'")
    header, body = unseal(key, value)
    change(header)
    sql(folder, f"UPDATE {table} SET value = x'{seal(key, header, body).hex()}' WHERE key = '{key}'")


async def test_a_write_needs_the_present_page(tmp_path):
    async with opened(tmp_path) as store:
        first = await store.commit(write(A, snapshot_size=10, claim=Claim(A)))
        assert await store.commit(write(A, 5, ends_claim=True)) is None
        assert (await store.page(A), count(tmp_path, "claims")) == (first, 1)
        second = await store.commit(Write(A, first, [replace(first[0], checked_at=2)], ends_claim=True))
        assert await store.commit(Write(A, first, first)) is None
        assert (await snapshot_of(store, A), count(tmp_path, "claims")) == (snapshot(A, 10), 0)
        third = await store.commit(Write(A, second, [record(A, turn=2), *second]))
        assert [await store.snapshot(copy) for copy in third] == [None, snapshot(A, 10)]


async def test_a_copy_is_not_written_unless_its_visit_knew_of_the_purges(tmp_path):
    borrowed = Write(B, [], [record(B, addresses=[digest(A), digest(B)])])
    async with opened(tmp_path) as store:
        await purge(store, url=A)
    async with opened(tmp_path) as store:
        assert await store.commit(borrowed) is None
        assert await store.commit(knowing_purges(store, borrowed))
        assert await store.commit(write(C))


async def test_a_purge_of_another_address_takes_only_the_revisions_that_were_read_through_it(tmp_path):
    async with opened(tmp_path) as store:
        await store.commit(Write(A, [], [record(A, turn=2, addresses=[digest(A), digest(B)]), record(A)]))
        await purge(store, url=B)
        assert (list(map(unsaved, await store.page(A))), count(tmp_path, "pages")) == ([record(A)], 1)


async def test_a_copy_decided_after_a_read_fault_joins_the_page_and_replaces_nothing(tmp_path, monkeypatch):
    fill(tmp_path, [A])
    blind = record(A, turn=2, origins=["v2"])
    async with opened(tmp_path) as store:
        with monkeypatch.context() as broken:
            broken.setattr(Database, "run", fail)
            with pytest.raises(StoreFault):
                await store.get(A)
            await store.commit(Write(A, [], [blind]))
            assert (await store.get(A), store.is_saved(A)) == (blind, False)
        await eventually(lambda: store.is_saved(A))
    async with opened(tmp_path) as store:
        assert {copy.revision for copy in await store.page(A)} == {record(A).revision, blind.revision}


async def test_a_refused_write_is_held_and_leaves_the_row_and_the_claim(tmp_path, monkeypatch):
    fill(tmp_path, [A], claims=[Claim(A)])
    with monkeypatch.context() as broken:
        broken.setattr(Tables, "save", fail)
        async with opened(tmp_path) as store:
            old = await store.page(A)
            await store.commit(Write(A, old, [record(A, turn=2), *old], ends_claim=True))
            assert (await store.get(A), count(tmp_path, "claims")) == (record(A, turn=2), 1)
    async with opened(tmp_path) as store:
        assert unsaved(await store.get(A)) == record(A)


async def test_a_purge_that_fails_takes_only_its_own_pages_out_of_memory(tmp_path, monkeypatch):
    async with opened(tmp_path) as store:
        monkeypatch.setattr(Database, "transaction", fail)
        await asyncio.gather(store.commit(write(A)), store.commit(write(B)))
        with pytest.raises(StoreFault):
            await purge(store, url=A)
        assert await held(store, [A, B]) == [False, True]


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
        assert (await snapshot_of(store, A), await claims_of(store)) == (snapshot(A, 10), [Claim(A)])


async def test_an_unfinished_purge_of_the_last_release_is_finished_and_spares_later_rows(tmp_path):
    fill(tmp_path, URLS)
    sql(tmp_path, "CREATE TABLE purges AS SELECT '.example.a.' AS low, '.example.a.~' AS high, 2 AS last_rowid")
    async with opened(tmp_path) as store:
        assert (await held(store, URLS), count(tmp_path, "pages")) == ([False, False, True], 1)


async def test_another_pages_row_is_a_miss(tmp_path):
    fill(tmp_path, [A])
    sql(tmp_path, f"UPDATE pages SET key = '{digest(B)}'")
    async with opened(tmp_path) as store:
        assert await asyncio.gather(store.get(A), store.get(B)) == [None, None]
