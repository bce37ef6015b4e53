"""Looks up the articles of a feed's entries, and builds the answer from them."""

import asyncio
import hashlib
import re
import time
from collections.abc import Collection, Mapping
from datetime import datetime

import orjson
from cachetools import LRUCache

from pagetext_common.errors import Failure
from pagetext_common.feed import MOST_ANSWER_BYTES, Feed
from pagetext_common.segments import Segment, as_plain, in_pieces
from pagetext_common.tasks import spawn
from pagetext_frontend.feeds.answer import Addresses, Answer, build_answer
from pagetext_frontend.feeds.holding import expired, held_back, links_to_fill
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import Found, Outcome
from pagetext_frontend.pictures.stored import Rewritten, StoredPictures

_CACHE_BYTES = 16 << 20
_FETCHED_AT = re.compile(rb'"fetched_at":"([^"]+)"')


class Filler:
    """Most polls change nothing, so parsed feeds and built answers are cached, keyed by their inputs."""

    def __init__(self, articles: Articles, pictures: StoredPictures) -> None:
        self._articles, self._pictures, self._writing = articles, pictures, asyncio.Lock()
        self._feeds: LRUCache[Segment, tuple[Feed, int]] = LRUCache(_CACHE_BYTES, lambda pair: pair[1])
        self._answers: LRUCache[bytes, Answer] = LRUCache(_CACHE_BYTES, lambda answer: len(answer.body.deflated) + 500)

    async def fill(
        self,
        stored: Segment,
        most: int,
        wait: float,
        with_tags: bool,
        outbound: bool = False,
        base: str | None = None,
        no_pictures: bool = False,
    ) -> Answer:
        """With a `base`, the articles' pictures are stored, and get addresses that begin with it."""
        feed = await self._parsed(stored)
        links = links_to_fill(feed, most, outbound, time.time())
        outcomes = await self._look_up(feed, links, wait)
        addresses = await self._store_pictures(links, outcomes, base) if base else {}
        held = held_back(feed, outcomes, time.time())
        # A failure is otherwise remembered for as long as the hold lasts.
        if failed := [links[place] for place in held if isinstance(outcomes[place], Failure)]:
            spawn(self._articles.retry(failed))
        omitted = held | expired(feed, time.time())
        articles = {place: found.article for place in links if isinstance(found := outcomes[place], Found)}
        checksums = [(place, article.crc, article.size) for place, article in articles.items()]
        inputs = [checksums, sorted(omitted), with_tags, outbound, base, no_pictures]
        key = hashlib.sha256(stored.deflated + orjson.dumps(inputs)).digest()
        if answer := self._answers.get(key):
            return answer
        async with self._writing:
            answer = self._answers.get(key) or await asyncio.to_thread(
                _within_limit, feed, links, articles, omitted, with_tags, addresses, no_pictures
            )
            if len(answer.body.deflated) < _CACHE_BYTES // 2:
                self._answers[key] = answer
        return answer

    async def _store_pictures(self, links: Mapping[int, str], outcomes: dict[int, Outcome], base: str) -> Addresses:
        """An article whose pictures cannot be handed off becomes a failure in `outcomes`."""
        results = await self._pictures.rewrite([links[place] for place in outcomes], [*outcomes.values()], base)
        by_place = dict(zip(outcomes, results, strict=True))
        outcomes |= {place: each for place, each in by_place.items() if isinstance(each, Failure)}
        return {place: each.addresses for place, each in by_place.items() if isinstance(each, Rewritten)}

    async def _look_up(self, feed: Feed, links: Mapping[int, str], wait: float) -> dict[int, Outcome]:
        """Edited entries are looked up one by one, so that their revalidation does not wait for the slowest page."""
        edited = {
            place: spawn(self._since_edit(link, edited_at, wait))
            for place, link in links.items()
            if (edited_at := feed.entries[place].edited_at)
        }
        rest = {place: link for place, link in links.items() if place not in edited}
        outcomes = await self._articles.start(list(rest.values()), Options(wait=wait)).complete() if rest else []
        return dict(zip(rest, outcomes, strict=True)) | {place: await task for place, task in edited.items()}

    async def _since_edit(self, link: str, edited_at: float, wait: float) -> Outcome:
        deadline = time.monotonic() + wait
        known = await self._articles.one(link, Options(wait=wait))
        if not isinstance(known, Found) or _fetched_at(known.article) >= edited_at:
            return known
        newer = await self._articles.revalidate(link, edited_at, Options(wait=max(0, deadline - time.monotonic())))
        return newer if isinstance(newer, Found) else known

    async def _parsed(self, stored: Segment) -> Feed:
        if known := self._feeds.get(stored):
            return known[0]
        feed = await asyncio.to_thread(lambda: Feed.from_json(as_plain([stored])))
        if stored.size < _CACHE_BYTES // 2:
            self._feeds[stored] = feed, 2 * stored.size
        return feed


def _fetched_at(article: Segment) -> float:
    """The metadata comes first, so a large article is not decompressed whole."""
    found = _FETCHED_AT.search(next(in_pieces([article])))
    return datetime.fromisoformat(found[1].decode()).timestamp() if found else 0


def _within_limit(
    feed: Feed,
    links: Mapping[int, str],
    articles: Mapping[int, Segment],
    omitted: Collection[int],
    with_tags: bool,
    addresses: Addresses,
    no_pictures: bool,
) -> Answer:
    """Articles are taken in order while they fit. Escaping makes them grow, so this may take a few tries."""
    room = MOST_ANSWER_BYTES
    while True:
        chosen, used = {}, 0
        for place, article in articles.items():
            if used + article.size <= room:
                chosen[place], used = article, used + article.size
        answer = build_answer(feed, links, chosen, omitted, with_tags, addresses, no_pictures)
        if answer.body.size <= MOST_ANSWER_BYTES or not chosen:
            return answer
        room = used * MOST_ANSWER_BYTES // answer.body.size
