"""Every link that is handed off with a callback is reported, and a receiver that hangs holds up nobody."""

import statistics
import threading
import time
from contextlib import closing

from bench.hand_off import timed
from bench.harness import Report, each_mode
from tests.support.callbacks import Receiver, through_kill_and_outage
from tests.support.origin import Origin, Page
from tests.support.pages import story
from tests.support.server import until

LINKS = 1000


def milliseconds_until_told(server, origin, name):
    """From the hand-off of one new page to its callback, as a median."""
    receiver, times = Receiver(origin, f"/{name}"), []
    for number in range(1, 22):
        started = time.perf_counter()
        server.one(origin.add(f"/{name}/{number}", story(number)), wait=0, callback=receiver.callback)
        until(lambda number=number: len(receiver.taken) == number, step=0.001)
        times.append((time.perf_counter() - started) * 1000)
    return statistics.median(times)


def hand_offs(server, origin, callback):
    """Of pages that are not found, and that end only once their batch is answered."""
    for start in range(0, LINKS, 100):
        origin.fallback = Page(status=404, hold=threading.Event())
        urls = [origin.url(f"/gone/{number}") for number in range(start, start + 100)]
        yield timed(lambda urls=urls: server.batch(urls, wait=0, callback=callback))[1]
        origin.fallback.hold.set()
        until(lambda: not server.jobs())


def measure(report: Report, _pages) -> None:
    for server, origin in each_mode(retry_seconds=1):
        expected, receiver = through_kill_and_outage(server, origin, LINKS)
        told = {(event["data"]["url"], event["type"]) for event in receiver.taken}
        report.at_least(f"{server.mode}: links reported rightly", len(told & expected.items()), LINKS)
        report.at_most(f"{server.mode}: callbacks received", len(receiver.taken), LINKS)
        idle = milliseconds_until_told(server, origin, "idle")
        report.note(f"{server.mode}: from hand-off to callback", idle, "ms")
        with closing(Origin()) as other:
            hung = Receiver(other, page=Page(hold=threading.Event()))
            handed_off = statistics.median(hand_offs(server, origin, hung.callback))
            report.at_most(f"{server.mode}: hand-off of 100 links with a callback", handed_off, 110, "ms")
            beside = milliseconds_until_told(server, origin, "beside")
            report.at_most(f"{server.mode}: beside {LINKS:,} for a receiver that hangs", beside / idle, 2, "times")
