"""Make the tree hold what a reader sees once the page's scripts and styles have run."""

import re

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.class_words import FOLDED
from pagetext_retriever.extract.html.repair.page import Page, drop, short_text

_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_SHOWN_ON_WIDE_SCREENS = re.compile(r"(?:\w:|d-\w\w-|visible-|show-)\w")
_FOR_SCREEN_READERS = (
    *("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "show-for-sr"),
    *("element-invisible", "u-visually-hidden", "a11y-hidden", "assistive-text"),
)
_HIDDEN = etree.XPath("//*/@hidden | //*/@style[contains(., 'none') or contains(., 'hidden') or contains(., 'NONE')]")
# Text past this length is folded away behind "read more" or a tab, and is for the model to judge.
_FOLDED_CHARACTERS = 400


def place_streamed_parts(page: Page) -> None:
    """React sends late parts hidden at the end of the page, and a script swaps each for its placeholder."""
    slots = {slot.get("id", ""): slot for slot in page.tagged("template")}
    if not any(name[-1:].isalnum() and ":" in name for name in slots):
        return
    for part in page.root.xpath("//*[@hidden][contains(@id, 'S:')]"):
        del part.attrib["hidden"]
        waiting = slots.get(part.get("id").replace("S:", "B:"))
        slot = slots.get(part.get("id").replace("S:", "P:"), waiting)
        if slot is None or part in slot.iterancestors():
            continue
        fallback = waiting.getnext() if waiting is not None else None
        if fallback is not None and fallback.tag != "template" and short_text(fallback, 80) is not None:
            drop(fallback)
        part.tail = None
        slot.addprevious(part)


def open_shadow_roots(page: Page) -> None:
    for template in page.tagged("template"):
        if template.get("shadowrootmode"):
            template.tag = "div"
        else:
            drop(template)


def drop_hidden(page: Page) -> None:
    for element in page.classed(*_FOR_SCREEN_READERS):
        _hide(element)
    for element in page.classed("hidden", "d-none", "is-hidden", "hide", "u-hidden"):
        if not _SHOWN_ON_WIDE_SCREENS.search(element.get("class", "")):
            _hide(element)
    for value in _HIDDEN(page.root):
        if value.lower() != "until-found" if value.attrname == "hidden" else _HIDING_STYLE.search(value):
            _hide(value.getparent())


def _hide(element: HtmlElement) -> None:
    # A lazy image is hidden until it loads, and a table needs all its cells.
    if element.tag in ("html", "body", "td", "th") or (element.tag == "img" and element.get("data-src")):
        return
    if element.tag in ("p", "span") or short_text(element, _FOLDED_CHARACTERS) is not None:
        drop(element)
    else:
        element.set("class", f"{element.get('class', '')[:300]} {FOLDED}")
