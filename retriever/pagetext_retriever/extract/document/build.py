"""Read the sanitiser's output into a tree that follows HTML's content models, so that an e-book may hold it."""

import re
from html import escape

from pagetext_retriever.extract.document.mends import MENDS, dissolved, is_block
from pagetext_retriever.extract.document.pictures import LARGEST, LARGEST_TOGETHER
from pagetext_retriever.extract.document.tree import BLOCKS, HEADINGS, PLAYERS, VOID, Node, Nodes

# The sanitiser writes every tag in one way, and closes each. A token is a start tag with its first text, and its end
# tag if that comes next; or else an end tag. Then comes the text that follows.
_TOKEN = re.compile(r'(?:<(\w++)((?> [\w-]++="[^"]*+")*+)>([^<]*+)(</\1>)?|</\w++>|^(?!<))([^<]*+)')
# What a frame holds is raw text, which the sanitiser neither checks nor escapes.
_IN_FRAME = re.compile(r'(<iframe(?> [\w-]++="[^"]*+")*+>).*?(?=</iframe>)', re.DOTALL)
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff]")
_PARENTS = {
    "li": ("ul", "ol"),
    **dict.fromkeys(("dt", "dd"), ("dl",)),
    **dict.fromkeys(("rt", "rp"), ("ruby",)),
    "figcaption": ("figure",),
    "summary": ("details",),
}
_ROW_HOLDERS = frozenset(("table", "thead", "tbody", "tfoot", "tr"))
_BARRED = {
    **dict.fromkeys(("p", "pre", "ruby", "video", "audio", *HEADINGS), BLOCKS),
    "summary": BLOCKS - HEADINGS,
    **dict.fromkeys(("dt", "th"), HEADINGS | {"header"}),
    "header": frozenset(("header",)),
    "caption": _ROW_HOLDERS | {"td", "th", "caption"},
    "dfn": frozenset(("dfn",)),
    "a": PLAYERS | {"a", "details"},
}
"""What an element may not hold, at any depth."""
_CHECKED = frozenset((*_PARENTS, *MENDS, *PLAYERS, *VOID))
"""Any other element is valid if it holds only text."""
_DEEPEST = 80
"""The writers recurse, so deeper elements leave only their content."""


def build(sanitised: str) -> Node:
    """No text is lost: an element that is out of place gives way to its content, or gets what it lacks."""
    html = _IN_FRAME.sub(r"\1", sanitised)
    is_clean = html.replace("\n", "").replace("\xa0", "").isprintable()  # Far quicker than the pattern.
    return _Builder().run(html if is_clean else _FORBIDDEN.sub("", html))


class _Builder:
    def __init__(self) -> None:
        self._opened = [Node("", "", [])]
        self._barred = [frozenset[str]()]
        """For each open element."""
        self._ids = set[str]()
        self._room = LARGEST_TOGETHER

    def run(self, html: str) -> Node:
        opened, barred = self._opened, self._barred
        for tag, attributes, text, ended, tail in _TOKEN.findall(html):
            if tag:
                node = Node(tag, attributes, [text] if text else [])
                if attributes and ' id="' in attributes:
                    self._keep_id_unique(node)
                if tag in barred[-1] or len(opened) > _DEEPEST:
                    self._give_way(node)
                elif ended and tag not in _CHECKED:
                    opened[-1].children += (node, tail) if tail else (node,)
                    continue
                if tag in VOID:
                    after = [node.children.pop()] if text else []
                    opened[-1].children += self._closed(node) + after
                    continue
                if not ended:
                    opened.append(node)
                    barred.append(barred[-1] | _BARRED[node.tag] if node.tag in _BARRED else barred[-1])
                    continue
                opened[-1].children += self._closed(node)
            elif len(opened) > 1:
                barred.pop()
                node = opened.pop()
                opened[-1].children += self._closed(node)
            if tail:
                opened[-1].children.append(tail)
        return opened[0]

    def _keep_id_unique(self, node: Node) -> None:
        if (name := node.only("id")) in self._ids:
            node.attributes = node.attributes.replace(name, "")
        self._ids.add(name)

    def _give_way(self, node: Node) -> None:
        """A block that loses its tag is dissolved when it closes."""
        tag, opened, barred = node.tag, self._opened, self._barred
        if tag in PLAYERS or tag == "details":  # It is the link around them that gives way.
            for at, outer in enumerate(opened if "a" in barred[-1] else ()):
                if outer.tag == "a":
                    outer.tag, outer.attributes = "span", outer.only("id")
                barred[at] -= _BARRED["a"] - BLOCKS if "p" in barred[at] else _BARRED["a"]
        if tag not in barred[-1] and (
            len(opened) <= _DEEPEST or tag in VOID or tag in PLAYERS or opened[-1].tag in _ROW_HOLDERS
        ):
            return
        in_line = "p" in barred[-1]
        if tag in BLOCKS and in_line and opened[-1].children:
            node.children.insert(0, Node("br", "", []))
        node.tag, node.attributes = "" if tag in BLOCKS and not in_line else "span", node.only("id")

    def _closed(self, node: Node) -> Nodes:
        """What stands in its place."""
        tag = node.tag
        if tag in _PARENTS and self._opened[-1].tag not in _PARENTS[tag]:
            tag = node.tag = "" if tag in BLOCKS else "span"
        if tag in MENDS:
            return MENDS[tag](node)
        if tag in BLOCKS:
            return [node]
        if tag == "img" or tag in PLAYERS:
            return self._medium(node)
        barred = self._barred[-1]
        if not tag or (not ("p" in barred and "h1" in barred) and any(map(is_block, node.children))):
            return node.children if "p" in barred else dissolved(node)  # A summary holds headings, but no paragraphs.
        return node.children if tag == "span" and len(self._opened) > _DEEPEST else [node]

    def _medium(self, node: Node) -> Nodes:
        if ' src="data:' in node.attributes:
            if (size := len(node.attributes)) > min(LARGEST, self._room):
                return [escape(node.get("alt"), quote=False)] if node.get("alt") else []
            self._room -= size
        return [node] if ' src="' in node.attributes else node.children
