"""Copies that other retrievers took while a page's own was down."""

import json
import threading

from tests.support.load import frozen
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import code, until


def test_links_handed_off_during_an_outage_outlast_their_site(launch, origin):
    server = launch("cluster", retrievers=3)
    urls = [origin.add(f"/{number}", story(number)) for number in range(60)]
    server.supervisorctl("stop", "retriever-2")
    until(lambda: server.metric("pagetext_retriever_up") == 2)
    assert set(map(code, server.batch(urls, wait=0))) == {"pending"}
    until(lambda: len(origin.seen) == 60 and not server.jobs(), 90)
    origin.routes.clear()
    server.supervisorctl("start", "retriever-2")
    until(lambda: server.metric("pagetext_retriever_up") == 3)

    # The first visit fails, and later requests meet the remembered failure.
    for wait in (40, 40, 0):
        results = server.batch(urls, wait=wait)
        assert set(map(code, results)) == {"ok"}
        assert [result["article"]["title"] for result in results] == [f"Story {number}" for number in range(60)]
        rescued = [result for result in results if result["article"]["last_error"]]
        assert {(r["cache"], r["article"]["last_error"]["code"]) for r in rescued} == {("stale", "not_found")}
        assert len(origin.seen) == 60 + len(rescued)

    url, hold = rescued[0]["url"], threading.Event()
    asked = {"urls": [origin.add("/slow", Page(story("slow"), hold=hold)), url], "wait": 40}
    with server.http.stream("POST", "/1.0/articles", json=asked, headers={"Accept": "application/x-ndjson"}) as answer:
        lines = map(json.loads, filter(None, answer.iter_lines()))
        first = next(lines)
        hold.set()
        assert [(line["index"], code(line)) for line in (first, *lines)] == [(1, "ok"), (0, "ok")]

    assert code(server.one(url, refresh=True)) == "not_found"
    with frozen(server, "retriever-1"), frozen(server, "retriever-3"):
        assert code(server.one(url)) == "not_found"
    until(lambda: code(server.one(url)) == "ok")
    server.http.delete("/1.0/articles", params={"url": url}).raise_for_status()
    assert code(server.one(url)) == "not_found"
