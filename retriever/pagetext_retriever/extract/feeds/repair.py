"""Makes a feed's XML well-formed, as leniently as feedparser reads it. libxml2's own recovery loses text and entries.

The DOCTYPE goes, so no entity of its is ever expanded or fetched. So do stylesheets and other instructions.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from html import unescape
from html.entities import html5
from xml.parsers import expat

from feedparser.mixin import _FeedParserMixin
from w3lib.encoding import html_to_unicode

_LETTER = "A-Za-z_\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u037f-\u1fff\u3001-\ud7ff"
_NAME = f"[{_LETTER}][{_LETTER}0-9.-]*+(?::[{_LETTER}][{_LETTER}0-9.-]*+)?"
_TOKEN = re.compile(
    rf"""<!\[CDATA\[(?P<cdata>.*?)(?:\]\]>|\Z) | <!--.*?(?:-->|\Z) | <[?!][^<>]*+>
    | <(?P<closes>/?)(?P<name>{_NAME})(?=[\s/>])(?P<rest>(?>"[^"<]*+"|'[^'<]*+'|[^<>])*+)>
    | (?P<text>[^<]++|<)""",
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(rf"""(?<![^\s"'])({_NAME})\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S++))""")
_REFERENCE = re.compile(r"&(?:#(\d{1,8});|#[xX]([0-9a-fA-F]{1,8});|(\w{1,32};))?")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_RESERVED = re.compile(r"^http://www\.w3\.org/(?:XML/1998/namespace|2000/xmlns/)$")
_PAGE_PARTS, _ENTRIES = {"html", "head", "body"}, {"item", "entry"}
_VOID = ("br", "hr", "img", "input", "meta", "wbr", "col", "embed", "param", "area")
_NAMESPACES = {prefix: name for name, prefix in reversed(_FeedParserMixin.namespaces.items())}


def decoded(content: bytes, content_type: str = "", url: str | None = None) -> str:
    """As a browser decodes a page. Blank lines must not hide the XML declaration."""
    return html_to_unicode(content_type, content.lstrip(), url=url)[1].lstrip("\ufeff \t\r\n")


def well_formed(source: str, roots: set[str]) -> str | None:
    """None if its root element is none of these."""
    source = _FORBIDDEN.sub("", source)
    tokens = _TOKEN.finditer(source)
    root = next((t for t in tokens if (t["name"] or "").rpartition(":")[2].lower() in roots | _PAGE_PARTS), None)
    if root is None or root["name"].lower() in _PAGE_PARTS or not _is_element_name(root["name"]):
        return None
    attributes, prefixes = _attributes(root["rest"]), set[str]()
    void = {name for name in _VOID if f"</{name}>" not in source}
    inside = "".join(_balanced(tokens, root["name"].lower(), void, prefixes))
    prefixes.update(name.partition(":")[0] for name in (root["name"], *attributes) if ":" in name)
    for prefix in sorted(prefixes - {"xml", "xmlns"}):
        if f"xmlns:{prefix}" not in attributes:
            attributes[f"xmlns:{prefix}"] = _NAMESPACES.get(prefix, "urn:x-undeclared:" + prefix.encode().hex())
    return f"<{root['name']}{_written(attributes)}>{inside}</{root['name']}>"


def _balanced(tokens: Iterator[re.Match[str]], root: str, void: set[str], prefixes: set[str]) -> Iterator[str]:
    """Adds to `prefixes` those that are used where no element within the root declares them."""
    stack: list[list[str]] = []  # Each open element's name, then its declarations.
    in_force: Counter[str] = Counter()

    def close(name: str | None) -> Iterator[str]:
        while stack:
            last, *declarations = stack.pop()
            in_force.subtract([last.lower(), *declarations])
            yield f"</{last}>"
            if last.lower() == name:
                break

    for token in tokens:
        name, folded = token["name"], (token["name"] or "").lower()
        if token["text"]:
            yield _escaped(token["text"])
        elif token["cdata"]:
            yield f"<![CDATA[{token['cdata']}]]>"
        elif token["closes"] and in_force[folded]:
            yield from close(folded)
        elif token["closes"] and folded == root:
            break
        elif name and not token["closes"] and _is_element_name(name):
            if folded in _ENTRIES and stack and stack[-1][0] == name:
                yield from close(folded)
            attributes = _attributes(token["rest"])
            declarations = [each for each in attributes if each.startswith("xmlns:")]
            stack.append([name, *declarations])
            in_force.update([folded, *declarations])
            used = (each.partition(":")[0] for each in (name, *attributes) if ":" in each)
            prefixes.update(prefix for prefix in used if not in_force[f"xmlns:{prefix}"])
            yield f"<{name}{_written(attributes)}>"
            if token["rest"].rstrip().endswith("/") or folded in void:
                yield from close(folded)
    yield from close(None)


def _attributes(source: str) -> dict[str, str]:
    pairs = ((name, "".join(value)) for name, *value in _ATTRIBUTE.findall(source.rstrip().removesuffix("/")))
    found = ((name, "".join(value.split()) if name.startswith("xmlns") else value) for name, value in pairs)
    return {name: _escaped(value).replace('"', "&quot;") for name, value in found if _is_allowed(name, value)}


def _is_allowed(name: str, value: str) -> bool:
    """Namespaces in XML reserves two prefixes and their addresses, and lets no prefix be declared as empty."""
    if name.partition(":")[0] != "xmlns":
        return _is_name(name)
    is_reserved = name in ("xmlns:xml", "xmlns:xmlns") or _RESERVED.search(unescape(value))
    return _is_name(name) and not is_reserved and bool(_escaped(value) or name == "xmlns")


def _is_element_name(name: str) -> bool:
    return _is_name(name) and not name.startswith("xmlns:")


@lru_cache(maxsize=1024)
def _is_name(name: str) -> bool:
    """By XML 1.0's fourth edition, which expat and Go still follow. It allows fewer letters than libxml2 does."""
    try:
        expat.ParserCreate().Parse("<a " + " ".join(f'{part}=""' for part in set(name.split(":"))) + "/>", True)
    except expat.ExpatError:
        return False
    return True


def _written(attributes: dict[str, str]) -> str:
    return "".join(f' {name}="{value}"' for name, value in attributes.items())


def _escaped(text: str) -> str:
    return _REFERENCE.sub(_reference, text).replace("<", "&lt;").replace(">", "&gt;")


def _reference(match: re.Match[str]) -> str:
    decimal, hexadecimal, name = match.groups()
    if decimal or hexadecimal:
        number = int(decimal) if decimal else int(hexadecimal, 16)
        return f"&#{number};" if number <= 0x10FFFF and not _FORBIDDEN.match(chr(number)) else ""
    return "".join(f"&#{ord(each)};" for each in html5[name]) if name in html5 else f"&amp;{name or ''}"
