"""The HTML of a mail. All that its reader would see is the article, so nothing is chosen."""

import re

from lxml import etree
from lxml.html import HtmlElement

from pagetext_common.urls import resolve
from pagetext_retriever.extract.html.blocks import cut
from pagetext_retriever.extract.html.clues import terms
from pagetext_retriever.extract.html.emit import emit
from pagetext_retriever.extract.html.parse import drop_unread, parse
from pagetext_retriever.extract.html.repair import repair
from pagetext_retriever.extract.mail.rows import drop_share_buttons, join_figure_rows
from pagetext_retriever.extract.styles import Styles, for_media

_HIDING = re.compile(r"(?<![\w-])(?:display:none|visibility:hidden|opacity:0(?![.\d]))")
_NO_ROOM = re.compile(r"(?<![\w-])(?:max-)?(?:height|width):0(?![.\d])")
_TINY_TEXT = re.compile(r"(?<![\w-])font-size:(?:0(?![.\d])|1px)")
_SLIVER = re.compile(r"(?<![\w-])(?:max-)?(?:height|width):[012](?:px)?(?![\w.%])")
_BEACON = re.compile(r"/(?:open|opened|pixel|beacon)(?:\.(?:gif|php|aspx))?(?:\?|$)|/track/open\b", re.IGNORECASE)
_HIDING_PROPERTIES = ("display", "visibility", "opacity", "overflow", "height", "max-height", "width", "max-width")
# Newsletters pad their preview with these.
_FILLER = " \u034f\u200c\u200d\u2060\xad"
_UNSEEN = "pagetext-unseen"
# A page's repairs would drop these with their words.
_PLAIN_TAGS = {"nav": "div", "button": "span", "noscript": "div"}


def whole_html(source: str, base: str, title: str, id_prefix: str = "") -> str:
    root = parse(source, whole=True)
    base = resolve(base, next((each.get("href") for each in root.iter("base")), None)) or base
    _drop_unseen(root)
    drop_unread(root)
    for element in list(root.iter(*_PLAIN_TAGS)):
        element.tag = _PLAIN_TAGS[str(element.tag)]
    for element in root.iter():
        # In mail, a class such as "hide" is for narrow screens only.
        if element.tag not in ("pre", "code"):
            element.attrib.pop("class", "")
    for table in filter(_lays_out, root.iter("table")):
        table.set("role", "presentation")
    drop_share_buttons(root)
    join_figure_rows(root)
    repair(root)
    layout = cut(root)
    kept = [block for block in layout.blocks if block.media or not block.text or block.text.strip(_FILLER)]
    for first in layout.texts[:1] if len(layout.texts) > 1 else ():
        if first.box.tag in ("h1", "h2") and title and terms(first.text) == terms(title):
            kept = [block for block in kept if block is not first]
    return emit(layout, kept, None, base, id_prefix)


def _drop_unseen(root: HtmlElement) -> None:
    """The preview line, the copy for narrow screens, and the pictures that report an opening."""
    styles = Styles(
        (for_media(sheet.text or "", sheet.get("media")) for sheet in root.iter("style")), _HIDING_PROPERTIES
    )
    for element in root.xpath("body//*"):
        style = "".join(element.get("style", "").lower().split())
        values = styles.of(element) if element.get("class") or element.get("id") else {}
        if (
            _hides(";".join(map(":".join, values.items())).lower() or style)
            or (not len(element) and _TINY_TEXT.search(style) and element.tag != "img")
            or (element.tag == "img" and _is_pixel(element, style))
        ):
            element.tag = _UNSEEN
    etree.strip_elements(root, _UNSEEN, with_tail=False)


def _hides(style: str) -> bool:
    return bool(_HIDING.search(style) or ("overflow:hidden" in style and _NO_ROOM.search(style)))


def _is_pixel(image: HtmlElement, style: str) -> bool:
    sides = [image.get(side, "").strip().removesuffix("px") for side in ("width", "height")]
    if _SLIVER.search(style) or not {"0", "1", "2"}.isdisjoint(sides):
        return True
    return not any(sides) and not image.get("alt") and _BEACON.search(image.get("src", "")) is not None


def _lays_out(table: HtmlElement) -> bool:
    """Some templates write their columns as <th>, so that is no sign of data here."""
    if table.find("thead") is not None or table.find("caption") is not None:
        return False
    return len(table.findall("*/tr")) < 2 or next(table.iterdescendants("table"), None) is not None
