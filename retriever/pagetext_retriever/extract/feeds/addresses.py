"""A feed will be read at pagetext's address, so its own addresses must not depend on the site's."""

import re
from html import escape, unescape

from lxml.etree import _Element as Element

from pagetext_common.urls import resolve

_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_ADDRESS_ATTRIBUTES = ("href", "url", "src", "poster", "cite", "srcset")
_ADDRESS_ELEMENTS = {"link", "comments", "url", "uri", "icon", "logo", "commentrss"}
_HTML_ELEMENTS = {"description", "encoded", "body", "fullitem"}
_TAG = re.compile(r"""<[A-Za-z](?>"[^"<]*+"|'[^'<]*+'|[^<>])*+>""")
_ATTRIBUTE = re.compile(r"""(?<=[\s"'])([\w:-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
_CANDIDATE = re.compile(r"([^\s,]\S*?)(,+(?=\s|$)|\s[^,]*|$)")
# A reader that followed one of these would get the site's short feed.
_FEED_RELATIONS = {
    "self",
    "hub",
    "next",
    "prev",
    "previous",
    "first",
    "last",
    "current",
    "prev-archive",
    "next-archive",
}


def absolute(base: str, address: str) -> str:
    """One that is absolute already keeps its spelling."""
    return address if re.match(r"\s*[A-Za-z][\w+.-]*:", address) else resolve(base, address) or address


def absolute_html(base: str, html: str) -> str:
    """Changes nothing but the relative addresses."""

    def attribute(match: re.Match[str]) -> str:
        name, value = match[1].lower(), unescape(match[2] or match[3] or match[4] or "")
        changed = _absolute_attribute(base, name, value) if name in _ADDRESS_ATTRIBUTES else value
        return match[0] if changed == value else f'{match[1]}="{escape(changed)}"'

    return _TAG.sub(lambda tag: _ATTRIBUTE.sub(attribute, tag[0]), html)


def make_absolute(root: Element, url: str) -> None:
    """No `xml:base` is added, since feedparser would resolve the ids of later entries against it."""
    todo = [(root, url)]
    while todo:
        element, base = todo.pop()
        if own := element.get(_BASE):
            element.set(_BASE, absolute(base, own))
            base = resolve(base, own) or base
        for name in _ADDRESS_ATTRIBUTES:
            if address := element.get(name):
                element.set(name, _absolute_attribute(base, name, address))
        if element.text:
            element.text = _absolute_text(base, element, element.text)
        todo += ((child, base) for child in element)


def leads_to_short_feed(element: Element, url: str) -> bool:
    if (name := local_name(element)) != "link":
        return name in ("cloud", "new-feed-url", "newlocation")
    relations = {relation.rpartition("/")[2] for relation in element.get("rel", "").lower().split()}
    return bool(relations & _FEED_RELATIONS) or (element.get("href") == url and "xml" in element.get("type", ""))


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _absolute_attribute(base: str, name: str, value: str) -> str:
    if name == "srcset":
        return _CANDIDATE.sub(lambda candidate: absolute(base, candidate[1]) + candidate[2], value)
    return value if value.startswith("#") else absolute(base, value)


def _absolute_text(base: str, element: Element, text: str) -> str:
    name, parent = local_name(element), element.getparent()
    if name in _ADDRESS_ELEMENTS and parent is not None and len(text.split()) == 1:
        # An extension's element may have such a name and another meaning: `slash:comments` is a count.
        is_core = name == "commentrss" or _namespace(element) in ("", _namespace(parent))
        return absolute(base, text) if is_core and not (name == "comments" and text.strip().isdigit()) else text
    is_html = name in _HTML_ELEMENTS or element.get("type", "").lower() in ("html", "text/html")
    return absolute_html(base, text) if is_html else text


def _namespace(element: Element) -> str:
    return str(element.tag).rpartition("}")[0]
