"""A picture's key, and what its envelope holds. Data dirs and signed addresses hold both, so neither may change."""

from typing import NamedTuple, Self
from urllib.parse import quote, unquote

import orjson

KEY_PREFIX = "picture="
PRIVATE_MARK = "(private)"
"""Stands among an entry's hosts if every page of the article came from a non-public address."""
SVG = "image/svg+xml"


class Referrer(NamedTuple):
    """The site that a picture is fetched for. It is part of the key, so no site gets what was fetched for another."""

    origin: str
    is_private: bool

    def key_for(self, url: str) -> str:
        return f"{KEY_PREFIX}{'private' if self.is_private else 'public'}={quote(self.origin, safe='')}:{url}"

    @classmethod
    def of_key(cls, key: str) -> Self:
        network, _, origin = key.removeprefix(KEY_PREFIX).partition(":")[0].partition("=")
        return cls(unquote(origin), network == "private")


class Rendition(NamedTuple):
    media_type: str
    content: bytes


def pack(usual: Rendition, for_book: Rendition | None = None) -> bytes:
    """A line of JSON with the media type and length of each rendition, and then their bytes."""
    renditions = [usual, for_book] if for_book else [usual]
    head = orjson.dumps([(each.media_type, len(each.content)) for each in renditions])
    return b"".join([head, b"\n", *(each.content for each in renditions)])


def unpack(packed: bytes, for_book: bool = False) -> Rendition:
    head, _, contents = packed.partition(b"\n")
    media_type, length = orjson.loads(head)[-1 if for_book else 0]
    return Rendition(media_type, contents[-length:] if for_book else contents[:length])
