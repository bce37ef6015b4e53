"""A warm feed, against the batch of the same articles."""

import statistics
import time

import httpx

from bench.harness import Report, each_mode
from tests.support.feeds import rss, served

ENTRIES, POLLS = 50, 200


def milliseconds(ask) -> float:
    start = time.perf_counter()
    ask().raise_for_status()
    return 1000 * (time.perf_counter() - start)


def measure(report: Report, pages) -> None:
    for server, origin in each_mode(frontends=1):
        urls = [origin.add(f"/{n}", page, f"h{n}.localhost") for n, page in enumerate(pages[:100])]
        urls = [result["url"] for result in server.batch(urls, wait=60) if result["status"] == "ok"][:ENTRIES]
        query = {"url": origin.add("/feed", served(rss(urls)))}
        with httpx.Client(base_url=server.url, headers={"Accept-Encoding": "identity"}, trust_env=False) as http:
            compare(report, server.mode, http, urls, query)


def compare(report, mode, http, urls, query):
    def batch():
        return http.post("/1.0/articles", json={"urls": urls})

    def feed(**options):
        return http.get("/1.0/feeds", params=query | options)

    assert feed().text.count("<content:encoded") > 0.9 * ENTRIES
    batches, feeds = zip(*((milliseconds(batch), milliseconds(feed)) for _ in range(POLLS)), strict=True)
    report.note(f"{mode}: the uncompressed batch of {ENTRIES}", baseline := statistics.median(batches), "ms")
    report.at_most(f"{mode}: their feed, against that", statistics.median(feeds) / baseline, 1.5)
    anew = [milliseconds(lambda most=most: feed(max=most)) for most in range(ENTRIES - 9, ENTRIES)]
    report.note(f"{mode}: a feed that must be written anew", statistics.median(anew), "ms")
