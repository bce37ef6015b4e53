"""One walk of a parsed page, so that a search by tag, attribute or class costs only what it finds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain

from lxml.html import HtmlElement


class Index:
    """The tree as it was when indexed. Every search gives a new list, in document order."""

    def __init__(self, root: HtmlElement) -> None:
        self.root = root
        # While these live, lxml need not make a Python object for each at every walk.
        self.elements = list(root.iter())
        tags, attributes = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for place, element in enumerate(self.elements):
            tags[str(element.tag)].append(place)
            for name in element.keys():  # noqa: SIM118 (an element iterates over its children)
                attributes[name].append(place)
        self.tags: Mapping[str, list[int]] = tags
        self.attributes: Mapping[str, list[int]] = attributes

    def tagged(self, *tags: str) -> list[HtmlElement]:
        return self._find(self.tags, tags)

    def first(self, tag: str) -> HtmlElement | None:
        return self.elements[self.tags[tag][0]] if tag in self.tags else None

    def having(self, *attributes: str) -> list[HtmlElement]:
        """The elements that have one of these attributes."""
        return self._find(self.attributes, attributes)

    def with_role(self, role: str) -> list[HtmlElement]:
        return self._find(self._roles, (role,))

    def classed(self, *words: str) -> list[HtmlElement]:
        """The elements that have one of these lower-case classes, in any letter case."""
        present = self._words.intersection(words)
        names = (name for word in present for name, lower in self._lower if word in lower and word in lower.split())
        return self._find(self._classes, names)

    def classed_like(self, *parts: str) -> list[HtmlElement]:
        """The elements that have one of these lower-case strings within a class."""
        present = [part for part in parts if part in self._vocabulary]
        return self._find(self._classes, (name for part in present for name, lower in self._lower if part in lower))

    def _find(self, table: Mapping[str, list[int]], keys: Iterable[str]) -> list[HtmlElement]:
        found = [table[key] for key in keys if key in table]
        places = found[0] if len(found) == 1 else sorted(set(chain.from_iterable(found)))
        return list(map(self.elements.__getitem__, places))

    def _by_value(self, attribute: str) -> dict[str, list[int]]:
        places, elements = defaultdict[str, list[int]](list), self.elements
        for place in self.attributes.get(attribute, ()):
            places[elements[place].get(attribute, "")].append(place)
        return places

    @cached_property
    def _roles(self) -> dict[str, list[int]]:
        return self._by_value("role")

    @cached_property
    def _classes(self) -> dict[str, list[int]]:
        return self._by_value("class")

    @cached_property
    def _lower(self) -> list[tuple[str, str]]:
        return [(name, name.lower()) for name in self._classes]

    @cached_property
    def _words(self) -> set[str]:
        return set(" ".join(self._classes).lower().split())

    @cached_property
    def _vocabulary(self) -> str:
        return " ".join(self._words)
