"""The files that make chapters a book: the package document, the tables of contents, the cover and the styles."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple
from uuid import uuid4
from zipfile import ZipFile

from lxml import etree
from lxml.builder import E, ElementMaker
from lxml.etree import _Element as Element

from pagetext_frontend.books import mathml
from pagetext_frontend.books.chapters import BookPage
from pagetext_frontend.books.cover import drawn_cover
from pagetext_frontend.books.headings import Entry
from pagetext_frontend.books.packing import FOLDER

_XHTML, _OPS = "application/xhtml+xml", "http://www.idpf.org/2007/ops"
_DUBLIN_CORE = "http://purl.org/dc/elements/1.1/"
_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_CONTAINER = f"""<?xml version="1.0"?>
<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container">
<rootfiles><rootfile full-path="{FOLDER}/package.opf" media-type="application/oebps-package+xml"/></rootfiles>
</container>"""
_STYLE = """img { max-width: 100%; height: auto; }
figure, figcaption, header, details, summary { display: block; }
figure { margin: 1em 0; }
figcaption, .byline { font-size: 0.85em; }
a, pre { overflow-wrap: break-word; }
pre { white-space: pre-wrap; font-size: 0.85em; }
table { border-collapse: collapse; }
td, th { border-bottom: 1px solid gray; padding: 0 0.4em; }
"""


class Chapter(NamedTuple):
    file: str
    title: str
    language: str
    direction: str
    authors: Sequence[str]
    has_math: bool
    headings: Sequence[Entry]
    is_notice: bool


def add_chapter(archive: ZipFile, number: int, page: BookPage) -> Chapter:
    file, has_math = f"chapter-{number}.xhtml", page.body.find(f".//{{{mathml.NAMESPACE}}}math") is not None
    _write(archive, file, _document(page))
    return Chapter(
        file, page.title, page.language, page.direction, page.authors, has_math, page.headings, page.is_notice
    )


def default_title(contents: Sequence[Chapter]) -> str:
    return contents[0].title if len(contents) == 1 else f"Articles, {datetime.now(UTC):%Y-%m-%d}"


def finish(
    archive: ZipFile, title: str, contents: Sequence[Chapter], pictures: Mapping[str, str], cover: str | None
) -> None:
    """`cover` names one of the pictures. Without it, one is drawn."""
    identifier = uuid4().urn
    if cover is None:
        _write(archive, cover := "cover.svg", drawn_cover(title, ", ".join(_authors(contents))))
        pictures = {**pictures, cover: "image/svg+xml"}
    archive.writestr("META-INF/container.xml", _CONTAINER)
    archive.writestr(f"{FOLDER}/style.css", _STYLE)
    _write(archive, "nav.xhtml", _document(_nav(title, contents)))
    _write(archive, "toc.ncx", _ncx(identifier, title, contents))
    _write(archive, "package.opf", _package(identifier, title, contents, pictures, cover))


def _write(archive: ZipFile, file: str, root: Element) -> None:
    archive.writestr(f"{FOLDER}/{file}", etree.tostring(root, encoding="utf-8", xml_declaration=True))


def _document(page: BookPage) -> Element:
    head = E.head(E.title(page.title), E.link(rel="stylesheet", type="text/css", href="style.css"))
    languages = {"lang": page.language, _XML_LANG: page.language}
    page.body.set("dir", page.direction)
    return E.html(languages, head, page.body, xmlns="http://www.w3.org/1999/xhtml", dir=page.direction)


def _main(contents: Sequence[Chapter]) -> Chapter:
    """The first chapter in the commonest language."""
    articles = [chapter for chapter in contents if not chapter.is_notice]
    counts = Counter(chapter.language for chapter in articles if chapter.language != "und")
    return max(articles, key=lambda chapter: counts[chapter.language])


def _authors(contents: Sequence[Chapter]) -> Sequence[str]:
    """The book has authors only if its chapters agree on them."""
    bylines = {tuple(chapter.authors) for chapter in contents if chapter.authors}
    return bylines.pop() if len(bylines) == 1 else ()


def _entry(chapter: Chapter) -> Entry:
    return Entry(chapter.title, "", list(chapter.headings))


def _nav(title: str, contents: Sequence[Chapter]) -> BookPage:
    def item(file: str, entry: Entry) -> Element:
        below = [E.ol(*(item(file, child) for child in entry.children))] if entry.children else []
        return E.li(E.a(entry.label, href=file + entry.target, dir="auto"), *below)

    items = [item(chapter.file, _entry(chapter)) for chapter in contents]
    nav = ElementMaker(nsmap={"epub": _OPS}).nav({f"{{{_OPS}}}type": "toc"}, E.h1(title, dir="auto"), E.ol(*items))
    main = _main(contents)
    return BookPage(title, E.body(nav), main.language, main.direction)


def _ncx(identifier: str, title: str, contents: Sequence[Chapter]) -> Element:
    """For readers that know only EPUB 2."""
    order = map(str, count(1))

    def point(file: str, entry: Entry) -> Element:
        at, below = next(order), (point(file, child) for child in entry.children)
        label, target = E.navLabel(E.text(entry.label)), E.content(src=file + entry.target)
        return E.navPoint(label, target, *below, id=f"n{at}", playOrder=at)

    points = [point(chapter.file, _entry(chapter)) for chapter in contents]
    parts = E.head(E.meta(name="dtb:uid", content=identifier)), E.docTitle(E.text(title)), E.navMap(*points)
    return E.ncx(*parts, xmlns="http://www.daisy.org/z3986/2005/ncx/", version="2005-1")


def _package(
    identifier: str, title: str, contents: Sequence[Chapter], pictures: Mapping[str, str], cover: str
) -> Element:
    dc, main = ElementMaker(namespace=_DUBLIN_CORE, nsmap={"dc": _DUBLIN_CORE}), _main(contents)
    metadata = ElementMaker(nsmap={"dc": _DUBLIN_CORE}).metadata(
        dc.identifier(identifier, id="identifier"),
        dc.title(title),
        dc.language(main.language),
        *map(dc.creator, _authors(contents)),
        E.meta(name="cover", content=_id(cover)),  # For readers that know only EPUB 2.
        E.meta(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", property="dcterms:modified"),
    )
    manifest = E.manifest(
        _item("nav.xhtml", _XHTML, "nav"),
        _item("toc.ncx", "application/x-dtbncx+xml"),
        _item("style.css", "text/css"),
        *(_item(chapter.file, _XHTML, "mathml" if chapter.has_math else "") for chapter in contents),
        *(_item(file, media_type, "cover-image" if file == cover else "") for file, media_type in pictures.items()),
    )
    order = ["nav.xhtml"] * (len(contents) > 1) + [chapter.file for chapter in contents]
    direction = {"page-progression-direction": main.direction}
    spine = E.spine(direction, *(E.itemref(idref=file) for file in order), toc="toc.ncx")
    attributes = {"xmlns": "http://www.idpf.org/2007/opf", "version": "3.0", "unique-identifier": "identifier"}
    return E.package(attributes, metadata, manifest, spine)


def _id(file: str) -> str:
    return file.replace("/", "-")


def _item(file: str, media_type: str, properties: str = "") -> Element:
    attributes = {"id": _id(file), "href": file, "media-type": media_type}
    return E.item(attributes | ({"properties": properties} if properties else {}))
