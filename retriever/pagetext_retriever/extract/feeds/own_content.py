"""An entry's own content: what a reader shows of it, as HTML."""

import re
from collections.abc import Iterator
from html import escape

from lxml import etree
from lxml.etree import _Element as Element


def of_xml_item(item: Element) -> str:
    """Its content, else its summary, else its Media RSS or iTunes description."""
    return next(filter(str.strip, map(_html, _candidates(item))), "")


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _candidates(item: Element) -> Iterator[Element]:
    for name in ("encoded", "content", "description", "summary"):
        yield from (child for child in item if _name(child) == name and not child.get("url"))


def _html(element: Element) -> str:
    if len(element):
        return re.sub(r"<(/?)\w+:", r"<\1", etree.tostring(element, encoding="unicode", with_tail=False))
    is_plain = _name(element) in ("summary", "content") and "html" not in element.get("type", "")
    return escape(element.text or "") if is_plain else element.text or ""
