"""What a page declares in its title, meta and link elements."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata.text import clean, decoded, tidy

_NAMING = frozenset({"name", "property", "http-equiv", "itemprop"})


class Head:
    def __init__(self, index: Index) -> None:
        self.title = ""
        self._meta: dict[str, list[str]] = defaultdict(list)
        self._links: dict[str, list[str]] = defaultdict(list)
        # The whole tree, because one stray element ends <head> early and leaves the rest in <body>.
        for element in index.tagged("meta", "link", "title")[:4000]:
            if element.tag == "link":
                for relation in element.get("rel", "").lower().split()[:5]:
                    self._links[relation].append(element.get("href", ""))
            elif element.tag == "title":
                if not self.title and not any(up.tag == "svg" for up in islice(element.iterancestors(), 4)):
                    self.title = decoded(tidy(element.text or ""))
            elif content := element.get("content"):
                for name in {element.get(key, "").strip().lower() for key in _NAMING.intersection(element.keys())}:
                    self._meta[name].append(content)

    def meta(self, names: str) -> Iterator[str]:
        """The values under these space-separated names, in that order."""
        values = (value for name in names.split() if name in self._meta for value in self._meta[name][:500])
        return filter(None, (clean(value, 2000) for value in values))

    def addresses(self, names: str) -> list[str]:
        """Like `meta`, with no second decoding of entities, which would corrupt a query such as `&copy=1`."""
        return [value for name in names.split() for value in self._meta.get(name, [])[:10]]

    def links(self, relations: str) -> list[str]:
        return [address for relation in relations.split() for address in self._links.get(relation, [])[:10]]
