"""The files that make chapters a book: the package document, the tables of contents and the style sheet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import uuid4
from zipfile import ZipFile

from lxml import etree
from lxml.builder import E, ElementMaker
from lxml.etree import _Element as Element

from pagetext_frontend.books import mathml
from pagetext_frontend.books.chapters import BookPage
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


def add_chapter(archive: ZipFile, number: int, page: BookPage) -> Chapter:
    file, has_math = f"chapter-{number}.xhtml", page.body.find(f".//{{{mathml.NAMESPACE}}}math") is not None
    _write(archive, file, _document(page))
    return Chapter(file, page.title, page.language, page.direction, page.authors, has_math)


def default_title(contents: Sequence[Chapter]) -> str:
    return contents[0].title if len(contents) == 1 else f"Articles, {datetime.now(UTC):%Y-%m-%d}"


def finish(archive: ZipFile, title: str, contents: Sequence[Chapter], pictures: Mapping[str, str]) -> None:
    identifier = uuid4().urn
    archive.writestr("META-INF/container.xml", _CONTAINER)
    archive.writestr(f"{FOLDER}/style.css", _STYLE)
    _write(archive, "nav.xhtml", _document(_nav(title, contents)))
    _write(archive, "toc.ncx", _ncx(identifier, title, contents))
    _write(archive, "package.opf", _package(identifier, title, contents, pictures))


def _write(archive: ZipFile, file: str, root: Element) -> None:
    archive.writestr(f"{FOLDER}/{file}", etree.tostring(root, encoding="utf-8", xml_declaration=True))


def _document(page: BookPage) -> Element:
    head = E.head(E.title(page.title), E.link(rel="stylesheet", type="text/css", href="style.css"))
    languages = {"lang": page.language, _XML_LANG: page.language}
    page.body.set("dir", page.direction)
    return E.html(languages, head, page.body, xmlns="http://www.w3.org/1999/xhtml", dir=page.direction)


def _main(contents: Sequence[Chapter]) -> Chapter:
    """The first chapter in the commonest language."""
    counts = Counter(chapter.language for chapter in contents if chapter.language != "und")
    return max(contents, key=lambda chapter: counts[chapter.language])


def _nav(title: str, contents: Sequence[Chapter]) -> BookPage:
    items = [E.li(E.a(chapter.title, href=chapter.file, dir="auto")) for chapter in contents]
    nav = ElementMaker(nsmap={"epub": _OPS}).nav({f"{{{_OPS}}}type": "toc"}, E.h1(title, dir="auto"), E.ol(*items))
    main = _main(contents)
    return BookPage(title, E.body(nav), main.language, main.direction)


def _ncx(identifier: str, title: str, contents: Sequence[Chapter]) -> Element:
    """For readers that know only EPUB 2."""
    points = [
        E.navPoint(E.navLabel(E.text(chapter.title)), E.content(src=chapter.file), id=f"n{at}", playOrder=str(at))
        for at, chapter in enumerate(contents, 1)
    ]
    parts = E.head(E.meta(name="dtb:uid", content=identifier)), E.docTitle(E.text(title)), E.navMap(*points)
    return E.ncx(*parts, xmlns="http://www.daisy.org/z3986/2005/ncx/", version="2005-1")


def _package(identifier: str, title: str, contents: Sequence[Chapter], pictures: Mapping[str, str]) -> Element:
    dc, main = ElementMaker(namespace=_DUBLIN_CORE, nsmap={"dc": _DUBLIN_CORE}), _main(contents)
    bylines = {tuple(chapter.authors) for chapter in contents if chapter.authors}
    metadata = ElementMaker(nsmap={"dc": _DUBLIN_CORE}).metadata(
        dc.identifier(identifier, id="identifier"),
        dc.title(title),
        dc.language(main.language),
        *map(dc.creator, bylines.pop() if len(bylines) == 1 else ()),
        E.meta(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", property="dcterms:modified"),
    )
    manifest = E.manifest(
        _item("nav.xhtml", _XHTML, "nav"),
        _item("toc.ncx", "application/x-dtbncx+xml"),
        _item("style.css", "text/css"),
        *(_item(chapter.file, _XHTML, "mathml" if chapter.has_math else "") for chapter in contents),
        *(_item(file, media_type) for file, media_type in pictures.items()),
    )
    order = ["nav.xhtml"] * (len(contents) > 1) + [chapter.file for chapter in contents]
    direction = {"page-progression-direction": main.direction}
    spine = E.spine(direction, *(E.itemref(idref=file) for file in order), toc="toc.ncx")
    attributes = {"xmlns": "http://www.idpf.org/2007/opf", "version": "3.0", "unique-identifier": "identifier"}
    return E.package(attributes, metadata, manifest, spine)


def _item(file: str, media_type: str, properties: str = "") -> Element:
    attributes = {"id": file.replace("/", "-"), "href": file, "media-type": media_type}
    return E.item(attributes | ({"properties": properties} if properties else {}))
