"""Which entries of a feed get their article, which are held back, and which go out as they came."""

import asyncio
import hashlib
import time
from collections.abc import Mapping
from typing import NamedTuple

import orjson
from cachetools import LRUCache

from pagetext_common.errors import Code, Failure
from pagetext_common.feed import Feed
from pagetext_common.segments import Segment, as_plain
from pagetext_frontend.feeds.answer import Answer, build_answer
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import Found, Outcome, Pending

HOLD_SECONDS = 600
_MOST_ARTICLE_BYTES = 32 << 20
_KEPT_BYTES = 16 << 20


class _Choices(NamedTuple):
    articles: Mapping[int, Segment]
    held: frozenset[int]


class Filler:
    """Most polls change nothing, so what was lately parsed and written is kept, by what it was made from."""

    def __init__(self, articles: Articles) -> None:
        self._articles, self._writing = articles, asyncio.Lock()
        self._feeds: LRUCache[Segment, tuple[Feed, int]] = LRUCache(_KEPT_BYTES, lambda pair: pair[1])
        self._answers: LRUCache[bytes, Answer] = LRUCache(_KEPT_BYTES, lambda answer: len(answer.body.deflated) + 500)

    async def fill(self, stored: Segment, most: int, wait: float, with_tags: bool, outbound: bool = False) -> Answer:
        feed = await self._parsed(stored)
        places = feed.newest[:most]
        links = [feed.entries[place].link for place in places]
        outcomes = await self._articles.start(links, Options(wait=wait)).complete() if links else []
        choices = choose(feed, dict(zip(places, outcomes, strict=True)), time.time())
        marks = [(place, article.crc, article.size) for place, article in choices.articles.items()]
        key = hashlib.sha256(stored.deflated + orjson.dumps([marks, sorted(choices.held), with_tags])).digest()
        if answer := self._answers.get(key):
            return answer
        async with self._writing:
            answer = self._answers.get(key) or await asyncio.to_thread(
                build_answer, feed, dict(zip(places, links, strict=True)), choices.articles, choices.held, with_tags
            )
            if len(answer.body.deflated) < _KEPT_BYTES // 2:
                self._answers[key] = answer
        return answer

    async def _parsed(self, stored: Segment) -> Feed:
        if known := self._feeds.get(stored):
            return known[0]
        feed = await asyncio.to_thread(lambda: Feed.from_json(as_plain([stored])))
        if stored.size < _KEPT_BYTES // 2:
            self._feeds[stored] = feed, 2 * stored.size
        return feed


def choose(feed: Feed, outcomes: Mapping[int, Outcome], now: float) -> _Choices:
    articles, held, room = {}, set(), _MOST_ARTICLE_BYTES
    for place, outcome in outcomes.items():
        # A full queue says nothing about the page.
        is_open = isinstance(outcome, Pending) or (isinstance(outcome, Failure) and outcome.code is Code.UNAVAILABLE)
        if is_open and now < feed.entries[place].first_seen + HOLD_SECONDS:
            held.add(place)
        elif isinstance(outcome, Found) and outcome.article.size <= room:
            articles[place], room = outcome.article, room - outcome.article.size
    return _Choices(articles, frozenset(held))
