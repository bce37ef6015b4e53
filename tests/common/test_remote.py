import asyncio
import itertools
import threading
import time
from contextlib import suppress

import pytest

from pagetext_common.connections import Address
from pagetext_common.exchange import CACHE_HEADER, PROTOCOL, PROTOCOL_HEADER, Rejected, Unreachable
from pagetext_common.remote import RemoteRetriever
from tests.support.origin import Page

POLICY, SPEAKS = '{"deny_hosts": [], "epoch": "1"}', {PROTOCOL_HEADER: str(PROTOCOL)}


@pytest.mark.parametrize(("answered_from", "is_frozen"), [("MISS", False), ("HIT", True)])
def test_a_slow_probe_means_frozen_unless_the_retriever_itself_answers_other_asks(origin, answered_from, is_frozen):
    origin.add("/1.0/policy", Page(POLICY, headers=SPEAKS, hold=(release := threading.Event())))
    origin.fallback = Page("[]", headers=SPEAKS | {CACHE_HEADER: answered_from, "Connection": "close"}, delay=0.1)

    async def probe_among_asks():
        retriever, end = RemoteRetriever(Address(origin.address, origin.port)), time.monotonic() + 4
        probe = asyncio.create_task(retriever.probe())
        while not probe.done() and time.monotonic() < end:
            with suppress(Unreachable):
                await retriever.jobs()
        release.set()
        [outcome] = await asyncio.gather(probe, return_exceptions=True)
        retriever.abort()
        await asyncio.sleep(0)
        return outcome

    assert isinstance(asyncio.run(probe_among_asks()), Unreachable) == is_frozen


def probe(origin, meanwhile):
    """Gives the probe's outcome. It is answered once `meanwhile` has returned."""
    origin.add("/1.0/policy", Page(POLICY, headers=SPEAKS, hold=(release := threading.Event())))

    async def run():
        retriever = RemoteRetriever(Address(origin.address, origin.port))
        task = asyncio.create_task(retriever.probe())
        await meanwhile(task)
        release.set()
        [outcome] = await asyncio.gather(task, return_exceptions=True)
        retriever.abort()
        await asyncio.sleep(0)
        return outcome

    return asyncio.run(run())


@pytest.mark.parametrize(("cpu_per_pulse", "is_frozen"), [(0.01, False), (0, True), (2, True)])
def test_a_loop_that_is_short_of_cpu_is_not_frozen_but_a_blocked_or_spinning_one_is(origin, cpu_per_pulse, is_frozen):
    readings = itertools.count(5, cpu_per_pulse)
    origin.add("/1.0/pulse", lambda _: Page(str(next(readings)), headers=SPEAKS | {"Connection": "close"}))
    outcome = probe(origin, lambda task: asyncio.wait([task], timeout=20 if is_frozen else 4.5))
    assert isinstance(outcome, Unreachable) == is_frozen


def test_time_for_which_the_frontend_itself_was_held_up_does_not_count(origin):
    async def block_the_loop(_task):
        await asyncio.sleep(0.1)
        time.sleep(3.2)
        await asyncio.sleep(0.1)

    assert not isinstance(probe(origin, block_the_loop), Unreachable)


@pytest.mark.parametrize(
    ("status", "headers", "reason"),
    [
        (200, {}, "names no protocol"),
        (401, {PROTOCOL_HEADER: "99"}, f"speaks protocol 99, and this frontend {PROTOCOL}"),
        (401, SPEAKS, "PAGETEXT_TIER_TOKEN"),
    ],
)
def test_a_rejection_tells_another_protocol_from_a_wrong_token(origin, status, headers, reason):
    origin.fallback = Page(POLICY, status, headers | {"Connection": "close"})

    async def ask():
        retriever = RemoteRetriever(Address(origin.address, origin.port))
        try:
            await retriever.probe()
        finally:
            retriever.abort()
            await asyncio.sleep(0)

    with pytest.raises(Rejected, match=reason):
        asyncio.run(ask())
