"""The day on which a page was first published."""

import re
from collections.abc import Iterable, Iterator

from lxml.html import HtmlElement

from pagetext_retriever.extract.metadata.dates import find_days, parse_date
from pagetext_retriever.extract.metadata.head import Head
from pagetext_retriever.extract.metadata.linked import LinkedData
from pagetext_retriever.extract.metadata.text import text_of
from pagetext_retriever.extract.metadata.visible import Visible

_PUBLISHED = (
    "article:published_time og:article:published_time og:published_time article:published article.published"
    " citation_publication_date citation_date citation_online_date dc.date.issued dcterms.issued dcterms.created"
    " dc.date.created parsely-pub-date sailthru.date pubdate publishdate publish-date publish_date published_date"
    " published-date published_time published_at publication_date publication-date publisheddate"
    " cxenseparse:publishtime cxenseparse:recs:publishtime"
)
_UNSPECIFIC = "datepublished date dc.date dcterms.date datecreated created"
_MODIFIED = "article:modified_time og:updated_time datemodified dcterms.modified last-modified"
_MARK = re.compile(r"<time>|<relative-time>|date|datum|publish|posted|\btime\b|timestamp|byline|meta\b|created|fecha")
_UPDATE = re.compile(r"updat|modifi|edited|reviewed|aktualis|geändert|mis à jour|actualiz|aggiorn|обновл|更新", re.I)
_FIRST = re.compile(r"publish|created")
_IN_URL = re.compile(r"[/_-]((?:19|20)\d\d)([/_-]?)(\d\d)\2(\d\d)(?![\da-z])")


def find_published(head: Head, linked: LinkedData, visible: Visible, url: str, language: str | None) -> str | None:
    month_first = (language or "en") in ("en", "en-US")
    days = (parse_date(text, month_first=month_first) for text in _candidates(head, linked, visible, url))
    return next(filter(None, days), None)


def _candidates(head: Head, linked: LinkedData, visible: Visible, url: str) -> Iterator[str]:
    yield from linked.said("datePublished")
    yield from head.meta(_PUBLISHED)
    yield from linked.said("dateCreated")
    yield from head.meta(_UNSPECIFIC)
    yield from _marked(visible.marked(_MARK, 120), updates=False)
    yield from _written(visible.lines, updates=False)
    yield from (f"{found[1]}-{found[3]}-{found[4]}" for found in _IN_URL.finditer(url))
    yield from _marked(visible.marked(_MARK, 120), updates=True)
    yield from _written(visible.lines, updates=True)
    yield from _marked(visible.marked(_MARK), updates=False)
    yield from linked.said("dateModified")
    yield from head.meta(_MODIFIED)


def _marked(marked: Iterable[tuple[HtmlElement, str]], *, updates: bool) -> Iterator[str]:
    for element, label in marked:
        if not updates and _UPDATE.search(label) and not _FIRST.search(label):
            continue
        for holder in (element, *element.findall("time")[:1]):
            if stamp := holder.get("datetime") or holder.get("content") or holder.get("title"):
                yield stamp
        yield from _written([text_of(element)], updates=updates)


def _written(lines: Iterable[str], *, updates: bool) -> Iterator[str]:
    """The dates in short lines; one in a paragraph is part of the story."""
    for line in lines:
        since = 0
        for start, end, _ in find_days(line) if len(line) <= 160 else ():
            if updates or not _UPDATE.search(line[max(since, start - 30) : start]):
                yield line[start:end]
            since = end
