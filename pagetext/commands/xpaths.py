"""XPaths that can be pasted into a site rule. They name elements as the page has them, before any repair."""

import re
from collections import Counter, defaultdict

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.trace import Place

_PLAIN_TAG = re.compile(r"[a-z][a-z0-9-]*")
_PLAIN_VALUE = re.compile(r"[ -&(-~]{1,100}")


class XPaths:
    def __init__(self, places: dict[HtmlElement, Place]) -> None:
        self._places = places
        self._counts = Counter(name for place in places.values() for name in _names(place))
        self._siblings = defaultdict[tuple[HtmlElement | None, str], int](int)
        self._numbers: dict[HtmlElement, int] = {}
        for element, place in places.items():
            for tag in {"*", _tag(place)}:
                self._siblings[place.parent, tag] += 1
            self._numbers[element] = self._siblings[place.parent, _tag(place)]

    def of(self, element: HtmlElement) -> str:
        """From the nearest element that its id, class or tag singles out. One made by a repair has its parent's."""
        at = next((each for each in (element, *element.iterancestors()) if each in self._places), None)
        steps = ""
        while at is not None:
            place = self._places[at]
            if unique := next((name for name in _names(place) if self._counts[name] == 1), None):
                return f"//{unique}{steps}"
            number = f"[{self._numbers[at]}]" if self._siblings[place.parent, _tag(place)] > 1 else ""
            at, steps = place.parent, f"/{_tag(place)}{number}{steps}"
        return steps

    def around(self, choice: BodyChoice) -> str | None:
        """Of the smallest box that holds all of the chosen text."""
        boxes = [box for box in choice.layout.boxes if choice.held(box.start, box.end) == choice.total > 0]
        return self.of(boxes[-1].element) if boxes else None


def _tag(place: Place) -> str:
    return place.tag if _PLAIN_TAG.fullmatch(place.tag) else "*"


def _names(place: Place) -> list[str]:
    if _tag(place) == "*":
        return []
    attributes = (("id", place.id), ("class", place.classes))
    # A terminal and the report both fold runs of spaces.
    plain = [(key, value) for key, value in attributes if _PLAIN_VALUE.fullmatch(value) and "  " not in value]
    landmark = [place.tag] if place.tag in ("article", "main", "body", "h1") else []
    return [f"{place.tag}[@{key}='{value}']" for key, value in plain] + landmark
