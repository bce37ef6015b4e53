"""No site, client or document holds up the others."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.support.dns import name_server
from tests.support.namespace import in_namespace
from tests.support.origin import Page
from tests.support.pages import endless_pdf, pdf, story
from tests.support.server import code, until


def test_a_paused_host_takes_only_its_share_and_says_so(launch, mode, origin):
    server = launch(mode, queue_size=40, fresh_seconds=1)
    server.one(kept := origin.add("/kept", story("kept")))
    hold = threading.Event()
    origin.fallback = Page(status=429, headers={"Retry-After": "3600"}, hold=hold)
    urls = [origin.url(f"/{n}", "busy.localhost") for n in range(70)]
    with ThreadPoolExecutor() as client:
        waiting = client.submit(server.batch, urls[:6], wait=60)
        until(lambda: len(server.jobs()) == 6)
        hold.set()
        told = [result["error"] for result in [*waiting.result(30), server.one(urls[6], wait=60)]]
    assert {(error["code"], error["origin_status"], error["retry_after"] > 3500) for error in told} == {
        ("http_error", 429, True)
    }
    handed_off = server.batch(urls[7:], wait=0)
    assert [code(result) for result in handed_off].count("pending") == 30
    assert {result["last_error"]["code"] for result in handed_off if code(result) == "pending"} == {"http_error"}
    assert code(server.one(origin.add("/new", story("new")), wait=0)) == "pending"
    assert code(server.one(origin.add("/awaited", story("awaited")))) == "ok"
    until(lambda: server.one(kept) and origin.hits("/kept") > 1)
    assert sum(seen.host == "busy.localhost" for seen in origin.seen) == 4


def test_books_and_slow_sites_leave_room_for_other_pages(launch, mode, origin):
    server = launch(mode, extractors=2, fetch_concurrency=16, fetch_seconds=100, extract_pdf_seconds=100)
    origin.fallback = Page(hold=threading.Event())
    with ThreadPoolExecutor() as client:
        books = [origin.add(f"/book{n}", endless_pdf()) for n in range(3)]
        server.batch(books, wait=0)
        client.submit(server.batch, [origin.url(f"/{n}", f"h{n}.localhost") for n in range(30)], wait=60)
        until(lambda: len(server.jobs()) == 33)
        results = [server.one(origin.add(f"/{n}", body), wait=60) for n, body in (("a", story("a")), ("b", pdf()))]
        assert code(results[0]) == "ok" and code(results[1]) == "ok"
        assert len(server.jobs()) == 33
        server.kill()


def test_time_in_which_an_extractor_does_not_run_is_not_counted(launch, origin):
    server = launch("serve", extractors=1, extract_html_seconds=1)
    server.one(origin.add("/first", story("first")))
    [extractor] = [process for process in server.family() if process.nice() > server.process.nice()]
    extractor.send_signal(signal.SIGSTOP)
    server.one(url := origin.add("/second", story("second")), wait=0)
    until(lambda: server.jobs()[0]["seconds"] > 2)
    extractor.send_signal(signal.SIGCONT)
    assert code(server.one(url)) == "ok"


@in_namespace
def test_names_that_hang_do_not_delay_one_that_resolves(launch, origin, tmp_path):
    with name_server(tmp_path, "healthy") as asked:
        server = launch("serve", connect_seconds=60, fetch_seconds=60)
        server.batch([origin.url("/a", f"dead{n}.example") for n in range(100)], wait=0)
        until(lambda: len(asked) >= 100)
        assert code(server.one(origin.add("/a", story("a"), "healthy.example"))) == "ok"
        assert len(server.jobs()) == 100
        guarded = launch("serve", "guarded", fetch_allow_networks="")
        assert code(guarded.one(origin.url("/a", "healthy.example"))) == "forbidden_address"
        assert origin.connections == 1
