import json
import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.origin import Page, free_port, redirect
from tests.support.pages import story
from tests.support.server import code, until


def test_a_long_list_is_handed_off_and_crawled_gently(launch, mode, origin):
    server = launch(mode, retry_seconds=600, fetch_seconds=120)
    hold = threading.Event()
    crowded = [origin.add(f"/{n}", Page(story(n), hold=hold, delay=0.01), "crowded.localhost") for n in range(120)]
    others = [origin.add(f"/o{n}", story(n), f"h{n}.localhost") for n in range(31)]
    dead = [origin.url("/none"), origin.add("/500", Page(status=500)), f"http://127.0.0.1:{free_port()}/"]
    links = crowded + others + dead
    results = server.batch(links[:100], wait=0) + server.batch(links[100:], wait=0)
    assert {code(result) for result in results} == {"pending"}

    until(lambda: len(server.jobs()) == 120)
    states = Counter((job["state"], job["waiting_for"]) for job in server.jobs())
    assert states == {("fetching", None): 4, ("waiting", "host_slot"): 116}
    assert code(server.one(origin.add("/meanwhile", story("m")))) == "ok"
    assert server.http.get("/1.0/articles", params={"url": crowded[0], "wait": 0.1}).status_code == 202

    hold.set()
    until(lambda: not server.jobs())
    server.stop()
    server.start()
    results = server.batch(links[:100], wait=0) + server.batch(links[100:], wait=0)
    assert [code(result) for result in results] == ["ok"] * 151 + ["not_found", "http_error", "unreachable"]
    assert set(Counter(seen.path for seen in origin.seen).values()) == {1}
    assert origin.busiest["crowded.localhost"] == 4


def test_a_slow_first_url_does_not_hold_back_a_streamed_second(server, origin):
    server.one(origin.add("/first", story("first")))  # The extractors start within no fetch's time.
    hold = threading.Event()
    body = {"urls": [origin.add("/slow", Page(story("slow"), hold=hold)), origin.add("/fast", story("fast"))]}
    headers = {"Accept": "application/x-ndjson"}
    with server.http.stream("POST", "/1.0/articles", json=body, headers=headers) as answer:
        assert answer.headers["Content-Encoding"] == "gzip"
        lines = map(json.loads, answer.iter_lines())
        assert next(lines)["index"] == 1
        hold.set()
        assert [(line["index"], code(line)) for line in lines] == [(0, "ok")]


def test_a_waiting_client_goes_before_handed_off_work(narrow, origin):
    hold = threading.Event()
    urls = [origin.add(f"/{n}", Page(story(n), hold=hold)) for n in range(10)]
    for url in urls:
        narrow.one(url, wait=0)
    marker = origin.add("/new", story("new"))
    with ThreadPoolExecutor(1) as client:
        waited = client.submit(narrow.batch, [urls[9], marker])
        until(lambda: len(narrow.jobs()) == 11)
        hold.set()
        assert [code(result) for result in waited.result()] == ["ok", "ok"]
    assert {seen.path for seen in origin.seen[1:3]} == {"/9", "/new"}
    until(lambda: not narrow.jobs())  # Cut off by the origin's end, they would be retried during later tests.


def test_the_host_limit_holds_at_each_hop_of_a_redirect(launch, mode, origin):
    server, hold = launch(mode, host_concurrency=2, fetch_seconds=120), threading.Event()
    targets = [origin.add(f"/{n}", Page(story(n), hold=hold), "target.localhost") for n in range(10)]
    links = [origin.add(f"/r{n}", redirect(url), f"s{n}.localhost") for n, url in enumerate(targets)]
    server.batch(links, wait=0)
    until(lambda: len(origin.seen) >= 12 and [job["waiting_for"] for job in server.jobs()].count("host_slot") == 8)
    hold.set()
    assert {code(result) for result in server.batch(links)} == {"ok"}
    assert origin.busiest["target.localhost"] == 2


def test_the_operators_user_agent_is_sent_at_each_hop(narrow, origin):
    assert code(narrow.one(origin.add("/short", redirect(origin.add("/a", story("a")))))) == "ok"
    assert {seen.headers["User-Agent"] for seen in origin.seen} == {"reader/1 (+https://reader.example)"}


def test_retry_after_pauses_that_host_alone(narrow, origin):
    busy = narrow.one(origin.add("/busy", Page(status=429, headers={"Retry-After": "5"}), "busy.localhost"))["error"]
    assert (busy["code"], busy["retryable"], busy["retry_after"]) == ("http_error", True, 5)
    later = origin.add("/later", story("later"), "busy.localhost")
    narrow.one(later, wait=0)
    until(lambda: [(job["url"], job["waiting_for"]) for job in narrow.jobs()] == [(later, "retry_after")])
    assert code(narrow.one(origin.add("/other", story("other")))) == "ok"
    assert code(narrow.one(later)) == "ok"
    assert [seen.path for seen in origin.seen] == ["/busy", "/other", "/later"]


def test_a_full_queue_refuses_new_work_and_drops_none(launch, mode, origin):
    server = launch(mode, queue_size=3, fetch_concurrency=1, retry_seconds=1)
    hold = threading.Event()
    urls = [origin.add(f"/{n}", Page(story(n), hold=hold), f"h{n}.localhost") for n in range(4)]
    assert [code(server.one(url, wait=0)) for url in [*urls, urls[0]]] == ["pending"] * 3 + ["unavailable", "pending"]
    refused = server.http.get("/1.0/articles", params={"url": urls[3]})
    assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
    until(lambda: [job["waiting_for"] for job in server.jobs()] == [None, "fetch_slot", "fetch_slot"])
    hold.set()
    until(lambda: not server.jobs())
    assert [code(result) for result in server.batch(urls)] == ["ok"] * 4
    assert len(origin.seen) == 4

    failing = origin.add("/failing", Page(status=500))
    server.one(failing)
    pending = until(lambda: code(result := server.one(failing, wait=0)) == "pending" and result)
    assert pending["last_error"]["origin_status"] == 500


def test_the_disk_budget_evicts_the_least_recently_used(launch, mode, origin):
    server = launch(mode, cache_bytes="2MiB", memory_cache_bytes="16MiB")
    text = {"Content-Type": "text/plain"}
    urls = [origin.add(f"/{n}", Page(os.urandom(50_000).hex(" ", 8), headers=text)) for n in range(24)]
    server.one(urls[0])
    for url in urls[1:]:
        server.one(url)
        # This passes the frontend's memory, so that the use reaches the disk.
        server.one(urls[0], refresh=True)

    def used():
        return sum(file.stat().st_size for file in server.data_dir.rglob("*") if file.is_file())

    until(lambda: used() <= 2 << 20)
    tiers = [server.one(url, formats=["text"])["cache"] for url in (urls[0], urls[-1], urls[1])]
    assert tiers == ["retriever", "retriever", "miss"]
