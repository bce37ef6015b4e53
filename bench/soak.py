"""Over 50,000 distinct pages, memory and open files level off, and the disk stays within its budget."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from bench.harness import Report, each_mode, memory_megabytes, total
from tests.support.load import assert_own_stories, stories

PAGES, STEP = 50_000, 2_500
BUDGET = 32 << 20


def disk_bytes(server):
    used = 0
    for file in server.data_dir.rglob("*"):
        with suppress(OSError):
            used += file.stat().st_blocks * 512 if file.is_file() else 0
    return used


def measure(report: Report, _pages) -> None:
    for server, origin in each_mode(frontends=1, retrievers=1, cache_bytes=BUDGET, memory_cache_bytes="16MiB"):
        memory, files, disk = [], [], []
        with ThreadPoolExecutor(2) as clients:
            for start in range(0, PAGES, STEP):
                urls = stories(origin, range(start, start + STEP))
                for results in clients.map(server.batch, (urls[n : n + 100] for n in range(0, STEP, 100))):
                    assert_own_stories(results)
                memory.append(memory_megabytes(server))
                files.append(total(server, lambda process: process.num_fds()))
                disk.append(disk_bytes(server))
        quarter = len(memory) // 4
        for name, series, unit, growth in (("memory", memory, "MB", 1.05), ("open files", files, "", 1.2)):
            before, last = max(series[-2 * quarter : -quarter]), max(series[-quarter:])
            report.note(f"{server.mode}: {name} at the end", last, unit)
            report.at_most(f"{server.mode}: {name}, last quarter against the third", last / before, growth, "times")
        report.at_most(f"{server.mode}: disk at its fullest, against the budget", max(disk) / BUDGET, 1, "times")
