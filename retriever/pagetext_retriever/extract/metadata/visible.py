"""The part of the visible page that holds a byline: what stands around the headline."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from lxml.html import HtmlElement

from pagetext_retriever.extract.metadata.text import lines_of

_BEFORE = 30
_AFTER = 2500
_ELSEWHERE = re.compile(
    r"(?:^|\s)(?:comments?|commentlist|comments?[-_](?:list|area|body|meta|author|section)\S*|kommentare?"
    r"|related\S*|recent[-_]\S*|sidebar|site-footer|footer)(?:\s|$)"
)


class Visible:
    def __init__(self, root: HtmlElement, headline: HtmlElement | None) -> None:
        self.root = root
        self.headline = headline

    @cached_property
    def around(self) -> list[HtmlElement]:
        """The elements near the headline, nearest first; one before it counts as further than one after."""
        body = self.root.find("body")
        elements = list(islice((self.root if body is None else body).iter(), 1, 20_000))
        if self.headline is None or self.headline not in elements:
            return elements[:_AFTER]
        at = elements.index(self.headline)
        before = elements[max(at - _BEFORE, 0) : at][::-1]
        after = elements[at : at + _AFTER]
        return after[:50] + before + after[50:]

    @cached_property
    def labels(self) -> list[tuple[HtmlElement, str]]:
        return [(element, label_of(element)) for element in self.around]

    def marked(self, mark: re.Pattern[str], reach: int = _AFTER) -> Iterator[tuple[HtmlElement, str]]:
        """The nearby elements whose label matches, outside comments and teasers."""
        found = (pair for pair in self.labels[:reach] if mark.search(pair[1]))
        return (pair for pair in islice(found, 40) if not self.is_elsewhere(pair[0]))

    @cached_property
    def lines(self) -> list[str]:
        """The lines just after the headline, then those just before it."""
        if self.headline is None:
            return []
        after: list[str] = []
        before: list[str] = []
        for element in (self.headline, *islice(self.headline.iterancestors(), 8)):
            for sibling in (element, *islice(element.itersiblings(), 12)):
                if len(after) < 14:
                    after += lines_of(sibling) if sibling is not element else []
                    after += filter(None, [" ".join((sibling.tail or "")[:1000].split())])
            for sibling in islice(element.itersiblings(preceding=True), 4):
                if len(before) < 4 and sibling.tag not in ("nav", "header") and len(lines := lines_of(sibling)) < 8:
                    before = lines + before
        return after[:14] + before[-4:]

    @cached_property
    def _spine(self) -> set[HtmlElement]:
        return set() if self.headline is None else set(self.headline.iterancestors())

    def is_elsewhere(self, element: HtmlElement) -> bool:
        for holder in (element, *islice(element.iterancestors(), 12)):
            if holder in self._spine or holder.tag == "body":
                break
            if holder.tag == "nav" or _ELSEWHERE.search(label_of(holder)):
                return True
        return False


def label_of(element: HtmlElement) -> str:
    """An element's tag and the names that its attributes give it."""
    names = [value[:300] for name, value in element.items() if name in _NAMING]
    return f"<{element.tag!s}> {' '.join(names)}".lower()


_NAMING = frozenset({"class", "id", "itemprop", "rel", "property", "data-testid"})
