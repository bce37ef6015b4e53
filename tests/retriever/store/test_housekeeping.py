import asyncio
import logging
import random
import time

import pytest

from pagetext_common import envelope
from pagetext_common.errors import Code, Failure
from pagetext_common.picture import Referrer
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.store.access import StoreFault, Write
from pagetext_retriever.store.tables import FILE_NAME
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
    snapshot_of,
    sql,
    unsaved,
    write,
)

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
            assert unsaved(await store.get(URLS[0])) == record(URLS[0], 30_000)
            assert disk(tmp_path) <= BUDGET
        assert await held(store, [URLS[0], URLS[1], URLS[-1]]) == [True, False, True]
    assert "articles evicted" in caplog.text


async def test_snapshots_give_way_down_to_their_share_and_claims_never_go(tmp_path):
    async with opened(tmp_path, BUDGET) as store:
        await store.claim(claim := Claim("https://b.example/", refresh=True, retries=2, not_before=5))
        for url in URLS[:12]:
            await store.commit(write(url, 30_000, 40_000))
        assert all(await held(store, URLS[:12]))
        assert (await snapshot_of(store, URLS[0]), bool(await snapshot_of(store, URLS[11]))) == (None, True)
        for url in URLS[12:]:
            await store.commit(write(url, 30_000, 40_000))
        assert (1 <= count(tmp_path, "snapshots") <= 3, await claims_of(store)) == (True, [claim])


async def test_pictures_and_articles_cannot_take_each_others_share(tmp_path):
    pictures = [Referrer("https://b.example", False).key_for(f"https://b.example/{n}.gif") for n in range(30)]
    async with opened(tmp_path, 4 * BUDGET) as store:
        for url in URLS[:40]:
            await store.commit(write(url, 30_000))
        for key in pictures:
            content = envelope.pack(key, random.Random(key).randbytes(200_000), [])
            await store.commit(Write(key, [], [Record(kind="picture", payload=content, checked_at=1)]))
        assert all(await held(store, URLS[:40]))
        for url in MANY[:100]:
            await store.commit(write(url, 30_000))
        assert 3 <= sum(await held(store, pictures)) <= 5


async def test_middle_revisions_go_first_then_a_large_site_and_last_what_is_gone(tmp_path):
    edited, gone, small = (f"https://{name}.example/" for name in ("edited", "gone", "small"))
    others = [f"https://site{n}.example/" for n in range(150)]
    async with opened(tmp_path, 4 * BUDGET) as store:
        await store.commit(Write(gone, [], [record(gone, 30_000, last_error=Failure(Code.NOT_FOUND, ""))]))
        await store.commit(write(small, 30_000))
        await store.commit(Write(edited, [], [record(edited, 30_000, turn) for turn in (4, 3, 2, 1)]))
        for number in range(150):
            await store.commit(write(f"https://www{number}.large.example/", 30_000))
    assert [count(tmp_path, f"pages WHERE key LIKE '{digest(url)}%'") for url in (edited, gone, small)] == [2, 1, 1]
    async with opened(tmp_path, 4 * BUDGET) as store:
        for url in others:
            await store.commit(write(url, 30_000))
        assert await held(store, [edited, gone, small]) == [False, True, False]


async def test_reads_pass_a_write_that_waits_for_room_and_a_purge_ends_it(tmp_path):
    fill(tmp_path, MANY[:600], snapshot_size=20_000)
    async with opened(tmp_path, 18 << 20) as store:
        large = store.commit(write(URLS[0], snapshot_size=10 << 20))
        assert await store.get(MANY[0])
        assert not large.done()
        assert (await large)[0].has_snapshot
        large = store.commit(write(URLS[1], snapshot_size=12 << 20))
        await purge(store, host="a.example")
        assert (await large, await held(store, URLS[:2])) == (None, [False, False])


async def test_a_lowered_budget_shrinks_a_file_of_the_last_release_while_it_takes_writes(tmp_path):
    fill(tmp_path, MANY)
    for statement in ("PRAGMA auto_vacuum = FULL", "PRAGMA user_version = 0", "DELETE FROM usage"):
        sql(tmp_path, statement)
    sql(tmp_path, f"UPDATE pages SET expires = {time.time()} + rowid")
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
        assert await purge(store, host="a.example") == set(map(digest, urls[:2]))
        assert (
            await held(store, urls) == [bool(await snapshot_of(store, url)) for url in urls] == [False] * 2 + [True] * 3
        )
        content = b"".join(file.read_bytes() for file in tmp_path.glob(f"{FILE_NAME}*"))
        assert [record(url, 20_000).payload[-200:-180] in content for url in urls] == [False] * 2 + [True] * 3


async def test_a_purge_holds_at_once_and_after_a_restart_but_spares_later_pages(tmp_path):
    fill(tmp_path, URLS + MANY, snapshot_size=10)
    changes = []
    async with opened(tmp_path, 16 << 20, on_change=changes.append) as store:
        purging = purge(store, host="many.example")
        assert (await store.get(MANY[-1]), await snapshot_of(store, MANY[-1]), changes[0]) == (None, None, None)
        assert await store.commit(knowing_purges(store, write(MANY[-2])))
    with pytest.raises(StoreFault):
        await asyncio.wait_for(purging, 5)
    assert count(tmp_path, "pages") > 1000
    async with opened(tmp_path) as store:
        assert sum(await held(store, MANY)) == 1
        await eventually(lambda: count(tmp_path, "pages") == len(URLS) + 1)
        assert all(await held(store, [*URLS, MANY[-2]]))
        assert (count(tmp_path, "pages"), count(tmp_path, "snapshots")) == (len(URLS) + 1, len(URLS))
