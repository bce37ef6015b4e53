"""An entry's own content: what a reader shows of it, as HTML."""

import base64
import copy
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape

from lxml import etree
from lxml.etree import _Element as Element

from pagetext_retriever.extract.feeds.addresses import local_name

_MEDIA_NAMESPACE = re.compile(r"\{[^}]*(?:/mrss|itunes|play-podcasts)", re.IGNORECASE)
_HAS_MARKUP = re.compile(r"</\w+>|<(?:br|p|img)\b[^<>]*>", re.IGNORECASE)


def of_xml_item(item: Element) -> str:
    """Its content, else its summary, else its Media RSS or iTunes description."""
    return next(filter(str.strip, map(_html, _candidates(item))), "")


def from_plain(text: str) -> str:
    return "<br>".join(escape(text.strip(), quote=False).splitlines())


def _is_media(element: Element) -> bool:
    return bool(_MEDIA_NAMESPACE.match(str(element.tag))) or element.prefix in ("media", "itunes")


def _candidates(item: Element) -> Iterator[Element]:
    own = [child for child in item if not _is_media(child)]
    for name in ("encoded", "content", "body", "fullitem", "description", "summary"):
        yield from (child for child in own if local_name(child) == name)
    media = [each for child in item if _is_media(child) for each in child.iter()]
    for name in ("description", "summary", "subtitle"):
        yield from (each for each in media if local_name(each) == name)


def _html(element: Element) -> str:
    if len(element):
        return _inline_markup(element)
    text, declared = element.text or "", element.get("type", "").lower()
    if element.get("mode") == "base64":
        with suppress(ValueError):
            text = base64.b64decode(text).decode(errors="replace")
    if _is_media(element) and not declared:  # Plain text by the standards, but often HTML.
        return text if _HAS_MARKUP.search(text) else from_plain(text)
    is_atom = local_name(element) in ("summary", "content") and "atom" in str(element.tag).lower()
    is_plain = declared in ("text", "plain", "text/plain", "xhtml") or (is_atom and "html" not in declared)
    return from_plain(text) if is_plain else text


def _inline_markup(element: Element) -> str:
    """HTML has no prefixes, and would read `<iframe/>` as a start tag."""
    root = copy.deepcopy(element)
    for each in root.iter(etree.Element):
        each.tag = str(each.tag).rpartition("}")[2].rpartition(":")[2]
    etree.cleanup_namespaces(root)
    children = (etree.tostring(child, encoding="unicode", method="html") for child in root)
    return escape(root.text or "") + "".join(children)
