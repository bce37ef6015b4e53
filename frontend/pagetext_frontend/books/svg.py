"""A sanitised SVG picture, fitted to EPUB's schema and to e-readers: labels in HTML become text, and filters go."""

import re
import textwrap
from collections.abc import Set
from functools import partial

from lxml import etree
from lxml.etree import _Element as Element

_SVG, _XLINK = "{http://www.w3.org/2000/svg}", "http://www.w3.org/1999/xlink"
_HREF = f"{{{_XLINK}}}href"
_REFERENCE = re.compile(r"""url\(\s*['"]?#([^'")]*)['"]?\s*\)""")

_BOX, _VIEW = "x y width height", "viewBox preserveAspectRatio"
_GRADIENT = "gradientTransform gradientUnits href spreadMethod"
_OWN_ATTRIBUTES = {
    tag: set(names.split())
    for tags, names in {
        "svg": f"{_BOX} {_VIEW}",
        "g defs": "transform",
        "clipPath": "clipPathUnits transform",
        "image": f"{_BOX} href preserveAspectRatio transform",
        "circle": "cx cy r transform",
        "ellipse": "cx cy rx ry transform",
        "line": "x1 y1 x2 y2 transform",
        "path": "d transform",
        "polygon polyline": "points transform",
        "rect": f"{_BOX} rx ry transform",
        "use": f"{_BOX} href transform",
        "text": "x y dx dy lengthAdjust rotate textLength transform",
        "tspan": "x y dx dy",
        "textPath": "href startOffset",
        "linearGradient": f"x1 y1 x2 y2 {_GRADIENT}",
        "radialGradient": f"cx cy fx fy r {_GRADIENT}",
        "stop": "offset",
        "marker": f"markerHeight markerUnits markerWidth orient refX refY {_VIEW}",
        "mask": f"{_BOX} maskContentUnits maskUnits",
        "pattern": f"{_BOX} {_VIEW} href patternContentUnits patternTransform patternUnits",
        "symbol": _VIEW,
        "title desc": "",
    }.items()
    for tag in tags.split()
}
_STYLES = set(
    "clip-path clip-rule color display dominant-baseline fill fill-opacity fill-rule font-family font-size font-style "
    "font-weight marker-end marker-mid marker-start mask opacity stop-color stop-opacity stroke stroke-dasharray "
    "stroke-linecap stroke-linejoin stroke-opacity stroke-width style text-anchor visibility".split()
)
_ONLY_IN_STYLE = re.compile(r"overflow|[a-z]+(?:-[a-z]+)+")
"""Other properties, which the schema lacks or allows only on some elements."""
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_OF_LABELS = ("color", "font-size", "white-space")
_LINE_STARTS = {"br", "div", "p", "li", "tr", "h1", "h2", "h3", "h4"}
_DEFAULTS = {
    "circle": {"r": "0"},
    "ellipse": {"rx": "0", "ry": "0"},
    **{tag: {"width": "0", "height": "0"} for tag in ("rect", "image")},
    "path": {"d": ""},
    "stop": {"offset": "0"},
    **{tag: {"points": ""} for tag in ("polygon", "polyline")},
}
_NOTES, _SHAPES = {"title", "desc"}, {"circle", "ellipse", "line", "path", "polygon", "polyline", "rect", "use"}
_CHILDREN: dict[str, Set[str]] = {
    **dict.fromkeys(_NOTES, frozenset()),
    **dict.fromkeys((*_SHAPES, "image", "stop"), _NOTES),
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
    "use": ("svg", "g", "image", "symbol", "text", *_SHAPES),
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
        "clipPathUnits gradientUnits maskContentUnits maskUnits patternContentUnits patternUnits": (
            "userSpaceOnUse|objectBoundingBox"
        ),
        "spreadMethod": "pad|reflect|repeat",
        "lengthAdjust": "spacing|spacingAndGlyphs",
        _SPACE: "default|preserve",
        "markerUnits": "userSpaceOnUse|strokeWidth",
        "preserveAspectRatio": "(none|xM(in|id|ax)YM(in|id|ax))( meet| slice)?",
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
    for switch in list(root.iter(f"{_SVG}switch")):
        switch.tag, switch[:] = f"{_SVG}g", switch[-1:]  # The last is for any language.
    for label in list(root.iter(f"{_SVG}foreignObject")):
        _write_as_text(label)
    _prune(root)
    _mend_references(root)
    etree.cleanup_namespaces(root, top_nsmap={"xlink": _XLINK})
    return etree.tostring(root, encoding="utf-8")


def _tag(element: Element) -> str:
    return str(element.tag).removeprefix(_SVG)


def _write_as_text(label: Element) -> None:
    """Its lines are centred in its box. draw.io's box is the whole picture, and a `div` in it gives the place."""
    pieces = []
    for event, element in etree.iterwalk(label, ("start", "end")):
        pieces.append("\n" if str(element.tag).rpartition("}")[2] in _LINE_STARTS else "")
        pieces.append(re.sub(r"\s+", " ", (element.text if event == "start" else element.tail) or ""))
    styles = [
        {name.strip(): value.strip() for name, _, value in (each.partition(":") for each in style.split(";"))}
        for style in (element.get("style", "") for element in label.iterdescendants())
    ]
    font = {name: value for style in styles for name, value in style.items() if name in _OF_LABELS}
    box = styles[0] if styles and label.get("width") == "100%" else {}
    size, width = _pixels(font.get("font-size")) or 16, _pixels(box.get("width") or label.get("width"))
    columns = max(8, int(width / size * 1.9)) if width > size and font.get("white-space") != "nowrap" else 200
    lines = [line for each in "".join(pieces).split("\n") for line in textwrap.wrap(each.strip(), columns)]
    across, down = (
        {"start": 0, "end": 1}.get(box.get(name, "").rpartition("-")[2], 0.5)
        for name in ("justify-content", "align-items")
    )
    x = _pixels(label.get("x")) + _pixels(box.get("margin-left")) + width * across
    top = _pixels(label.get("y")) + _pixels(box.get("padding-top")) + _pixels(label.get("height")) / 2
    top -= len(lines) * size * 1.2 * down
    label.tag, label[:] = f"{_SVG}g", []
    anchor = ("start", "middle", "end")[int(across * 2)]
    style = f"fill:{font.get('color', 'currentColor')};stroke:none;font-size:{size:g}px;text-anchor:{anchor}"
    for number, line in enumerate(lines):
        y = top + size * (number * 1.2 + 0.95)
        etree.SubElement(label, f"{_SVG}text", x=f"{x:g}", y=f"{y:g}", style=style).text = line


def _pixels(length: str | None) -> float:
    number = re.fullmatch(r"(-?\d{1,6}(?:\.\d{1,20})?)(?:px)?", length or "")
    return float(number[1]) if number else 0


def _prune(element: Element) -> None:
    tag = _tag(element)
    allowed = {"id"} if tag in _NOTES else {"id", _SPACE, *_STYLES, *_OWN_ATTRIBUTES[tag]}
    for name, value in element.items():
        if name not in allowed or (name in _GRAMMARS and not _GRAMMARS[name].fullmatch(value)):
            del element.attrib[name]
            if tag not in _NOTES and _ONLY_IN_STYLE.fullmatch(name):
                element.set("style", f"{name}:{value};{element.get('style', '')}")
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
        address = element.attrib.pop("href", "")
        is_embedded = _tag(element) == "image" and address.startswith("data:image/")
        if found := address if is_embedded else fragment(address[1:], _tag(element)):
            element.set(_HREF, found)
        elif _tag(element) in ("use", "textPath", "image"):
            element.tag = "misplaced"
        for name, value in element.items():
            element.set(name, _REFERENCE.sub(partial(url, name), value))
    etree.strip_elements(root, "misplaced", with_tail=False)
