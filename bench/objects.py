"""What an object store adds to the CPU of a new page, and what a page that is read from it costs."""

import tempfile
from contextlib import closing

from bench.harness import Report, cpu_seconds, running
from bench.static_nginx import serving
from tests.support.object_store import Bucket, SeaweedFS
from tests.support.server import until

_TURN, _CALLS = 25, ("get", "list", "put")


def spend(server, urls):
    """The CPU of pagetext's own processes until the pages are answered and written, and the results."""
    before = cpu_seconds(server)
    results = server.batches(urls)
    until(lambda: not server.metric("pagetext_object_store_waiting_rows"), step=0.5)
    return cpu_seconds(server) - before, results


def cluster(**options):
    return running("cluster", frontends=1, retrievers=2, **options)


def compare(report, site, bucket):
    urls, without, written, stored = site.urls(), 0, 0, []
    with cluster() as (plain, _), cluster(**bucket.options) as (server, _):
        for each in (plain, server):  # They load their code and models first.
            spend(each, site.urls("first")[:50])
        calls = {call: server.metric("pagetext_object_store_calls_total", call=call) for call in _CALLS}
        # In turns, so that a change in the machine's speed meets both.
        for start in range(0, len(urls), _TURN):
            without += spend(plain, urls[start : start + _TURN])[0]
            seconds, results = spend(server, urls[start : start + _TURN])
            written += seconds
            stored += [result["url"] for result in results if result["status"] == "ok"]
        for call, before in calls.items():
            made = server.metric("pagetext_object_store_calls_total", call=call) - before
            report.note(f"{call} calls for a new page", made / len(urls))
    with cluster(**bucket.options) as (server, _):
        spend(server, site.urls("first")[:50])
        read, results = spend(server, stored)
        assert all(result["cache"] == "retriever" for result in results)
    cold = without / len(urls)
    report.note("a new page, with no object store", 1000 * cold, "ms")
    report.note("a new page, with one", 1000 * written / len(urls), "ms")
    report.note("a page from the object store", 1000 * read / len(stored), "ms")
    report.at_most("a new page, with against without", written / without, 1.1, "times")
    report.at_most("a page from the object store against a new one", read / len(stored) / cold, 0.25, "times")


def measure(report: Report, pages) -> None:
    with tempfile.TemporaryDirectory() as folder, closing(SeaweedFS(folder)) as seaweedfs, serving(pages) as site:
        seaweedfs.start()
        compare(report, site, Bucket(seaweedfs))
