"""A feed as a retriever stores it: its own text, cut where a frontend may put in an article or hold an entry back.

Data dirs hold this as JSON, so a field may be added with a default, but not changed.
"""

from dataclasses import dataclass
from typing import Literal, Self

import orjson

from pagetext_common.segments import Segment, as_plain

KEY_PREFIX = "feed:"
"""One URL can be asked for as an article and as a feed, so a feed has a key of its own."""
MOST_FILLED = 100

Dialect = Literal["rss", "rdf", "atom", "atom03", "json"]


@dataclass(slots=True)
class Entry:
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


@dataclass(slots=True)
class Feed:
    dialect: Dialect
    head: str
    entries: list[Entry]
    tail: str
    newest: list[int]
    """The places of the entries that may get their article, newest first."""
    prefix: str = ""
    """Of its own elements' names, with the colon."""

    @classmethod
    def from_article(cls, article: Segment) -> Self:
        """It is stored and sent as the `text` of an article."""
        fields = orjson.loads(orjson.loads(as_plain([article]))["text"])
        return cls(**fields | {"entries": [Entry(**entry) for entry in fields["entries"]]})
