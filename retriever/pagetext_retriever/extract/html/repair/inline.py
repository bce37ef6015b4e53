"""Words and emphasis that only a script or a style sheet shows rightly."""

import re

import orjson
from lxml import etree

from pagetext_retriever.extract.html.repair.page import Page, ancestors, become, short_text

_MASKED_LINK = re.compile(r"/cdn-cgi/l/email-protection#([0-9a-f]+)$")
_EMPTY_IN_TEXT = etree.XPath("descendant::p/*[not(node())][self::span or self::a]")
_NAMES = ("name", "label", "display-name", "displayName", "username", "user", "value", "text")
_BOLD = re.compile(r"font-weight\s*:\s*(?:bold|[6-9]00)", re.IGNORECASE)
_PLAIN = re.compile(r"font-weight\s*:\s*(?:normal|[1-4]00)", re.IGNORECASE)
_ITALIC = re.compile(r"font-style\s*:\s*italic", re.IGNORECASE)
_RUNNING_TEXT = ("p", "pre", "code", "math")


def unmask_addresses(page: Page) -> None:
    """Cloudflare hides whatever holds an at sign, by XOR with its first byte."""
    for element in page.having("data-cfemail"):
        for link in ancestors(element, 2):
            if masked := _MASKED_LINK.search(link.get("href", "")):
                link.set("href", f"mailto:{_unmasked(masked[1])}")
        if text := _unmasked(element.get("data-cfemail")):
            become(element, "span", text)


def _unmasked(digits: str | None) -> str:
    if not digits or not re.fullmatch(r"(?:[0-9a-fA-F]{2}){2,500}", digits):
        return ""
    key, *masked = bytes.fromhex(digits)
    return _printable(bytes(byte ^ key for byte in masked).decode(errors="replace"))


def name_mentions(page: Page) -> None:
    """An empty element in a sentence, which a script fills with a name from its attributes."""
    for element in _EMPTY_IN_TEXT(page.root):
        mention = any("mention" in f"{name}{value}".lower() for name, value in element.items())
        stated = [_fields(value) for name, value in element.items() if name.startswith("data-")]
        if mention:
            stated.append({name.removeprefix("data-").removeprefix("mention-"): v for name, v in element.items()})
        names = (fields.get(key) for fields in stated for key in (_NAMES if mention else _NAMES[:1]))
        if (name := next((n for n in names if isinstance(n, str) and 0 < len(n) < 100), None)) and element.tail:
            element.text = _printable(name)


def _fields(value: str) -> dict[str, object]:
    try:
        return dict(orjson.loads(value)) if value.startswith("{") else {}
    except orjson.JSONDecodeError:
        return {}


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))


def name_styled_emphasis(page: Page) -> None:
    """As word processors export it."""
    for element, style in page.styles:
        if "font-" not in style or element.tag not in ("span", "b", "strong", "font") or not element.get("style"):
            continue
        if element.tag in ("b", "strong"):
            element.tag = "span" if _PLAIN.search(style) else element.tag
        elif tags := [tag for tag, pattern in (("strong", _BOLD), ("em", _ITALIC)) if pattern.search(style)]:
            element.tag = tags[0]
            if len(tags) == 2 and not len(element):
                etree.SubElement(element, "em").text, element.text = element.text, None


def part_labels(page: Page) -> None:
    """A style sheet sets a field's name apart from its type. In a sentence, touching spans are one word."""
    for left in page.tagged("span"):
        if left.tail or (right := left.getnext()) is None or right.tag != "span":
            continue
        if left.get("class") == right.get("class") or any(a.tag in _RUNNING_TEXT for a in ancestors(left, 6)):
            continue
        one, other = short_text(left, 80) or "", short_text(right, 80) or ""
        if len(one) > 1 and len(other) > 1 and (one[-1] + other[0]).isascii() and (one[-1] + other[0]).isalnum():
            left.tail = " "
