"""The feed that a web page names."""

import re
from collections.abc import Collection

from selectolax.lexbor import LexborHTMLParser

from pagetext_common.errors import Code, PageError
from pagetext_common.urls import host_of, resolve
from pagetext_retriever.extract.feeds.no_feed import refuse_wall
from pagetext_retriever.model.document import Document, Redirect

_TYPE = re.compile(r"application/(?:(?:rss|atom|rdf)\+xml|feed\+json)", re.IGNORECASE)
_NAME = re.compile(r"(?:/(?:feed|rss|atom)(?:/|\.xml|\.json)?|\.rss|\.atom|/index\.xml)$", re.IGNORECASE)


def instead_of_feed(html: str, document: Document, visited: Collection[str] = ()) -> Redirect:
    """For a document that is no feed: the feed that it names. Otherwise raises PageError, which names any wall."""
    link = _named_feed(html, document.url)
    if link and link not in visited:
        return Redirect(link)
    refuse_wall(html, document)
    if link:
        raise PageError(Code.UNSUPPORTED_TYPE, "The feed that this page names is a web page. Tell its publisher.")
    advice = "Look on the site for a link marked RSS or Atom, or subscribe to the page's links with items=."
    raise PageError(Code.UNSUPPORTED_TYPE, f"This is not a feed, nor a page that names one. {advice}")


def base_url(tree: LexborHTMLParser, url: str) -> str:
    return next(filter(None, (resolve(url, node.attrs.get("href")) for node in tree.css("base"))), url)


def _named_feed(html: str, url: str) -> str | None:
    """The first that it declares, then a link within the site that looks like one. Feeds of comments come last."""
    tree = LexborHTMLParser(html)
    base = base_url(tree, url)
    found: list[tuple[bool, bool, int, str]] = []
    for node in tree.css('link[rel~="alternate" i], link[rel~="feed" i], a[href]'):
        link = resolve(base, node.attrs.get("href"))
        if not link or link.partition("#")[0] == url:
            continue
        is_typed = _TYPE.match((node.attrs.get("type") or "").strip())
        if is_typed or (_NAME.search(link) and (node.tag == "link" or host_of(link) == host_of(url))):
            about_comments = "/comments/" in link or "comments" in (node.attrs.get("title") or "").lower()
            found.append((about_comments, node.tag != "link", len(found), link))
    return min(found)[-1] if found else None
