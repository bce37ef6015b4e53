"""Runs the benchmarks, and exits non-zero if any is past its budget."""

import argparse
import importlib
import sys

from bench.harness import Report

BENCHMARKS = ["cold_batch", "hand_off", "failures", "soak"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    report = Report()
    for name in parser.parse_args().only:
        print(f"-- {name}")
        importlib.import_module(f"bench.{name}").measure(report)
    sys.exit(1 if report.misses else 0)
