"""Nobody waits for a page that we have, or for a long list of links."""

import statistics
import threading
import time

from bench.harness import Report, cpu_seconds, each_mode
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import until

BUDGET_MS = 110


def timed(call):
    start = time.perf_counter()
    return call(), (time.perf_counter() - start) * 1000


def stale_answers(server, origin):
    urls = [origin.add(f"/stale{n}", story(n), f"s{n}.localhost") for n in range(9)]
    server.batch(urls)
    for page in origin.routes.values():
        page.delay = 2
    time.sleep(3)
    for url in urls:
        result, milliseconds = timed(lambda url=url: server.one(url))
        assert result["cache"] == "stale"
        yield milliseconds


def hand_offs(server, origin):
    origin.fallback = Page(story("any"), delay=1)
    for batch in range(9):
        urls = [origin.url(f"/{batch}/{n}", f"h{n}.localhost") for n in range(100)]
        results, milliseconds = timed(lambda urls=urls: server.batch(urls, wait=0))
        assert all(result["status"] == "pending" for result in results)
        yield milliseconds
        until(lambda: not server.jobs())


def cpu_per_link(server, origin, links):
    """All the links are queued before any may end. They are plain text, so that extraction hides nothing."""
    until(lambda: not server.jobs())
    hold = threading.Event()
    origin.fallback = Page("A line of text.", headers={"Content-Type": "text/plain"}, hold=hold)
    before, seen = cpu_seconds(server), len(origin.seen)
    for start in range(0, links, 100):
        server.batch([origin.url(f"/{links}/{n}", f"q{n % 5}.localhost") for n in range(start, start + 100)], wait=0)
    hold.set()
    until(lambda: len(origin.seen) - seen == links, 120)
    until(lambda: not server.jobs())
    return (cpu_seconds(server) - before) / links * 1000


def measure(report: Report, _pages) -> None:
    for server, origin in each_mode(retrievers=1, fresh_seconds=1):
        first, *later = hand_offs(server, origin)
        report.at_most(f"{server.mode}: hand-off of 100 links, first after the start", first, BUDGET_MS, "ms")
        for name, times in (("hand-off of 100 links", later), ("stale answer", stale_answers(server, origin))):
            report.at_most(f"{server.mode}: {name}, median", statistics.median(times), BUDGET_MS, "ms")
        few, many = cpu_per_link(server, origin, 500), cpu_per_link(server, origin, 5000)
        report.note(f"{server.mode}: CPU a link with 500 queued", few, "ms")
        report.at_most(f"{server.mode}: CPU a link with 5,000 queued, against 500", many / few, 1.3, "times")
