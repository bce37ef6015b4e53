"""A page's schema.org items by their type, whether it writes them as JSON-LD or as microdata."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata.linked import LinkedData, Node, kind_of
from pagetext_retriever.extract.html.metadata.text import tidy

_LINE_END = re.compile(r"</(?:p|li|div|h\d)>|<br ?/?>", re.IGNORECASE)
# int() refuses a numeric entity of thousands of digits.
_MARKUP = re.compile(r"</?[a-zA-Z][a-zA-Z\d]*(?:\s[^<>=]*+=[^<>]*+)?\s?/?>|&#\d{9,};?")
_MOST_VALUES = 300


class Items:
    """Types are in lower case. Methods take several types or properties in one string, with spaces between."""

    def __init__(self, index: Index, linked: LinkedData) -> None:
        self._linked = linked
        self._properties = [(each, each.get("itemprop", "").split()) for each in index.having("itemprop")]
        self._nodes: dict[str, list[Node]] = defaultdict(list)
        self._elements: dict[str, list[HtmlElement]] = defaultdict(list)
        for node in linked.nodes:
            for name in kind_of(node).split():
                self._nodes[name.rpartition("/")[2]].append(node)
        for scope in index.having("itemtype"):
            self._elements[scope.get("itemtype", "").strip().rpartition("/")[2].lower()].append(scope)
        self.types = {*self._nodes, *self._elements}

    def texts(self, types: str, properties: str) -> tuple[str, ...]:
        """Each value as plain text, with a line for each of its paragraphs."""
        if self.types.isdisjoint(types.split()):
            return ()
        stated = (text for value in self._values(types, properties) for text in self._leaves(value))
        marked = (
            each.get("content") or " ".join(islice(each.itertext(), 500)) for each in self._marked(types, properties)
        )
        return _plain(stated) or _plain(marked)

    def addresses(self, types: str, properties: str) -> list[str]:
        """Of a value that is a media object, the address of its file."""
        values = (item for value in self._values(types, properties) for item in self._linked.follow(value))
        stated = [(item.get("contentUrl") or item.get("url")) if isinstance(item, dict) else item for item in values]
        marked = [
            each.get("content") or each.get("href") or each.get("src") for each in self._marked(types, properties)
        ]
        return [tidy(address, 4000) for address in (*stated, *marked) if isinstance(address, str)]

    def _values(self, types: str, properties: str) -> Iterator[object]:
        nodes = (node for kind in types.split() for node in self._nodes.get(kind, ())[:_MOST_VALUES])
        return (node.get(name) for node in nodes for name in properties.split())

    def _marked(self, types: str, properties: str) -> Iterator[HtmlElement]:
        names = set(properties.split())
        scopes = {scope for kind in types.split() for scope in self._elements.get(kind, ())[:3]}
        named = (each for each, said in self._properties if not names.isdisjoint(said))
        return (each for each in islice(named, _MOST_VALUES) if not scopes.isdisjoint(each.iterancestors()))

    def _leaves(self, value: object, depth: int = 0) -> Iterator[object]:
        for item in self._linked.follow(value) if depth < 3 else ():
            if isinstance(item, list):
                yield from self._leaves(item, depth + 1)
            elif not isinstance(item, dict):
                yield item
            elif "itemListElement" in item:
                yield from self._leaves(item["itemListElement"], depth + 1)
            elif "acceptedAnswer" in item:
                yield item.get("name")
                yield from self._leaves(item["acceptedAnswer"], depth + 1)
            else:
                yield next(filter(None, map(item.get, ("text", "articleBody", "description", "name", "headline"))), "")


def _plain(values: Iterator[object]) -> tuple[str, ...]:
    found = []
    for value in islice(values, _MOST_VALUES):
        text = value if isinstance(value, str) else ""
        for _ in range(2):  # Publishers often escape their markup once more.
            text = html.unescape(_MARKUP.sub("", _LINE_END.sub("\n", text)))
        found.append("\n".join(filter(None, (tidy(line, len(line)) for line in text.splitlines()))))
    return tuple(filter(None, found))
