"""The feed that a web page names."""

import re

from selectolax.lexbor import LexborHTMLParser

from pagetext_common.urls import host_of, resolve

_TYPE = re.compile(r"application/(?:(?:rss|atom|rdf)\+xml|feed\+json)", re.IGNORECASE)
_NAME = re.compile(r"(?:/(?:feed|rss|atom)(?:/|\.xml|\.json)?|\.rss|\.atom|/index\.xml)$", re.IGNORECASE)


def find_feed(html: str, url: str) -> str | None:
    """The first that it declares, then a link within the site that looks like one. Feeds of comments come last."""
    tree = LexborHTMLParser(html)
    base = next(filter(None, (resolve(url, node.attrs.get("href")) for node in tree.css("base"))), url)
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
