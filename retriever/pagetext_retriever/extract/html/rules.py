"""A site's rule, applied to a page. Read metadata and links before `strip`: rules often strip what they name."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from lxml import etree
from lxml.html import HtmlElement

from pagetext_common.urls import resolve
from pagetext_retriever.extract.html.choose.site_body import Hint
from pagetext_retriever.extract.html.sparing import ProtectedProse
from pagetext_retriever.site_rules import Line, Link, Rule, xpath

_STRIPPED = "pagetext-stripped"
_PIECES = etree.XPath(".//node()[self::br or self::text()[not(parent::script or parent::style)]]", smart_strings=False)
_NAMED = "//*[@id or @class]"
_UNREAD = re.compile(r"(?<![@\w'\"-])(?:script|style|svg|option|nav)\b(?![\w'\"-])|-menu")
_TEXT_BOXES = "div p section aside header footer figure figcaption blockquote li table h1 h2 h3 h4".split()
_MEDIA = ("img", "video", "audio", "iframe")


def replace_strings(rule: Rule, text: str) -> str:
    for old, new in rule.replacements:
        text = text.replace(old, new)
    return text


def reads_scripts(rule: Rule) -> bool:
    """Whether an expression may need what parsing leaves out."""
    links = (part or "" for link in rule.next_page_link + rule.single_page_link for part in link)
    hints = (expression for _, expression in rule.hints)
    return any(map(_UNREAD.search, (*rule.body, *rule.title, *rule.author, *rule.date, *rule.strip, *links, *hints)))


def hint(rule: Rule, root: HtmlElement) -> Hint | None:
    """What a public rule says. Boxes of text that it strips stay in the tree, since the model reads a page whole."""
    if not rule.hints:
        return None
    hinted, unwanted = rule.hinted(), list[HtmlElement]()
    for found in _stripped(hinted, root):
        boxes = {match for match in found if isinstance(match, HtmlElement) and _is_text_box(match)}
        unwanted += boxes
        _remove(root, [match for match in found if match not in boxes])
    return Hint(body(hinted, root), unwanted)


def _is_text_box(element: HtmlElement) -> bool:
    return next(element.iter(*_TEXT_BOXES), None) is not None and any(map(str.strip, element.itertext()))


def strip(rule: Rule, root: HtmlElement) -> None:
    for found in _stripped(rule, root):
        _remove(root, found)
    if parts := rule.strip_image_src:
        _remove(root, [image for image in root.iter("img") if any(part in image.get("src", "") for part in parts)])


def _stripped(rule: Rule, root: HtmlElement) -> Iterator[list[HtmlElement | str]]:
    """What each line strips."""
    if not (rule.strip or rule.strip_id_or_class):
        return
    article = ProtectedProse(root, body(rule, root))
    for expression in rule.strip:
        yield article.spare(_matches(root, expression), expression)
    names = [(element, f"{element.get('id', '')}\n{element.get('class', '')}") for element in root.xpath(_NAMED)]
    for part in rule.strip_id_or_class:
        named = [(element, name) for element, name in names if part in name]
        accidental = {element for element, name in named if part not in name.split()}
        yield article.spare([element for element, _ in named], part, accidental)


def found_by(line: Line, source: str, root: HtmlElement) -> list[str] | None:
    """What one line matches on its own, if it is a line that matches."""
    match line.directive:
        case "find_string" | "replace_string":
            return [line.value] * source.count(line.value) if line.value in source or line.directive[0] == "f" else None
        case "strip_id_or_class":
            found = root.xpath("//*[contains(@id, $part) or contains(@class, $part)]", part=line.value.strip("'\""))
        case "strip_image_src":
            found = root.xpath("//img/@src[contains(., $part)]", part=line.value.strip("'\""))
        case "http_header" | "prune" | "autodetect_on_failure":
            return None
        case _:
            found = _matches(root, xpath(line.value))
    return [
        f"<{each.tag!s}> {_text(each, 'content', 'href')}" if isinstance(each, HtmlElement) else each for each in found
    ]


def body(rule: Rule, root: HtmlElement) -> list[HtmlElement]:
    """The article's elements in the page's order, or none if the rule does not find it."""
    for expression in rule.body:
        elements = [match for match in _matches(root, expression) if isinstance(match, HtmlElement)]
        matched = set(elements)
        outermost = [element for element in elements if matched.isdisjoint(element.iterancestors())]
        if any(map(_has_content, outermost)):
            return outermost
    return []


def title(rule: Rule, root: HtmlElement) -> str | None:
    return next(iter(_texts(root, rule.title, "content")), None)


def authors(rule: Rule, root: HtmlElement) -> list[str]:
    return _texts(root, rule.author, "content")


def date(rule: Rule, root: HtmlElement) -> str | None:
    """As the page writes it."""
    return next(iter(_texts(root, rule.date, "datetime", "content")), None)


def next_page(rule: Rule, root: HtmlElement, base: str) -> str | None:
    return next(_addresses(root, rule.next_page_link, base), None)


def single_page(rule: Rule, root: HtmlElement, base: str) -> str | None:
    return next(_addresses(root, rule.single_page_link, base), None)


def _evaluate(root: HtmlElement, expression: str) -> object:
    try:
        return root.xpath(expression)
    except (etree.XPathError, ValueError):
        # Unknown functions and prefixes compile, and cutting a string may split a character.
        return None


def _matches(root: HtmlElement, expression: str) -> list[HtmlElement | str]:
    result = _evaluate(root, expression)
    found = result if isinstance(result, list) else [result]
    return [match for match in found if isinstance(match, HtmlElement | str)]


def _remove(root: HtmlElement, found: Iterable[HtmlElement | str]) -> None:
    marked = False
    for match in found:
        if isinstance(match, HtmlElement):
            if match is not root and match.tag != "body":
                match.tag, marked = _STRIPPED, True
        elif isinstance(match, etree._ElementUnicodeResult) and (owner := match.getparent()) is not None:
            if match.attrname:
                with suppress(KeyError, ValueError):  # HTML allows attribute names that lxml cannot spell.
                    del owner.attrib[match.attrname]
            elif match.is_tail:
                owner.tail = None
            else:
                owner.text = None
    # Unlike drop_tree, this keeps the text after an element even when it holds control characters.
    if marked:
        etree.strip_elements(root, _STRIPPED, with_tail=False)


def _has_content(element: HtmlElement) -> bool:
    return (element.tag != "script" and bool(_text(element))) or next(element.iter(*_MEDIA), None) is not None


def _text(match: HtmlElement | str, *attributes: str) -> str:
    """An element's first attribute of those named, or else its words."""
    if isinstance(match, HtmlElement):
        stated = next(filter(None, map(match.get, attributes)), match.text if match.tag == "script" else None)
        match = stated or "".join(piece if isinstance(piece, str) else " " for piece in _PIECES(match))
    return " ".join(match.split())


def _texts(root: HtmlElement, expressions: Iterable[str], *attributes: str) -> list[str]:
    """The distinct texts of the first expression that gives any."""
    for expression in expressions:
        if texts := [text for match in _matches(root, expression) if (text := _text(match, *attributes))]:
            return list(dict.fromkeys(texts))
    return []


def _addresses(root: HtmlElement, links: Iterable[Link], base: str) -> Iterator[str]:
    for link in links:
        if link.condition is None or _evaluate(root, link.condition):
            for match in _matches(root, link.xpath):
                url = resolve(base, _reference(match))
                if url and url.partition("#")[0] != base.partition("#")[0]:
                    yield url


def _reference(match: HtmlElement | str) -> str | None:
    if isinstance(match, HtmlElement):
        return match.get("href")
    # A text node is a link's label, which would pass for a relative address.
    return None if isinstance(match, etree._ElementUnicodeResult) and (match.is_text or match.is_tail) else str(match)
