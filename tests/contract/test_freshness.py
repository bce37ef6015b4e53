import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.origin import HTML, Page
from tests.support.pages import story
from tests.support.server import Server, code, until

VALIDATORS = {"ETag": 'W/"v|1"', "Last-Modified": "Mon, 01 Jan 2024 10:00:00 GMT"}


@pytest.fixture(scope="module", params=["serve", "cluster"])
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("freshness")
    with Server(
        request.param, folder, frontends=2, fresh_seconds=2, failure_seconds=2, retry_seconds=2, fetch_seconds=5
    ) as running:
        yield running


def title(result):
    return result["article"]["title"]


def test_a_stale_copy_is_served_at_once_with_one_refresh_behind_it(server, origin):
    url = origin.add("/a", Page(story("old"), headers=HTML | VALIDATORS | {"Cache-Control": "no-store"}))
    first = server.one(url)["article"]
    hold = threading.Event()
    origin.add("/a", Page(status=304, hold=hold))
    until(lambda: all(server.one(url)["cache"] == "stale" for _ in range(4)))
    with ThreadPoolExecutor(20) as clients:
        results = list(clients.map(server.one, [url] * 20))
    assert all(result["cache"] == "stale" and result["article"] == first for result in results)
    until(lambda: len(origin.seen) > 1)
    [_, conditional] = origin.seen
    hold.set()
    until(lambda: server.one(url)["cache"] != "stale")
    assert server.one(url)["article"] == first
    assert conditional.headers["If-None-Match"] == VALIDATORS["ETag"]
    assert conditional.headers["If-Modified-Since"] == VALIDATORS["Last-Modified"]

    origin.add("/a", story("new"))
    until(lambda: title(server.one(url)) == "Story new")


def test_a_failed_refresh_keeps_the_copy_and_is_not_repeated_at_once(server, origin):
    faults = {
        "/500": Page(status=500),
        "/404": Page(status=404),
        "/silent": Page(hold=threading.Event()),
        "/wall": Page("<title>Just a moment...</title>", status=403, headers=HTML | {"cf-mitigated": "challenge"}),
    }
    urls = [origin.add(path, story("good"), f"h{n}.localhost") for n, path in enumerate(faults)]
    server.batch(urls)
    origin.routes |= faults
    for path, url in zip(faults, urls, strict=True):
        start = time.monotonic()
        until(lambda url=url: server.one(url)["cache"] == "stale")
        until(lambda url=url: server.one(url)["cache"] != "stale")
        assert [title(server.one(url)) for _ in range(10)] == ["Story good"] * 10
        # The first visit, the failed one, and at most one more for each 2 s that the failure is remembered.
        assert 2 <= origin.hits(path) <= 2 + (time.monotonic() - start) // 2


def test_an_expired_failure_is_tried_again_and_never_served_stale(server, origin):
    url = origin.url("/late")
    assert code(server.one(url)) == "not_found"
    origin.add("/late", story("late"))

    def found():
        result = server.one(url)
        assert code(result) == "ok" or len(origin.seen) == 1
        return result if code(result) == "ok" else None

    assert until(found)["cache"] == "miss"
