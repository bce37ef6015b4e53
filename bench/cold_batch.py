"""A batch of 100 new pages on 100 hosts, each of which takes a second to answer."""

import time

from bench.harness import Report, each_mode
from tests.support.origin import Page
from tests.support.pages import story


def measure(report: Report, _pages) -> None:
    for server, origin in each_mode():
        urls = [origin.add(f"/{n}", Page(story(n), delay=1), f"h{n}.localhost") for n in range(100)]
        start = time.perf_counter()
        results = server.batch(urls)
        seconds = time.perf_counter() - start
        assert all(result["status"] == "ok" for result in results)
        report.at_most(f"{server.mode}: 100 slow hosts, from a cold start", seconds, 6, "s")
