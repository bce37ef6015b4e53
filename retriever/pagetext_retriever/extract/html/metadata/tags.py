"""The publisher's own tags."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from pagetext_retriever.extract.html.metadata.head import Head
from pagetext_retriever.extract.html.metadata.linked import LinkedData
from pagetext_retriever.extract.html.metadata.text import text_of
from pagetext_retriever.extract.html.metadata.visible import Visible

_BETWEEN = re.compile(r"[,;，、]")
# A publisher's own switches and ids: ctp_video, type:article, @lifestyle, 4f9c2a71d0.
_INTERNAL = re.compile(r"^[a-z0-9-]+(?:_+[a-z0-9-]+)+$|^[\w-]+[:=]\S|^[@_]|://|^(?=.*\d)[0-9a-f-]{8,}$|^\d{5,}$")


def find_tags(head: Head, linked: LinkedData, visible: Visible) -> list[str]:
    for source in _sources(head, linked, visible):
        tags: dict[str, str] = {}
        for part in islice((part for value in source for part in _BETWEEN.split(value)), 200):
            if 0 < len(tag := part.strip("# ")) <= 80 and not _INTERNAL.search(tag):
                tags.setdefault(tag.casefold(), tag)
        if tags:
            return list(tags.values())[:30]
    return []


def _sources(head: Head, linked: LinkedData, visible: Visible) -> Iterator[Iterable[str]]:
    yield head.meta("article:tag og:article:tag parsely-tags")
    yield linked.said("keywords", "name")
    links = (link for link in visible.index.having("rel") if link.tag == "a" and "tag" in link.get("rel", "").split())
    yield (text_of(link) for link in islice(links, 30) if not visible.is_elsewhere(link))
    # Last, because many sites put the same keywords on every page.
    yield head.meta("news_keywords citation_keywords keywords")
