"""The SVG sanitiser. It copies shapes, colours and labels into a new document: no script, and no outside reference."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping

from lxml import etree
from lxml.etree import _Element as Element

from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.extract.document.svg_styles import (
    PRESENTATION,
    REFERENCE,
    read_styles,
    safe_value,
    style_in_page,
    style_of,
)
from pagetext_retriever.extract.styles import Styles, for_media

PREFIX = "data:image/svg+xml;base64,"
_SVG, _XHTML = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xhtml"
_XLINK_HREF, _SPACE = "{http://www.w3.org/1999/xlink}href", "{http://www.w3.org/XML/1998/namespace}space"
_TAGS = {
    tag.lower(): tag
    for tag in "circle clipPath defs desc ellipse feBlend feColorMatrix feComponentTransfer feComposite "
    "feDiffuseLighting feDisplacementMap feDistantLight feDropShadow feFlood feFuncA feFuncB feFuncG feFuncR "
    "feGaussianBlur feMerge feMergeNode feMorphology feOffset fePointLight feSpecularLighting feTile feTurbulence "
    "filter foreignObject g image line linearGradient marker mask path pattern polygon polyline radialGradient rect "
    "stop svg switch symbol text textPath title tspan use".split()
}
_LABEL_TAGS = set(
    "b br code div em font h1 h2 h3 h4 hr i li ol p pre s span strong sub sup table td th tr u ul".split()
)
_LABEL_TAGS |= {"tbody", "thead"}
_NO_LABEL = set("annotation audio head iframe noscript object script select style template title video".split())
_ATTRIBUTES = PRESENTATION | set(
    "amplitude azimuth baseFrequency clipPathUnits colspan cx cy d diffuseConstant dx dy elevation exponent face "
    "filterUnits fr fx fy gradientTransform gradientUnits height in in2 intercept k1 k2 k3 k4 lengthAdjust "
    "markerHeight markerUnits markerWidth maskContentUnits maskUnits mode numOctaves offset operator orient pathLength "
    "patternContentUnits patternTransform patternUnits points preserveAspectRatio primitiveUnits r radius refX refY "
    "result rotate rowspan rx ry scale seed slope specularConstant specularExponent spreadMethod startOffset "
    "stdDeviation surfaceScale systemLanguage tableValues textLength type values viewBox width x x1 x2 "
    "xChannelSelector y y1 y2 yChannelSelector z".split()
)
_WITH_TEXT = {"text", "tspan", "textPath", "title", "desc", "foreignObject"}
_WITH_HREF = {"use", "textPath", "pattern", "filter", "linearGradient", "radialGradient"}
_ONLY_FOR_BOXES = ("background", "border", "box-", "margin", "padding", "vertical-align")
_RASTER = re.compile(r"data:image/(?:png|jpe?g|gif|webp);base64,[\w\s+/=%]*+")
_MOST_ELEMENTS, _MOST_DRAWN = 100_000, 500_000
_MOST_GROWTH, _MOST_STYLE_CHARACTERS = 20, 20_000_000
"""Of styles, which are written out on each element."""


def clean_svg(content: bytes, is_nested: bool = False) -> bytes:
    """Of a file. libxml2 refuses entities that multiply, and nesting past 256 levels."""
    # Not `collect_ids=False`: with it, libxml2 loads the DTD.
    parser = etree.XMLParser(resolve_entities="internal", remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError:
        root = None
    if root is None or root.tag not in ("svg", f"{{{_SVG}}}svg"):
        raise PageError(Code.UNREADABLE, f"The picture is damaged or cut short. {OPEN_IT}")
    styles = read_styles(for_media(sheet.text or "", sheet.get("media")) for sheet in root.iter("{*}style"))
    return _Copier(styles, len(content), is_nested).document(root, *style_of(root, styles, {}))


def clean_inline_svg(svg: Element, styles: Styles) -> bytes:
    """Of an element in a page, which has these styles."""
    return _Copier(styles, len(etree.tostring(svg)), is_nested=False).document(svg, *style_in_page(svg, styles))


def clean_svg_address(address: str, is_nested: bool = False) -> str | None:
    try:
        return PREFIX + b64encode(clean_svg(b64decode(address.removeprefix(PREFIX)), is_nested)).decode()
    except (PageError, ValueError):
        return None


class _Copier:
    def __init__(self, styles: Styles, size: int, is_nested: bool) -> None:
        self._styles, self._is_nested = styles, is_nested
        self._room = min(_MOST_STYLE_CHARACTERS, 5000 + _MOST_GROWTH * size)

    def document(self, source: Element, style: dict[str, str], variables: Mapping[str, str]) -> bytes:
        if sum(1 for _ in source.iter()) > _MOST_ELEMENTS:
            raise _too_complex()
        root = etree.Element(f"{{{_SVG}}}svg", nsmap={None: _SVG})
        try:
            self._fill(root, source, style, variables)
            _check_drawn(root)
        except RecursionError:
            raise _too_complex() from None
        return etree.tostring(root, encoding="utf-8")

    def _fill(self, copy: Element, source: Element, style: dict[str, str], variables: Mapping[str, str]) -> None:
        namespace, tag = _name(copy)
        for name, value in source.items():
            if name in ("id", _SPACE):
                copy.set(name, value)
            elif name in _ATTRIBUTES and (safe := safe_value(name, value, variables)) is not None:
                copy.set(name, safe)
                self._room -= max(0, len(safe) - len(value))
        if namespace == _SVG and (address := self._address(tag, source.get("href") or source.get(_XLINK_HREF, ""))):
            copy.set("href", address)
            self._room -= len(address)
        if namespace == _SVG and tag not in ("svg", "foreignObject"):
            # A page's rule for `*` would otherwise be repeated on every shape.
            style = {name: value for name, value in style.items() if not name.startswith(_ONLY_FOR_BOXES)}
        if style:
            copy.set("style", written := ";".join(f"{name}:{value}" for name, value in style.items()))
            self._room -= len(written)
        if self._room < 0:
            raise _too_complex()
        in_label, has_text = namespace == _XHTML or tag == "foreignObject", namespace == _XHTML or tag in _WITH_TEXT
        words, last = [source.text or ""], None
        for child in _chosen(source) if tag == "switch" else source:
            if kept := _kept_as(child, tag, in_label):
                if has_text:
                    _put_words(copy, last, words)
                last = etree.SubElement(copy, f"{{{kept[0]}}}{kept[1]}", nsmap={None: kept[0]})
                self._fill(last, child, *style_of(child, self._styles, variables))
                words = []
            words.append(child.tail or "")
        if has_text:
            _put_words(copy, last, words)

    def _address(self, tag: str, address: str) -> str | None:
        address = address.strip()
        if tag != "image":
            return address if address.startswith("#") and tag in _WITH_HREF else None
        if address.startswith(PREFIX) and not self._is_nested:
            return clean_svg_address(address, is_nested=True)
        return "".join(address.split()) if _RASTER.fullmatch(address) else None


def _name(element: Element) -> tuple[str, str]:
    namespace, _, tag = str(element.tag).lstrip("{").rpartition("}")
    return namespace, tag


def _kept_as(element: Element, parent: str, in_label: bool) -> tuple[str, str] | None:
    namespace, tag = _name(element)
    if in_label and tag != "svg":
        plain = "div" if tag in ("body", "section", "center") else "span"
        return None if tag in _NO_LABEL else (_XHTML, tag if tag in _LABEL_TAGS else plain)
    if namespace not in ("", _SVG) or element.get("requiredExtensions", _XHTML) != _XHTML:
        return None
    if tag == "a":
        return _SVG, "tspan" if parent in _WITH_TEXT else "g"
    return (_SVG, _TAGS[tag.lower()]) if tag.lower() in _TAGS else None


def _chosen(switch: Element) -> Iterator[Element]:
    """The first child that browsers can draw, after those that depend on the reader's language."""
    for child in switch:
        if (kept := _kept_as(child, "switch", in_label=False)) and kept[1] not in ("title", "desc"):
            yield child
            if "systemLanguage" not in child.attrib:
                return


def _put_words(parent: Element, after: Element | None, words: list[str]) -> None:
    if after is None:
        parent.text = "".join(words) or None
    else:
        after.tail = "".join(words) or None


def _check_drawn(root: Element) -> int:
    """Counts copies of copies, by `use`, patterns, masks or markers, with which a small file can hang its viewer."""
    targets = {element.get("id"): element for element in reversed(list(root.iterfind(".//*[@id]")))}
    sizes: dict[Element, int] = {}

    def size(element: Element) -> int:
        if element not in sizes:
            sizes[element] = 1  # Browsers do not follow a circle of references.
            if not str(element.tag).endswith("Gradient"):
                names = [element.get("href", "")[1:], *REFERENCE.findall(" ".join(element.values()))]
                sizes[element] += sum(map(size, [*element, *(targets[name] for name in names if name in targets)]))
            if (address := element.get("href", "")).startswith(PREFIX):
                sizes[element] += _check_drawn(etree.fromstring(b64decode(address.removeprefix(PREFIX))))
            if sizes[element] > _MOST_DRAWN:
                raise _too_complex()
        return sizes[element]

    return size(root)


def _too_complex() -> PageError:
    return PageError(Code.TOO_LARGE, f"The picture has too many shapes or styles to draw. {OPEN_IT}")
