"""The part of the visible page that holds a byline: what stands around the headline."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata.text import lines_of, tidy

Labelled = tuple[HtmlElement, str]

_NAMING = frozenset({"class", "id", "itemprop", "rel", "property", "data-testid"})
_PROFILE = re.compile(
    r"(?:^|/)(?:(?:authors?|autor(?:en|es)?|auteurs?|contributors?|userprofile|(?<=^/)(?:profiles?|users?|u|members?))/[^/]"
    r"|memberlist\.php\?mode=viewprofile|home\.php\?mod=space&uid=\d+$|space-uid-)"
)
_ELSEWHERE = re.compile(
    r" (?:comments?|commentlist|comments?[-_](?:list|area|body|meta|author|section)\S*|kommentare?"
    r"|reviews?|testimonial\S*|related\S*|recent[-_]\S*|sidebar|site-footer|footer)(?: |$)"
)
_NO_TEXT = frozenset({"path", "svg", "g", "use", "source", "br", "script", "style", "option", "circle", "rect"})


class Visible:
    """Each view is worked out only if a field needs it, and looks at a bounded number of elements."""

    def __init__(self, index: Index, headline: HtmlElement | None) -> None:
        self.index = index
        self.headline = headline
        self._spine = [] if headline is None else [headline, *headline.iterancestors()]

    @cached_property
    def near(self) -> list[Labelled]:
        """The elements beside the headline, with their labels; the likeliest first."""
        after = list(islice(self._following(), 90))
        before = list(islice(self._preceding(), 25))
        # Once the story has begun, what stands above the headline is likelier than what comes next.
        story = next((at for at, element in enumerate(after[:45]) if len(element.text or "") > 200), 45)
        return [(element, label_of(element)) for element in after[:story] + before + after[story:]]

    @cached_property
    def far(self) -> list[Labelled]:
        """The first element of each label further down; those that repeat a label are mostly items of a list."""
        first: dict[str, HtmlElement] = {}
        for element in islice(self._following(), 90, 700):
            first.setdefault(label_of(element), element)
        return [(element, label) for label, element in first.items()]

    @cached_property
    def lines(self) -> list[str]:
        """The lines just after the headline, then those just before it."""
        after: list[str] = []
        before: list[str] = []
        for element in self._spine[:8]:
            after += lines_of(element, gap=" ")[1:] if element is self.headline else []
            after += filter(None, [tidy(element.tail or "")])
            for sibling in islice(element.itersiblings(), 12):
                if len(after) >= 14:
                    break
                if not (_is_aside(sibling) or is_teaser(sibling)):
                    after += lines_of(sibling, gap=" ", most=14 - len(after))
                    after += filter(None, [tidy(sibling.tail or "")])
            for sibling in islice(element.itersiblings(preceding=True), 4):
                if len(before) < 4 and sibling.tag not in ("nav", "header") and not is_teaser(sibling):
                    lines = lines_of(sibling, gap=" ", most=8)
                    before = lines + before if len(lines) < 8 else before
        return after[:14] + before[-4:]

    @cached_property
    def text(self) -> str:
        """The start of the page's text, run together."""
        bodies = self.index.tagged("body")
        return "".join(etree.tostring(body, method="text", encoding="unicode") for body in bodies)[:100_000]

    def marked(self, mark: re.Pattern[str], among: list[Labelled]) -> Iterator[Labelled]:
        """The elements whose label matches, outside comments and teasers."""
        found = (pair for pair in among if mark.search(pair[1]))
        return (pair for pair in islice(found, 20) if not self.is_elsewhere(pair[0]))

    def is_elsewhere(self, element: HtmlElement) -> bool:
        for holder in chain([element], islice(element.iterancestors(), 12)):
            if holder.tag == "body" or holder in self._spine[:50]:
                break
            if _is_aside(holder) or is_teaser(holder):
                return True
        return False

    def _following(self) -> Iterator[HtmlElement]:
        first = self.index.first("body") if self.headline is None else self.headline
        start = len(self.index.elements) if first is None else self.index.elements.index(first)
        return (element for element in islice(self.index.elements, start, None) if element.tag not in _NO_TEXT)

    def _preceding(self) -> Iterator[HtmlElement]:
        for element in self._spine:
            if element.tag == "body":
                return
            for sibling in element.itersiblings(preceding=True):
                # A big neighbour is a menu or a banner, and the byline is not beyond it.
                if len(held := list(islice(sibling.iter(), 60))) == 60:
                    return
                yield from (inner for inner in held if inner.tag not in _NO_TEXT)


def _is_aside(element: HtmlElement) -> bool:
    return element.tag == "nav" or bool(_ELSEWHERE.search(label_of(element)))


def is_teaser(element: HtmlElement) -> bool:
    """A small box whose heading leads to another page."""
    if (heading := next(element.iter("h2", "h3", "h4"), None)) is None:
        return False
    # The heading of a forum's post links to the post itself, by a fragment.
    linked = any(
        "#" not in link.get("href", "") for link in chain(heading.iterchildren("a"), heading.iterancestors("a"))
    )
    return linked and len(list(islice(element.iter(), 80))) < 80 and element.find(".//h1") is None


def label_of(element: HtmlElement) -> str:
    """An element's tag and the names that its attributes give it."""
    label = f"<{element.tag!s}>"
    for name in element.keys():  # noqa: SIM118 (an element iterates over its children)
        if name in _NAMING:
            label += " " + element.get(name, "")[:300]
        elif name == "href" and _PROFILE.search(element.get(name, "")[:300].lower()):
            label += " author-link"
    return label.lower()
