"""Both SDKs wait for the server's retries, which here come after 1, 2 and 4 seconds."""

import io
import json
import threading
from zipfile import ZipFile

import pytest

from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import code, until

pytestmark = pytest.mark.xdist_group("sdks")
NDJSON = {"Content-Type": "application/x-ndjson"}


def flaky(origin, name, failures):
    path = f"/{name}"
    return origin.add(path, lambda _: Page(story(name)) if origin.hits(path) > failures else Page(status=500))


def canned(origin, answer):
    """An address that gives `answer(url)` for each URL of a batch, and records the asks."""

    def lines(seen):
        urls = json.loads(seen.body)["urls"]
        results = ({"index": index, "url": url, **answer(url)} for index, url in enumerate(urls))
        return Page("".join(json.dumps(result) + "\n" for result in results), headers=NDJSON)

    origin.add("/1.0/articles", lines)
    return origin.url("")


def failure(retry_after):
    error = {"code": "timeout", "message": "Slow.", "retryable": True, "retry_after": retry_after}
    return {"status": "error", "error": error}


def test_retries_are_waited_out_and_hold_up_no_other_result(sdk_since_0_3, reader, origin):
    claimed, new = flaky(origin, "claimed", 2), flaky(origin, "new", 1)
    assert code(reader.one(claimed, wait=0)) == "pending"
    until(lambda: origin.hits("/claimed"))
    results = list(sdk_since_0_3([claimed, new, origin.url("/gone")], "stream"))
    assert results[0]["index"] == 2
    assert list(map(code, results)) == ["not_found", "ok", "ok"]
    assert (origin.hits("/claimed"), origin.hits("/new"), origin.hits("/gone")) == (3, 2, 1)


def test_the_last_error_is_given_when_time_ends_during_a_retry(sdk_since_0_3, origin):
    url = origin.add("/a", lambda _: Page(status=502) if origin.hits("/a") == 1 else Page(hold=threading.Event()))
    [result] = sdk_since_0_3([url], wait=2)
    assert (code(result), result["error"]["origin_status"], origin.hits("/a")) == ("http_error", 502, 2)


@pytest.mark.parametrize("options", [{"wait": 900}, {}])
def test_a_pause_past_the_limit_is_not_waited_for(sdk_since_0_3, origin, options):
    url = origin.add("/a", Page(status=429, headers={"Retry-After": "3000"}), f"{origin.prefix[1:]}.localhost")
    [result] = sdk_since_0_3([url], **options)
    assert (code(result), origin.hits("/a")) == ("http_error", 1)


def test_with_no_limit_a_link_that_was_never_pending_gets_no_long_wait(sdk_since_0_3, origin):
    assert list(map(code, sdk_since_0_3(["a"], url=canned(origin, lambda _: failure(30))))) == ["timeout"]
    assert len(origin.seen) == 1


def test_links_that_keep_failing_are_asked_for_together_three_more_times(sdk_since_0_3, origin):
    assert list(map(code, sdk_since_0_3(["a"] * 50, url=canned(origin, lambda _: failure(0.05))))) == ["timeout"] * 50
    assert len(origin.seen) == 4


def test_a_retry_does_not_hold_up_later_batches(sdk_since_0_3, origin):
    server = canned(origin, lambda url: failure(0.5 if url == "a" and len(origin.seen) == 1 else 3000))
    results = sdk_since_0_3(["a", *"b" * 100], "stream", url=server, refresh=True)
    assert [result["index"] for result in results] == [*range(1, 101), 0]


def test_a_rate_limit_on_a_retry_leaves_the_last_error(sdk_since_0_3, origin):
    first = Page(json.dumps({"index": 0, "url": "a", **failure(0.05)}) + "\n", headers=NDJSON)
    origin.add("/1.0/articles", lambda _: Page("", 429, {"Retry-After": "3000"}) if origin.seen[1:] else first)
    assert list(map(code, sdk_since_0_3(["a"], url=origin.url(""), wait=60))) == ["timeout"]


def test_a_book_waits_for_a_chapter_that_is_retried(sdk_since_0_3, origin):
    [book] = sdk_since_0_3([origin.add("/a", story("steady")), flaky(origin, "late", 1)], "book", wait=60)
    with ZipFile(io.BytesIO(bytes.fromhex(book))) as archive:
        assert b"boat late" in b"".join(map(archive.read, archive.namelist()))
