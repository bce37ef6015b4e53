import threading

from tests.support.origin import HTML, Page
from tests.support.pages import story
from tests.support.server import code, until


def titles(server, url):
    """Asks often enough to meet every frontend."""
    return {server.one(url)["article"]["title"] for _ in range(4)}


def test_refresh_fetches_in_full_and_replaces_every_copy(server, origin):
    url = origin.add("/a", Page(story("old"), headers=HTML | {"ETag": '"1"'}))
    assert titles(server, url) == {"Story old"}
    origin.add("/a", story("new"))
    assert server.one(url, refresh=True, formats=["text"])["article"]["title"] == "Story new"
    assert titles(server, url) == {"Story new"}
    assert [seen.headers["If-None-Match"] for seen in origin.seen] == [None, None]


def test_a_failed_refresh_is_reported_and_the_copy_stays(server, origin):
    url = origin.add("/a", story("good"))
    server.one(url)
    origin.add("/a", Page(status=404))
    assert code(server.one(url, refresh=True)) == "not_found"
    assert code(server.one(url, refresh=True, wait=0)) == "pending"
    until(lambda: len(origin.seen) == 3 and not any(job["url"] == url for job in server.jobs()))
    assert server.one(url, formats=["text"])["cache"] == "retriever"


def test_a_refresh_that_was_handed_off_lands_in_the_cache(server, origin):
    url = origin.add("/a", story("old"))
    server.one(url)
    hold = threading.Event()
    origin.add("/a", Page(story("new"), hold=hold))
    assert code(server.one(url, refresh=True, wait=0)) == "pending"
    assert titles(server, url) == {"Story old"}
    hold.set()
    until(lambda: titles(server, url) == {"Story new"})
    assert len(origin.seen) == 2
