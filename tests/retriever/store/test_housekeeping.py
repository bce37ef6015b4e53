import asyncio
import logging

import pytest

from pagetext_common.exchange import Purge
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Claim
from pagetext_retriever.store.access import StoreFault
from pagetext_retriever.store.tables import FILE_NAME
from tests.support.stores import count, eventually, fill, held, opened, record, sql, write

BUDGET = 1 << 20
URLS = [f"https://a.example/{n}" for n in range(60)]
MANY = [f"https://many.example/{n}" for n in range(3000)]


def disk(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


async def test_the_first_page_in_stays_while_it_is_read(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    async with opened(tmp_path, BUDGET) as store:
        for url in URLS:
            await store.commit(write(url, 30_000))
            assert await store.get(URLS[0]) == record(URLS[0], 30_000)
            assert disk(tmp_path) <= BUDGET
        assert await held(store, [URLS[0], URLS[1], URLS[-1]]) == [True, False, True]
    assert "pages evicted" in caplog.text


async def test_snapshots_go_before_articles_and_claims_never_go(tmp_path):
    async with opened(tmp_path, BUDGET) as store:
        await store.claim(claim := Claim("https://b.example/", refresh=True, retries=2, not_before=5))
        for url in URLS[:12]:
            await store.commit(write(url, 30_000, 100_000))
        assert all(await held(store, URLS[:12]))
        assert (await store.snapshot(URLS[0]), bool(await store.snapshot(URLS[11]))) == (None, True)
        for url in URLS[12:]:
            await store.commit(write(url, 30_000))
        assert (await store.snapshot(URLS[11]), await store.open(True)) == (None, [claim])


async def test_reads_pass_a_write_that_waits_for_room_and_a_purge_ends_it(tmp_path):
    fill(tmp_path, MANY[:600], snapshot_size=20_000)
    async with opened(tmp_path, 18 << 20) as store:
        large = store.commit(write(URLS[0], snapshot_size=10 << 20))
        assert await store.get(MANY[0])
        assert not large.done()
        assert (await large).has_snapshot
        large = store.commit(write(URLS[1], snapshot_size=12 << 20))
        await store.purge(Purge(host="a.example"))
        assert (await large, await held(store, URLS[:2])) == (None, [False, False])


async def test_a_lowered_budget_shrinks_a_file_of_the_last_release_while_it_takes_writes(tmp_path):
    fill(tmp_path, MANY)
    sql(tmp_path, "PRAGMA auto_vacuum = FULL")
    async with opened(tmp_path, BUDGET) as store:
        await store.commit(write(URLS[0]))
        assert store.is_saved(URLS[0])
        assert count(tmp_path, "pages") > 2000
        await eventually(lambda: disk(tmp_path) <= BUDGET)
        assert await held(store, [MANY[0], MANY[-1], URLS[0]]) == [False, True, True]
    assert sql(tmp_path, "PRAGMA auto_vacuum") == [(2,)]


async def test_snapshots_are_removed_when_switched_off(tmp_path):
    fill(tmp_path, URLS, snapshot_size=6000)
    async with opened(tmp_path, keep_snapshots=False) as store:
        await eventually(lambda: not count(tmp_path, "snapshots"))
        assert all(await held(store, URLS))


@pytest.mark.parametrize(("keep_days", "kept"), [(30, 2), (5, 1), (60, 3), (0, 3)])
async def test_days_are_counted_up_to_the_last_use_of_the_store(tmp_path, caplog, keep_days, kept):
    caplog.set_level(logging.INFO)
    for url, days_ago in zip(URLS, (400, 410, 440), strict=False):
        fill(tmp_path, [url], snapshot_size=10, days_ago=days_ago)
    # Dropping snapshots is the last removal in a round of housekeeping.
    async with opened(tmp_path, keep_days=keep_days, keep_snapshots=False) as store:
        await eventually(lambda: not count(tmp_path, "snapshots"))
        await store.commit(write(URLS[3]))
    async with opened(tmp_path, keep_days=keep_days, keep_snapshots=False) as store:
        assert await held(store, URLS[:3]) == [True] * kept + [False] * (3 - kept)
    assert (f"{3 - kept} pages expired" in caplog.text) == (kept < 3)


async def test_a_host_is_purged_with_its_subdomains_alone_and_leaves_no_bytes(tmp_path):
    urls = [f"https://{host}/" for host in ("a.example", "x.y.a.example", "aa.example", "a.example.org", "example")]
    fill(tmp_path, urls, size=20_000, snapshot_size=10)
    async with opened(tmp_path) as store:
        assert await store.purge(Purge(host="a.example")) == set(map(digest, urls[:2]))
        assert await held(store, urls) == [bool(await store.snapshot(url)) for url in urls] == [False] * 2 + [True] * 3
        content = b"".join(file.read_bytes() for file in tmp_path.glob(f"{FILE_NAME}*"))
        assert [record(url, 20_000).payload[-200:-180] in content for url in urls] == [False] * 2 + [True] * 3


async def test_a_purge_holds_at_once_and_after_a_restart_but_spares_later_pages(tmp_path):
    fill(tmp_path, URLS + MANY, snapshot_size=10)
    changes = []
    async with opened(tmp_path, 16 << 20, on_change=changes.append) as store:
        purge = store.purge(Purge(host="many.example"))
        assert (await store.get(MANY[-1]), await store.snapshot(MANY[-1]), changes[0]) == (None, None, None)
        assert await store.commit(write(MANY[-2]))
    with pytest.raises(StoreFault):
        await asyncio.wait_for(purge, 5)
    assert count(tmp_path, "pages") > 1000
    async with opened(tmp_path) as store:
        assert sum(await held(store, MANY)) == 1
        await eventually(lambda: not count(tmp_path, "purges"))
        assert all(await held(store, [*URLS, MANY[-2]]))
        assert (count(tmp_path, "pages"), count(tmp_path, "snapshots")) == (len(URLS) + 1, len(URLS))
