"""What a page declares itself to be, and its parts, from its JSON-LD, microdata, Open Graph tags and ARIA roles."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from typing import Self

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.metadata.linked import LinkedData, Node, kind_of
from pagetext_retriever.extract.html.metadata.text import clean, text_of


class Kind(Enum):
    """A page that declares several is the first of them."""

    LIVE_BLOG = auto()
    RECIPE = auto()
    QUESTION = auto()
    THREAD = auto()
    EPISODE = auto()
    HOW_TO = auto()
    ARTICLE = auto()
    FAQ = auto()
    VIDEO = auto()
    UNKNOWN = auto()


_KINDS = {
    "liveblogposting": Kind.LIVE_BLOG,
    "recipe": Kind.RECIPE,
    "qapage": Kind.QUESTION,
    "discussionforumposting": Kind.THREAD,
    "podcastepisode": Kind.EPISODE,
    "radioepisode": Kind.EPISODE,
    "howto": Kind.HOW_TO,
    "faqpage": Kind.FAQ,
    "videoobject": Kind.VIDEO,
}
_ITEMS = etree.XPath("/descendant::*/@itemtype")
_PROPERTIES = etree.XPath("descendant::*/@itemprop")
_MOST_PARTS = 300


@dataclass(frozen=True, slots=True)
class Declared:
    """Each part is its plain text, or the opening of a long one."""

    kind: Kind = Kind.UNKNOWN
    ingredients: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    updates: tuple[str, ...] = ()
    posts: tuple[str, ...] = ()
    """A thread's opening post and its replies."""
    comments: tuple[str, ...] = ()
    """Of a page that is not a thread."""

    @classmethod
    def of(cls, root: HtmlElement, source: str, linked: LinkedData) -> Self:
        items = _Items(root, source, linked)
        kinds = {_kind(name) for name in items.types}
        if "question" in items.types and Kind.FAQ not in kinds:
            kinds.add(Kind.QUESTION)
        kind = next((kind for kind in Kind if kind in kinds), Kind.UNKNOWN)
        replies = items.texts("discussionforumposting article newsarticle blogposting", "comment")
        opening = items.texts("discussionforumposting", "articleBody text")
        return cls(
            kind,
            ingredients=items.texts("recipe", "recipeIngredient ingredients"),
            steps=items.texts("recipe", "recipeInstructions") or items.texts("howto", "step"),
            questions=items.texts("faqpage qapage", "mainEntity"),
            answers=items.texts("question", "acceptedAnswer suggestedAnswer"),
            updates=items.texts("liveblogposting", "liveBlogUpdate"),
            posts=opening + replies if kind is Kind.THREAD else (),
            comments=() if kind is Kind.THREAD else replies,
        )


def _kind(name: str) -> Kind:
    return _KINDS.get(name, Kind.ARTICLE if name.endswith(("article", "blogposting")) else Kind.UNKNOWN)


class _Items:
    """A page's schema.org items by their type in lower case, whether it writes them as JSON-LD or as microdata."""

    def __init__(self, root: HtmlElement, source: str, linked: LinkedData) -> None:
        self.linked = linked
        self.nodes: dict[str, list[Node]] = defaultdict(list)
        self.elements: dict[str, list[HtmlElement]] = defaultdict(list)
        for node in linked.nodes:
            for name in kind_of(node).split():
                self.nodes[name.rpartition("/")[2]].append(node)
        for address in _ITEMS(root) if "itemtype" in source else ():
            self.elements[address.strip().rpartition("/")[2].lower()].append(address.getparent())
        self.types = {*self.nodes, *self.elements}

    def texts(self, types: str, properties: str) -> tuple[str, ...]:
        """What the items of these types say for these properties. Both are lists with spaces between."""
        names = properties.split()
        nodes = (node for kind in types.split() for node in self.nodes.get(kind, ()))
        texts = (text for node in nodes for name in names for text in self._leaves(node.get(name)))
        found = tuple(islice(filter(None, texts), _MOST_PARTS))
        scopes = (scope for kind in types.split() for scope in self.elements.get(kind, ())[:3])
        marked = (mark.getparent() for scope in scopes for mark in _PROPERTIES(scope) if mark in names)
        return found or tuple(clean(each.get("content")) or text_of(each) for each in islice(marked, _MOST_PARTS))

    def _leaves(self, value: object, depth: int = 0) -> Iterator[str]:
        for item in self.linked.follow(value):
            if not isinstance(item, dict):
                yield clean(item)
            elif "itemListElement" in item and depth < 2:
                yield from self._leaves(item["itemListElement"], depth + 1)
            else:
                order = ("name", "text") if "question" in kind_of(item) else ("text", "articleBody", "name", "headline")
                yield next(filter(None, (clean(item.get(name)) for name in order)), "")
