"""Runs the benchmarks, and exits non-zero if any is past its budget."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from bench import pages
from bench.harness import Report
from tests.support.namespace import INSIDE, isolated

BENCHMARKS = [
    "warm",
    "warm_pictures",
    "cold",
    "cold_release",
    "objects",
    "disk",
    "growth",
    "footprint",
    "cold_batch",
    "hand_off",
    "callbacks",
    "dead_links",
    "isolation",
    "render",
    "feeds",
    "pictures",
    "scans",
    "tags",
    "failures",
    "housekeeping",
    "soak",
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of .html files (default: pages that it makes)")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    arguments = parser.parse_args()
    if arguments.folder and INSIDE not in os.environ:
        # Real pages lead to real hosts.
        os.execvpe("unshare", isolated(sys.executable, "-m", "bench", *sys.argv[1:]), os.environ | {INSIDE: "1"})
    documents = pages.read(arguments.folder) if arguments.folder else [pages.invent(seed) for seed in range(300)]
    if len(documents) < pages.FEWEST:
        parser.error(f"{arguments.folder} holds {len(documents)} .html files; at least {pages.FEWEST} are needed")
    report = Report()
    for name in arguments.only:
        print(f"-- {name}", flush=True)
        importlib.import_module(f"bench.{name}").measure(report, documents)
    sys.exit(1 if report.misses else 0)
