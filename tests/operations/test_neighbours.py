"""Copies that other retrievers took while a page's own was down."""

import json
import threading
from contextlib import contextmanager
from itertools import count

from pagetext_frontend.lookup.ring import placement
from tests.support.load import frozen
from tests.support.object_store import Folder
from tests.support.origin import Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import code, until

_PAID = '<script type="application/ld+json">{"@type": "NewsArticle", "isAccessibleForFree": false}</script>'
TEASER = page("Story whole", paragraphs(PARAGRAPHS[:2]) + '<div class="paywall">Subscribe to read on.</div>', _PAID)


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


def owned_by(name, origin, label, names=("retriever-1", "retriever-2", "retriever-3")):
    """A path whose page belongs to that retriever."""
    ring = placement(names)
    return next(path for n in count() if ring.get_node(origin.url(path := f"/{label}{n}")) == name)


@contextmanager
def stopped(server, name):
    server.supervisorctl("stop", name)
    until(lambda: server.metric("pagetext_retriever_up") == 2)
    yield
    server.supervisorctl("start", name)
    until(lambda: server.metric("pagetext_retriever_up") == 3)


def revisions(server, url):
    answer = server.http.get("/1.0/revisions", params={"url": url})
    return {each["revision"]: each["current"] for each in answer.json()["revisions"]} if answer.is_success else answer


def revision(server, url, name):
    return server.http.get("/1.0/articles", params={"url": url, "revision": name}).json()


def test_a_doubtful_first_copy_is_compared_with_the_neighbours(launch, origin):
    server = launch("cluster", retrievers=3)
    paths = [owned_by("retriever-2", origin, label) for label in ("walled", "alone", "opened")]
    walled, alone, opened = map(origin.url, paths)
    origin.routes |= {paths[0]: Page(story("whole")), paths[2]: Page(TEASER)}
    with stopped(server, "retriever-2"):
        whole, teaser = (result["article"] for result in server.batch([walled, opened]))
    origin.routes |= {paths[0]: Page(TEASER), paths[1]: Page(TEASER), paths[2]: Page(story("opened"))}

    # The owner's replies come from the site, then its store, then its nginx.
    for _ in range(4):
        results = server.batch([walled, alone, opened])
        assert (results[0]["cache"], results[0]["article"]["revision"]) == ("stale", whole["revision"])
        assert [result["article"]["paywalled"] for result in results] == [False, True, False]
    until(lambda: [result["cache"] for result in server.batch([walled, alone])] == ["stale", "frontend"])
    assert revisions(server, opened) == {results[2]["article"]["revision"]: True, teaser["revision"]: False}
    assert revisions(server, walled) == {teaser["revision"]: False, whole["revision"]: True}

    # This refresh is an operator's, and so ends the doubt.
    assert server.one(walled, refresh=True)["article"]["paywalled"]
    assert server.one(walled)["article"]["revision"] == teaser["revision"]
    assert revisions(server, walled) == {teaser["revision"]: True, whole["revision"]: False}


def test_revisions_are_found_on_neighbours_and_an_absent_owner_is_no_proof_of_none(launch, origin):
    server = launch("cluster", retrievers=3)
    both, only_own = (origin.add(owned_by("retriever-2", origin, label), story("old")) for label in "ab")
    old = server.batch([both, only_own])[0]["article"]["revision"]
    origin.add(owned_by("retriever-2", origin, "a"), story("new"))
    with stopped(server, "retriever-2"):
        new = server.one(both, refresh=True)["article"]["revision"]
        assert revisions(server, both) == {new: True}
        unknown = revisions(server, only_own)
        assert (unknown.status_code, unknown.json()["error"]["code"]) == (503, "unavailable")
        assert [code(revision(server, both, name)) for name in (new, old)] == ["ok", "unavailable"]
    assert revisions(server, both) == {new: False, old: True}
    assert [revision(server, both, name)["article"]["title"] for name in (new, old)] == ["Story new", "Story old"]
    assert len(origin.seen) == 3


def test_a_neighbours_copy_obeys_a_deny_list_that_only_one_retriever_has(launch, origin):
    ring = {name: launch("retriever", name) for name in ("own", "other")}
    front = launch("frontend", "front", retrievers=ring)
    paths = [owned_by("own", origin, label, ring) for label in ("gone", "walled")]
    urls = [origin.add(path, redirect(origin.add(f"/to{path}", story("a"), "denied.localhost"))) for path in paths]
    ring["own"].stop()
    until(lambda: front.metric("pagetext_retriever_up") == 1)
    denied = front.batch(urls)[0]["article"]["revision"]
    origin.routes = {paths[1]: Page(TEASER)}
    ring["own"].env["PAGETEXT_DENY_HOSTS"] = "denied.localhost"
    ring["own"].start()
    until(lambda: front.metric("pagetext_retriever_up") == 2)

    gone, walled = front.batch(urls)
    assert (code(gone), walled["article"]["paywalled"]) == ("not_found", True)
    assert [revisions(front, url) for url in urls] == [{}, {walled["article"]["revision"]: True}]
    assert {code(revision(front, url, denied)) for url in urls} == {"forbidden_address"}


def test_a_purge_has_one_token_on_all_retrievers(launch, origin, tmp_path):
    objects = Folder(tmp_path / "objects")
    server = launch("cluster", retrievers=2, **objects.options)
    for purges in (1, 2):
        server.http.delete("/1.0/articles", params={"url": origin.url("/a")}).raise_for_status()
        assert len({name.split("/")[1].partition("-")[2] for name in objects.names("purges/")}) == purges
