"""A diagram drawn in the page becomes a picture, in which no browser runs a script or loads anything."""

import re
from base64 import b64encode
from contextlib import suppress
from html import escape

from lxml import etree
from lxml.etree import _Element as Element
from selectolax.lexbor import LexborHTMLParser, LexborNode

from pagetext_common.errors import PageError
from pagetext_retriever.extract.document.svg import PREFIX, clean_inline_svg
from pagetext_retriever.extract.document.svg_styles import REFERENCE, read_styles
from pagetext_retriever.extract.styles import for_media

DIAGRAM = "data-pagetext-diagram"
_SMALLEST = 120
_LONGEST, _LONGEST_TOGETHER = 300_000, 3_000_000
_PIXELS = re.compile(r"(\d{1,5})(?:\.\d*)?(?:px)?")
_NAME = re.compile(r"[a-zA-Z][a-zA-Z\d-]*")
_ATTRIBUTE_NAMES = {"xlink:href": "href", "xml:space": "{http://www.w3.org/XML/1998/namespace}space"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LINKED = re.compile(r'href="#([^"]*)"')


def picture_diagrams(tree: LexborHTMLParser) -> None:
    found = list(filter(_is_diagram, tree.css("svg:not([aria-hidden=true], :is(a, button, svg, nav, footer) svg)")))
    if not found:
        return
    shared = {node.id: node for node in reversed(tree.css("svg [id]"))}
    copies, room = [], _LONGEST_TOGETHER
    for svg in found:
        if room > 0 and len(markup := svg.html or "") < _LONGEST:
            borrowed = _borrowed(markup, {node.id for node in svg.css("[id]")}, shared)
            room -= len(markup) + sum(len(node.html or "") for node in borrowed)
            with suppress(RecursionError):
                copies.append((svg, _in_its_place(svg, borrowed)))
    names = {"*", ":root"}
    for element in (element for _, copy in copies for element in copy.getroottree().iter()):
        names |= {str(element.tag), f"#{element.get('id')}", *(f".{name}" for name in element.get("class", "").split())}
    styles = read_styles((for_media(sheet.text(), sheet.attributes.get("media")) for sheet in tree.css("style")), names)
    for svg, copy in copies:
        with suppress(PageError):
            source = PREFIX + b64encode(clean_inline_svg(copy, styles)).decode()
            title = svg.css_first("title")
            alt = svg.attributes.get("aria-label") or (title.text() if title else "")
            if picture := LexborHTMLParser(f'<img {DIAGRAM} src="{source}" alt="{escape(alt)}">').css_first("img"):
                svg.insert_before(picture)


def _borrowed(markup: str, own: set[str | None], shared: dict[str | None, LexborNode]) -> list[LexborNode]:
    """The symbols, gradients and the like that it takes from the page's other SVG elements."""
    nodes, todo, room = [], [markup], _LONGEST
    while todo and room > 0:
        for name in (*_LINKED.findall(markup := todo.pop()), *REFERENCE.findall(markup)):
            if name in shared and name not in own and room > 0:
                own.add(name)
                nodes.append(shared[name])
                todo.append(shared[name].html or "")
                room -= len(todo[-1])
    return nodes


def _in_its_place(svg: LexborNode, borrowed: list[LexborNode]) -> Element:
    """A copy within bare copies of its ancestors, which selectors may name."""
    inner = copy = _copied(svg)
    if borrowed:
        etree.SubElement(copy, "defs").extend([_copied(node) for node in borrowed])
    ancestor = svg.parent
    while ancestor is not None and ancestor.is_element_node:
        (outer := _bare(ancestor)).append(inner)
        inner, ancestor = outer, ancestor.parent
    return copy


def _copied(node: LexborNode) -> Element:
    copy, last = _bare(node), None
    for child in node.iter(include_text=True):
        if child.is_element_node:
            copy.append(last := _copied(child))
        elif child.is_text_node and last is None:
            copy.text = (copy.text or "") + _NOT_XML.sub("", child.text())
        elif child.is_text_node and last is not None:
            last.tail = (last.tail or "") + _NOT_XML.sub("", child.text())
    return copy


def _bare(node: LexborNode) -> Element:
    copy = etree.Element(node.tag if node.tag and _NAME.fullmatch(node.tag) else "unknown")
    for name, value in node.attributes.items():
        if name in _ATTRIBUTE_NAMES or (_NAME.fullmatch(name) and name != "xmlns"):
            copy.set(_ATTRIBUTE_NAMES.get(name, name), _NOT_XML.sub("", value or ""))
    return copy


def _is_diagram(svg: LexborNode) -> bool:
    """An icon is small, has few shapes and no words."""
    attributes = svg.attributes
    width = _PIXELS.fullmatch(attributes.get("width") or "")
    drawn = _PIXELS.fullmatch("".join((attributes.get("viewBox") or "").replace(",", " ").split()[2:3]))
    if not (size := width or drawn) or int(size[1]) < _SMALLEST:
        return False
    in_figure = svg.parent is not None and svg.parent.tag == "figure" and not svg.parent.css_first("img")
    labelled = attributes.get("role") == "img" and width is not None and int(width[1]) >= 2 * _SMALLEST
    return in_figure or labelled or any(label.text().strip() for label in svg.css("text, foreignObject"))
