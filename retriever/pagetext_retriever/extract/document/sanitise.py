"""The last word on an article's HTML: what is not listed here does not reach a reader."""

import re

import nh3

from pagetext_retriever.extract.document import svg
from pagetext_retriever.extract.document.attributes import valid_value
from pagetext_retriever.extract.document.build import build
from pagetext_retriever.extract.document.tree import Node
from pagetext_retriever.extract.html.repair.embeds import is_player

_TAGS = set(
    "a abbr audio b bdi blockquote br caption cite code dd del details dfn dl dt em figcaption figure h1 h2 h3 h4 h5 "
    "h6 header hr i iframe img ins kbd li mark ol p pre q rp rt ruby s samp small span strong sub summary sup table "
    "tbody td tfoot th thead tr u ul var video".split()
)
_MATHML = set(
    "math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow ms mspace msqrt "
    "mstyle msub msubsup msup mtable mtd mtext mtr munder munderover semantics".split()
)
_MATHML_ATTRIBUTES = {"display", "mathvariant", "stretchy", "accent", "linethickness", "columnalign", "displaystyle"}
_ATTRIBUTES = {
    "*": {"id", "dir"},
    "a": {"href"},
    "abbr": {"title"},
    "img": {"src", "alt", "title", "width", "height"},
    "iframe": {"src", "title", "width", "height"},
    "video": {"src", "poster", "width", "height"},
    "audio": {"src"},
    "ol": {"start", "type", "reversed"},
    "li": {"value"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan", "scope"},
    "code": {"class"},
    **dict.fromkeys(_MATHML, _MATHML_ATTRIBUTES),
    "math": {"alttext", *_MATHML_ATTRIBUTES},
}
_WEB = ("http://", "https://")
_INLINE_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp|avif);base64,")
_PLAIN_LINK = re.compile(r"(?:https?://[\w./:=&?+,()~-]++)?(?:#[\w.:-]++)?(?<=.)")
"""Most links, which need no more checks."""
_LANGUAGE = re.compile(r"language-[\w+#]+")


def _filter(tag: str, name: str, value: str) -> str | None:
    if name == "href" and _PLAIN_LINK.fullmatch(value):
        return value
    if tag == "img" and name == "src" and value.startswith(svg.PREFIX):
        return svg.clean_svg_address(value)
    if name == "href":
        allowed = value.startswith((*_WEB, "#", "mailto:", "tel:"))
    elif tag == "iframe" and name == "src":
        allowed = value.startswith(_WEB) and is_player(value)
    elif name in ("src", "poster"):
        allowed = value.startswith(_WEB) or (tag == "img" and bool(_INLINE_PICTURE.match(value)))
    else:
        allowed = name != "class" or bool(_LANGUAGE.fullmatch(value))
    return valid_value(name, value) if allowed else None


_CLEANER = nh3.Cleaner(
    tags=_TAGS | _MATHML,
    clean_content_tags={"script", "style", "annotation", "annotation-xml"},
    attributes=_ATTRIBUTES,
    attribute_filter=_filter,
    url_schemes={"http", "https", "mailto", "tel", "data"},
    link_rel=None,
    set_tag_attribute_values={
        "iframe": {"sandbox": "allow-scripts allow-same-origin allow-popups"},
        "video": {"controls": ""},
        "audio": {"controls": ""},
        "details": {"open": ""},
    },
)


def sanitise(html: str) -> Node:
    return build(_CLEANER.clean(html))
