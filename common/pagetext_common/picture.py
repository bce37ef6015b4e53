"""A picture's key, and what its envelope holds. Data dirs and signed addresses hold both, so neither may change."""

import struct
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

import orjson
from zlib_ng import zlib_ng

from pagetext_common import envelope
from pagetext_common.entry import DamagedEntry
from pagetext_common.urls import digest

KEY_PREFIX = "picture="
SVG = "image/svg+xml"
PIECE_BYTES = 128 << 10
"""How much of a picture goes from one tier to the next at once."""
_LONGEST_HEAD = 1024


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


def address_page(key: str) -> str:
    """The URL that a picture is fetched for when its own signed address asks. A purge of it stops that."""
    return f"{Referrer.of_key(key).origin}1.0/pictures/{digest(key)}"


class Rendition(NamedTuple):
    media_type: str
    content: bytes


class Outline(NamedTuple):
    """What a retriever answers for a stored picture: enough for the headers, and to ask for its pieces."""

    revision: str
    deflated_bytes: int
    renditions: list[tuple[str, int, int]]
    """The media type of each, where it begins in the inflated content, and its length."""

    @classmethod
    def packed(cls, key: str, start: bytes, length: int) -> bytes:
        """From the start and the length of the picture's envelope. It is put in one with the same hosts."""
        try:
            hosts, offset = envelope.hosts_and_offset(start)
            head = zlib_ng.decompressobj(-15).decompress(start[offset : offset + 8 * _LONGEST_HEAD], _LONGEST_HEAD)
            position, renditions = head.index(b"\n") + 1, []
            for media_type, size in orjson.loads(head[:position]):
                renditions.append((media_type, position, size))
                position += size
        except (struct.error, zlib_ng.error, ValueError, TypeError):  # type: ignore[misc]
            raise DamagedEntry from None
        return envelope.pack(key, orjson.dumps([envelope.revision(start), length - offset, renditions]), hosts)

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(*orjson.loads(content))


def pack(usual: Rendition, for_book: Rendition | None = None) -> bytes:
    """A line of JSON with the media type and length of each rendition, and then their bytes."""
    renditions = [usual, for_book] if for_book else [usual]
    head = orjson.dumps([(each.media_type, len(each.content)) for each in renditions])
    return b"".join([head, b"\n", *(each.content for each in renditions)])


def unpack(packed: bytes, for_book: bool = False) -> Rendition:
    head, _, contents = packed.partition(b"\n")
    media_type, length = orjson.loads(head)[-1 if for_book else 0]
    return Rendition(media_type, contents[-length:] if for_book else contents[:length])
