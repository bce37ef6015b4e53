"""An Atom feed of the links that a CSS selector finds on a page. The frontend adds each entry's title and date."""

import time
from collections.abc import Iterator
from contextlib import suppress
from html import escape

import orjson
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagetext_common.errors import Code, PageError
from pagetext_common.feed import MOST_FILLED, Feed, FeedEntry, selector_of
from pagetext_common.urls import digest, host_of, key_of, resolve
from pagetext_retriever.extract.draft import Reading, Shell
from pagetext_retriever.extract.feeds.discovery import base_url
from pagetext_retriever.extract.feeds.history import merge_history
from pagetext_retriever.extract.feeds.no_feed import refuse_wall


def read(reading: Reading) -> bytes:
    url, selector = reading.document.url, selector_of(reading.key)
    tree = LexborHTMLParser(html := reading.decoded())
    has_scripts = tree.css_first("script") is not None
    tree.strip_tags(["script", "style"])
    if not (titles := _links(tree, selector, url)):
        refuse_wall(html, reading.document)
        message = f"The selector {selector!r} finds no link to another page. Check it against the page's source."
        if has_scripts:
            raise Shell(Code.NO_CONTENT, f"{message} The links may need the page's scripts.")
        raise PageError(Code.NO_CONTENT, message)
    entries = [
        FeedEntry(start=f"<entry>{_id_and_link(link, link)}", end="</entry>", link=link, link_text=text or link)
        for link, text in titles.items()
    ]
    title = escape(_text(tree.css_first("head > title")) or host_of(url))
    head = (
        '<?xml version="1.0" encoding="utf-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">'
        f"{_id_and_link(f'urn:pagetext:{digest(reading.key)}', url)}"
        f"<title>{title}</title><author><name>{escape(host_of(url))}</name></author>"
    )
    feed = Feed("atom", head, entries, "</feed>", list(range(len(entries)))[:MOST_FILLED], from_links=True)
    merge_history(feed, Feed.from_json(reading.previous) if reading.previous else None, url, time.time())
    return orjson.dumps(feed)


def _links(tree: LexborHTMLParser, selector: str, url: str) -> dict[str, str]:
    """Each link's text, by its normalised URL, so that a fragment or a tracking parameter makes no second entry."""
    base, own, texts = base_url(tree, url), key_of(url), dict[str, str]()
    for match in tree.css(selector):
        for anchor in _anchors(match):
            if (link := _page_of(anchor, base)) and link != own:
                texts[link] = texts.get(link) or _text(anchor) or _text(match)
                break
    return texts


def _anchors(match: LexborNode) -> Iterator[LexborNode]:
    """The match and the links within it, and then a link around it, as a card has around its heading."""
    yield from match.css("a[href], area[href]")
    node = match.parent
    while node and node.tag != "a":
        node = node.parent
    if node:
        yield node


def _page_of(anchor: LexborNode, base: str) -> str | None:
    with suppress(PageError):
        return (link := resolve(base, anchor.attrs.get("href"))) and key_of(link)
    return None


def _text(node: LexborNode | None) -> str:
    if not node:
        return ""
    for block in node.css("br, div, p, li, time, h1, h2, h3, h4, h5, h6"):
        block.insert_before(" ")
        block.insert_after(" ")
    return " ".join(node.text().split())


def _id_and_link(identity: str, link: str) -> str:
    return f'<id>{escape(identity)}</id><link rel="alternate" href="{escape(link)}"/>'
