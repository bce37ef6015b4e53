"""A feed as a retriever stores it: its own text, cut where a frontend may put in an article or hold an entry back.

Data dirs hold this as JSON, so a field may be added with a default, but not changed.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self
from urllib.parse import quote, unquote

import orjson

KEY_PREFIX = "feed:"
"""One URL can be asked for as an article and as a feed, so a feed has a key of its own."""
ITEMS_PREFIX = "items="
"""Of a feed that is made from a page's links. The selector follows, percent-encoded, and then a colon."""
MOST_FILLED = 100

Dialect = Literal["rss", "rdf", "atom", "atom03", "json"]


@dataclass(slots=True)
class FeedEntry:
    before: str = ""
    """What stands between the entry before and this one."""
    start: str = ""
    """Up to its content. In a JSON Feed, the whole item."""
    content: str = ""
    end: str = ""
    link: str = ""
    words: int = 0
    """Of the longest text that the feed gives it."""
    has_media: bool = False
    first_seen: float = 0
    outbound: str = ""
    """The first link in its own content that leaves the host of `link`."""

    link_text: str = ""
    """Only in a feed that is `from_links`."""


@dataclass(slots=True)
class Feed:
    dialect: Dialect
    head: str
    entries: list[FeedEntry]
    tail: str
    newest: list[int]
    """The places of the entries that may get their article, newest first."""
    prefix: str = ""
    """Of its own elements' names, with the colon."""
    from_links: bool = False
    """Whether it was made from a page's links, so that its entries still lack their titles and dates."""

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
