"""A cleaned SVG picture, as EPUB's schema has it. What goes is what browsers pass over, so it looks the same."""

import re
from collections.abc import Set
from functools import partial

from lxml import etree
from lxml.etree import _Element as Element

_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "http://www.w3.org/1999/xlink"
_HREF = f"{{{_XLINK}}}href"
_REFERENCE = re.compile(r"""url\(\s*['"]?#([^'")]*)['"]?\s*\)""")

_BOX, _VIEW = "x y width height", "viewBox preserveAspectRatio"
_GRADIENT = "gradientTransform gradientUnits href"
_OWN_ATTRIBUTES = {
    tag: set(names.split())
    for tags, names in {
        "svg": f"{_BOX} {_VIEW}",
        "g defs clipPath": "transform",
        "circle": "cx cy r transform",
        "ellipse": "cx cy rx ry transform",
        "line": "x1 y1 x2 y2 transform",
        "path": "d transform",
        "polygon polyline": "points transform",
        "rect": f"{_BOX} rx ry transform",
        "use": f"{_BOX} href transform",
        "text": "x y dx dy transform",
        "tspan": "x y dx dy",
        "textPath": "href",
        "linearGradient": f"x1 y1 x2 y2 {_GRADIENT}",
        "radialGradient": f"cx cy r {_GRADIENT}",
        "stop": "offset",
        "marker": f"markerHeight markerUnits markerWidth orient refX refY {_VIEW}",
        "mask": _BOX,
        "pattern": f"{_BOX} {_VIEW} href patternUnits",
        "symbol": _VIEW,
        "title desc": "",
    }.items()
    for tag in tags.split()
}
_NOT_STYLES = set().union(*_OWN_ATTRIBUTES.values())
_DEFAULTS = {
    "circle": {"r": "0"},
    "ellipse": {"rx": "0", "ry": "0"},
    "rect": {"width": "0", "height": "0"},
    "path": {"d": ""},
    "stop": {"offset": "0"},
    **{tag: {"points": ""} for tag in ("polygon", "polyline")},
}
_NOTES, _SHAPES = {"title", "desc"}, {"circle", "ellipse", "line", "path", "polygon", "polyline", "rect", "use"}
_CHILDREN: dict[str, Set[str]] = {
    **dict.fromkeys(_NOTES, frozenset()),
    **dict.fromkeys((*_SHAPES, "stop"), _NOTES),
    **dict.fromkeys(("linearGradient", "radialGradient"), _NOTES | {"stop"}),
    **dict.fromkeys(("tspan", "textPath"), _NOTES | {"tspan"}),
    "text": _NOTES | {"tspan", "textPath"},
    "clipPath": _NOTES | _SHAPES | {"text"},
}
_IN_CONTAINERS = set(_OWN_ATTRIBUTES) - {"stop", "tspan", "textPath"}
_WITH_TEXT = {"text", "tspan", "textPath", *_NOTES}
_TARGETS = {
    **dict.fromkeys(("fill", "stroke"), ("linearGradient", "radialGradient", "pattern")),
    "clip-path": ("clipPath",),
    "use": ("svg", "g", "symbol", "text", *_SHAPES),
}
"""What an attribute's `url()`, or an element's `href`, may lead to."""
_GRAMMARS = {
    name: re.compile(grammar)
    for names, grammar in {
        "fill-rule clip-rule": "evenodd|nonzero",
        "visibility": "visible|hidden|collapse",
        "display": "none|inline|block",
        "stroke-linecap": "butt|round|square",
        "stroke-linejoin": "miter|round|bevel",
        "text-anchor": "start|middle|end",
        "font-style": "normal|italic|oblique",
        "font-weight": "normal|bold|bolder|lighter|[1-9]00",
        "dominant-baseline": "auto|ideographic|alphabetic|hanging|mathematical|central|middle|text-(after|before)-edge",
        "gradientUnits patternUnits": "userSpaceOnUse|objectBoundingBox",
        "markerUnits": "userSpaceOnUse|strokeWidth",
        "preserveAspectRatio": "(none|xM(in|id|ax)YM(in|id|ax))( meet| slice)?",
        "font": "(?!)",  # It works only within `style`.
    }.items()
    for name in names.split()
}


def valid_svg(content: bytes) -> bytes | None:
    try:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False, remove_comments=True))
    except etree.XMLSyntaxError:
        return None
    if root.tag != f"{_SVG}svg":
        return None
    _prune(root)
    _mend_references(root)
    etree.cleanup_namespaces(root, top_nsmap={"xlink": _XLINK})
    return etree.tostring(root, encoding="utf-8")


def _tag(element: Element) -> str:
    return str(element.tag).removeprefix(_SVG)


def _prune(element: Element) -> None:
    tag = _tag(element)
    for name, value in element.items():
        is_foreign = name in _NOT_STYLES - _OWN_ATTRIBUTES[tag] or (tag in _NOTES and name != "id")
        if is_foreign or (name in _GRAMMARS and not _GRAMMARS[name].fullmatch(value)):
            del element.attrib[name]
    element.attrib.update(_DEFAULTS.get(tag, {}) | dict(element.items()))
    for child in element:
        if _tag(child) in _CHILDREN.get(tag, _IN_CONTAINERS):
            _prune(child)
        else:
            child.tag = "misplaced"
        child.tail = child.tail if tag in _WITH_TEXT else None
    element.text = element.text if tag in _WITH_TEXT else None
    etree.strip_elements(element, "misplaced", with_tail=False)


def _mend_references(root: Element) -> None:
    """Ids are numbered afresh. A reference is dropped if it leads nowhere, or to the wrong kind of element."""
    targets: dict[str, Element] = {}
    for element in root.iter():
        if (name := element.attrib.pop("id", None)) and name not in targets:
            element.set("id", f"i{len(targets)}")
            targets[name] = element

    def fragment(name: str, user: str) -> str:
        target = targets.get(name)
        return (
            f"#{target.get('id')}" if target is not None and _tag(target) in _TARGETS.get(user, [_tag(target)]) else ""
        )

    def url(user: str, reference: re.Match[str]) -> str:
        return f"url({found})" if (found := fragment(reference[1], user)) else "none"

    for element in root.iter():
        if found := fragment(element.attrib.pop("href", "")[1:], _tag(element)):
            element.set(_HREF, found)
        elif _tag(element) in ("use", "textPath"):
            element.tag = "misplaced"
        for name, value in element.items():
            element.set(name, _REFERENCE.sub(partial(url, name), value))
    etree.strip_elements(root, "misplaced", with_tail=False)
