"""Make sanitised HTML follow HTML's content models, so that an e-book may hold it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

# The sanitiser writes every tag in one way, and closes each. Most blocks hold plain phrases, and are one token.
_TOKEN = re.compile(
    r"<(p|li|td|th|h[1-6]|pre|figcaption)>"
    r'((?:[^<]++|</?(?:[abi]|em|strong|code|br|su[bp])>|<(?:a href|code class)="[^"]*+">)*+)</\1>'
    r'|<(/?)(\w+)((?: [\w-]+="[^"]*+")*+)>|([^<]++|<)'
)
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ufdd0-\ufdef\ufffe\uffff]")
_ID = re.compile(r' id="[^"]*"')
_ROWSPAN = re.compile(r'(?<= rowspan=")\d+')
_RUBY = re.compile(r"(?:b*+(?:t++|p(?:tp)++))++")
"""Base text, then `rt`s that are either all between `rp`s or not."""
_VOID = frozenset(("br", "hr", "img"))
_PLAYERS = frozenset(("iframe", "video", "audio"))
_HEADINGS = frozenset(("h1", "h2", "h3", "h4", "h5", "h6"))
_PARENTS = {
    "li": ("ul", "ol"),
    **dict.fromkeys(("dt", "dd"), ("dl",)),
    **dict.fromkeys(("rt", "rp"), ("ruby",)),
    "figcaption": ("figure",),
    "summary": ("details",),
}
_TABLE_PARTS = {"caption": 0, "thead": 1, "tbody": 2, "tfoot": 3}
_BLOCKS = frozenset(
    "blockquote dd details dl dt figcaption figure header hr li ol p pre summary table td th tr ul".split()
).union(_HEADINGS, _TABLE_PARTS)
_BARRED = {
    **dict.fromkeys(("p", "pre", "ruby", "video", "audio", *_HEADINGS), _BLOCKS),
    "summary": _BLOCKS - _HEADINGS,
    **dict.fromkeys(("dt", "th"), _HEADINGS | {"header"}),
    "header": frozenset(("header",)),
    "caption": frozenset(("table", "tr", "td", "th", *_TABLE_PARTS)),
    "dfn": frozenset(("dfn",)),
    "a": frozenset(("a", "details", *_PLAYERS)),
}
"""What an element may not hold, at any depth."""
_GROUP = "group"
"""Stands for blocks that have lost the element around them. It is not written."""


@dataclass(slots=True)
class _Element:
    tag: str
    attributes: str = ""
    children: list["_Element | str"] = field(default_factory=list)
    barred: frozenset[str] = frozenset()


_Nodes = list[_Element | str]


def make_valid(html: str) -> str:
    """No text is lost: an element that is out of place gives way to its content, or gets what it lacks."""
    opened, ids = [_Element(_GROUP)], set[str]()
    for whole, content, closing, tag, attributes, text in _TOKEN.findall(_FORBIDDEN.sub("", html)):
        parent = opened[-1]
        if text:
            parent.children.append(text)
        elif closing:
            if len(opened) > 1:
                _close(opened.pop(), opened[-1])
        else:
            element = _Element(whole or tag, attributes, [content] if whole else [], parent.barred)
            if ' id="' in attributes:
                name = _id(element)
                element.attributes = attributes.replace(name, "") if name in ids else attributes
                ids.add(name)
            parent.children.append(element)
            if element.tag in parent.barred:
                _give_way(element, opened)
            if whole or tag in _VOID:
                _close(element, parent)
            else:
                element.barred = parent.barred | _BARRED[tag] if tag in _BARRED else parent.barred
                opened.append(element)
    return "".join(_written(opened[0]))


def _give_way(element: _Element, opened: list[_Element]) -> None:
    if element.tag in _PLAYERS or element.tag == "details":
        for outer in reversed(opened):
            if outer.tag == "a":
                outer.tag, outer.attributes = "span", _id(outer)
            if "a" not in outer.barred:
                break
            outer.barred -= _BARRED["a"] - _BLOCKS if "p" in outer.barred else _BARRED["a"]
        if element.tag not in opened[-1].barred:
            return
    if element.tag in _BLOCKS and "p" not in element.barred:
        element.tag, element.attributes = _GROUP, _id(element)
    else:
        if element.tag in _BLOCKS and len(opened[-1].children) > 1:
            element.children.insert(0, "<br>")
        element.tag, element.attributes = "span", _id(element)


def _close(element: _Element, parent: _Element) -> None:
    tag = element.tag
    if tag in _PARENTS and parent.tag not in _PARENTS[tag]:
        element.tag = _GROUP if tag in _BLOCKS else "span"
    if element.tag == _GROUP:
        _dissolve(element)
    elif tag in _MENDS:
        _MENDS[tag](element)
    elif tag == "img" or tag in _PLAYERS:
        element.tag = tag if ' src="' in element.attributes else ""
        element.children = [] if tag == "iframe" else element.children
    elif tag not in _BLOCKS and any(map(_is_block, element.children)):
        _dissolve(element)


def _is_block(node: _Element | str) -> bool:
    return not isinstance(node, str) and (node.tag in _BLOCKS or node.tag == _GROUP)


def _tag(node: _Element | str) -> str:
    return "" if isinstance(node, str) else node.tag


def _id(element: _Element) -> str:
    return named[0] if (named := _ID.search(element.attributes)) else ""


def _filled(nodes: _Nodes) -> _Nodes:
    return [node for node in nodes if not (isinstance(node, str) and node.isspace())]


def _dissolve(element: _Element) -> None:
    """Leaves its content, as blocks. A link goes on around each run of its text."""
    blocks: _Nodes = []
    link = _ID.sub("", element.attributes) if element.tag == "a" else ""
    anchor: _Nodes = [_Element("span", _id(element))] if _id(element) else []
    for are_blocks, group in groupby([*anchor, *element.children], _is_block):
        run = list(group)
        if are_blocks:
            blocks += run
        elif _filled(run):
            blocks.append(_Element("p", "", run))
    for block in blocks if link else ():
        if isinstance(block, _Element) and block.tag in (*_HEADINGS, "p"):
            block.children = [_Element("a", link, block.children)]
    element.tag, element.attributes, element.children = _GROUP, "", blocks


def _items(parent: _Element, tags: tuple[str, ...]) -> list[_Element]:
    """Its children, where each stray one has joined the item before it."""
    items: list[_Element] = []
    for child in parent.children:
        if isinstance(child, _Element) and child.tag in tags:
            items.append(child)
        elif _filled([child]):
            if not items or items[-1].tag != tags[-1]:
                items.append(_Element(tags[-1]))
            items[-1].children.append(child)
    return items


def _mend_list(element: _Element) -> None:
    if any(_tag(child) != "li" for child in _filled(element.children)):
        element.children = [*_items(element, ("li",))]


def _mend_definitions(element: _Element) -> None:
    if items := _items(element, ("dt", "dd")):
        term, definition = [_Element("dt")] * (items[0].tag != "dt"), [_Element("dd")] * (items[-1].tag != "dd")
        element.children = [*term, *items, *definition]


def _mend_details(element: _Element) -> None:
    titled = [*map(_tag, _filled(element.children))][:1] == ["summary"]
    summaries = [child for child in element.children if isinstance(child, _Element) and child.tag == "summary"]
    for summary in summaries[titled:]:
        _dissolve(summary)
    if not titled:
        _dissolve(element)


def _mend_ruby(element: _Element) -> None:
    parts = "".join({"rt": "t", "rp": "p"}.get(_tag(child), "b") for child in _filled(element.children))
    if "t" in parts and parts.endswith("b") and _RUBY.fullmatch(parts + "t"):
        element.children.append(_Element("rt"))
    elif not _RUBY.fullmatch(parts):
        for part in (element, *element.children):
            if isinstance(part, _Element) and (part is element or part.tag in ("rt", "rp")):
                part.tag = "span"


def _mend_figure(element: _Element) -> None:
    """A figure has one caption, first or last. With more, each picture and its caption are a figure."""
    children = _filled(element.children)
    places = [at for at, child in enumerate(children) if _tag(child) == "figcaption"]
    if not places or (len(children) > 1 and places in ([0], [len(children) - 1])):
        return
    runs = [_one_caption([*run]) if named else [*run] for named, run in groupby(children, _is_caption)]
    if len(runs) == 1:
        element.children = [child for caption in runs[0] for child in _dissolved(caption)]
        _dissolve(element)
        return
    figures = [[*one, *other] for one, other in zip(runs[::2], runs[1::2], strict=False)]
    rest = runs[-1] if len(runs) % 2 else []
    element.children = [_Element("figure", "", figure) for figure in figures]
    element.children += _dissolved(rest[0]) if rest and _is_caption(rest[0]) else rest
    _dissolve(element)


def _is_caption(node: _Element | str) -> bool:
    return _tag(node) == "figcaption"


def _one_caption(captions: _Nodes) -> _Nodes:
    if len(captions) == 1:
        return captions
    return [_Element("figcaption", "", [block for caption in captions for block in _dissolved(caption)])]


def _dissolved(node: _Element | str) -> _Nodes:
    if isinstance(node, _Element):
        _dissolve(node)
    return [node]


def _mend_table(table: _Element) -> None:
    """A caption, a head, bodies and a foot, in that order. A second head or foot is a body."""
    parts = [child for child in table.children if isinstance(child, _Element)]
    tags = [part.tag for part in parts]
    captions: _Nodes = [part for part in parts if part.tag == "caption"]
    if len(captions) > 1:
        parts = [_Element("caption", "", captions), *(part for part in parts if part.tag != "caption")]
        for caption in captions:
            _dissolved(caption)
    for part in [part for part in parts if part.tag == "thead"][1:] + [p for p in parts if p.tag == "tfoot"][:-1]:
        part.tag = "tbody"
    parts.sort(key=lambda part: _TABLE_PARTS.get(part.tag, 2))
    if tags != [part.tag for part in parts]:
        table.children = [*parts]


def _mend_rows(section: _Element) -> None:
    """No cell reaches past the last row."""
    rows = [row for row in section.children if isinstance(row, _Element)]
    for at, row in enumerate(rows):
        for cell in row.children:
            if isinstance(cell, _Element) and cell.attributes and (span := _ROWSPAN.search(cell.attributes)):
                cell.attributes = _ROWSPAN.sub(str(min(int(span[0]), len(rows) - at)), cell.attributes)


_MENDS: dict[str, Callable[[_Element], None]] = {
    **dict.fromkeys(("ul", "ol"), _mend_list),
    **dict.fromkeys(("thead", "tbody", "tfoot"), _mend_rows),
    "dl": _mend_definitions,
    "details": _mend_details,
    "figure": _mend_figure,
    "ruby": _mend_ruby,
    "table": _mend_table,
}


def _written(root: _Element) -> Iterator[str]:
    waiting: _Nodes = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
            continue
        if node.tag and node.tag != _GROUP:
            yield f"<{node.tag}{node.attributes}>"
            waiting.append("" if node.tag in _VOID else f"</{node.tag}>")
        waiting += reversed(node.children)
