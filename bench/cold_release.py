"""The CPU that a cluster spends on a new page, against a cluster of a past release on today's libraries."""

import tempfile

from bench.cold import cluster_seconds
from bench.harness import Report, running
from bench.static_nginx import serving
from tests.support.releases import check_out, running_from

RELEASE, BUDGET = "0.3.0", 0.85
_TURN = 50


def measure(report: Report, pages) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(pages) as site,
        running("cluster", frontends=1, **running_from(check_out(RELEASE, folder))) as (past, _),
        running("cluster", frontends=1) as (present, _),
    ):
        seconds, urls = {past: 0, present: 0}, site.urls()
        for server in seconds:
            server.batches(site.urls("first")[:100])
        # In turns, each first as often as the other, so that a change in the machine's speed meets both.
        for turn, start in enumerate(range(0, len(urls), _TURN)):
            for server in (past, present) if turn % 2 else (present, past):
                seconds[server] += cluster_seconds(server, urls[start : start + _TURN])[0]
    report.note(f"{RELEASE}, a page", 1000 * seconds[past] / len(pages), "ms")
    report.note("this tree, a page", 1000 * seconds[present] / len(pages), "ms")
    report.at_most(f"this tree against {RELEASE}", seconds[present] / seconds[past], BUDGET, "times")
