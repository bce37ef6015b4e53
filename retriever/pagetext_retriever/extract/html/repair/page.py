"""A tree under repair, indexed once so that a repair with nothing to do costs nothing."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import PART
from pagetext_retriever.extract.html.index import Index

_DROPPED = "pagetext-dropped"


class Page:
    def __init__(self, index: Index) -> None:
        self.root, self.index = index.root, index
        self.classed, self.classed_like, self.with_role = index.classed, index.classed_like, index.with_role
        self.elements = index.elements
        self.hidden: list[HtmlElement] | None = None
        self._swept = True

    def tagged(self, *tags: str) -> list[HtmlElement]:
        return list(self.root.iter(*tags))

    def drop(self, element: HtmlElement) -> None:
        """Takes effect at the next sweep: removing siblings one by one is quadratic."""
        element.tag, self._swept = _DROPPED, False

    def sweep(self) -> None:
        if not self._swept:
            etree.strip_elements(self.root, _DROPPED, with_tail=False)
            self._swept = True


def mark_part(element: HtmlElement) -> None:
    element.set(PART, "")


def text_before(element: HtmlElement) -> str:
    """The text that the element touches on its left."""
    previous, parent = element.getprevious(), element.getparent()
    if previous is None:
        return "" if parent is None else parent.text or ""
    return previous.tail or previous.text or ""


def become(element: HtmlElement, tag: str, text: str | None = None, **attributes: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = tag, text
    element.attrib.update(attributes)


def short_text(element: HtmlElement, limit: int) -> str | None:
    """The element's text, or None past `limit` characters. Never reads much further than that."""
    text = ""
    for count, piece in enumerate(element.itertext()):
        text += re.sub(r"\s+", " ", piece) if piece.strip() else " " * (text[-1:] != " ")
        if len(text) > limit or count > limit + 50:
            return None
    return text.strip()


def ancestors(element: HtmlElement, levels: int) -> Iterator[HtmlElement]:
    return (parent for _, parent in zip(range(levels), element.iterancestors(), strict=False))
