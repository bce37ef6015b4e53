"""How long an ask for a stored page takes while a store of 100,000 rows is purged, evicted, salvaged or upgraded."""

import itertools
import os
import random
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from bench.harness import Report
from pagetext_retriever.store.tables import FILE_NAME
from tests.support.origin import Origin, Page
from tests.support.pages import padded_pdf
from tests.support.server import Server
from tests.support.stores import count, fill
from tests.support.upgrades import fill_as_0_3

ROWS, OTHERS = 100_000, 10_000
MIB = 1 << 20
UPGRADE = "the first start on a store of 0.3"


def purge(server, _origin):
    answer = server.http.delete("/1.0/articles?host=old.localhost", timeout=300)
    assert answer.json() == {"purged": ROWS - OTHERS}, answer.text


def large_pdf(server, origin):
    # Random, so that its snapshot is as large.
    start, _, end = padded_pdf(45 * MIB).partition(b"%" + b"x" * 45 * MIB)
    body = b"%b%%%b%b" % (start, random.Random(1).randbytes(45 * MIB), end)
    result = server.one(origin.add("/large", Page(body, headers={"Content-Type": "application/pdf"})), wait=60)
    assert result["status"] == "ok", result


def cases(size):
    """The settings, the request that starts it if any, and how to tell from the folder that it is over."""
    return {
        "a purge": ({}, purge, lambda folder: count(folder, "pages") == OTHERS),
        "expiry": ({"keep_days": 5}, None, lambda folder: count(folder, "pages") == OTHERS),
        "SNAPSHOTS=false": ({"snapshots": False}, None, lambda folder: not count(folder, "snapshots")),
        "a lowered budget": ({"cache_bytes": 64 * MIB}, None, lambda f: (f / FILE_NAME).stat().st_size < 48 * MIB),
        # The budget includes 32 MiB for the log.
        "a 45 MiB PDF on a full store": (
            {"cache_bytes": size + 48 * MIB},
            large_pdf,
            lambda folder: count(folder, "snapshots") < ROWS - 10_000,
        ),
        "a salvage": ({}, None, lambda folder: not list(folder.glob("*damaged*"))),
        UPGRADE: ({}, None, lambda folder: count(folder, "usage") == 2 * ROWS),
    }


@contextmanager
def started(whole, name, settings):
    with tempfile.TemporaryDirectory() as scratch:
        server = Server("serve", scratch, **settings)
        shutil.copytree(whole, folder := server.data_dir / "retriever-1")
        if name == "a salvage":
            os.truncate(folder / FILE_NAME, (folder / FILE_NAME).stat().st_size - 4096)
        os.sync()
        with server, ThreadPoolExecutor() as pool:
            yield server, folder, pool


def measure(report: Report, _pages) -> None:
    with tempfile.TemporaryDirectory() as scratch, closing(Origin()) as origin:
        others = [origin.url(f"/{n}", "other.localhost") for n in range(OTHERS)]
        old = [origin.url(f"/{n}", "old.localhost") for n in range(ROWS - OTHERS)]
        fill_as_0_3(of_0_3 := Path(scratch) / "0.3", old + others)
        fill(whole := Path(scratch) / "today", old, snapshot_size=1500, days_ago=10)
        fill(whole, others, snapshot_size=1500)
        for name, (settings, request, is_over) in cases((whole / FILE_NAME).stat().st_size).items():
            store = of_0_3 if name == UPGRADE else whole
            with started(store, name, settings) as (server, folder, pool):
                begun, seconds = time.monotonic(), []
                asked = pool.submit(request or (lambda *_: None), server, origin)
                for url in itertools.cycle(others[:-100]):  # Each is new to the frontend's memory.
                    start = time.monotonic()
                    assert (result := server.one(url))["status"] == "ok", result
                    seconds.append(time.monotonic() - start)
                    if asked.done() and (asked.result() or is_over(folder)):
                        break
                    assert start < begun + 300, f"{name} did not end"
                    time.sleep(0.02)
            report.at_most(f"{name}, {start - begun:.0f} s: slowest of {len(seconds)} asks", max(seconds), 1, "s")
            with started(store, name, settings) as (server, folder, pool):
                pool.submit(request or (lambda *_: None), server, origin)
                time.sleep(0.5)
                start = time.monotonic()
                server.stop()
                # A request in flight is answered first.
                report.at_most(f"{name}: from SIGTERM to the end", time.monotonic() - start, 70 if request else 5, "s")
