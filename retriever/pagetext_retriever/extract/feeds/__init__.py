"""Parses a fetched feed into its stored form, and merges it with the previous copy."""

import time
from collections import defaultdict
from collections.abc import Collection

import orjson
from feedparser.datetimes import _parse_date

from pagetext_common.feed import MOST_FILLED, Feed
from pagetext_common.urls import route_of
from pagetext_retriever.extract.draft import Reading
from pagetext_retriever.extract.feeds.discovery import instead_of_feed
from pagetext_retriever.extract.feeds.history import merge_history
from pagetext_retriever.extract.feeds.json_feed import read_json_feed
from pagetext_retriever.extract.feeds.parsed import Parsed, add_blocks
from pagetext_retriever.extract.feeds.repair import decoded
from pagetext_retriever.extract.feeds.xml_feed import read_xml_feed
from pagetext_retriever.model.document import Document, Redirect


def read(reading: Reading) -> bytes | Redirect:
    previous = Feed.from_json(reading.previous) if reading.previous else None
    feed = read_feed(reading.document, previous, time.time(), reading.visited)
    return feed if isinstance(feed, Redirect) else orjson.dumps(feed)


def read_feed(document: Document, previous: Feed | None, now: float, visited: Collection[str] = ()) -> Feed | Redirect:
    """A web page that links to its feed gives a redirect to it."""
    text = decoded(document.body, document.content_type, document.url)
    parsed = (read_json_feed if text.startswith("{") else read_xml_feed)(text, document.url)
    if parsed is None:
        return instead_of_feed(text, document, visited)
    feed = parsed.feed
    _drop_shared_links(parsed)
    has_link = [bool(entry.link or entry.outbound) for entry in feed.entries]
    feed.newest = [place for place in _newest_first(parsed.dates) if has_link[place]][:MOST_FILLED]
    add_blocks(parsed, previous)
    merge_history(feed, previous, document.url, now)
    return feed


def _drop_shared_links(parsed: Parsed) -> None:
    """Clears links to the site's home page, and links to different fragments of one page: neither is an article."""
    links = defaultdict(set)
    for entry in parsed.feed.entries:
        links[_page(entry.link)].add(entry.link)
    for entry in parsed.feed.entries:
        if _page(entry.link) == parsed.site or len(links[_page(entry.link)]) > 1:
            entry.link = ""


def _page(link: str) -> str:
    return link.partition("#")[0] + route_of(link)


def _newest_first(dates: list[str]) -> list[int]:
    """An entry with no date takes that of the entry before it."""
    moments: list[tuple[int, ...]] = [(10_000,)]
    for date in dates:
        moments.append(tuple(_parse_date(date[:100]) or moments[-1]))
    return sorted(range(len(dates)), key=moments[1:].__getitem__, reverse=True)
