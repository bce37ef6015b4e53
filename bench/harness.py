"""What every benchmark needs: servers, their CPU time, and a report that remembers a miss."""

import tempfile
from contextlib import closing, contextmanager, suppress

import psutil

from tests.support.origin import Origin
from tests.support.server import Server


class Report:
    def __init__(self):
        self.misses = 0

    def note(self, name, value, unit=""):
        print(f"      {name}: {value:,.2f} {unit}", flush=True)

    def at_most(self, name, value, budget, unit=""):
        self._judge(value <= budget, f"{name}: {value:,.2f} {unit} (at most {budget:,g})")

    def at_least(self, name, value, budget, unit=""):
        self._judge(value >= budget, f"{name}: {value:,.2f} {unit} (at least {budget:,g})")

    def _judge(self, held, line):
        self.misses += not held
        print("ok   " if held else "MISS ", line, flush=True)


@contextmanager
def running(mode, frontends=2, retrievers=2, **options):
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(mode, folder, frontends=frontends, retrievers=retrievers, **options) as server,
        closing(Origin()) as origin,
    ):
        yield server, origin


def each_mode(**options):
    for mode in ("serve", "cluster"):
        with running(mode, **options) as pair:
            yield pair


def total(server, reading):
    """The sum of a reading over every process of the server."""
    amount = 0
    for process in server.family():
        with suppress(psutil.Error):
            amount += reading(process)
    return amount


def cpu_seconds(server):
    return total(server, lambda process: sum(process.cpu_times()[:4]))


def memory_megabytes(server):
    return total(server, lambda process: process.memory_full_info().pss) / 1e6
