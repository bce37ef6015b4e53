"""Keeps a site rule's strip from taking the article, as one written for an older design of the site may."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract import trace

_PROSE = etree.XPath(
    "descendant::h1 | descendant::text()[string-length() > 50][string-length(normalize-space()) > 50]"
    "[not(parent::script or parent::style or parent::a or parent::h1 or parent::title)]"
)
_OPENING = 300


class ProtectedProse:
    """Its prose is what follows the headline, within the rule's body if that is found."""

    def __init__(self, root: HtmlElement, body: list[HtmlElement]) -> None:
        self._within = body or [root]
        lineages = [{element, *element.iterancestors()} for element in body]
        self._wrappers = set.intersection(*lineages) if lineages else set()

    def spare(
        self, found: Iterable[HtmlElement | str], line: str, accidental: Collection[HtmlElement] = ()
    ) -> list[HtmlElement | str]:
        """What may go. `accidental` are the elements that matched by part of a name."""
        matched = list(found)
        elements = {match for match in matched if isinstance(match, HtmlElement)}
        spared = {each for each in elements if each in self._wrappers or self._is_most({each}, each in accidental)}
        rest = elements - spared
        if self._is_most({each for each in rest if rest.isdisjoint(each.iterancestors())}, bool(accidental)):
            spared = elements
        if spared:
            trace.note("rule", f"the strip of {line} was skipped where it would take most of the article")
        return [match for match in matched if match not in spared]

    def _is_most(self, elements: set[HtmlElement], accidental: bool) -> bool:
        """Readers' comments may outweigh a story, but they never hold its opening."""
        if not elements:
            return False
        held, starts, total = self._prose
        opening = min(starts.get(element, total) for element in elements) <= (_OPENING if accidental else 0)
        return opening and sum(held[element] for element in elements) > total / 2

    @cached_property
    def _prose(self) -> tuple[Counter[HtmlElement], dict[HtmlElement, int], int]:
        """For each element, the characters that it holds and those before it; and the total."""
        pieces = [piece for element in self._within for piece in _PROSE(element)]
        headline = next((at for at, piece in enumerate(pieces[:-1]) if not isinstance(piece, str)), 0)
        held, starts, total = Counter[HtmlElement](), dict[HtmlElement, int](), 0
        for piece in pieces[headline:]:
            if isinstance(piece, etree._ElementUnicodeResult) and (owner := piece.getparent()) is not None:
                for element in [owner, *owner.iterancestors()][piece.is_tail :]:
                    held[element] += len(piece)
                    starts.setdefault(element, total)
                total += len(piece)
        return held, starts, total
