"""A page's JSON-LD, read leniently."""

import html
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Self

from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata.text import clean

Node = dict[str, object]

_MAX_NODES = 2000
_MAX_VALUES = 100
# The kinds of node that can stand for the page, likeliest first.
_SUBJECTS = (
    re.compile(r"article|posting|report\b|blogpost"),
    re.compile(r"recipe|^review$|howto\b|question|episode|creativework\b"),
    re.compile(r"page\b"),
)
_TRAILING_COMMA = re.compile(r",(?=\s*[}\]])")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(slots=True)
class LinkedData:
    subjects: list[Node] = field(default_factory=list)
    """The nodes that describe this page, not those that it merely lists."""
    nodes: list[Node] = field(default_factory=list)
    by_id: dict[str, Node] = field(default_factory=dict)

    @classmethod
    def of(cls, index: Index) -> Self:
        scripts = (script for script in index.tagged("script") if "ld+json" in script.get("type", "").lower())
        documents = (_load(script.text or "") for script in islice(scripts, _MAX_VALUES))
        nodes = list(islice((node for document in documents for node in _nodes(document)), _MAX_NODES))
        by_id: dict[str, Node] = {}
        for node in nodes:
            for held in (node, node.get("author"), node.get("publisher")):
                if isinstance(held, dict) and isinstance(name := held.get("@id"), str):
                    by_id[name] = max(by_id.get(name, held), held, key=len)
        kinds = [kind_of(node) for node in nodes]
        subjects = [node for rank in _SUBJECTS for node, kind in zip(nodes, kinds, strict=True) if rank.search(kind)]
        return cls(subjects[:10], nodes, by_id)

    @property
    def article_body(self) -> str | None:
        for body in self.values("articleBody"):
            if isinstance(body, str) and body.strip():
                return _SURROGATE.sub("", body).strip() or None
        return None

    @property
    def is_free(self) -> bool | None:
        parts = [part for part in self.values("hasPart") if isinstance(part, dict)]
        flags = (flag for node in self.subjects + parts for flag in self.follow(node.get("isAccessibleForFree")))
        said = {str(flag).strip().lower().rpartition("/")[2] for flag in flags if isinstance(flag, str | int)}
        return False if said & {"false", "no", "0"} else True if said & {"true", "yes", "1"} else None

    def follow(self, value: object) -> list[object]:
        """A property's values as a list, with references replaced by the nodes that they name."""
        found = []
        for item in value[:_MAX_VALUES] if isinstance(value, list) else [value]:
            name = item.get("@id") if isinstance(item, dict) else item
            if isinstance(item, dict) and "@value" in item:
                found.append(item["@value"])
            elif isinstance(name, str) and name in self.by_id and not (isinstance(item, dict) and "name" in item):
                found.append(self.by_id[name])
            elif item is not None:
                found.append(item)
        return found

    def values(self, name: str) -> list[object]:
        return [value for node in self.subjects for value in self.follow(node.get(name))]

    def texts(self, value: object, *inner: str) -> list[str]:
        """A property's strings; of a value that is a node, the first of the `inner` properties that it has."""
        found = []
        for item in self.follow(value):
            held = (v for name in inner for v in self.follow(item.get(name))[:2]) if isinstance(item, dict) else [item]
            found.append(next(filter(None, (clean(v, 2000) for v in held)), ""))
        return list(filter(None, found))

    def said(self, name: str, *inner: str) -> Iterator[str]:
        """What the subjects say for one property, the likeliest first."""
        for node in self.subjects:
            yield from self.texts(node.get(name), *inner)


def kind_of(node: Node) -> str:
    kinds = node.get("@type")
    listed = kinds[:10] if isinstance(kinds, list) else [kinds]
    return " ".join(kind[:100].lower() for kind in listed if isinstance(kind, str))


def _load(text: str) -> object:
    starts = [at for mark in "{[" if (at := text.replace("<![CDATA[", " " * 9).find(mark)) >= 0]
    text = text[min(starts, default=0) :]
    for repair in (str, lambda text: _TRAILING_COMMA.sub("", text), html.unescape):
        try:
            # raw_decode ignores what follows the value: a semicolon, or the end of a comment.
            return json.JSONDecoder(strict=False).raw_decode(repair(text))[0]
        except (ValueError, RecursionError):
            continue
    return None


def _nodes(value: object, depth: int = 0) -> Iterator[Node]:
    if depth > 6:
        return
    if isinstance(value, list):
        for item in value:
            yield from _nodes(item, depth + 1)
    elif isinstance(value, dict):
        yield value
        yield from _nodes(value.get("@graph"), depth + 1)
        # A list under mainEntity is a page's questions or items, none of which is the page.
        if isinstance(entity := value.get("mainEntity"), dict):
            yield from _nodes(entity, depth + 1)
