"""A book's chapters, as XHTML."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from lxml import etree
from lxml.builder import E
from lxml.etree import _Element as Element

from pagetext_frontend.books import mathml
from pagetext_frontend.books.headings import Entry, outline
from pagetext_frontend.books.links import mend_links, valid_url
from pagetext_frontend.books.packing import Missing, PackedPictures
from pagetext_frontend.model.schemas import Article

_NOT_XML = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]")
_LANGUAGE = re.compile(r"[a-zA-Z]{2,3}(?:-[a-zA-Z]{4})?(?:-(?:[a-zA-Z]{2}|[0-9]{3}))?(?![a-zA-Z0-9])")
_PLAYERS = {"iframe": "Embedded media", "video": "Video", "audio": "Audio"}


class BookPage(NamedTuple):
    title: str
    body: Element
    language: str = "en"
    direction: str = "ltr"
    authors: Sequence[str] = ()
    headings: Sequence[Entry] = ()
    is_notice: bool = False


def one_line(text: str | None) -> str:
    return " ".join(_xml_text(text or "").split())


def of_article(article: Article, pictures: PackedPictures) -> BookPage:
    title = one_line(article["title"]) or one_line(article["url"]) or "Untitled"
    authors = [name for name in map(one_line, article["authors"]) if name]
    body = _parsed(article["html"])
    _mend_math(body)
    for player in list(body.iter(*_PLAYERS)):
        _link_to_player(player, pictures.are_wanted)
    for image in list(body.iter("img")):
        _pack(image, article, title, pictures)
    mend_links(body)
    content = E.div(body.text or "", *body)
    language = _LANGUAGE.match((article["language"] or "").replace("_", "-"))
    page = E.body(E.h1(title), _byline(article, authors), content)
    return BookPage(title, page, language[0] if language else "und", article["direction"], authors, outline(content))


def of_failures(failures: Sequence[tuple[str, str]]) -> BookPage:
    items = [E.li(_link(url, url), E.br(), one_line(reason)) for url, reason in failures]
    return _notice("Links that could not be read", E.ul(*items))


def of_missing_pictures(pictures: PackedPictures, most_bytes: int) -> BookPage:
    parts = []
    if pictures.failed:
        parts += [E.p(f"Pictures that could not be fetched or shown: {len(pictures.failed)} in all.")]
        parts += _by_chapter(pictures.failed.values())
    if pictures.linked:
        text = (
            f"This book reached {most_bytes / 1e6:g} MB, about as much as e-readers take. Pictures after that point "
            f"are links to their sites: {len(pictures.linked)} in all. To have every picture, make books of fewer "
            "articles."
        )
        parts += [E.p(text), *_by_chapter(pictures.linked.values())]
    return _notice("Pictures that this book lacks", *parts)


def _by_chapter(pictures: Iterable[Missing]) -> Iterator[Element]:
    for chapter, missing in groupby(pictures, lambda picture: picture.chapter):
        yield E.h2(chapter, dir="auto")
        yield E.ul(*(E.li(E.bdi(f"[{it.alt or 'Picture'}]"), " ", _link(it.url, it.url)) for it in missing))


def _notice(title: str, *content: Element) -> BookPage:
    return BookPage(title, E.body(E.h1(title), *content), is_notice=True)


def _parsed(html: str) -> Element:
    # libxml2 ends a <dt> at a <dl> within it, as HTML 4 had it, so it is not told that it is one.
    html = re.sub(r"(</?)dt\b", r"\1x-dt", _xml_text(html))
    body = etree.fromstring(f"<body>{html}</body>".encode(), etree.HTMLParser(huge_tree=True, encoding="utf-8"))[0]
    for term in body.findall(".//x-dt"):
        term.tag = "dt"
    return body


def _xml_text(text: str) -> str:
    return _NOT_XML.sub("", text.replace("\f", " ").replace("\v", " "))


def _link(address: str, text: str) -> Element:
    url = valid_url(address)
    return E.a(one_line(text), href=url) if url else E.span(one_line(text))


def _byline(article: Article, authors: list[str]) -> Element:
    byline = E.p({"class": "byline"})
    facts = [", ".join(authors), one_line(article["published"])[:10], one_line(article["site_name"])]
    if archived_at := one_line(article.get("archived_at")):
        facts.append(f"a web archive's copy from {archived_at[:10]}")
    facts.append("only the free opening of a paid article" if article["paywalled"] else "")
    facts.append("a part is missing" if article["incomplete"] else "")
    for fact in filter(None, facts):
        if len(byline):
            byline[-1].tail = " · "
        byline.append(E.bdi(fact))
    if valid_url(article["url"]):
        byline.extend([E.br()] if len(byline) else [])
        byline.append(E.bdi(_link(article["url"], article["url"])))
    return byline


def _mend_math(body: Element) -> None:
    for math in body.xpath(".//math[not(ancestor::math)]"):
        valid = mathml.valid_math(math)
        valid.tail = math.tail
        math.getparent().replace(math, valid)
    for stray in body.iter(*mathml.TAGS):
        _become(stray, "span")


def _link_to_player(player: Element, with_poster: bool) -> None:
    label = one_line(player.get("title")) or _PLAYERS[str(player.tag)]
    link = E.a(f"[{label}]", href=player.get("src", ""))
    link.tail, player.text = f" {player.text or ''}", None
    player[:0] = [E.img(src=poster), E.br(), link] if with_poster and (poster := player.get("poster")) else [link]
    _become(player, "span")


def _pack(image: Element, article: Article, chapter: str, pictures: PackedPictures) -> None:
    """A picture that is not in the book leaves its alt text, as a link to it."""
    address, alt = image.get("src", ""), one_line(image.get("alt"))
    if not pictures.are_wanted:
        _become(image, "span")
        image.text = alt and f"[{alt}]"
        return
    if name := pictures.pack(article, address, chapter, alt):
        image.attrib.update({"src": name, "alt": alt})
        return
    _become(image, "span")
    image.text = f"[{alt or 'Picture'}]"
    if next(image.iterancestors("a"), None) is None:
        image.tag = "a"
        image.set("href", address)


def _become(element: Element, tag: str) -> None:
    element.tag = tag
    for name in set(element.keys()) - {"id"}:
        del element.attrib[name]
