"""An entry's own content, cut so that a frontend can drop what the article repeats without parsing any HTML.

These are stored with the feed as JSON, so a key may be added, but not changed.
"""

import re
import unicodedata
from typing import Literal, TypedDict

# Chinese, Japanese, Thai, Lao, Burmese and Khmer have no spaces, so each letter is compared as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WORD = re.compile(rf"(?=\w)[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ASCII_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum())
_NOT_A_LETTER = re.compile(r"[^a-z\w]")


class Media(TypedDict):
    """A picture or a player, with any link around it."""

    html: str
    source: str
    is_first_picture: bool


class Text(TypedDict):
    """A paragraph or a line."""

    kind: Literal["text"]
    parts: list[str | Media]
    """Its HTML, which is well-formed with or without each picture."""
    phrases: list[str]
    """Its sentences, as `comparable` gives them."""
    links: list[str]
    endings: list[tuple[int, int]]
    """Where a short ending such as "Read more" may start: how many phrases, and how many links, are before it."""
    is_cut: bool
    """Whether it has an ellipsis."""


class Group(TypedDict):
    """An element around other blocks, such as a quotation or a list. It goes when they all do."""

    kind: Literal["group"]
    start: str
    blocks: list["Text | Group"]
    end: str


Block = Text | Group


def comparable(text: str) -> str:
    """Its words between single spaces, without letter case or punctuation."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def letters(text: str) -> str:
    """`comparable` without the spaces, and fast enough for whole articles."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _NOT_A_LETTER.sub("", folded.encode().translate(None, _ASCII_SEPARATORS).decode())
