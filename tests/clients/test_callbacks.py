"""Both SDKs hand links off with a callback, and verify what the standardwebhooks package signs."""

import base64
import json
import threading
from datetime import UTC, datetime, timedelta

import pytest
from standardwebhooks import Webhook

from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import code, until

pytestmark = pytest.mark.xdist_group("sdks")
SECRET, OTHER = ("whsec_" + base64.b64encode(bytes([n]) * 32).decode() for n in (251, 7))
READY = {"type": "article.ready", "timestamp": "2026-03-02T09:00:00Z", "data": {"url": "https://a.example/écluse"}}
BODY = json.dumps(READY, ensure_ascii=False)
NDJSON = {"Content-Type": "application/x-ndjson"}


def signed(body=BODY, secret=SECRET, age=0):
    sent = datetime.now(UTC) - timedelta(seconds=age)
    signature = Webhook(secret).sign("msg_1", sent, body)
    return {"webhook-id": "msg_1", "webhook-timestamp": str(int(sent.timestamp())), "webhook-signature": signature}


@pytest.fixture(params=[{}, {"raw": True}], ids=["text", "bytes"])
def verify(request, sdk_since_0_3):
    def call(headers, body=BODY, secret=SECRET):
        [event] = sdk_since_0_3([body, headers, secret], "verify", **request.param)
        return event

    return call


def test_a_signed_message_gives_its_event(verify):
    expected = {"id": "msg_1", "type": "article.ready", "timestamp": READY["timestamp"], "url": READY["data"]["url"]}
    several = f"v1a,AAAA {signed(secret=OTHER)['webhook-signature']} v1,!"
    mine = signed()
    for headers in (
        signed(age=280),
        signed(age=-280),
        {name.title(): value for name, value in mine.items()},
        mine | {"webhook-signature": f"{several} {mine['webhook-signature']} v1,"},
    ):
        assert expected.items() <= verify(headers).items()
    for secret in (f" {SECRET}\r\n", SECRET.rstrip("="), SECRET.removeprefix("whsec_")):
        assert expected.items() <= verify(mine, secret=secret).items()


def test_a_failure_has_its_error_and_unknown_fields_are_passed_over(verify):
    error = {"code": "not_found", "message": "Gone.", "retryable": False, "origin_status": 404}
    body = json.dumps(READY | {"type": "article.failed", "new": 1, "data": {"url": "a", "error": error, "new": 1}})
    event = verify(signed(body), body)
    assert event["type"] == "article.failed"
    assert error.items() <= event["error"].items()


def test_any_other_message_is_refused(verify):
    refused, good = {"raised": "bad_callback", "status": None}, signed()
    for headers in (
        signed(secret=OTHER),
        signed(BODY + " "),
        signed(age=320),
        signed(age=-320),
        good | {"webhook-id": "msg_2"},
        good | {"webhook-timestamp": str(int(good["webhook-timestamp"]) + 1)},
        good | {"webhook-signature": good["webhook-signature"].replace("v1,", "v2,")},
        *(good | {name: value} for name in good for value in ("", "é", "nan", "9" * 5000)),
        *({name: value for name, value in good.items() if name != missing} for missing in good),
    ):
        assert verify(headers) == refused, headers
    for body in ("no JSON", "[]", "null", "{}"):
        assert verify(signed(body), body) == refused


def test_a_secret_that_is_empty_or_not_base64_is_named(verify):
    for secret in ("", "whsec_", "whsec_not base64!"):
        assert verify(signed(), secret=secret) == {"raised": "bad_secret", "status": None}


def test_only_an_ask_whose_pending_is_final_carries_the_callback(sdk_since_0_3, origin):
    callback = {"url": "https://app.example/done", "secret": SECRET}
    origin.add("/1.0/articles", Page('{"index": 0, "url": "a", "status": "pending"}\n', headers=NDJSON))
    for options in ({}, {"wait": 0}, {"wait": 30}):
        assert list(map(code, sdk_since_0_3(["a"], url=origin.url(""), callback=callback, **options))) == ["pending"]
    asks = [json.loads(seen.body) for seen in origin.seen]
    assert [(round(ask["wait"], -1), ask["callback"]) for ask in asks] == [(0, callback), (0, callback), (30, callback)]
    origin.add("/1.0/articles", Page(status=400))
    list(sdk_since_0_3(["a"], url=origin.url(""), callback=callback, wait=600))
    assert "callback" not in json.loads(origin.seen[-1].body)


def test_links_that_are_handed_off_are_reported(sdk_since_0_3, origin):
    hold = threading.Event()
    urls = [origin.add("/é", Page(status=404, hold=hold)), origin.add("/a", Page(story("a"), hold=hold)), "no url"]
    callback = {"url": origin.add("/done", Page()), "secret": SECRET}
    assert list(map(code, sdk_since_0_3(urls, callback=callback))) == ["pending", "pending", "invalid_url"]
    hold.set()
    until(lambda: origin.hits("/done") == 2)
    posts = [[seen.body.decode(), dict(seen.headers), SECRET] for seen in origin.seen if seen.path == "/done"]
    events = {event["url"]: event for post in posts for event in sdk_since_0_3(post, "verify", raw=True)}
    assert (events[urls[0]]["type"], events[urls[0]]["error"]["code"]) == ("article.failed", "not_found")
    assert events[urls[1]]["type"] == "article.ready"
