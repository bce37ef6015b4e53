import logging
import threading
from urllib.parse import quote

import pytest

from pagetext_common import logs
from pagetext_common.urls import digest
from tests.support.load import stories
from tests.support.origin import Page, redirect
from tests.support.pages import story
from tests.support.server import CLIENTS, key, until


def test_metrics_cover_both_tiers_whichever_frontend_is_asked(launch, origin, mode):
    server, hold = launch(mode, frontends=2, retrievers=2), threading.Event()
    server.one(origin.url("/gone"))
    urls = stories(origin, range(3))
    for _ in range(4):
        server.batch(urls)
    server.one(origin.add("/slow", Page(story("slow"), hold=hold)), wait=0)
    until(lambda: origin.hits("/slow"))
    for _ in range(2):
        assert server.metric("pagetext_results_total", status="ok") == 12
        assert server.metric("pagetext_results_total", cache="miss") == 3
        assert server.metric("pagetext_results_total", code="not_found") == 1
        assert server.metric("pagetext_results_total", status="pending") == 1
        assert server.metric("pagetext_requests_total", route="/1.0/articles", status="200") == 6
        assert server.metric("pagetext_fetch_seconds_count") == 4
        assert server.metric("pagetext_extract_seconds_count", kind="html") == 3
        assert server.metric("pagetext_queue_depth", state="fetching") == 1
        assert server.metric("pagetext_retriever_up") == (4 if mode == "cluster" else 1)


def test_one_request_id_runs_through_the_tiers(server, origin):
    [url] = stories(origin, [1])
    made = server.http.get("/1.0/articles", params={"url": url}, headers={"X-Request-Id": '"} x'}).headers[
        "X-Request-Id"
    ]
    until(lambda: len([line for line in server.logged() if line.get("request_id") == made]) == 2)
    lines = {line["message"]: line for line in server.logged() if line.get("request_id") == made}
    assert (lines["job"]["host"], lines["job"]["key"], lines["request"]["status"]) == ("h1.localhost", digest(url), 200)
    assert made.isalnum()
    assert "X-Request-Id" not in origin.seen[0].headers
    assert server.http.get("/healthz", headers={"X-Request-Id": "mine-1"}).headers["X-Request-Id"] == "mine-1"


def test_no_log_holds_a_url_or_a_secret_even_when_programs_fail(launch, origin, mode):
    server = launch(mode, clients_file=CLIENTS)
    urls = [origin.add("/private", story("private")), origin.add("/private2", redirect("ftp://a/private"))]

    def ask():
        for url in (*urls, origin.url("/private3?private"), "private"):
            for secret in ("plugin-secret", "private-wrong"):
                headers = key(secret) | {"Referer": "http://a/private"}
                server.http.get(f"/1.0/articles/{quote(url, safe='')}?refresh=true", headers=headers)
                server.http.get("/parser", params={"url": url}, headers={"x-api-key": secret})
        server.http.get("/private/../../private?private")
        server.http.request("PRIVATE", "/private")

    ask()
    for program in ("retriever-1", "frontend-1") if mode == "cluster" else ():
        server.supervisorctl("stop", program)
        ask()
    server.stop()
    assert server.logged("job")
    assert "plugin" in {line["client"] for line in server.logged("request")}
    for word in ("private", "plugin-secret", origin.prefix):
        assert word not in server.log.read_text().lower()


@pytest.mark.parametrize("logger", ["pagetext_retriever.jobs.queue", "asyncio"])
def test_an_exceptions_text_is_not_logged(logger, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    logs.configure("test")
    logging.captureWarnings(False)
    try:
        int("https://a.example/private")
    except ValueError:
        logging.getLogger(logger).exception("a fault\nin https://a.example/private")
    written = capsys.readouterr().err
    assert ("ValueError" in written, "test_records.py:" in written, "private" in written) == (True, True, False)
