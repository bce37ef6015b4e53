"""What reading any dialect of feed gives."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from pagetext_common.feed import MOST_RETAINED, Feed, FeedEntry
from pagetext_common.urls import host_of, resolve
from pagetext_retriever.extract.feeds.blocks import cut, is_pixel
from pagetext_retriever.extract.feeds.phrases import bare_links
from pagetext_retriever.extract.word_count import count_words

_BLOCK = re.compile(r"<(?=/?(?:p|div|br|li|h\d|td|tr|blockquote|pre|figcaption)\b)", re.IGNORECASE)


class Parsed(NamedTuple):
    feed: Feed
    dates: list[str]
    """Of each entry, as the feed spells them."""
    site: str | None
    contents: list[str]
    """Each entry's own content, as HTML."""


def new_entry(link: str | None, texts: Iterable[str], own: str, base: str) -> FeedEntry:
    """`texts` are its summary and its content, as HTML. `own` is the one that readers show, and `base` its base URL."""
    entry = FeedEntry(link=link or "")
    entry.outbound = next((each for each in _links(own, base) if _site(each) != _site(link or base)), "")
    for html in filter(None, {own, *texts}):
        tree = _parse(_BLOCK.sub(" <", html))
        entry.words = max(entry.words, count_words(tree.text()))
        entry.has_media |= tree.css_first("img, video, audio, iframe") is not None
    return entry


def add_blocks(parsed: Parsed, previous: Feed | None) -> None:
    """Only to entries that may get their article, now or once displaced: a podcast's feed can hold thousands."""
    recent = [previous.entries[place] for place in previous.by_recency()[:MOST_RETAINED]] if previous else []
    links, newest = {(entry.link, entry.outbound) for entry in recent}, set(parsed.feed.newest)
    for place, (entry, html) in enumerate(zip(parsed.feed.entries, parsed.contents, strict=True)):
        if (place in newest or (entry.link, entry.outbound) in links) and (body := _parse(html).body):
            entry.blocks = cut(body)


def _parse(html: str) -> LexborHTMLParser:
    tree = LexborHTMLParser(f"<body>{html}")
    tree.strip_tags(["script", "style", "template", "title", "base", "link", "meta"])
    for pixel in filter(is_pixel, tree.css("img")):
        pixel.decompose()
    return tree


def _links(html: str, base: str) -> Iterator[str]:
    """Content with no anchors, such as plain text, may spell its links out."""
    tree = LexborHTMLParser(html)
    addresses = [anchor.attrs.get("href") for anchor in tree.css("a[href]")]
    addresses = addresses or [link.address for link in bare_links(tree.text(separator=" "))]
    return filter(None, (resolve(base, address) for address in addresses))


def _site(url: str) -> str:
    return host_of(url).removeprefix("www.")
