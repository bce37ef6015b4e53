"""What a Word file holds besides text: pictures, charts, SmartArt, embedded objects and imported files."""

import email
from collections.abc import Iterator
from html import escape

from w3lib.encoding import html_to_unicode

from pagetext_common.urls import resolve
from pagetext_retriever.extract.docx.parts import R, WordPart, local, within
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.html.whole import read_whole
from pagetext_retriever.extract.own_pictures import INSIDE
from pagetext_retriever.extract.zipped import Element, address_of, text_of


def drawn(drawing: Element, part: WordPart, alt: str = "") -> Iterator[tuple[str, str]]:
    """All of a drawing but its text boxes: each piece's HTML, and the target of its link."""
    whole = target = ""
    sorts = ("docPr", "cNvPr", "blip", "imagedata", "chart", "relIds", "textpath", "OLEObject", "control")
    for element in within(drawing, *sorts, "contentPart", "txbxContent"):
        match local(element):
            case "docPr":
                alt = element.get("descr", "").strip() or element.get("title", "")
                whole = target = _clicked(element, part)
            case "cNvPr":  # One picture of a group may have its own link.
                target = _clicked(element, part) or whole
            case "blip":
                yield _picture(part, element.get(R + "embed") or element.get(R + "link"), alt), target
            case "imagedata":
                shape = next(element.iterancestors())
                yield _picture(part, element.get(R + "id"), shape.get("alt", "")), shape.get("href", "")
            case "chart":
                yield _mark("Chart", _words(part.inside(element.get(R + "id")).optional()) or alt), target
            case "relIds":
                yield _mark("Diagram", _words(part.inside(element.get(R + "dm")).optional()) or alt), target
            case "textpath":
                yield escape(f" {element.get('string', '')} "), target
            case "OLEObject" | "control" | "contentPart":
                yield _mark("Object", element.get("ProgID", "")), target


def imported_html(part: WordPart) -> str:
    """An `altChunk` is a file that Word converts only when it opens the document."""
    extension = part.name.rpartition(".")[2] if part.exists else ""
    if extension in ("mht", "mhtml"):
        pages = email.message_from_bytes(part.archive.read(part.name)).walk()
        page = next((page for page in pages if page.get_content_type() == "text/html"), None)
        if page and isinstance(source := page.get_payload(decode=True), bytes):
            return read_whole(parse(html_to_unicode(str(page["Content-Type"]), source)[1]))
    elif extension in ("htm", "html", "xhtml", "txt"):
        text = html_to_unicode(None, part.archive.read(part.name))[1]
        return read_whole(parse(escape(text).replace("\n", "<p>") if extension == "txt" else text))
    return "<p>[Imported document]</p>"


def _clicked(properties: Element, part: WordPart) -> str:
    return "".join(part.target(link.get(R + "id")) for link in properties.findall("{*}hlinkClick")[:1])


def _picture(part: WordPart, key: str | None, alt: str) -> str:
    inside = part.inside(key).name
    address = address_of(inside) if inside else resolve(INSIDE, part.target(key)) or INSIDE
    return f'<img src="{escape(address)}" alt="{escape(" ".join(alt.split()))}">'


def _words(root: Element) -> str:
    paragraphs = ("".join(run.text or "" for run in each.iter("{*}t")).strip() for each in root.iter("{*}p"))
    labels = map(text_of, root.iterfind(".//{*}strCache/{*}pt"))
    return "; ".join(filter(None, [*paragraphs, *dict.fromkeys(labels)]))


def _mark(sort: str, text: str) -> str:
    return f" [{sort}: {escape(text)}] " if text else f" [{sort}] "
