"""A stored feed: its source text, split so that a frontend can replace an entry's content or omit the entry.

Data dirs hold this as JSON, so a field may be added with a default, but not changed.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self
from urllib.parse import quote, unquote

import orjson

from pagetext_common.feed_blocks import Block

KEY_PREFIX = "feed:"
"""One URL can be asked for as an article and as a feed, so a feed has a key of its own."""
ITEMS_PREFIX = "items="
"""Of a feed that is made from a page's links. The selector follows, percent-encoded, and then a colon."""
MOST_FILLED = 100
MOST_RETAINED, RETAIN_SECONDS = 100, 2 * 24 * 3600
"""How many entries are kept after the site's feed drops them, and for how long after they were first seen."""
MOST_ANSWER_BYTES = 8 << 20

Dialect = Literal["rss", "rdf", "atom", "atom03", "json"]


@dataclass(slots=True)
class FeedEntry:
    before: str = ""
    """The XML between the previous entry and this one."""
    start: str = ""
    """The entry's XML up to its content element. In a JSON Feed, the whole item."""
    content: str = ""
    end: str = ""
    link: str = ""
    words: int = 0
    """The word count of its summary or its content, whichever is longer."""
    has_media: bool = False
    first_seen: float = 0
    edited_at: float = 0
    """Its `updated` date, if that has changed since it was first seen."""
    best_rank: int = MOST_FILLED
    """The lowest index that it has had in `Feed.newest`."""
    is_retained: bool = False
    """Whether the site's feed has dropped it."""
    outbound: str = ""
    """The first link in its own content that leaves the host of `link`."""
    blocks: list[Block] | None = None
    """Its own content. None if an older release stored it, or if it is too old to get its article."""
    link_text: str = ""
    """Only in a feed that is `from_links`."""


@dataclass(slots=True)
class Feed:
    dialect: Dialect
    head: str
    entries: list[FeedEntry]
    tail: str
    newest: list[int]
    """The indexes of the site's current entries that may get their article, newest first."""
    prefix: str = ""
    """The namespace prefix of the dialect's elements, with the colon."""
    from_links: bool = False
    """Whether it was made from a page's links, so that its entries still lack their titles and dates."""

    def by_recency(self) -> list[int]:
        """All indexes, the most recently seen first. Entries are retained in this order."""
        entries = self.entries
        return sorted(range(len(entries)), key=lambda place: (-entries[place].first_seen, entries[place].best_rank))

    @classmethod
    def from_json(cls, json: bytes) -> Self:
        """Fields of a later release are ignored."""
        feed = _known(cls, orjson.loads(json))
        feed["entries"] = [FeedEntry(**_known(FeedEntry, entry)) for entry in feed["entries"]]
        return cls(**feed)


def key_for(url: str, selector: str) -> str:
    return f"{ITEMS_PREFIX}{quote(selector, safe='')}:{url}" if selector else KEY_PREFIX + url


def selector_of(key: str) -> str:
    return unquote(key.removeprefix(ITEMS_PREFIX).partition(":")[0])


def _known(kind: type, values: Mapping[str, Any]) -> dict[str, Any]:
    return {each.name: values[each.name] for each in fields(kind) if each.name in values}
