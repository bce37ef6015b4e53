"""What a page says about its article, for choosing its blocks, and a way to compare texts in any language."""

import re
from dataclasses import dataclass, field
from typing import Self

from pagetext_common.article import Metadata
from pagetext_common.urls import host_of
from pagetext_retriever.extract.html.declared import Declared
from pagetext_retriever.extract.word_count import UNSPACED

_PREFIX = re.compile(r"(\w{3,5})\w*")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_TERM = re.compile(rf"[{UNSPACED}]|\d+|[^\W\d_{UNSPACED}]+")
_PAIR = re.compile(r"(?=(\w\w))")


@dataclass(frozen=True, slots=True)
class Clues:
    title: str = ""
    description: str = ""
    image: str = ""
    site: str = ""
    is_article: bool = False
    url: str = ""
    declared: Declared = field(default_factory=Declared)

    @classmethod
    def of(cls, metadata: Metadata, declared: Declared) -> Self:
        site = host_of(metadata.canonical_url or metadata.url).removeprefix("www.")
        title, description, image = metadata.title or "", metadata.excerpt or "", metadata.image or ""
        return cls(title, description, image, site, declared.is_article, metadata.url, declared)


def terms(text: str) -> list[str]:
    """Every word and number in order; or every character, in a script with no spaces."""
    return _TERM.findall(text.lower())


def tokens(text: str) -> set[str]:
    """The first five letters of each word, which outlast inflection; or pairs of characters, with no spaces."""
    unspaced = not text.isascii() and text.count(" ") * 12 < len(text) and _UNSPACED.search(text)
    return set((_PAIR if unspaced else _PREFIX).findall(text.lower()))
