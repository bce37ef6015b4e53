"""A diagram drawn in the page becomes a picture, in which no browser runs a script or loads anything."""

import re
from base64 import b64encode
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

DIAGRAM = "data-pagetext-diagram"
_SMALLEST = 120
_LONGEST = 300_000
_PIXELS = re.compile(r"(\d{1,5})(?:\.\d*)?(?:px)?")


def picture_diagrams(tree: LexborHTMLParser) -> None:
    for svg in tree.css("svg:not([aria-hidden=true], :is(a, button, svg, nav, footer) svg)"):
        if _is_diagram(svg) and len(markup := svg.html or "") < _LONGEST:
            title = svg.css_first("title")
            alt = svg.attributes.get("aria-label") or (title.text() if title else "")
            source = f"data:image/svg+xml;base64,{b64encode(markup.encode()).decode()}"
            if picture := LexborHTMLParser(f'<img {DIAGRAM} src="{source}" alt="{escape(alt)}">').css_first("img"):
                svg.insert_before(picture)


def _is_diagram(svg: LexborNode) -> bool:
    """An icon is small, has few shapes and no words. Labels in HTML would be lost."""
    attributes = svg.attributes
    width = _PIXELS.fullmatch(attributes.get("width") or "")
    drawn = _PIXELS.fullmatch("".join((attributes.get("viewBox") or "").replace(",", " ").split()[2:3]))
    if not (size := width or drawn) or int(size[1]) < _SMALLEST or svg.css_first("foreignObject"):
        return False
    in_figure = svg.parent is not None and svg.parent.tag == "figure" and not svg.parent.css_first("img")
    labelled = attributes.get("role") == "img" and width is not None and int(width[1]) >= 2 * _SMALLEST
    return in_figure or labelled or svg.css_first("text") is not None
