import asyncio
import itertools
from contextlib import ExitStack, closing

import orjson
import pytest

from pagetext_common.connections import Address
from pagetext_common.errors import Code, Failure
from pagetext_common.exchange import join_entries
from pagetext_common.remote import RemoteRetriever
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.lookup.memory import InProcess
from pagetext_frontend.lookup.ring import Ring
from pagetext_frontend.model.options import Options
from pagetext_frontend.settings import FrontendSettings
from tests.support.origin import Origin, Page

URLS = [f"https://news.example/{number}" for number in range(12)]
CLOSE = {"Connection": "close"}


class FailingRetriever(RemoteRetriever):
    async def cached(self, urls):
        return [None] * len(urls)  # The test's server cannot pipeline.


def look_up(code, retrievers=3, has_route=True, **options):
    """Every page fails, some later than others. Gives how often each retriever was asked for copies."""
    failure, delays = Failure(code, "It failed."), itertools.cycle([0, 0.2])

    def respond(seen):
        if seen.path != "/1.0/stored":
            return Page(orjson.dumps(failure.to_fields()), 422, CLOSE, delay=next(delays))
        return Page(join_entries([None] * len(seen.body.split())), 200 if has_route else 404, CLOSE)

    async def ask(servers):
        ring = Ring({f"r{n}": FailingRetriever(Address(s.address, s.port)) for n, s in enumerate(servers)})
        batch = Articles(FrontendSettings(), ring, InProcess(1 << 20, 1)).start(URLS, Options(**options))
        assert await batch.complete() == [failure] * len(URLS)
        assert all(member.up for member in ring.members.values())

    with ExitStack() as stack:
        servers = [stack.enter_context(closing(Origin())) for _ in range(retrievers)]
        for server in servers:
            server.fallback = respond
        asyncio.run(ask(servers))
    return [server.hits("/1.0/stored") for server in servers]


@pytest.mark.parametrize("has_route", [True, False])
def test_a_batch_costs_each_neighbour_one_call_and_an_older_one_stays_up(has_route):
    assert look_up(Code.NOT_FOUND, has_route=has_route) == [1, 1, 1]


@pytest.mark.parametrize(
    ("code", "options"),
    [
        (Code.NOT_FOUND, {"retrievers": 1}),
        (Code.NOT_FOUND, {"refresh": True}),
        (Code.FORBIDDEN_ADDRESS, {}),
        (Code.UNAVAILABLE, {}),
    ],
)
def test_no_neighbour_is_asked(code, options):
    assert not any(look_up(code, **options))
