"""MathML as its schema has it. Browsers draw much that the schema forbids, such as bare text or a missing operand."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

NAMESPACE = "http://www.w3.org/1998/Math/MathML"
_TOKENS = {"mi", "mn", "mo", "ms", "mtext"}
_ROWS = {"mrow", "menclose", "merror", "mpadded", "mphantom", "msqrt", "mstyle", "mtd"}
_OPERANDS = {"mspace": 0, "msubsup": 3, "munderover": 3} | dict.fromkeys(
    "mfrac mroot msub msup mover munder".split(), 2
)
_PARTS = {"mtable": "mtr", "mtr": "mtd"}
TAGS = {"math", "semantics", "mmultiscripts", "mprescripts", *_TOKENS, *_ROWS, *_OPERANDS, *_PARTS}

_BOOLEAN, _ALIGN = "true|false", "(?:left|center|right)"
_VARIANT = (
    "normal|bold|italic|bold-italic|double-struck|(?:bold-)?(?:fraktur|script|sans-serif)"
    "|sans-serif-(?:bold-)?italic|monospace"
)
_ATTRIBUTES = {
    "alttext": ({"math"}, "(?s).*"),
    "display": ({"math"}, "block|inline"),
    "mathvariant": ({"mstyle", *_TOKENS}, _VARIANT),
    "stretchy": ({"mo"}, _BOOLEAN),
    "accent": ({"mo", "mover", "munderover"}, _BOOLEAN),
    "displaystyle": ({"mstyle", "mtable"}, _BOOLEAN),
    "linethickness": ({"mfrac"}, r"thin|medium|thick|[0-9]*\.?[0-9]+(?:e[mx]|p[xt]|%)?"),
    "columnalign": ({"mtable", "mtr", "mtd"}, f"{_ALIGN}(?: {_ALIGN})*"),
}
"""The elements that may have each attribute, and its grammar."""


def valid_math(math: Element) -> Element:
    return _built("math", math, list(_children(math, "math")))


def _children(source: Element, tag: str) -> Iterator[Element]:
    for node in (source.text, *(node for child in source for node in (child, child.tail))):
        if isinstance(node, str):
            if node.strip():
                yield _built("mtext", None, [], node)
        elif node is not None:
            yield _converted(node, tag)


def _converted(source: Element, parent: str) -> Element:
    tag = str(source.tag)
    if tag in _TOKENS or not (len(source) or tag in TAGS):
        return _built(tag if tag in _TOKENS else "mtext", source, [], "".join(source.itertext()))
    if tag in _PARTS.values() and _PARTS.get(parent) != tag:
        tag = "mrow"
    children = list(_children(source, tag))
    if tag in _PARTS:
        children = [_as_part(_PARTS[tag], child) for child in children]
    elif tag == "mmultiscripts" and _are_scripts(source, len(children)):
        children = [
            _built("mprescripts", None, []) if old.tag == "mprescripts" else new
            for old, new in zip(source, children, strict=True)
        ]
    elif not (tag in _ROWS or _OPERANDS.get(tag) == len(children)):
        tag = "mrow"
    return _built(tag, source, children)


def _are_scripts(source: Element, count: int) -> bool:
    """A base, then pairs of scripts, with at most one mark between two pairs."""
    marks = [at for at, child in enumerate(source) if child.tag == "mprescripts"]
    return count == len(source) and len(marks) < 2 and all(at % 2 for at in marks) and (count - len(marks)) % 2 == 1


def _as_part(tag: str, child: Element) -> Element:
    if etree.QName(child).localname == tag:
        return child
    return _built(tag, None, [_as_part(_PARTS[tag], child) if tag in _PARTS else child])


def _built(tag: str, source: Element | None, children: list[Element], text: str | None = None) -> Element:
    element = etree.Element(f"{{{NAMESPACE}}}{tag}", nsmap={None: NAMESPACE})
    for name, value in () if source is None else source.items():
        tags, grammar = _ATTRIBUTES.get(name, ((), ""))
        if name == "id" or (tag in tags and re.fullmatch(grammar, value) and not (tag == "mtd" and " " in value)):
            element.set(name, value)
    element.text = text
    element.extend(children)
    return element
