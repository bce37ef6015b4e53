"""What reading any dialect of feed gives."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from pagetext_common.feed import Feed, FeedEntry
from pagetext_common.urls import resolve
from pagetext_retriever.extract.word_count import count_words

_BLOCK = re.compile(r"<(?=/?(?:p|div|br|li|h\d|td|tr|blockquote|pre|figcaption)\b)", re.IGNORECASE)


class Parsed(NamedTuple):
    feed: Feed
    dates: list[str]
    """Of each entry, as the feed spells them."""
    site: str | None


def new_entry(link: str | None, texts: Iterable[str], own: str, base: str) -> FeedEntry:
    """`texts` are its summary and its content, as HTML. `own` is the one that readers show, and `base` its base URL."""
    entry = FeedEntry(link=link or "", outbound=_outbound(own, base, link or base))
    for html in filter(None, texts):
        tree = LexborHTMLParser(_BLOCK.sub(" <", html))
        tree.strip_tags(["script", "style"])
        entry.words = max(entry.words, count_words(tree.text()))
        entry.has_media |= any(node.attrs.get("width") != "1" for node in tree.css("img, video, audio, iframe"))
    return entry


def _outbound(html: str, base: str, link: str) -> str:
    for anchor in LexborHTMLParser(html).css("a[href]"):
        address = resolve(base, anchor.attrs.get("href"))
        if address and _host(address) != _host(link):
            return address
    return ""


def _host(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")
