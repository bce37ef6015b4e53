"""An article's pictures, and where each stands. Entries hold this: add a field with a default, but change none."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from enum import IntFlag
from html import escape
from typing import Any, NamedTuple, Self

import orjson
from zlib_ng import zlib_ng

from pagetext_common.errors import PageError
from pagetext_common.picture import Referrer
from pagetext_common.urls import normalise

MOST_PICTURES = 100
# The key travels in a signed address, which must fit in a request line.
_LONGEST_URL = 4000
_DATA_ADDRESS = re.compile(r'(?:\]\(| src="| poster=")data:')

Edit = tuple[int, int, str]
"""A start, an end, and what is to stand there."""


class PageFlag(IntFlag):
    PRIVATE = 1
    """All of the article came from non-public addresses."""
    GONE = 2
    """Its site no longer has it."""


class Listing(NamedTuple):
    page: str
    """Where the article was fetched from, after redirects."""
    urls: Sequence[str]
    """The body's different pictures on the web, in order."""
    image: str | None
    addresses: Mapping[str, Sequence[tuple[int, int, int]]]
    """For each format: the start and end of each address, and its index in `urls`."""
    removals: Mapping[str, Sequence[Edit]]
    """For each format: what leaves only the pictures' alt texts."""
    referrer_policies: Mapping[str, str] = {}
    """By a picture's URL, and the page's own under ""."""
    archived_at: str = ""
    flags: int = 0

    def pack(self) -> bytes:
        fields = {name: value for name, value in self._asdict().items() if name != "flags"}
        return with_flags(b"\0" + zlib_ng.compress(orjson.dumps(fields)), self.flags)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        fields = orjson.loads(zlib_ng.decompress(packed[1:]))
        return cls(**{name: fields[name] for name in fields.keys() & cls._fields}, flags=packed[0])

    def keys(self, with_image: bool = True) -> dict[str, str]:
        """The key of each picture that is stored, by its URL. One on a denied host has a key too."""
        referrer = Referrer("/".join(self.page.split("/", 3)[:3]) + "/", bool(self.flags & PageFlag.PRIVATE))
        keys = {}
        for url in [*self.urls[:MOST_PICTURES], self.image if with_image else None]:
            if url and url[:8].lower().startswith(("http://", "https://")):
                with suppress(PageError):
                    keys[url] = referrer.key_for(normalise(url, _LONGEST_URL))
        return keys

    def with_addresses(self, article: Mapping[str, Any], addresses: Mapping[str, str]) -> dict[str, Any]:
        """`addresses` are by URL. In Markdown they are written as they are, so they must need no escaping."""
        changed = {**article, "image": addresses.get(article["image"], article["image"])}
        for name in self.addresses.keys() & article.keys():
            spell = escape if name == "html" else str
            places = ((start, end, addresses.get(self.urls[index])) for start, end, index in self.addresses[name])
            changed[name] = _spliced(article[name], ((start, end, spell(new)) for start, end, new in places if new))
        return changed

    def without_pictures(self, article: Mapping[str, Any]) -> dict[str, Any]:
        bodies = {name: _spliced(article[name], edits) for name, edits in self.removals.items() if name in article}
        return {**article, **bodies, "image": None}

    def without_data_pictures(self, article: Mapping[str, Any]) -> dict[str, Any]:
        changed = dict(article)
        for name in self.removals.keys() & article.keys():
            edits = (edit for edit in self.removals[name] if _DATA_ADDRESS.search(article[name], edit[0], edit[1]))
            changed[name] = _spliced(article[name], edits)
        return changed


def with_flags(packed: bytes, flags: int) -> bytes:
    """They come first, so that they change with no decompressing."""
    return bytes([flags]) + packed[1:]


def _spliced(text: str, edits: Iterable[Edit]) -> str:
    parts, at = [], 0
    for start, end, new in edits:
        parts += [text[at:start], new]
        at = end
    return "".join([*parts, text[at:]])
