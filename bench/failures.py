"""Programs die and freeze under steady load. No batch may fail, be wrong, or take long."""

import time

from bench.harness import Report, running
from tests.support.load import FROZEN, KILLED, Load, all_back, frozen, kill
from tests.support.server import until

SECONDS_FROZEN = 6


def measure(report: Report, _pages) -> None:
    with (
        running("cluster", frontends=2, retrievers=3) as (server, origin),
        Load([server] * 4, origin, known=98) as load,
    ):
        load.passes(20)
        for program in (*KILLED, *FROZEN):
            first = len(load.seconds)
            if program in KILLED:
                kill(server, program)
            else:
                with frozen(server, program):
                    time.sleep(SECONDS_FROZEN)
            until(lambda: all_back(server))
            load.passes(40)
            signal = "SIGKILL" if program in KILLED else "SIGSTOP"
            report.at_most(f"{signal} {program}: slowest batch", max(load.seconds[first:]), 8, "s")
    report.note("batches, all right", len(load.seconds))
