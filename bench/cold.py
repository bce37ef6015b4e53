"""The CPU that every process of a cluster spends on a new page, against a bare loop of trafilatura."""

import logging
import sqlite3
import statistics
import time
from contextlib import closing

import trafilatura

from bench.harness import Report, cpu_seconds, running
from bench.static_nginx import serving


def bare_seconds(pages):
    """Of this thread alone: numpy leaves an OpenBLAS thread spinning, which does none of the work."""
    start = time.thread_time()
    for page in pages:
        trafilatura.extract(page, output_format="html", with_metadata=True, include_images=True, include_links=True)
    return time.thread_time() - start


def cluster_seconds(server, urls):
    """With the number of articles."""
    before = cpu_seconds(server)
    results = server.batches(urls)
    seconds = cpu_seconds(server) - before
    assert all(result["status"] != "pending" and result.get("cache", "miss") == "miss" for result in results)
    return seconds, sum(result["status"] == "ok" for result in results)


def disk_kilobytes(server, table):
    query = f"SELECT length(value) / 1024.0 FROM {table}"
    with closing(sqlite3.connect(server.data_dir / "retriever-1" / "store.sqlite")) as store:
        return statistics.mean(size for (size,) in store.execute(query))


def measure(report: Report, pages) -> None:
    logging.getLogger("trafilatura").setLevel(logging.CRITICAL)
    ours = bare = articles = 0
    with serving(pages) as site, running("cluster", frontends=1, retrievers=2) as (server, _):
        # Both sides load their code and models first.
        server.batches(site.urls("first")[:100])
        bare_seconds(pages[:20])
        # In turns, so that a change in the machine's speed meets both.
        for start in range(0, len(pages), 100):
            seconds, found = cluster_seconds(server, site.urls()[start : start + 100])
            ours, articles = ours + seconds, articles + found
            bare += bare_seconds(pages[start : start + 100])
        report.note("disk for an article", disk_kilobytes(server, "pages"), "KiB")
        report.note("disk for a snapshot", disk_kilobytes(server, "snapshots"), "KiB")
    report.at_least(f"articles from {len(pages):,} pages", 100 * articles / len(pages), 90, "%")
    report.note("trafilatura, a page", 1000 * bare / len(pages), "ms")
    report.note("the cluster, a page", 1000 * ours / len(pages), "ms")
    report.at_most("the cluster against trafilatura", ours / bare, 1, "times")
