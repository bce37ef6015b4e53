"""What one bad site, client or document costs the others, in time and in memory."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from bench.harness import Report, each_mode, memory_megabytes, running
from tests.support.dns import name_server
from tests.support.load import frozen
from tests.support.namespace import INSIDE, isolated
from tests.support.origin import Page
from tests.support.pages import endless_pdf, page, pdf, story
from tests.support.server import code, until


def seconds_for(server, url):
    start = time.perf_counter()
    assert code(server.one(url)) == "ok"
    return time.perf_counter() - start


@contextmanager
def growth(report, server, name, budget):
    before, samples, done = memory_megabytes(server), [], threading.Event()

    def sample():
        while not done.wait(0.1):
            samples.append(memory_megabytes(server))

    (thread := threading.Thread(target=sample)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    report.at_most(f"{server.mode}: {name}", max(samples, default=before) - before, budget, "MB more")


def large_answers(report, server, origin):
    url = origin.add("/long", Page(os.urandom(1_300_000).hex(" ", 4), headers={"Content-Type": "text/plain"}))
    server.one(url, wait=60)
    body = json.dumps({"urls": [url] * 100}).encode()
    with (
        growth(report, server, "one 2.8 MB page named 100 times", 200),
        server.http.stream("POST", "/1.0/articles", content=body, headers={"Accept-Encoding": "identity"}) as answer,
    ):
        assert sum(map(len, answer.iter_raw())) > 280e6
    with growth(report, server, "ten clients that do not read it", 200), ExitStack() as clients:
        for _ in range(10):
            client = clients.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            client.sendall(b"POST /1.0/articles HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body))
            client.sendall(body)
        time.sleep(3)


def large_documents(report, server, origin):
    long_page = page(head=f"<script>//{os.urandom(7_000_000).hex()}</script>").encode()
    objects, _, table = pdf().partition(b"\nxref\n")
    objects += b"\n%" + os.urandom(20_000_000).hex().encode()
    large_pdf = b"%b\nxref\n%bstartxref\n%d\n%%%%EOF" % (objects, table.partition(b"startxref")[0], len(objects) + 1)
    for name, count, body in (("100 pages of 14 MB", 100, long_page), ("40 PDFs of 40 MB", 40, large_pdf)):
        urls = [origin.add(f"/{count}/{n}", body, f"h{n}.localhost") for n in range(count)]
        with growth(report, server, name, 700):
            until(lambda urls=urls: set(map(code, server.batch(urls, wait=0, formats=[]))) == {"ok"}, 600)

    def upload(_):
        return code(server.http.post("/1.0/extractions?url=https://a.example/", content=large_pdf).json())

    with growth(report, server, "12 uploads of 40 MB", 700), ThreadPoolExecutor(12) as clients:
        assert set(clients.map(upload, range(12))) == {"ok"}


def slow_work(report, server, origin, pages):
    with ThreadPoolExecutor() as clients:
        urls = [origin.add(f"/bulk{n}", pages[n % len(pages)], f"h{n % 50}.localhost") for n in range(400)]
        bulk = [clients.submit(server.batch, urls[start : start + 100], wait=60) for start in range(0, 400, 100)]
        until(lambda: len(server.jobs()) > 250)
        seconds = seconds_for(server, origin.add("/beside-bulk", story("a")))
        report.at_most(f"{server.mode}: a page beside a waiting client's 400", seconds, 1.5, "s")
        assert all(batch.result() for batch in bulk)
    server.batch([origin.add(f"/book{n}", endless_pdf(), f"h{n}.localhost") for n in range(6)], wait=0)
    slowest = max(seconds_for(server, origin.add(f"/beside{n}", story(n))) for n in range(20))
    report.at_most(f"{server.mode}: the slowest of 20 pages beside six books", slowest, 1.5, "s")


def dead_names():
    report = Report()
    with tempfile.TemporaryDirectory() as folder, name_server(Path(folder), "healthy"):
        for server, origin in each_mode(retrievers=1):
            server.one(origin.add("/first", story("first")))
            server.batch([origin.url("/a", f"dead{n}.example") for n in range(100)], wait=0)
            seconds = seconds_for(server, origin.add("/a", story("a"), "healthy.example"))
            report.at_most(f"{server.mode}: a page beside 100 names that hang", seconds, 1, "s")
    return report.misses


def stops(report):
    with running("serve") as (server, _), socket.create_connection(("127.0.0.1", server.port)):
        start = time.perf_counter()
        server.stop()
        report.at_most("serve: SIGTERM with a silent connection", time.perf_counter() - start, 10, "s")
    with running("cluster", frontends=2, retrievers=1) as (server, origin):
        server.one(url := origin.add("/a", story("a")))
        with suppress(ProcessLookupError), frozen(server, "frontend-1"):
            slowest = max(seconds_for(server, url) for _ in range(4))
        report.at_most("cluster: a request to a frozen frontend", slowest, 10, "s")


def measure(report: Report, pages) -> None:
    for server, origin in each_mode(frontends=1, retrievers=1, extractors=2, fetch_seconds=60):
        server.batch([origin.add(f"/first{n}", body) for n, body in enumerate([story(1), story(2), pdf()])])
        large_answers(report, server, origin)
        large_documents(report, server, origin)
        slow_work(report, server, origin, pages)
    stops(report)
    inside = isolated(sys.executable, "-m", "bench.isolation")
    report.misses += subprocess.run(inside, env=os.environ | {INSIDE: "1"}, check=False).returncode


if __name__ == "__main__":
    assert INSIDE in os.environ, "This replaces resolv.conf, so it runs only in a namespace of its own."
    sys.exit(dead_names())
