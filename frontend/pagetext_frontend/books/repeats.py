"""Knows a link or an article that a book has already."""

import sys

from pagetext_common.errors import PageError
from pagetext_common.urls import normalise
from pagetext_frontend.model.schemas import Article


def link_key(url: str) -> str:
    """The same for every spelling of a link."""
    try:
        return normalise(url, sys.maxsize)
    except PageError:
        return url.strip()


class SeenArticles:
    def __init__(self) -> None:
        self._seen: set[object] = set()

    def is_new(self, article: Article) -> bool:
        """Two links give one article if they lead to one address, or to one text under one canonical address."""
        names: set[object] = {article["url"]}
        if revision := article.get("revision"):
            # A page's canonical address alone proves nothing: some sites give all their pages the same one.
            address = article["canonical_url"] or article["url"]
            names.add((address.partition("://")[2].removeprefix("www.").rstrip("/"), revision))
        is_new = self._seen.isdisjoint(names)
        self._seen |= names
        return is_new
