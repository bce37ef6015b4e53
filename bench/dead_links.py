"""5,000 dead links stay under the web archive's rates, and hold up nobody."""

import statistics
import time
from bisect import bisect_right
from contextlib import closing

from bench.hand_off import timed
from bench.harness import Report, memory_megabytes, running
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import code, until
from tests.support.web_archive import StandIn

LINKS, SECONDS = 5000, 130


def busiest_minute(times):
    return max(bisect_right(times, start + 60) - index for index, start in enumerate(times))


def waits(server, urls):
    results, milliseconds = zip(*(timed(lambda url=url: server.one(url)) for url in urls), strict=True)
    assert set(map(code, results)) == {"ok"}
    return statistics.median(milliseconds)


def measure(report: Report, _pages) -> None:
    for mode in ("serve", "cluster"):
        with closing(StandIn()) as archive, running(mode, web_archive=archive.url) as (server, origin):
            idle = waits(server, [origin.add(f"/idle{n}", story(n), "h0.localhost") for n in range(15)])
            memory = memory_megabytes(server)
            urls = [archive.add(origin.url(f"/{n}", f"h{n % 50}.localhost"), story(n)) for n in range(LINKS)]
            for url in urls[::7]:
                archive.add(url, Page(status=404), "20240101000000")
            started = time.monotonic()
            assert set(map(code, server.batches(urls, wait=0))) == {"pending"}
            until(lambda origin=origin: len(origin.seen) >= LINKS, 120)
            busy = waits(server, [origin.add(f"/busy{n}", story(n), "h0.localhost") for n in range(15)])
            awaited = waits(server, [url for n, url in enumerate(urls) if n % 7][-9:])
            report.note(f"{mode}: a live page, idle", idle, "ms")
            report.at_most(f"{mode}: a live page while the links wait", busy, 100, "ms")
            report.at_most(f"{mode}: a dead link that a client waits for", awaited, 2000, "ms")
            report.note(f"{mode}: memory for the waiting links", memory_megabytes(server) - memory, "MB")
            time.sleep(max(0, started + SECONDS - time.monotonic()))
            for api, most in (("playback", 479), ("cdx", 23)):
                times = sorted(at for at, called, _ in archive.calls[:] if called == api)
                report.at_most(f"{mode}: {api} calls in the busiest minute", busiest_minute(times), most)
            read = server.metric("pagetext_jobs_total", outcome="ok")
            report.note(f"{mode}: links read in {SECONDS} s", read - 30)
            report.at_most(f"{mode}: links that failed", server.metric("pagetext_jobs_total", outcome="not_found"), 0)
