"""A tree under repair. Each repair asks its index first, so one with nothing to do costs nothing."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import PART
from pagetext_retriever.extract.html.index import Index

_DROPPED = "pagetext-dropped"
# Repairs make these, so the index does not know them all.
_MADE = frozenset(("a", "figure", "iframe", "img", "math", "ol", "p", "pre", "span", "ul"))


class Page:
    def __init__(self, index: Index) -> None:
        self.root, self.index = index.root, index
        self.classed, self.classed_like, self.with_role = index.classed, index.classed_like, index.with_role
        self.having = index.having
        self.hidden: list[HtmlElement] | None = None
        self._swept = True

    def tagged(self, *tags: str) -> list[HtmlElement]:
        if _MADE.isdisjoint(tags):
            return [element for element in self.index.tagged(*tags) if element.tag in tags]
        return list(self.root.iter(*tags))

    @cached_property
    def styles(self) -> list[tuple[HtmlElement, str]]:
        """Each inline style, in lower case."""
        return [(element, element.get("style", "").lower()) for element in self.having("style")]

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
    for count, piece in enumerate(element.itertext() if len(element) else (element.text or "",)):
        if len(text := text + piece) > limit:
            text = " ".join(text.split()) + " " * text[-1].isspace()
        if len(text) > limit + (text[-1:] == " ") or count > limit + 50:
            return None
    return " ".join(text.split())


def holds(element: HtmlElement, *tags: str) -> bool:
    """Whether it is, or has within it, one of these."""
    return next(element.iter(*tags), None) is not None


def ancestors(element: HtmlElement, levels: int) -> Iterator[HtmlElement]:
    return islice(element.iterancestors(), levels)
