"""How soon `pagetext serve` is ready, and the most memory that all its processes hold while it reads the pages."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from bench.harness import Report, memory_megabytes, running
from bench.static_nginx import serving


def start_seconds():
    start = time.perf_counter()
    with running("serve"):
        return time.perf_counter() - start


def measure(report: Report, pages) -> None:
    report.at_most("ready, median", statistics.median(start_seconds() for _ in range(5)), 2, "s")
    with serving(pages) as site, running("serve") as (server, _), ThreadPoolExecutor() as pool:
        reading, most = pool.submit(server.batches, site.urls()), 0
        while not reading.done():
            most = max(most, memory_megabytes(server))
            time.sleep(0.1)
        assert sum(result["status"] == "ok" for result in reading.result()) > 0.9 * len(pages)
    report.at_most("PSS at its peak", most, 400, "MB")
