"""The tree, and its HTML."""

from collections.abc import Iterator
from dataclasses import dataclass

HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
BLOCKS = HEADINGS.union(
    "blockquote caption dd details dl dt figcaption figure header hr li ol p pre summary table tbody td tfoot th thead "
    "tr ul".split()
)
PLAYERS = frozenset(("iframe", "video", "audio"))
VOID = frozenset(("br", "hr", "img"))


@dataclass(slots=True, eq=False)
class Node:
    """Attributes and text stay escaped as the sanitiser wrote them, so that writing HTML cannot undo its work."""

    tag: str
    attributes: str
    children: list["Node | str"]

    def get(self, name: str) -> str:
        return unescape(self.attributes.partition(f' {name}="')[2].partition('"')[0])

    def only(self, name: str) -> str:
        """That one attribute as it is written, or nothing."""
        _, start, rest = self.attributes.partition(f' {name}="')
        return start + rest[: rest.find('"') + 1]

    def text(self) -> str:
        if self.tag == "br":
            return "\n"
        return "".join([unescape(child) if isinstance(child, str) else child.text() for child in self.children])

    def nodes(self, *tags: str) -> Iterator["Node"]:
        """The outermost descendants with these tags."""
        for child in self.children:
            if isinstance(child, Node):
                yield from [child] if child.tag in tags else child.nodes(*tags)


Nodes = list[Node | str]


def unescape(text: str) -> str:
    """The sanitiser writes no other entities."""
    if "&" not in text:
        return text
    text = text.replace("&nbsp;", "\xa0").replace("&lt;", "<").replace("&gt;", ">")
    return text.replace("&quot;", '"').replace("&amp;", "&")


def to_html(root: Node) -> str:
    parts: list[str] = []
    _write(root, parts)
    return "".join(parts).strip()


def _write(parent: Node, parts: list[str]) -> None:
    for node in parent.children:
        if isinstance(node, str):
            parts.append(node)
        elif len(node.children) == 1 and isinstance(text := node.children[0], str):
            parts.append(f"<{node.tag}{node.attributes}>{text}</{node.tag}>")
        else:
            parts.append(f"<{node.tag}{node.attributes}>")
            if node.tag not in VOID:
                _write(node, parts)
                parts.append(f"</{node.tag}>")
