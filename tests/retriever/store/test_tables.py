import asyncio
import random
from contextlib import closing

import pytest

from pagetext_common import entry
from pagetext_common.article import Article, Metadata
from pagetext_common.exchange import Purge
from pagetext_common.urls import digest, host_of
from pagetext_retriever.model.document import Document
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.store.access import Store
from pagetext_retriever.store.tables import FILE_NAME, Tables, Write

BUDGET = 1 << 20
URLS = [f"https://a.example/{n}" for n in range(60)]


@pytest.fixture
def tables(tmp_path):
    tables = Tables(tmp_path, BUDGET)
    with closing(tables.database):
        yield tables


def record(url, size=30_000):
    article = Article(Metadata(url=url), random.Random(url).randbytes(size).hex(), "", "")
    return Record(payload=entry.pack(url, article, []), hosts=[host_of(url)], addresses=[digest(url)], checked_at=1)


def save(tables, url, snapshot_size=0):
    document = Document(url, "text/html", random.Random(url).randbytes(snapshot_size))
    snapshot = Snapshot.of(url, {url: document}) if snapshot_size else None
    return tables.save(digest(url), Write(url, 0, record(url), snapshot))


def held(tables, urls):
    return [tables.holds(digest(url)) for url in urls]


def test_the_first_page_in_stays_while_it_is_read(tables, tmp_path):
    for url in URLS:
        save(tables, url)
        assert tables.records(URLS[:1]) == [record(URLS[0])]
        assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= BUDGET
    assert held(tables, [URLS[0], URLS[1], URLS[-1]]) == [True, False, True]


def test_snapshots_go_before_articles_and_claims_never_go(tables):
    tables.claim(claims := [Claim("https://b.example/", refresh=True, retries=2, not_before=5)])
    for url in URLS[:12]:
        save(tables, url, 100_000)
    assert all(held(tables, URLS[:12]))
    assert (tables.snapshot(URLS[0]), len(tables.snapshot(URLS[11]).open(URLS[11]).body)) == (None, 100_000)
    for url in URLS[12:]:
        save(tables, url)
    assert (tables.snapshot(URLS[11]), tables.claims()) == (None, claims)


def test_a_record_past_the_budget_evicts_nothing(tables):
    save(tables, URLS[0])
    assert not tables.save(digest(URLS[1]), Write(URLS[1], 0, record(URLS[1], BUDGET)))
    assert held(tables, URLS[:2]) == [True, False]


def test_a_host_is_purged_with_its_subdomains_alone(tables):
    urls = [f"https://{host}/" for host in ("a.example", "x.y.a.example", "aa.example", "a.example.org", "example")]
    for url in urls:
        save(tables, url, 10)
    assert len(tables.purge(Purge(host="a.example"))) == 2
    assert held(tables, urls) == [tables.snapshot(url) is not None for url in urls] == [False] * 2 + [True] * 3


def test_another_pages_row_is_a_miss(tables):
    save(tables, URLS[0])
    tables.database.run("UPDATE pages SET key = ?", digest(URLS[1]))
    assert tables.records(URLS[:2]) == [None, None]


def test_a_file_that_is_no_database_is_replaced(tmp_path):
    (tmp_path / FILE_NAME).write_bytes(b"not a database" * 1000)

    async def use():
        with closing(Store(tmp_path, BUDGET)) as store:
            assert await store.open(keep_snapshots=True) == []
            assert await store.save(URLS[0], record(URLS[0]))
            assert await store.get(URLS[0]) == record(URLS[0])

    asyncio.run(use())
