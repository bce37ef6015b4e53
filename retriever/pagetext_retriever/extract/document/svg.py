"""An inlined SVG picture, reduced to shapes and words: no scripts, and no reference to anything outside it."""

import binascii
import re
from base64 import b64decode, b64encode

import nh3

PREFIX = "data:image/svg+xml;base64,"
_TAGS = set(
    "circle clipPath defs desc ellipse g line linearGradient marker mask path pattern polygon polyline radialGradient "
    "rect stop svg symbol text textPath title tspan use".split()
)
_STYLES = set(
    "clip-path clip-rule color dominant-baseline fill fill-opacity fill-rule font font-family font-size font-style "
    "font-weight marker-end marker-mid marker-start mask opacity stop-color stop-opacity stroke stroke-dasharray "
    "stroke-linecap stroke-linejoin stroke-opacity stroke-width text-anchor transform visibility display".split()
)
_SHAPES = set(
    "cx cy d dx dy gradientTransform gradientUnits height href id markerHeight markerUnits markerWidth offset orient "
    "patternUnits points preserveAspectRatio r refX refY rx ry style viewBox width x x1 x2 y y1 y2".split()
)
_OUTSIDE = re.compile(r"url\((?!['\"]?#)|\\|//|image-set", re.IGNORECASE)
_TAG = re.compile(r'<\w+(?: [\w:-]+="[^"]*")*>')


def _filter(_tag: str, name: str, value: str) -> str | None:
    return None if _OUTSIDE.search(value) or "<" in value or (name == "href" and value[:1] != "#") else value


_CLEANER = nh3.Cleaner(
    tags=_TAGS,
    clean_content_tags={"script", "style", "foreignObject", "metadata"},
    attributes={"*": _STYLES | _SHAPES},
    attribute_filter=_filter,
    filter_style_properties=_STYLES,
    link_rel=None,
)


def clean_svg(address: str) -> str | None:
    try:
        markup = _CLEANER.clean(b64decode(address[len(PREFIX) :]).decode(errors="replace")).strip()
    except (binascii.Error, ValueError):
        return None
    if not (markup.startswith("<svg") and markup.endswith("</svg>")):
        return None
    # As a file it is XML, which wants a namespace and knows no &nbsp;.
    markup = _TAG.sub(lambda tag: tag[0].replace(" xlink:href=", " href="), markup).replace("&nbsp;", "\xa0")
    return PREFIX + b64encode(f'<svg xmlns="http://www.w3.org/2000/svg"{markup[4:]}'.encode()).decode()
