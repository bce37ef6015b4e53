"""The day on which a page was first published."""

import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from itertools import chain, islice, takewhile

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.metadata.dates import find_days, parse_date, writes_month_first
from pagetext_retriever.extract.html.metadata.head import Head
from pagetext_retriever.extract.html.metadata.linked import LinkedData
from pagetext_retriever.extract.html.metadata.text import text_before, text_of, tidy
from pagetext_retriever.extract.html.metadata.visible import Labelled, Visible

_PUBLISHED = (
    "article:published_time og:article:published_time og:published_time article:published article.published"
    " citation_publication_date citation_date citation_online_date dc.date.issued dcterms.issued dcterms.created"
    " dc.date.created parsely-pub-date sailthru.date pubdate publishdate publish-date publish_date published_date"
    " published-date published_time published_at publication_date publication-date publisheddate"
    " cxenseparse:publishtime cxenseparse:recs:publishtime"
)
_UNSPECIFIC = "datepublished date dc.date dcterms.date datecreated created"
_MODIFIED = "article:modified_time og:updated_time datemodified dcterms.modified last-modified"
_MARK = re.compile(
    r"date(?<!candidate)(?<!validate)|datum|publish|posted|time(?:stamp|\b(?<!\wtime))|byline|meta\b|created|fecha"
)
_UPDATE = re.compile(
    r"updat|modifi|edited|reviewed|revised|aktualis|änder[tu]|bearbeitet|mis à jour|actualiz|aggiorn|обновл|更新", re.I
)
_ANNOUNCES = re.compile(
    r"(?:Published|Posted|Updated|Last [Uu]pdated|Date|Datum|Stand|Veröffentlicht"
    r"|Erschienen|Publiziert|Erstellt|Letzte (?:Änderung|Aktualisierung)|Aktualisiert"
    r"|last (?:edited|modified|updated)|[Zz]uletzt (?:aktualisiert|geändert|bearbeitet)"
    r"|Pressemitteilung|Publié|Publicado|Pubblicato)[: ]"
)
_YEAR = re.compile(r"\d{4}")
_RECENT_YEAR = re.compile(r"20\d\d")
_FIRST = re.compile(r"publish|created")
_IN_URL = (
    re.compile(r"/(?P<y>(?:19|20)\d\d)/(?P<m>\d\d?)/(?P<d>\d\d?)/"),
    re.compile(r"[/_-](?P<y>(?:19|20)\d\d)([_-]?)(?P<m>\d\d)\2(?P<d>\d\d)(?![\da-z])"),
)


def find_published(head: Head, linked: LinkedData, visible: Visible, url: str, language: str | None) -> str | None:
    def read(*sources: Iterable[str]) -> Iterator[str]:
        month_first = writes_month_first(language)
        return filter(None, (parse_date(text, month_first=month_first) for text in chain(*sources)))

    shown = read(_shown(visible, updates=False))
    declared = list(islice(read(linked.said("datePublished"), head.meta(_PUBLISHED), linked.said("dateCreated")), 3))
    in_url = read(f"{found['y']}-{found['m']}-{found['d']}" for form in _IN_URL for found in form.finditer(url))
    is_specific = bool(declared)
    if not (declared := declared or list(islice(read(head.meta(_UNSPECIFIC)), 1))):
        return next(chain(shown, in_url, read(_last_resorts(head, linked, visible))), None)
    first = _in_own_zone(declared)
    # A page that is published again gets a new date but keeps its address.
    day = next(in_url, None) if _IN_URL[0].search(url) else None
    if day and (_days_between(day, first) > 30 or _is_local_day(day, first)):
        return day
    # A day with no time is often stored as local midnight, and then declared in UTC.
    at_midnight = first.endswith(("T22:00:00+00:00", "T23:00:00+00:00"))
    if at_midnight and (day := next(read(_shown(visible, updates=False)), None)) and _is_local_day(day, first):
        return day
    if not any(head.meta(_PUBLISHED)):
        # Site builders put their last build in linked data, as both the publication and the last change.
        changed = next(read(linked.said("dateModified")), None)
        # A meta tag named only "date" is often the last change too.
        doubtful = not is_specific or (changed and changed[:10] <= first[:10])
        if doubtful and (day := next(shown, None)) and _days_between(day, first) > ("T" in first):
            # Only the byline may say so. A date further on, or in a link, is another story's.
            has_standfirst = any(len(line) >= 100 for line in visible.lines[:1])
            byline = takewhile(lambda line: len(line) < 100, visible.lines[has_standfirst:6])
            dates = {each[:10] for each in read(byline, _stamps_beside_headline(visible))}
            linked_text = (text_of(link) for link, _ in visible.near if link.tag == "a")
            if day[:10] in dates - {each[:10] for each in read(t for t in linked_text if len(t) > 35)}:
                return day
    return first


def _stamps_beside_headline(visible: Visible) -> Iterator[str]:
    byline = takewhile(lambda pair: len(pair[0].text or "") < 100, visible.near)
    return (time.get("datetime", "") for time, _ in byline if time.tag == "time")


def _in_own_zone(declared: list[str]) -> str:
    """The first date; if it is in UTC and another source gives that moment with an offset, the latter."""
    moment = datetime.fromisoformat(declared[0])
    same = (stamp for stamp in declared if datetime.fromisoformat(stamp) == moment)
    return next((stamp for stamp in same if not stamp.endswith("+00:00")), declared[0])


def _is_local_day(day: str, stamp: str) -> bool:
    """Whether a timestamp in UTC falls on that other day in some time zone."""
    if not stamp.endswith("+00:00") or day[:10] == stamp[:10]:
        return False
    return _days_between(stamp, day) == (1 if int(stamp[11:13]) >= 12 else -1)


def _days_between(earlier: str, later: str) -> int:
    return (date.fromisoformat(later[:10]) - date.fromisoformat(earlier[:10])).days


def _shown(visible: Visible, *, updates: bool) -> Iterator[str]:
    marked = list(visible.marked(_MARK, visible.near))
    yield from _marked(marked, updates=updates)
    # Lines carry no markup, so a date that only its class calls an update is recognised by its text.
    changes = " ".join(text_of(pair[0], " ") for pair in marked if not updates and _UPDATE.search(pair[1]))
    yield from (day for day in _written(visible.lines, updates=updates) if day not in changes)


def _last_resorts(head: Head, linked: LinkedData, visible: Visible) -> Iterator[str]:
    times = visible.index.tagged("time")
    # Microdata that names one date can be trusted wherever it stands; several belong to a list of stories.
    if len(stamped := [time for time in times if time.get("itemprop") == "datePublished"]) == 1:
        yield from _marked([(stamped[0], "published")], updates=False)
    yield from _shown(visible, updates=True)
    far = list(visible.marked(_MARK, visible.far))
    yield from _marked(far, updates=False)
    dated = (element for element, _ in visible.near if _YEAR.search(element.text or "", 0, 200))
    yield from _written((tidy(it.text or "") for it in dated if not visible.is_elsewhere(it)), updates=False)
    yield from _announced(visible.text)
    yield from linked.said("dateModified")
    yield from head.meta(_MODIFIED)
    yield from _marked(far, updates=True)


def _announced(text: str) -> Iterator[str]:
    """Dates anywhere on the page that follow a word such as "Published"; those of updates come last."""
    # Finding the years first is several times faster than finding the words.
    years = (year.start() for year in islice(_RECENT_YEAR.finditer(text), 200))
    starts = sorted({word.start() for at in years for word in _ANNOUNCES.finditer(text, max(at - 150, 0), at)})
    found = (tidy(text[start : start + 220], 70) for start in starts[:20])
    for line in sorted(found, key=lambda line: bool(_UPDATE.search(line[:15]))):
        yield from (line[start:end] for start, end, _ in find_days(line) if start < 30)


def _marked(marked: Iterable[Labelled], *, updates: bool) -> Iterator[str]:
    for element, label in marked:
        if updates or not _is_update(element, label):
            if stamp := element.get("datetime") or element.get("content") or element.get("title", "")[:40]:
                yield stamp
            if (inner := next(element.iter("time"), element)) is element or not inner.get("datetime"):
                yield from _written([text_of(element, " ")], updates=updates)


def _is_update(element: HtmlElement, label: str) -> bool:
    if _FIRST.search(label):
        return False
    # Words before an earlier date belong to that date.
    lead = _YEAR.split(text_before(element))[-1]
    return bool(_UPDATE.search(f"{label} {lead} {(element.text or '').lstrip()[:20]}"))


def _written(lines: Iterable[str], *, updates: bool) -> Iterator[str]:
    """The dates in short lines; one in a sentence is part of the story."""
    before = ""
    for line in lines:
        since = 0
        for start, end, _ in find_days(line) if len(line) <= 160 else ():
            if updates or not _UPDATE.search(line[max(since, start - 30) : start] if start else before):
                yield line[start:end]
            since = end
        before = line if len(line) < 20 else ""
