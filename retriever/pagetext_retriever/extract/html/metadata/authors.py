"""Who wrote a page."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.metadata.dates import find_days
from pagetext_retriever.extract.html.metadata.head import Head
from pagetext_retriever.extract.html.metadata.linked import LinkedData, kind_of
from pagetext_retriever.extract.html.metadata.names import LEAD, distinct, is_person, split_authors, without_site
from pagetext_retriever.extract.html.metadata.papers import paper_authors
from pagetext_retriever.extract.html.metadata.text import key, lines_of, text_before, text_of, tidy
from pagetext_retriever.extract.html.metadata.visible import Labelled, Visible, label_of

_META = "author article:author parsely-author sailthru.author dc.creator dcterms.creator byl og:article:author"
_MARK = re.compile(r"author(?!it|iz)|byline|autor(?![a-df-hj-z])|auteur|writer|(?:user|[-_]nick|channel)[-_]?name")
_NAME_MARK = re.compile(r"name|\bfn\b|<a>")
_NO_NAME = re.compile(r"author[-_]*(?:desc|role|job|position)")
_BIO = re.compile(r"((?:\S+ ){1,2}[^\s,]+) (?:is|ist|est|es) ")
_AVATAR = re.compile(r"^<img>.*avatar")
_THREAD = "Question|QAPage|DiscussionForumPosting"
_EDITED = re.compile(r"(?:edited|modified|last (?:post|reply))(?: by)?:?\s*$", re.IGNORECASE)
_RESPONSE = re.compile(r"/(?:Answer|Comment|UserComments|Review)$")
_NAME_META = "meta[@itemprop='name']"
_CREDIT = re.compile(
    rf"(?:^|[|•·–—,｜（【] ?|\d |\d points? |[ap]m |[\s日）](?=[\u3040-\ud7af]))(?={LEAD.pattern})", re.IGNORECASE
)
_LONE_CONNECTOR = re.compile(r"\n(,|&|and|und|et|y|e)\n")
_LABELS = ("Written by", "Written By", "Article by", "Words by", "Story by", "Author", "Autor")
_LABEL = re.compile(rf"\n(?:About [Tt]he )?(?:{'|'.join(_LABELS)})(?:in)?(?::\s|\n|(?<=[Bb]y) )(.{{5,60}})(?!.)")
_HOUSE = re.compile(r"admin|team\b|staff|redaktion|editorial", re.IGNORECASE)


def find_authors(head: Head, linked: LinkedData, visible: Visible, site_name: str | None, host: str) -> list[str]:
    spellings = (site_name or "", *linked.said("publisher", "name"), *host.split(".")[:-1])
    sites = {key(name.removeprefix("The ")) for name in spellings} - {""}
    return paper_authors(head, visible) or without_site(_credited_or_declared(head, linked, visible, site_name), sites)


def _credited_or_declared(head: Head, linked: LinkedData, visible: Visible, site_name: str | None) -> list[str]:
    """The declared authors, unless those are an account or the site and the byline names people."""
    sites = [key(name) for name in (site_name or "", *linked.said("publisher", "name"))]

    def is_house(names: list[str]) -> bool:
        return any(key(names[0]) in site for site in sites) or bool(_HOUSE.search(names[0]))

    declared = list(islice(_named(_declared(head, linked, visible)), 4))
    if people := next((names for names in declared if is_person(names[0]) and not is_house(names)), None):
        # Many systems have room to declare one author only.
        lists = _named([line] for line in _joined(visible.lines) if line.startswith(people[0]) and len(line) < 200)
        credits = ([name for name in names if not is_house([name])] for names in chain(_credited(visible.lines), lists))
        return next((names for names in credits if set(names) > set(people) and all(map(is_person, names))), people)
    if not declared:
        return next(_shown(visible, everywhere=True), [])
    # A handle may be the author's true name, as on a forum, so only an explicit credit outranks it.
    shown = _shown(visible, everywhere=False) if is_house(declared[0]) else _credited(visible.lines)
    return next((names for names in islice(shown, 1) if is_person(names[0]) and not is_house(names)), declared[0])


def _named(sources: Iterable[Iterable[str]]) -> Iterator[list[str]]:
    return filter(None, (distinct([name for line in lines for name in split_authors(line)]) for lines in sources))


def _declared(head: Head, linked: LinkedData, visible: Visible) -> Iterator[Iterable[str]]:
    for node in linked.subjects:
        authors = node.get("author") or node.get("creator")
        yield linked.texts(authors, "name") or _joined_names(linked, authors)
    for name in _META.split():
        yield head.meta(name)
    if LEAD.fullmatch(next(head.meta("twitter:label1"), "")):
        yield head.meta("twitter:data1")
    yield head.meta("og:author:username")
    # An article's video has an author of its own.
    is_article = "article" in head.meta("og:type")
    videos = (node for node in linked.nodes if not is_article and kind_of(node) == "videoobject")
    yield from (linked.texts(video.get("author"), "name") for video in videos)
    yield _poster(visible, _THREAD if is_article else f"{_THREAD}|VideoObject")


def _poster(visible: Visible, kinds: str) -> Iterator[str]:
    """Who opened a thread or published a video, by its microdata."""
    for author in [each for each in visible.index.having("itemprop") if each.get("itemprop") == "author"][:5]:
        types = [scope.get("itemtype", "") for scope in islice(author.iterancestors(), 30)]
        if any(re.search(f"/(?:{kinds})$", name) for name in types) and not any(map(_RESPONSE.search, types)):
            name = next(iter(author.findall(".//*[@itemprop='name']")), author)
            yield from [name.get("content", "")] if name.get("content") else lines_of(name, most=1)
            return


def _joined_names(linked: LinkedData, authors: object) -> Iterator[str]:
    for person in linked.follow(authors):
        yield " ".join(linked.texts(person, "givenName") + linked.texts(person, "familyName"))


def _shown(visible: Visible, *, everywhere: bool) -> Iterator[list[str]]:
    yield from _credited(visible.lines)
    yield from _marked(visible, visible.near)
    if any(next(find_days(line), None) for line in visible.lines if len(line) < 80):
        yield from _pictured(visible)
    if everywhere:
        yield from _marked(visible, visible.far)
        yield from _beside_date(visible.lines)
        yield from _beside_avatar(visible)
        yield from _labelled(visible)


def _credited(lines: list[str]) -> Iterator[list[str]]:
    """The names after a word such as "By", which may have a line to itself."""
    for line, following in pairwise([*_joined(lines), ""]):
        if len(line) < 200 and (credit := _CREDIT.search(line)) and not _is_sentence(line):
            byline = line[credit.end() :]
            names = split_authors(following if LEAD.fullmatch(byline) else byline)
            if names and _is_credible(names[0]):
                yield names


def _marked(visible: Visible, among: list[Labelled]) -> Iterator[list[str]]:
    for element, label in visible.marked(_MARK, among):
        if element.tag in ("label", "input", "form") or _NO_NAME.search(label) or _EDITED.search(text_before(element)):
            continue
        if "author" in element.get("itemprop", "") and element.find(_NAME_META) is not None:
            people = (element, *islice(element.itersiblings(), 30))
            metas = (person.find(_NAME_META) for person in people if label_of(person) == label)
            yield from _named([(meta.get("content", "") for meta in metas if meta is not None)])
        if (
            len(element) > 1
            and element[0].tag in ("a", "span", "li")
            and len(listed := _with_twins(element[0], [])) > 1
        ):
            yield listed
        inner = (child for child in islice(element.iter(), 1, 30) if _NAME_MARK.search(label_of(child)))
        links = _named(lines_of(child, most=1) for child in inner)
        lines = [line for line in _joined(lines_of(element, gap=" ", most=8))[:3] if len(line) < 200]
        yield from _credited(lines)
        if (bio := _BIO.match(text_of(element, " "))) and is_person(bio[1]):
            yield [bio[1]]
        for names in _named([line] for line in lines):
            if _is_credible(names[0]):
                yield _with_twins(element, names)
            else:
                yield from (names for names in islice(links, 1) if is_person(names[0]))


def _with_twins(element: HtmlElement, names: list[str]) -> list[str]:
    """Co-authors often stand in neighbouring elements of one class."""
    twins = (twin for twin in (element, *islice(element.itersiblings(), 30)) if label_of(twin) == label_of(element))
    others = (name for found in _named(lines_of(twin, gap=" ", most=1) for twin in twins) for name in found)
    return distinct([*names, *(name for name in others if is_person(name) and name not in " ".join(names))])


def _pictured(visible: Visible) -> Iterator[list[str]]:
    """A name that stands both in a portrait's alt text and at the start of a line."""
    alts = (tidy(element.get("alt", "")) for element, _ in visible.near if element.tag == "img")
    title = "" if visible.headline is None else text_of(visible.headline)
    names = [alt for alt in alts if is_person(alt) and alt not in title]
    if names := [name for name in names if any(line.startswith(name) and len(line) < 80 for line in visible.lines)]:
        yield names[:1]


def _beside_date(lines: list[str]) -> Iterator[list[str]]:
    """A bare name that shares its line with a date."""
    for line in lines:
        for start, end, _ in find_days(line) if len(line) < 80 else ():
            yield from (names for names in _named([[line[:start]], [line[end:]]]) if is_person(names[0]))


def _beside_avatar(visible: Visible) -> Iterator[list[str]]:
    for image, _ in visible.marked(_AVATAR, visible.near):
        boxes = (lines_of(box, gap=" ", most=1) for box in islice(image.iterancestors(), 3))
        lines = [line for line in next(filter(None, boxes), []) if len(line) < 80]
        yield from (names for names in _named([lines]) if is_person(names[0]))


def _labelled(visible: Visible) -> Iterator[list[str]]:
    """The name under a label such as "Written by" or "Author", further down."""
    # Splitting the text into its nodes is slow, so look for the words first.
    if not any(label in visible.text for label in _LABELS):
        return
    pieces = (islice(body.itertext(), 4000) for body in visible.index.tagged("body"))
    for label in islice(_LABEL.finditer("\n".join(filter(None, map(str.strip, chain(*pieces))))), 3):
        if (names := split_authors(label[1])) and is_person(names[0]):
            yield names


def _joined(lines: list[str]) -> list[str]:
    """Lines, with a list of names made whole again where each name and each comma has its own block."""
    return _LONE_CONNECTOR.sub(r" \1 ", "\n".join(lines)).split("\n")


def _is_sentence(line: str) -> bool:
    return line.endswith((".", "?", "!")) and sum(map(str.islower, line.split())) > 3


def _is_credible(name: str) -> bool:
    return " " not in name or is_person(name.partition(" of ")[0]) or bool(_HOUSE.search(name))
