"""From a page's text to the tree that a browser would build."""

import re

from lxml import etree
from lxml.html import HtmlElement, HTMLParser
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError

from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.extract.html.diagrams import picture_diagrams
from pagetext_retriever.extract.styles import for_media

_SCRIPTS = 'script:not([type*="ld+json" i], [type^="math/" i], body [src]:empty)'
# Submenus can be half of a page, and nothing reads them.
_UNREAD = f"{_SCRIPTS}, style, svg, option, nav li > ul, nav li > div:not(:first-child), ul.sub-menu, ul.dropdown-menu"
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\f"))
_FORM_FEED = bytes.maketrans(b"\f", b" ")
_STYLE = re.compile(r"<(?i:style)([^<>]*+)>([^<]*+(?><(?!/(?i:style))[^<]*+)*+)")
_MEDIA = re.compile(r"""\smedia=["']([^"']*)""")


class _Parser(HTMLParser):
    """A tree keeps its parser, so this is where it keeps its source."""

    source = ""


def parse(text: str, *, whole: bool = False) -> HtmlElement:
    """lexbor mends the markup as browsers do; alone, lxml loses text on broken pages. lxml then offers XPath.

    `whole` keeps what only a site's rule reads, until `drop_unread`.
    """
    try:
        # With events, each option of a select makes lexbor walk all the others.
        mended = LexborHTMLParser(text.encode(errors="replace"), options=LexborDocumentOptions.WO_EVENTS)
    except SelectolaxError:
        raise MemoryError from None  # No markup is invalid to it.
    picture_diagrams(mended)
    for node in () if whole else mended.css(_UNREAD):
        node.decompose(recursive=False)
    # lxml reads these characters, but refuses to store them again.
    markup = (mended.html or "").replace("\ufffe", "").replace("\uffff", "").encode().translate(_FORM_FEED, _CONTROLS)
    parser = _Parser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False)
    parser.source = text
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    root: HtmlElement = etree.fromstring(markup, parser)
    if parser.error_log.filter_from_fatals():
        raise PageError(Code.UNREADABLE, f"The page nests its elements more than 2,048 levels deep. {OPEN_IT}")
    return root


def style_sheets(root: HtmlElement) -> list[str]:
    """From the source, since few pages need them and carrying them in the tree would cost every page."""
    sheets = _STYLE.findall(getattr(root.getroottree().parser, "source", ""))
    return [for_media(sheet, "".join(_MEDIA.findall(attributes))) for attributes, sheet in sheets]


def drop_unread(root: HtmlElement) -> None:
    for script in root.iter("script"):
        if not script.get("type", "").startswith("math/"):
            script.text = None
    etree.strip_elements(root, "style", "svg", "option", with_tail=False)
