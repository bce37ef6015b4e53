import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from pagetext_retriever.store.tables import FILE_NAME
from tests.support.load import assert_own_stories, stories
from tests.support.origin import Page
from tests.support.server import until
from tests.support.stores import DAY, count, fill, sql, zero_block


def remove_the_site(origin):
    origin.fallback = lambda _: Page(b"", status=404)


def test_a_damaged_file_keeps_the_articles_of_a_site_that_is_gone(launch, origin, mode):
    server = launch(mode)
    folder = server.data_dir / "retriever-1"
    assert_own_stories(server.batches(urls := stories(origin, range(200))))
    remove_the_site(origin)

    def zero_the_snapshots_root(file):
        zero_block(file, sql(folder, "SELECT rootpage FROM sqlite_master WHERE name = 'snapshots'")[0][0])
        zero_block(file, sql(folder, "SELECT rootpage FROM sqlite_master WHERE name LIKE '%index_snapshots%'")[0][0])

    damages = [zero_the_snapshots_root, lambda f: zero_block(f, 1), lambda f: os.truncate(f, f.stat().st_size - 4096)]
    for done, damage in enumerate(damages, 1):
        server.stop()
        damage(folder / FILE_NAME)
        served = [result for result in server.start().batches(urls) if result["status"] == "ok"]
        assert len(served) >= 0.98 * len(urls)
        assert_own_stories(served)
        until(lambda: server.log.read_text().count("pages kept and") == done)  # noqa: B023
        assert not list(folder.glob("*damaged*"))


def test_no_page_expires_until_days_are_set_and_a_backups_age_does_not_count(launch, origin):
    server = launch("serve")
    folder = server.data_dir / "retriever-1"
    server.batch(urls := stories(origin, range(10)))
    server.stop()
    remove_the_site(origin)
    fill(folder, ["https://a.example/unused"], days_ago=1000)
    sql(folder, f"UPDATE pages SET expires = expires - {400 * DAY}")
    assert_own_stories(server.start().batch(urls))
    until(lambda: server.metric("pagetext_store_rows"))
    server.stop()
    assert count(folder, "pages") == 11
    server = launch("serve", keep_days=5)
    until(lambda: server.logged("1 pages expired after 5 days"))
    assert_own_stories(server.batch(urls))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_purge_that_is_interrupted_brings_no_page_back(launch, origin, number):
    server = launch("serve", started=False, cache_bytes="16MiB")
    (folder := server.data_dir / "retriever-1").mkdir(parents=True)
    urls = [origin.url(f"/{n}", "purged.localhost") for n in range(6000)]
    fill(folder, urls, size=10)
    remove_the_site(origin)
    assert server.start().one(urls[0])["status"] == "ok"
    with ThreadPoolExecutor() as pool:
        pool.submit(server.http.delete, "/1.0/articles?host=purged.localhost")
        until(lambda: count(folder, "pages") < len(urls))
        server.kill() if number == signal.SIGKILL else server.stop()
    assert {result["status"] for result in server.start().batch(urls[::100])} == {"error"}
    until(lambda: count(folder, "pages") == len(urls[::100]))  # Their failures.
