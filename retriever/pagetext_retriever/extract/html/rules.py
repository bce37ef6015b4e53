"""A site's rule, applied to a page. Read metadata and links before `strip`: rules often strip what they name."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from lxml import etree
from lxml.html import HtmlElement

from pagetext_common.urls import resolve
from pagetext_retriever.site_rules import Link, Rule

_STRIPPED = "pagetext-stripped"
_PIECES = etree.XPath(".//node()[self::br or self::text()[not(parent::script or parent::style)]]", smart_strings=False)
_MEDIA = ("img", "video", "audio", "iframe")


def replace_strings(rule: Rule, text: str) -> str:
    for old, new in rule.replacements:
        text = text.replace(old, new)
    return text


def strip(rule: Rule, root: HtmlElement) -> None:
    for expression in rule.strip:
        _remove(root, _matches(root, expression))
    if rule.strip_id_or_class:
        _remove(root, list(_named(rule, root)))
    if parts := rule.strip_image_src:
        _remove(root, [image for image in root.iter("img") if any(part in image.get("src", "") for part in parts)])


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


def _remove(root: HtmlElement, matches: Iterable[HtmlElement | str]) -> None:
    marked = False
    for match in matches:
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


def _named(rule: Rule, root: HtmlElement) -> Iterator[HtmlElement]:
    """Names match by substring, so "sidebar" also meets "has-sidebar" around the article. That one is spared."""
    lineages = [{element, *element.iterancestors()} for element in body(rule, root)]
    wrappers = set.intersection(*lineages) if lineages else set()
    for element in root.iter():
        names = f"{element.get('id', '')}\n{element.get('class', '')}"
        searched = names.split() if element in wrappers else names
        if len(names) > 1 and any(name in searched for name in rule.strip_id_or_class):
            yield element


def _has_content(element: HtmlElement) -> bool:
    return bool(_text(element)) or next(element.iter(*_MEDIA), None) is not None


def _text(match: HtmlElement | str, *attributes: str) -> str:
    """An element's first attribute of those named, or else its words."""
    if isinstance(match, HtmlElement):
        stated = next(filter(None, map(match.get, attributes)), None)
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
