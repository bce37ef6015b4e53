import asyncio
import threading
import time
from contextlib import suppress

import pytest

from pagetext_common.connections import Address
from pagetext_common.exchange import CACHE_HEADER, Unreachable
from pagetext_common.remote import RemoteRetriever
from tests.support.origin import Page


@pytest.mark.parametrize(("answered_from", "is_frozen"), [("MISS", False), ("HIT", True)])
def test_a_slow_probe_means_frozen_unless_the_retriever_itself_answers_other_asks(origin, answered_from, is_frozen):
    origin.add("/1.0/policy", Page('{"deny_hosts": []}', hold=(release := threading.Event())))
    origin.fallback = Page("[]", headers={CACHE_HEADER: answered_from, "Connection": "close"}, delay=0.1)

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
