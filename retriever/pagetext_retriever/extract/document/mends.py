"""Mend an element whose children HTML does not allow. Each function gives what stands in its place."""

import re
from collections.abc import Callable
from itertools import groupby

from pagetext_retriever.extract.document.lists import label_once
from pagetext_retriever.extract.document.tree import BLOCKS, HEADINGS, Node, Nodes

_RUBY = re.compile(r"(?>b*+(?:t++|p(?>tp)++))++")
"""Base text, then `rt`s that are either all between `rp`s or not."""
_EQUATION_NUMBER = re.compile(r"\s*\((?:[A-Z]\.?)?\d{1,3}(?:\.\d{1,3})*[a-z]?\)\s*")
_TEX = re.compile(r"\s*+(?:\\[(\[].*\\[)\]]|\$\$.*\$\$)?[.,;]?\s*", re.DOTALL)
"""Or no words at all, beside MathML or a picture."""


def is_block(node: Node | str) -> bool:
    return isinstance(node, Node) and node.tag in BLOCKS


def dissolved(node: Node | str) -> Nodes:
    """Its content, as blocks. A link goes on around each run of its text."""
    assert isinstance(node, Node)
    blocks: Nodes = []
    name = node.only("id")
    anchor: Nodes = [Node("span", name, [])] if name else []
    for are_blocks, group in groupby([*anchor, *node.children], is_block):
        run = list(group)
        if are_blocks:
            blocks += run
        elif _filled(run):
            blocks.append(Node("p", "", run))
    for block in blocks if node.only("href") else ():
        if isinstance(block, Node) and block.tag in (*HEADINGS, "p"):
            block.children = [Node("a", node.attributes.replace(name, ""), block.children)]
    return blocks


def _tag(node: Node | str) -> str:
    return "" if isinstance(node, str) else node.tag


def _filled(nodes: Nodes) -> Nodes:
    return [node for node in nodes if not (isinstance(node, str) and node.isspace())]


def _items(parent: Node, *tags: str) -> list[Node]:
    """Its children, where each stray one has joined the item before it."""
    items: list[Node] = []
    for child in _filled(parent.children):
        if isinstance(child, Node) and child.tag in tags:
            items.append(child)
        elif items and items[-1].tag == tags[-1]:
            items[-1].children.append(child)
        else:
            items.append(Node(tags[-1], "", [child]))
    return items


def _list(node: Node) -> Nodes:
    items = _items(node, "li")
    if items != _filled(node.children):
        node.children = [*items]
    if node.tag == "ol":
        label_once(node)
    for item in items if node.tag == "ul" else ():
        item.attributes = item.attributes and item.attributes.replace(item.only("value"), "")
    return [node]


def _definitions(node: Node) -> Nodes:
    if items := _items(node, "dt", "dd"):
        node.children = [*[Node("dt", "", [])] * (items[0].tag != "dt"), *items]
        node.children += [Node("dd", "", [])] * (items[-1].tag != "dd")
    return [node]


def _details(node: Node) -> Nodes:
    """One summary, which comes first."""
    title = next((child for child in _filled(node.children)[:1] if _tag(child) == "summary"), None)
    runs = (dissolved(child) if _tag(child) == "summary" and child is not title else [child] for child in node.children)
    node.children = [child for run in runs for child in run]
    return [node] if title else dissolved(node)


def _ruby(node: Node) -> Nodes:
    parts = "".join({"rt": "t", "rp": "p"}.get(_tag(child), "b") for child in _filled(node.children))
    if "t" in parts and parts.endswith("b") and _RUBY.fullmatch(parts + "t"):
        node.children.append(Node("rt", "", []))
    elif not _RUBY.fullmatch(parts):
        for part in (node, *node.children):
            if isinstance(part, Node) and (part is node or part.tag in ("rt", "rp")):
                part.tag = "span"
    return [node]


def _figure(node: Node) -> Nodes:
    """A figure has one caption, first or last. With more, each picture and its caption are a figure."""
    children = _filled(node.children)
    places = [at for at, child in enumerate(children) if _tag(child) == "figcaption"]
    if not places or (len(children) > 1 and places in ([0], [len(children) - 1])):
        return [node]
    groups = groupby(children, lambda child: _tag(child) == "figcaption")
    runs = [_as_one([*run]) if are_captions else [*run] for are_captions, run in groups]
    rest = runs.pop() if len(runs) % 2 else []
    node.children = [Node("figure", "", one + other) for one, other in zip(runs[::2], runs[1::2], strict=True)]
    node.children += dissolved(rest[0]) if rest and _tag(rest[0]) == "figcaption" else rest
    return dissolved(node)


def _as_one(captions: Nodes) -> Nodes:
    if len(captions) < 2:
        return captions
    return [Node(_tag(captions[0]), "", [block for caption in captions for block in dissolved(caption)])]


def _table(node: Node) -> Nodes:
    """A caption, a head, bodies and a foot, in that order. A second head or foot is a body."""
    parts = [part for part in node.children if isinstance(part, Node)]
    captions, heads, feet = ([part for part in parts if part.tag == tag] for tag in ("caption", "thead", "tfoot"))
    for part in heads[1:] + feet[:-1]:
        part.tag = "tbody"
    ordered = [*_as_one([*captions]), *heads[:1], *(part for part in parts if part.tag == "tbody"), *feet[-1:]]
    if ordered != parts:
        node.children = ordered
    return [node] if captions else _equations(node) or [node]


def _equations(table: Node) -> Nodes:
    """If it only sets formulas beside their numbers, a paragraph for each row."""
    lines: Nodes = []
    numbered = False
    for row in table.nodes("tr"):
        line: Nodes = []
        has_formula = False
        for cell in row.nodes("td", "th"):
            content = [part for child in cell.children for part in _inline(child)]
            words = "".join(part if isinstance(part, str) else part.text() for part in content if _tag(part) != "math")
            is_number = bool(_EQUATION_NUMBER.fullmatch(words))
            if cell.tag == "th" or any(map(is_block, content)) or not (is_number or _TEX.fullmatch(words)):
                return []
            numbered |= is_number
            has_formula |= bool(_filled(content)) and not is_number
            line += [" "] * bool(line and content) + content
        if line and not has_formula:
            return []
        names = (each.only("id") for each in (table, row, *row.nodes("td", "th"))[bool(lines) :])
        lines.append(Node("p", "", [*(Node("span", name, []) for name in names if name), *line]))
    return lines if numbered else []


def _inline(node: Node | str) -> Nodes:
    return node.children if isinstance(node, Node) and node.tag == "p" and not node.attributes else [node]


def _rows(node: Node) -> Nodes:
    """No cell reaches past the last row."""
    rows = [row for row in node.children if isinstance(row, Node)]
    for at, row in enumerate(rows):
        for cell in row.children:
            if isinstance(cell, Node) and cell.attributes and int(cell.get("rowspan") or 0) > len(rows) - at:
                cell.attributes = cell.attributes.replace(cell.only("rowspan"), f' rowspan="{len(rows) - at}"')
    return [node]


MENDS: dict[str, Callable[[Node], Nodes]] = {
    **dict.fromkeys(("ul", "ol"), _list),
    **dict.fromkeys(("thead", "tbody", "tfoot"), _rows),
    "dl": _definitions,
    "details": _details,
    "figure": _figure,
    "ruby": _ruby,
    "table": _table,
}
