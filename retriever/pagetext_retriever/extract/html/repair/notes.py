"""Footnote marks and margin notes, which would run into the words beside them."""

import re
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.repair.page import Page, ancestors, short_text, text_before

_MARK = re.compile(r"\[?\d{1,3}\]?\.?|[*†‡]")
_AFTER_TOGGLE = etree.XPath("descendant::p/input/following-sibling::*[1][self::span or self::small]")
_SENTENCES = etree.XPath("descendant::p/*[self::span or self::small][@class or @role][string-length() > 20]")
_SENTENCE = re.compile(r"\s*[A-ZÀ-Þ]\S*(?: \S+){3,}[.!?)”]\s*")


def raise_footnote_marks(page: Page) -> None:
    marks = [link for link in page.tagged("a") if _is_mark(link) and link.get("href", "")[:1] == "#"]
    wanted = set()
    for link in marks:
        if text_before(link)[-1:].strip() and all(above.tag not in ("sup", "pre") for above in ancestors(link, 3)):
            raised = link.makeelement("sup")
            link.addprevious(raised)
            raised.tail, link.tail = link.tail, None
            raised.append(link)
            wanted.add(link.get("href", "")[1:])
    for number in marks:
        if number.get("id") in wanted:
            _join_number_to_note(number)


def _is_mark(link: HtmlElement) -> bool:
    return not len(link) and _MARK.fullmatch(link.text or "") is not None


def _join_number_to_note(number: HtmlElement) -> None:
    note = number.getnext()
    if note is not None and note.tag in ("div", "p") and not (number.tail or "").strip():
        paragraph = next(islice(note.iter("p"), 1), note)
        number.tail, paragraph.text = f" {paragraph.text or ''}", None
        paragraph.insert(0, number)


def bracket_sidenotes(page: Page) -> None:
    """Known by their name, by the checkbox that opens them, or as a sentence that starts in mid-word."""
    named = page.classed("sidenote", "marginnote", "side-note", "margin-note", "marginalia")
    toggled = (
        _AFTER_TOGGLE(page.root) if any(next(ancestors(box, 1), box).tag == "p" for box in page.tagged("input")) else []
    )
    glued = [
        span
        for span in _SENTENCES(page.root)
        if text_before(span)[-1:].islower() and _SENTENCE.fullmatch(short_text(span, 600) or "")
    ]
    for note in dict.fromkeys([*named, *toggled, *glued]):
        if note.tag not in ("span", "small") or not short_text(note, 1500):
            continue
        for toggle in islice(note.itersiblings(preceding=True), 2):
            if toggle.tag == "label":
                page.drop(toggle)
        note.attrib.clear()
        note.text = f" ({(note.text or '').lstrip()}"
        note.tail = f"){note.tail or ''}"
