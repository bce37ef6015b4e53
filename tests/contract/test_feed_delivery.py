import asyncio
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from dataclasses import replace
from email.utils import formatdate
from itertools import count

import feedparser
import pytest

from pagetext_retriever.store.access import Write
from tests.contract.test_feeds import contents, poll
from tests.support.feeds import rss, served
from tests.support.load import stories
from tests.support.origin import Page, redirect
from tests.support.pages import PARAGRAPHS, story
from tests.support.server import Server, until
from tests.support.stores import DAY, opened


@pytest.fixture(scope="module", params=["serve", "cluster"])
def polled(request, tmp_path_factory):
    """Feeds are stale after a second, while articles and failures last as they do by default."""
    settings = {"feed_seconds": 1, "retry_seconds": 1, "frontends": 2, "retrievers": 2}
    with Server(request.param, tmp_path_factory.mktemp("polled"), **settings) as running:
        yield running


def after_a_fetch(origin, ask):
    before = origin.hits("/feed")
    until(lambda: (ask(), origin.hits("/feed") > before)[1])
    return ask()


def test_a_busy_feed_with_slow_and_failing_pages_delivers_each_entry_once(polled, origin, tmp_path):
    release, links = threading.Event(), []
    for n in range(18):
        slow, failing, limited = Page(story(n), hold=release), Page(status=503), Page(status=429)
        limited.headers["Retry-After"] = "2"
        bad = (slow, failing, limited)[n % 3]
        page = lambda _, n=n, bad=bad: Page(story(n)) if release.is_set() else bad  # noqa: E731
        links.append(origin.add(f"/{n}", page, f"busy{n}.localhost"))
    address = f"{polled.url}/1.0/feeds?wait=0.5&url={origin.url('/feed')}"
    (tmp_path / "urls").write_text(address)
    newsboat = ["newsboat", "-u", tmp_path / "urls", "-c", tmp_path / "cache.db", "-C", "/dev/null", "-x", "reload"]
    first_sight, validators = {}, {}

    def read():
        """The feedparser client is like rss2email: it never looks at an entry twice."""
        subprocess.run(newsboat, env={"HOME": tmp_path}, check=True)
        parsed = feedparser.parse(address, **validators)
        if parsed.status == 200:
            validators["modified"] = parsed.modified
            assert not parsed.bozo
            assert len({entry.id for entry in parsed.entries}) == len(parsed.entries)
        for entry in parsed.entries:
            first_sight.setdefault(entry.id, entry.get("content", [{}])[0].get("value", ""))
        return len(first_sight) == len(links)

    for start in (0, 6, 12):
        origin.add("/feed", served(rss(links[start : start + 6]).replace("id-", f"id-{start}-")))
        until(lambda start=start: (read(), origin.hits(f"/{start + 5}"))[1])
    origin.add("/feed", served(rss([])))
    after_a_fetch(origin, read)
    assert not first_sight
    release.set()
    until(read)
    read()
    with closing(sqlite3.connect(tmp_path / "cache.db")) as cache:
        rows = cache.execute("SELECT guid, content FROM rss_item").fetchall()
    expected = sorted((f"id-{n // 6 * 6}-{n % 6}", True) for n in range(18))
    for delivered in (rows, first_sight.items()):
        assert sorted((name, PARAGRAPHS[-1] in html) for name, html in delivered) == expected


@pytest.mark.parametrize("through_a_redirect", [False, True])
def test_an_edited_entry_costs_one_visit_and_shows_its_new_text(polled, origin, through_a_redirect):
    link = origin.add("/a", story("old"))
    link = origin.add("/via", redirect(link)) if through_a_redirect else link

    def feed(_):
        """Each fetch stamps the entry anew."""
        stamp = f'<updated xmlns="http://www.w3.org/2005/Atom">{formatdate(time.time() + next(ticks))}</updated>'
        return served(rss([link], item=stamp))

    ticks, url = count(1000), origin.add("/feed", served(rss([link])))
    assert ["boat old" in contents(poll(polled, url, {"Connection": "close"}))["id-0"] for _ in range(6)] == [True] * 6
    origin.add("/a", story("new"))
    origin.add("/feed", feed)
    for _ in range(3):
        assert "boat new" in contents(after_a_fetch(origin, lambda: poll(polled, url, {"Connection": "close"})))["id-0"]
    assert origin.hits("/a") == 2


def test_a_worse_copy_of_an_edited_entry_is_set_aside(polled, origin):
    links = [origin.add("/a", story("old"))]
    before = contents(poll(polled, url := origin.add("/feed", served(rss(links)))))
    origin.add("/a", Page(f"<html><title>Parked</title><body><p>{PARAGRAPHS[0]}</p></body></html>"))
    edited = "<description>A teaser.</description><updated>2099-01-01T00:00:00Z</updated>"
    origin.add("/feed", served(rss(links, item=edited)))
    assert contents(after_a_fetch(origin, lambda: poll(polled, url))) == before
    assert origin.hits("/a") == 2


def test_last_modified_moves_with_the_answer_on_every_frontend(polled, origin):
    links = [origin.add("/slow", Page(status=404, hold=(release := threading.Event())))]
    url = origin.add("/feed", served(rss(links)))
    first = until(lambda: (answer := poll(polled, url, wait=0.1)).status_code == 200 and answer)

    def statuses(answer, **headers):
        headers |= {"If-Modified-Since": answer.headers["Last-Modified"], "Connection": "close"}
        return {poll(polled, url, headers, wait=0).status_code for _ in range(8)}

    assert statuses(first) == {304}
    assert statuses(first, **{"If-None-Match": '"other"'}) == {200}
    assert poll(polled, url, {"If-Modified-Since": "soon"}, wait=0).status_code == 200
    release.set()
    assert list(contents(second := poll(polled, url))) == ["id-0"]
    assert (statuses(first), statuses(second)) == ({200}, {304})


@pytest.mark.parametrize("spare", [3000, -3000])
def test_the_answer_stays_within_8_mib_unless_the_sites_feed_is_larger(polled, origin, spare):
    source = rss(stories(origin, range(10)), "<docs></docs>")
    source = source.replace("<docs>", "<docs>" + "x" * ((8 << 20) - len(source) - spare))
    answer = poll(polled, origin.add("/feed", served(source)), wait=60)
    assert answer.text.count("<item>") == 10
    assert (len(answer.content) <= 8 << 20, "boat 0" in answer.text) == (spare > 0, spare > 0)


def test_the_last_good_feed_stands_in_for_a_day_from_the_first_failure(launch, origin):
    url = origin.add("/feed", served(rss([])))

    async def age(folder, field):
        async with opened(folder) as store:
            record = await store.get(key := f"feed:{url}")
            assert await store.commit(Write(key, [record], [replace(record, **{field: time.time() - DAY - 1})]))

    def status_after_ageing(field, server):
        server.stop()
        asyncio.run(age(server.data_dir / "retriever-1", field))
        server.start()
        return after_a_fetch(origin, lambda: poll(server, url)).status_code

    server = launch("serve", feed_seconds=1)
    assert poll(server, url).status_code == 200
    origin.add("/feed", Page(status=500))
    assert [status_after_ageing(field, server) for field in ("checked_at", "failing_since")] == [200, 503]
    origin.add("/feed", served(rss([])))
    assert after_a_fetch(origin, lambda: poll(server, url)).status_code == 200
