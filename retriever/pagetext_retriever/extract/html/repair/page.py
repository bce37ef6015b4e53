"""A tree under repair, indexed once so that a repair with nothing to do costs nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import PART

_DROPPED = "pagetext-dropped"
_ROLES = etree.XPath("descendant::*/@role")


class Page:
    def __init__(self, root: HtmlElement) -> None:
        self.root = root
        self.elements = list(root.iter())
        self.hidden: list[HtmlElement] | None = None
        self._swept = True
        self._classes: defaultdict[str, list[HtmlElement]] = defaultdict(list)
        for element in self.elements:
            if name := element.get("class"):
                self._classes[name].append(element)
        self._words = defaultdict[str, list[str]](list)
        for name in self._classes:
            for word in name.lower().split():
                self._words[word].append(name)
        self._lines = "\n".join(self._words)

    def tagged(self, *tags: str) -> list[HtmlElement]:
        return list(self.root.iter(*tags))

    def classed(self, *words: str) -> list[HtmlElement]:
        """The elements that have one of these classes, in any letter case."""
        names = dict.fromkeys(name for word in words for name in self._words.get(word, ()))
        return [element for name in names for element in self._classes[name]]

    def classed_like(self, *parts: str) -> list[HtmlElement]:
        present = [part for part in parts if part in self._lines]
        return self.classed(*(word for part in present for word in self._words if part in word))

    def with_role(self, role: str) -> list[HtmlElement]:
        return self._roles.get(role, [])

    @cached_property
    def _roles(self) -> dict[str, list[HtmlElement]]:
        roles: dict[str, list[HtmlElement]] = {}
        for role in _ROLES(self.root):
            roles.setdefault(role, []).append(role.getparent())
        return roles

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
