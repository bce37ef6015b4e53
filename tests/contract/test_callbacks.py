"""Each URL that is answered `pending` is reported to the batch's callback."""

import json
import ssl
import threading
from contextlib import closing
from itertools import repeat

import pytest
from pydantic import TypeAdapter

from pagetext_frontend.model.schemas import Event
from tests.support.callbacks import Receiver
from tests.support.origin import Origin, Page, redirect
from tests.support.pages import story
from tests.support.server import code, key, until


def logged(server, webhook_id):
    return [line["outcome"] for line in server.logged("callback") if line["webhook_id"] == webhook_id]


def settled(server, receiver):
    """All that the receiver was sent, once the server has recorded the end of each."""
    until(lambda: all({"delivered", "gone"} & {*logged(server, event["id"])} for event in receiver.tries))
    return receiver.tries


def test_each_pending_spelling_is_told_once_however_often_it_is_polled(server, origin):
    receiver, hold = Receiver(origin), threading.Event()
    known, page = origin.add("/known", story("known")), origin.add("/a", Page(story("a"), hold=hold))
    gone, spelled = origin.add("/gone", Page(status=404, hold=hold)), f" {page}?utm_source=é#top"
    server.one(known)
    for wait in (0, 0.05, 0):
        results = server.batch([page, spelled, page, gone, known, "no link"], wait=wait, callback=receiver.callback)
        assert list(map(code, results)) == [*["pending"] * 4, "ok", "invalid_url"]
    hold.set()
    told = receiver.told(3)
    assert {url: event["type"] for url, event in told.items()} == {
        page: "article.ready",
        spelled: "article.ready",
        gone: "article.failed",
    }
    results = server.batch([page, gone], wait=0, callback=receiver.callback)
    assert (code(results[0]), told[page]["data"]) == ("ok", {"url": page})
    assert told[gone]["data"]["error"] == results[1]["error"]
    assert all(TypeAdapter(Event).validate_python(event) | {"id": event["id"]} == event for event in told.values())
    assert len({event["id"] for event in settled(server, receiver)}) == len(receiver.tries) == 3


def test_a_stream_with_a_key_takes_a_callback_and_two_receivers_are_both_told(keyed, origin):
    receivers, hold = [Receiver(origin, "/one"), Receiver(origin, "/two")], threading.Event()
    url, headers = origin.add("/a", Page(story("a"), hold=hold)), key("secret") | {"Accept": "application/x-ndjson"}
    for receiver in receivers:
        request = {"urls": [url], "wait": 0, "callback": receiver.callback}
        assert json.loads(keyed.http.post("/1.0/articles", json=request, headers=headers).text)["status"] == "pending"
    hold.set()
    assert [receiver.told(1)[url]["type"] for receiver in receivers] == ["article.ready"] * 2


def test_jobs_that_end_as_the_wait_does_are_told_only_if_answered_pending(server, origin):
    receiver = Receiver(origin)
    urls = [origin.add(f"/{n}", Page(status=404, delay=n / 150), f"h{n}.localhost") for n in range(60)]
    results = server.batch(urls, wait=0.2, callback=receiver.callback)
    pending = [result["url"] for result in results if code(result) == "pending"]
    receiver.told(len(pending))
    assert pending
    assert sorted(event["data"]["url"] for event in settled(server, receiver)) == sorted(pending)


def test_a_page_is_told_after_its_retries_and_a_retryable_answer_is_not(brief, origin):
    receiver, late, answers = Receiver(origin), Receiver(origin, "/late"), iter([Page(status=500)] * 2)
    url = origin.add("/a", lambda _: next(answers, Page(story("a"))))
    assert code(brief.one(url, wait=0, callback=receiver.callback)) == "pending"
    until(lambda: code(brief.one(url, wait=0)) == "http_error" and origin.hits("/a") == 2)
    answer = code(brief.one(url, wait=0, callback=late.callback))
    assert (receiver.told(1)[url]["type"], origin.hits("/a")) == ("article.ready", 3)
    assert len(settled(brief, receiver)) == 1
    assert len(late.told(answer == "pending")) == (answer == "pending")


def test_a_redirect_is_a_failure_410_is_the_end_and_no_log_holds_a_token(brief, origin):
    receiver = Receiver(origin, "/path-token?utm_source=query-token", redirect(origin.url("/elsewhere"), 307))
    brief.one(origin.url("/a"), wait=0, callback=receiver.callback)
    until(lambda: receiver.tries)
    receiver.page = Page(status=410)
    until(lambda: "gone" in logged(brief, receiver.tries[0]["id"]))
    first, *others = receiver.tries
    assert others == [first] * len(others)
    assert logged(brief, first["id"]) == ["failed"] * len(others) + ["gone"]
    assert not origin.hits("/elsewhere")
    assert brief.metric("pagetext_callbacks_total", outcome="gone") >= 1
    written = brief.log.read_text() + brief.http.get("/metrics").text
    assert not [word for word in ("path-token", "query-token", receiver.secret[6:]) if word in written]


def test_a_refresh_keeps_the_callbacks_and_reports_its_own_failure(server, origin):
    first, second, hold = Receiver(origin), Receiver(origin, "/second"), threading.Event()
    url = origin.add("/a", Page(story("a"), hold=hold))
    assert code(server.one(url, wait=0, callback=first.callback)) == "pending"
    assert code(server.one(url, wait=0, refresh=True)) == "pending"
    hold.set()
    assert first.told(1)[url]["type"] == "article.ready"
    assert code(server.one(url)) == "ok"  # Now the caches hold it.
    origin.add("/a", Page(status=404))
    assert code(server.one(url, wait=0, refresh=True, callback=second.callback)) == "pending"
    assert second.told(1)[url]["data"]["error"]["code"] == "not_found"


def test_a_purge_reports_the_jobs_and_retries_that_it_drops(server, origin):
    receiver, host = Receiver(origin), f"purged{origin.port}.localhost"
    urls = [origin.add("/a", Page(hold=threading.Event()), host), origin.add("/b", Page(status=500), host)]
    server.batch(urls, wait=0, callback=receiver.callback)
    until(lambda: code(server.one(urls[1], wait=0)) == "http_error")
    assert not receiver.tries
    server.http.delete("/1.0/articles", params={"host": host}).raise_for_status()
    assert ["purged" in receiver.told(2)[url]["data"]["error"]["message"] for url in urls] == [True, True]


def test_a_receiver_that_hangs_or_never_stops_talking_holds_up_nobody(server, origin):
    hung = Receiver(origin, "/hung", Page(status=204, hold=threading.Event()))
    endless = Receiver(origin, "/endless", Page(repeat(b"x" * 65536)))
    server.batch([origin.url(f"/{n}") for n in range(40)], wait=0, callback=hung.callback)
    until(lambda: len(hung.tries) >= 8)
    server.one(origin.add("/a", story("a")), wait=0, callback=endless.callback)
    endless.told(1)
    assert len(settled(server, endless)) == 1
    assert len(hung.tries) <= 16  # Eight for each retriever.
    hung.page.hold.set()
    until(lambda: len({event["id"] for event in hung.tries[:]}) == 40)


@pytest.mark.only_in("serve")
def test_an_https_receiver_needs_a_certificate_for_its_name(server, origin, authority):
    authority.issue_cert("hook.localhost").configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    with closing(Origin(tls=context)) as secure:
        receiver = Receiver(secure)
        for host in ("hook.localhost", "other.localhost"):
            callback = receiver.callback | {"url": secure.url("/hook", host)}
            server.one(origin.url(f"/{host}"), wait=0, callback=callback)
        until(
            lambda: (
                ("other.localhost", "tls_error") in [(x["receiver"], x["answer"]) for x in server.logged("callback")]
            )
        )
        assert list(receiver.told(1)) == [origin.url("/hook.localhost")]


SECRET = "whsec_" + "TOKEN/+A" * 4


@pytest.mark.only_in("serve")
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"secret": SECRET[6:]}, "callback.secret: must start with whsec_"),
        ({"secret": SECRET + "-_"}, "callback.secret: must be standard base64"),
        ({"secret": SECRET + "A"}, "callback.secret: must be standard base64"),
        ({"secret": "whsec_TOKEN123"}, "callback.secret: must decode to 16 to 256 bytes, not 6"),
        ({"secret": None}, "callback.secret: Input should be a valid string"),
        ({"url": "localhost/TOKEN"}, "callback.url: must be a whole http or https address"),
        ({"url": "http://me:TOKEN@localhost/"}, "callback.url: must hold no user name"),
        ({"url": "http://localhost/" + "TOKEN" * 400}, "callback.url: must be at most 2,000 bytes"),
        ({"events": []}, "callback.events: Extra inputs are not permitted"),
    ],
)
def test_a_malformed_callback_is_refused_with_its_cause(server, origin, change, cause):
    callback = {"url": origin.url("/TOKEN"), "secret": SECRET} | change
    answer = server.http.post("/1.0/articles", json={"urls": [origin.url("/a")], "callback": callback})
    assert (answer.status_code, cause in answer.text, "TOKEN" in answer.text) == (400, True, False), answer.text


def test_a_receiver_where_only_pages_may_be_fetched_is_refused(server, origin):
    with closing(Origin(address="127.0.0.2")) as private:
        request = {"urls": [origin.url("/a")], "wait": 0, "callback": Receiver(private).callback}
        answer = server.http.post("/1.0/articles", json=request)
    assert (answer.status_code, "PAGETEXT_CALLBACK_NETWORKS" in answer.text) == (400, True)


@pytest.mark.only_in("serve")
def test_untidy_spellings_are_the_same_callback_and_an_endless_url_is_refused(server, origin):
    receiver, hold = Receiver(origin), threading.Event()
    url = origin.add("/a", Page(status=404, hold=hold))
    address = receiver.callback["url"].replace("http", "HTTP")
    untidy = {"url": f" {address}#x\r\n", "secret": f"\ufeff{receiver.secret.rstrip('=')}\n"}
    for callback in (untidy, receiver.callback):
        results = server.batch([url, f"{url}#{'x' * 8000}"], wait=0, callback=callback)
        assert list(map(code, results)) == ["pending", "invalid_url"]
    hold.set()
    receiver.told(1)
    assert len(settled(server, receiver)) == 1
