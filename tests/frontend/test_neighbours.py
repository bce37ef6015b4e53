import asyncio
import itertools
from contextlib import ExitStack, closing
from urllib.parse import unquote

import orjson
import pytest

from pagetext_common import entry
from pagetext_common.article import Article, Metadata
from pagetext_common.connections import Address
from pagetext_common.errors import Code, Failure
from pagetext_common.exchange import DOUBTFUL_HEADER, MODE_HEADER, PROTOCOL, PROTOCOL_HEADER, join_entries, split_groups
from pagetext_common.remote import RemoteRetriever
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.lookup.memory import InProcess
from pagetext_frontend.lookup.revisions import Revisions
from pagetext_frontend.lookup.ring import Ring
from pagetext_frontend.model.options import Options
from pagetext_frontend.settings import FrontendSettings
from tests.support.origin import Origin, Page

URLS = [f"https://news.example/{number}" for number in range(12)]
CLOSE = {"Connection": "close", PROTOCOL_HEADER: str(PROTOCOL)}


class FailingRetriever(RemoteRetriever):
    async def cached(self, urls):
        return [None] * len(urls)  # The test's server cannot pipeline.


def on_ring(respond, ask, retrievers=3):
    """Runs `ask` on retrievers that all answer with `respond`, and stay up. Gives their servers."""

    async def run(servers):
        ring = Ring({f"r{n}": FailingRetriever(Address(s.address, s.port)) for n, s in enumerate(servers)})
        await ask(Articles(FrontendSettings(), ring, InProcess(1 << 20, 60)), ring)
        assert all(member.up for member in ring.members.values())

    with ExitStack() as stack:
        servers = [stack.enter_context(closing(Origin())) for _ in range(retrievers)]
        for server in servers:
            server.fallback = respond
        asyncio.run(run(servers))
    return servers


def look_up(code, retrievers=3, answers=True, **options):
    """Every page fails, some later than others. Gives how often each retriever was asked for copies."""
    failure, delays = Failure(code, "It failed."), itertools.cycle([0, 0.2])

    def respond(seen):
        if seen.path != "/1.0/stored":
            return Page(orjson.dumps(failure.to_fields()), 422, CLOSE, delay=next(delays))
        return Page(join_entries([None] * len(seen.body.split())), 200 if answers else 500, CLOSE)

    async def ask(articles, _ring):
        assert await articles.start(URLS, Options(**options)).complete() == [failure] * len(URLS)

    return [server.hits("/1.0/stored") for server in on_ring(respond, ask, retrievers)]


@pytest.mark.parametrize("answers", [True, False])
def test_a_batch_costs_each_neighbour_one_call_and_one_that_fails_it_stays_up(answers):
    assert look_up(Code.NOT_FOUND, answers=answers) == [1, 1, 1]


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


def copy_of(url, title):
    return entry.pack(url, Article(Metadata(url=url, title=title), "", "", ""), ["news.example"])


@pytest.mark.parametrize(
    ("choice", "caches"), [(0, ["miss", "frontend"]), (1, ["stale", "stale"]), (None, ["miss", "miss"])]
)
def test_one_call_chooses_for_a_batch_and_only_a_doubtful_copy_that_won_is_remembered(choice, caches):
    def respond(seen):
        if seen.path == "/1.0/stored":
            return Page(join_entries([copy_of(url, "Other") for url in seen.body.decode().split()]), 200, CLOSE)
        if seen.path == "/1.0/choices":
            return Page(orjson.dumps([choice] * len(split_groups(seen.body))), 500 if choice is None else 200, CLOSE)
        return Page(copy_of(unquote(seen.path.partition("url=")[2]), "Own"), 200, CLOSE | {DOUBTFUL_HEADER: "1"})

    async def ask(articles, _ring):
        for cache in caches:
            assert {found.cache for found in await articles.start(URLS[:3], Options()).complete()} == {cache}

    calls = sum(server.hits("/1.0/choices") for server in on_ring(respond, ask))
    assert calls == len(caches) - caches.count("frontend")


@pytest.mark.parametrize(("by_operator", "mode"), [(False, "refresh"), (True, "force")])
def test_a_refresh_whose_answer_is_damaged_is_repeated_as_a_refresh(by_operator, mode):
    bodies = iter([b"damaged", copy_of(URLS[0], "New")])

    async def ask(articles, _ring):
        assert (await articles.one(URLS[0], Options(refresh=True), by_operator)).cache == "miss"

    [server] = on_ring(lambda _: Page(next(bodies), 200, CLOSE), ask, retrievers=1)
    assert [seen.headers[MODE_HEADER] for seen in server.seen] == [mode, mode]


def test_a_retriever_that_cannot_read_its_revisions_says_so_and_stays_up():
    failure = Failure(Code.UNAVAILABLE, "The store cannot be read.", retry_after=5)

    async def ask(articles, ring):
        revisions = Revisions(FrontendSettings(), ring, articles.denial)
        assert await revisions.summaries(URLS[0]) == await revisions.article(URLS[0], "ab", ()) == failure

    on_ring(lambda _: Page(failure.to_json(), 422, CLOSE), ask)
