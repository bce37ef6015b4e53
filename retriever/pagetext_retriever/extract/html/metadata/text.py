"""Short, clean strings from whatever a page holds."""

import html
import re
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ufffe\uffff\ud800-\udfff]")
_TAG = re.compile(r"</?(?:a|b|i|p|em|strong|span|br|div|sup|sub)(?:\s[^<>]*=[^<>]*)?\s?/?>")
_ENTITY = re.compile(r"&(?:amp;)?#?\w{1,10};")
_WORD = re.compile(r"[^\W_]+")
_UNSEEN = frozenset({"script", "style", "svg", "template", "noscript", "select", "textarea", "head"})
_INLINE = frozenset({"a", "abbr", "b", "code", "em", "font", "i", "mark", "span", "strong", "sub", "sup", "time"})


def tidy(text: str, limit: int = 1000) -> str:
    text = " ".join(text[: limit * 4].split())
    return (text if text.isprintable() else " ".join(_UNPRINTABLE.sub("", text).split()))[:limit]


def clean(value: object, limit: int = 1000) -> str:
    """A declared value as plain text: publishers leave entities and tags in attributes and in JSON."""
    if not isinstance(value, str):
        return ""
    if "&" not in value and "<" not in value:
        return tidy(value[:4000], limit)
    # The slice also keeps a numeric entity under the number of digits that int() accepts.
    return tidy(_TAG.sub("", html.unescape(html.unescape(value[:4000]))), limit)


def decoded(text: str) -> str:
    """Shown text less the entities of a second escaping. Only whole ones count, so `&copy=1` stays."""
    return tidy(_ENTITY.sub(lambda entity: clean(f"({entity[0]})")[1:-1], text)) if "&" in text else text


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def key(text: str) -> str:
    """What two spellings of one name have in common."""
    return "".join(words(text))


def lines_of(element: HtmlElement, *, gap: str = "", most: int = 6) -> list[str]:
    """The first lines that an element shows, with `gap` around its inline children.

    The walk is bounded, so that nested candidates stay cheap.
    """
    if not len(element):
        return [] if element.tag in _UNSEEN or not (line := tidy((element.text or "")[:2000])) else [line]
    lines: list[str] = []
    line = ""
    for event, node in islice(walk := etree.iterwalk(element, events=("start", "end")), 160):
        tag = node.tag
        if tag in _INLINE:
            line += gap
        elif line.strip():
            lines.append(tidy(line))
            line = ""
            if len(lines) == most:
                break
        if event == "end":
            line += (node.tail or "")[:2000] if node is not element else ""
        elif tag in _UNSEEN:
            walk.skip_subtree()
        else:
            line += (node.text or "")[:2000]
    return list(filter(None, [*lines, tidy(line)]))


def text_before(element: HtmlElement) -> str:
    """The last few words before an element, in its own line or in the cell that labels it."""
    previous, parent = element.getprevious(), element.getparent()
    if previous is None and parent is not None and parent.tag in ("dd", "td"):
        previous = parent.getprevious()
    if previous is not None:
        before = (previous.tail or "").strip() or (None if len(previous) else previous.text)
    else:
        before = None if parent is None else parent.text
    return (before or "").rstrip()[-30:]


def text_of(element: HtmlElement, gap: str = "") -> str:
    return " ".join(lines_of(element, gap=gap, most=20))
