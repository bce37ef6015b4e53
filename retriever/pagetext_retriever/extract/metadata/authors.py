"""Who wrote a page."""

import re
from collections.abc import Iterable, Iterator

from pagetext_retriever.extract.metadata.head import Head
from pagetext_retriever.extract.metadata.linked import LinkedData
from pagetext_retriever.extract.metadata.names import LEAD, distinct, split_authors
from pagetext_retriever.extract.metadata.text import key, lines_of
from pagetext_retriever.extract.metadata.visible import Visible

_META = "author article:author parsely-author sailthru.author dc.creator dcterms.creator byl og:article:author"
_MARK = re.compile(r"author|byline|autor|auteur|writer|username")


def find_authors(head: Head, linked: LinkedData, visible: Visible, site_name: str | None) -> list[str]:
    """The first source that names someone; the site itself only when no source names anyone else."""
    house: list[str] = []
    for bylines in _sources(head, linked, visible):
        names = distinct([name for byline in bylines for name in split_authors(byline)])
        if names and key("".join(names)) not in (key(site_name or ""), "admin"):
            return names
        house = house or names
    return house


def _sources(head: Head, linked: LinkedData, visible: Visible) -> Iterator[Iterable[str]]:
    for node in linked.subjects:
        yield linked.texts(node.get("author") or node.get("creator"), "name")
    yield (" ".join(name.split(", ", 1)[::-1]) for name in head.meta("citation_author"))
    for name in _META.split():
        yield head.meta(name)
    yield from _marked(visible, 120)
    yield from ([line] for line in visible.lines if LEAD.match(line) and len(line) < 120)
    yield from _marked(visible, 2500)


def _marked(visible: Visible, reach: int) -> Iterator[list[str]]:
    for element, _ in visible.marked(_MARK, reach):
        yield from ([line] for line in lines_of(element)[:2] if len(line) < 120)
