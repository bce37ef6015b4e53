"""The sanitised HTML as a tree. The sanitiser writes every tag in one way, so a pattern can read it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape

_TAG = re.compile(r'<(/?)(\w+)((?: [\w-]+="[^"]*")*)>')
_CONTROLS = re.compile("[\x00-\x08]")
_DEEPEST = 80


@dataclass(slots=True)
class Node:
    tag: str
    attributes: str = ""
    children: list["Node | str"] = field(default_factory=list)

    def get(self, name: str) -> str:
        """Quotation marks within a value are escaped."""
        return unescape(self.attributes.partition(f' {name}="')[2].partition('"')[0])

    def number(self, name: str, most: int) -> int:
        value = self.get(name)
        return min(int(value), most) if value.isdecimal() and len(value) < 10 else 1

    def text(self) -> str:
        return "\n" if self.tag == "br" else "".join([c if isinstance(c, str) else c.text() for c in self.children])

    def nodes(self, *tags: str) -> Iterator["Node"]:
        """The outermost descendants with these tags."""
        for child in self.children:
            if isinstance(child, Node):
                yield from [child] if child.tag in tags else child.nodes(*tags)


def read(html: str) -> Node:
    first, *parts = _TAG.split(_CONTROLS.sub("", html))
    opened = [Node("", "", [unescape(first)])]
    for closing, tag, attributes, text in zip(*[iter(parts)] * 4, strict=True):
        if closing:
            del opened[max(len(opened) - 1, 1) :]
        else:
            parent = opened[min(len(opened) - 1, _DEEPEST)]
            parent.children.append(node := Node(tag, attributes))
            if tag not in ("br", "hr", "img"):
                opened.append(node)
        if text:
            opened[min(len(opened) - 1, _DEEPEST)].children.append(unescape(text))
    return opened[0]
