"""What a Word file holds besides text: pictures, charts, SmartArt, embedded objects and imported files."""

import email
from html import escape

from w3lib.encoding import html_to_unicode

from pagetext_common.urls import resolve
from pagetext_retriever.extract.docx.parts import R, WordPart, local, within
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.html.whole import read_whole
from pagetext_retriever.extract.own_pictures import INSIDE
from pagetext_retriever.extract.zipped import Element, address_of, text_of


def drawing_html(drawing: Element, part: WordPart) -> str:
    """All of a drawing but its text boxes."""
    html, alt = [], ""
    sorts = ("docPr", "blip", "imagedata", "chart", "relIds", "textpath", "OLEObject", "control", "contentPart")
    for element in within(drawing, *sorts, "txbxContent"):
        match local(element):
            case "docPr":
                alt = element.get("descr", "").strip() or element.get("title", "")
            case "blip":
                html.append(_picture(part, element.get(R + "embed") or element.get(R + "link"), alt))
            case "imagedata":
                shape = next(element.iterancestors())
                html.append(_picture(part, element.get(R + "id"), shape.get("alt", "")))
            case "chart":
                chart = part.inside(element.get(R + "id")).optional()
                html.append(_mark("Chart", _words(chart) or alt))
            case "relIds":
                html.append(_mark("Diagram", _words(part.inside(element.get(R + "dm")).optional()) or alt))
            case "textpath":
                html.append(escape(f" {element.get('string', '')} "))
            case "OLEObject" | "control" | "contentPart":
                html.append(_mark("Object", element.get("ProgID", "")))
    return "".join(html)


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
