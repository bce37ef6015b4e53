"""A batch of 100 cached articles with stored pictures, against the same batch without."""

import http.client
import json
import re
import statistics
import time
from contextlib import closing

from bench import pages
from bench.harness import Report, each_mode
from tests.support.origin import Page
from tests.support.server import until

ROUNDS, SECONDS = 3, 4
DRAWING = '<svg xmlns="http://www.w3.org/2000/svg" width="400" height="300"><rect width="9" height="9"/></svg>'


def mean_milliseconds(server, body):
    """The mean, so that the hand-offs that a frontend repeats now and then are counted."""
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        start, count = time.perf_counter(), 0
        while (taken := time.perf_counter() - start) < SECONDS:
            connection.request("POST", "/1.0/articles", body, {"Accept-Encoding": "gzip"})
            answer = connection.getresponse()
            assert answer.read() and answer.status == 200
            count += 1
    return 1000 * taken / count


def measure(report: Report, _pages) -> None:
    """It uses invented pages, whose pictures its own origin can serve."""
    for server, origin in each_mode(frontends=1):
        origin.fallback = Page(DRAWING, headers={"Content-Type": "image/svg+xml"})
        urls = [origin.add(f"/{n}", pages.invent(n), host=f"h{n}.localhost") for n in range(100)]
        results = server.batch(urls, wait=60, pictures="stored")
        addresses = [a for r in results for a in re.findall(r'src="([^"]+/1\.0/pictures/[^"]+)', r["article"]["html"])]
        until(lambda server=server: not server.jobs(), seconds=120)
        assert server.http.get(addresses[-1]).status_code == 200
        bodies = [json.dumps({"urls": urls, "pictures": pictures}) for pictures in ("original", "stored")]
        rounds = [[mean_milliseconds(server, body) for body in bodies] for _ in range(ROUNDS)]
        without, stored = map(statistics.mean, zip(*rounds, strict=True))
        report.note(f"{server.mode}: a warm batch", without, "ms")
        report.note(f"{server.mode}: with {len(addresses)} stored pictures", stored, "ms")
        report.at_most(f"{server.mode}: stored pictures, against none", stored / without, 1.3, "times")
