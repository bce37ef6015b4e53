import random

import pytest

from tests.support.articles import PARKED, assert_served, long_story, park, publish, titles
from tests.support.object_store import KEYS, pages_in, until_written
from tests.support.origin import Page, redirect
from tests.support.pages import page, paragraphs
from tests.support.server import code, until


@pytest.mark.parametrize(
    ("role", "objects", "killed"),
    [("cluster", "s3", False), ("serve", "s3", True), ("serve", "folder", False)],
    ids=["frozen", "killed", "folder"],
    indirect=["objects"],
)
def test_what_is_read_in_an_outage_is_written_after_it_and_after_a_sigkill(launch, origin, objects, role, killed):
    before, during, restarted = (publish(origin, [f"{time}-{n}" for n in range(4)]) for time in "abc")
    server = launch(role, retrievers=2, **objects.options)
    assert_served(server, before, "miss")
    until_written(server, objects, 4)

    objects.seaweedfs.kill() if killed else objects.take_down()
    assert_served(server, during, "miss")
    until(lambda: server.metric("pagetext_object_store_waiting_rows") == 4)
    until(lambda: server.metric("pagetext_object_store_faults_total"))
    server.kill()
    server.start()
    assert_served(server, before | during, "retriever")
    assert_served(server, restarted, "miss")

    objects.bring_back()
    until_written(server, objects, 12)
    server.kill()
    assert server.logged()
    assert not any(key in server.log.read_text() for key in KEYS.values())
    park(origin)
    assert_served(launch("serve", "empty", **objects.options), before | during | restarted, "retriever")


def test_a_page_fetched_in_an_outage_becomes_current_only_if_it_is_no_worse_or_was_refreshed(launch, origin, objects):
    pages = publish(origin, ["parked", "refreshed", "edited"])
    parked, refreshed, edited = pages
    first = launch("serve", "first", **objects.options)
    assert_served(first, pages, "miss")
    until_written(first, objects, 3)
    first.kill()

    server = launch("serve", "second", **objects.options)
    objects.take_down()
    park(origin)
    origin.add("/edited", long_story("edited again"))
    assert server.one(refreshed, refresh=True)["article"]["title"] == "Moorings to let"
    assert_served(server, {parked: PARKED, edited: long_story("edited again")}, "miss")
    objects.bring_back()
    until(lambda: server.one(parked)["article"]["title"] == "Story parked", 60)
    until_written(server, objects, 3)

    kept = {parked: pages[parked], refreshed: PARKED, edited: long_story("edited again")}
    assert_served(server, kept, "frontend", "retriever", "stale")
    server.kill()
    assert_served(third := launch("serve", "third", **objects.options), kept, "retriever", "stale")
    for url, mark in zip(pages, ["parked", "refreshed", "edited"], strict=True):
        assert f"Story {mark}" in titles(third, url)


@pytest.mark.parametrize("objects", ["folder"], indirect=True)
def test_what_is_not_written_yet_is_evicted_last(launch, origin, objects):
    def bulky(number):
        """About 200 KB in the store, of which the snapshot is a quarter."""
        chance = random.Random(number)
        body = page(f"Story {number}", paragraphs(f"{chance.randbytes(400).hex(' ', 4)}." for _ in range(100)))
        return origin.add(f"/{number}", body), body

    written, waiting = dict(map(bulky, range(10))), dict(map(bulky, range(10, 20)))
    server = launch("serve", cache_bytes="4MiB", **objects.options)
    assert_served(server, written, "miss")
    until_written(server, objects, 10)
    objects.take_down()
    assert set(map(code, server.batch(list(waiting)))) == {"ok"}
    until(lambda: server.metric("pagetext_store_rows") < 20 and server.metric("pagetext_store_bytes") < 4 << 20)
    objects.bring_back()
    until_written(server, objects, 20)
    server.kill()

    origin.routes = dict.fromkeys(origin.routes, Page(status=410))
    assert_served(launch("serve", "empty", **objects.options), written | waiting, "retriever")


@pytest.mark.parametrize("objects", ["folder"], indirect=True)
def test_a_write_that_keeps_failing_stops_neither_reads_nor_other_writes(launch, origin, objects):
    stored, later = publish(origin, ["stored"]), publish(origin, ["target", "later"])
    first = launch("serve", "first", **objects.options)
    assert_served(first, stored, "miss")
    until_written(first, objects, 1)
    first.kill()

    (objects.path / "links").mkdir(exist_ok=True)
    (objects.path / "links/localhost").touch()  # Only a page that was reached through a redirect is written there.
    server = launch("serve", "second", **objects.options)
    assert code(server.one(origin.add("/link", redirect(next(iter(later))), "short.localhost"))) == "ok"
    until(lambda: server.metric("pagetext_object_store_faults_total"))
    assert_served(server, stored, "retriever")
    assert_served(server, later, "miss", "retriever")
    until(lambda: len(pages_in(objects)) == 3)
    until(lambda: server.metric("pagetext_object_store_waiting_rows") == 1)
