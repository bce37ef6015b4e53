"""From a page's text to its tree."""

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

from pagetext_common.errors import Code, PageError


def parse(text: str) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False)
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    root = etree.fromstring(text.encode(errors="replace"), parser) if text.strip() else None
    if not isinstance(root, HtmlElement):
        raise PageError(Code.NO_CONTENT, "The page is empty.")
    return root
