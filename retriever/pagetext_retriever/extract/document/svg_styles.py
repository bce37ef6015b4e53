"""An SVG's styles, written on each element: a picture keeps no style sheet, and no value that could load anything."""

import re
from collections.abc import Collection, Iterable, Mapping

from lxml.etree import _Element as Element

from pagetext_retriever.extract.styles import Styles

_INHERITED = set("color fill font-family font-size stroke stroke-width".split())
PRESENTATION = _INHERITED | set(
    "alignment-baseline baseline-shift clip-path clip-rule color-interpolation-filters direction display "
    "dominant-baseline fill-opacity fill-rule filter flood-color flood-opacity font font-stretch font-style "
    "font-variant font-weight image-rendering letter-spacing lighting-color marker marker-end marker-mid marker-start "
    "mask mask-type opacity overflow paint-order shape-rendering stop-color stop-opacity stroke-dasharray "
    "stroke-dashoffset stroke-linecap stroke-linejoin stroke-miterlimit stroke-opacity text-anchor text-decoration "
    "text-rendering transform transform-origin unicode-bidi vector-effect visibility word-spacing writing-mode".split()
)
"""The properties that are attributes too."""
_BACKGROUND = {"background", "background-color"}
_BOX = set(
    "align-items border border-collapse border-radius box-sizing flex-direction height justify-content left "
    "line-height max-height max-width min-width overflow-wrap position r rx ry text-align top vertical-align width "
    "word-break word-wrap".split()
) | {f"{name}{side}" for name in ("margin", "padding") for side in ("", "-top", "-right", "-bottom", "-left")}
_PROPERTIES = {"--", "mix-blend-mode", "text-shadow", "text-transform", "transform-box", "white-space"}
_PROPERTIES |= PRESENTATION | _BACKGROUND | _BOX
_PLACE_IN_PAGE = _BOX | {"display", "opacity", "transform", "visibility"}

_FUNCTION = re.compile(r"(?<![\w-])([\w-]*+)\((#?)")
_SAFE_FUNCTIONS = {""} | set(
    "blur brightness calc circle clamp color color-mix contrast drop-shadow ellipse grayscale hsl hsla hue-rotate hwb "
    "inset invert lab lch light-dark linear-gradient matrix max min oklab oklch opacity polygon rgb rgba rotate "
    "saturate scale scalex scaley sepia skew skewx skewy translate translate3d translatex translatey".split()
)
REFERENCE = re.compile(r"""url\(\s*+['"]?[^#'"()]*+#([^'"()]*+)['"]?\s*+\)""", re.IGNORECASE)
_VARIABLE = re.compile(r"var\(\s*+(--[\w-]++)\s*+(?:,((?>[^()]++|\([^()]*+\))*+))?\)")
_FONT_FACE = re.compile(r"@font-face\s*+\{[^{}]*+\}")
_LONGEST_VALUE, _MOST_VARIABLES = 2000, 32


def read_styles(sheets: Iterable[str], names: Collection[str] = ()) -> Styles:
    # An embedded font could use up all that is read of the sheets.
    return Styles((_FONT_FACE.sub("", sheet) for sheet in sheets), _PROPERTIES, names)


def safe_value(name: str, value: str, variables: Mapping[str, str]) -> str | None:
    """With its variables filled in. None if one has no value, or if it could name anything outside the picture."""
    for _ in range(_MOST_VARIABLES):
        if "var(" not in value or len(value) > _LONGEST_VALUE or not (used := _VARIABLE.search(value)):
            break
        if (found := variables.get(used[1].lower(), used[2])) is None:
            # It may be set in a linked sheet, and a line with no colour would vanish.
            return "currentColor" if name == "stroke" else None
        value = value[: used.start()] + found.strip() + value[used.end() :]
    if "(" in value:
        value = REFERENCE.sub(r"url(#\1)", value)
        if any(each[0] != "url(#" and each[1].lower() not in _SAFE_FUNCTIONS for each in _FUNCTION.finditer(value)):
            return None
    return None if "\\" in value else value


def style_of(
    element: Element, styles: Styles, variables: Mapping[str, str]
) -> tuple[dict[str, str], Mapping[str, str]]:
    """Its safe declarations, and the variables that hold within it."""
    declared = styles.of(element)
    if own := {name: value for name, value in declared.items() if name.startswith("--")}:
        variables = {**variables, **own}
    values = {name: safe_value(name, value, variables) for name, value in declared.items() if name not in own}
    return {name: value for name, value in values.items() if value}, variables


def style_in_page(svg: Element, styles: Styles) -> tuple[dict[str, str], Mapping[str, str]]:
    """As `style_of`, with what it inherits. It takes the page's background along, or light words would vanish."""
    inherited: dict[str, str] = {}
    variables: Mapping[str, str] = {}
    for ancestor in reversed(list(svg.iterancestors())):
        style, variables = style_of(ancestor, styles, variables)
        for name, value in style.items():
            if value in ("inherit", "transparent", "none") and name not in ("fill", "stroke"):
                continue
            if name in _BACKGROUND:
                inherited["background"] = value
            elif name in _INHERITED and name not in svg.attrib and (name != "font-size" or value.endswith("px")):
                inherited[name] = value
    style, variables = style_of(svg, styles, variables)
    return inherited | {name: value for name, value in style.items() if name not in _PLACE_IN_PAGE}, variables
