"""Drop what only works on the live page, and keep what such controls wrap."""

import re

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.repair.page import Page, ancestors, short_text

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_PERMALINK = re.compile(r"\W{0,3}|(?:perma|anchor |copy )?link", re.IGNORECASE)


def drop_menus(root: HtmlElement) -> None:
    for menu in list(root.iter("nav")):
        if next(menu.iter("p", "h1", "main", "article", "template"), None) is None:
            menu.clear(keep_tail=True)


def drop_heading_anchors(page: Page) -> None:
    for heading in page.tagged(*HEADINGS):
        for link in heading.iter("a"):
            if "#" in link.get("href", "") and _PERMALINK.fullmatch(short_text(link, 20) or "x"):
                heading.set("id", heading.get("id") or link.get("id", ""))
                page.drop(link)
    for link in page.classed("headerlink", "mw-editsection", "anchor", "header-anchor", "hash-link"):
        text = short_text(link, 30)
        if text and (link.get("class") == "mw-editsection" or _PERMALINK.fullmatch(text)):
            page.drop(link)


def drop_buttons(page: Page) -> None:
    """But an accordion's question, a zoomable picture and a footnote's number are also written as buttons."""
    for button in page.tagged("button"):
        parent, text = button.getparent(), short_text(button, 25)
        in_sentence = parent is not None and parent.tag == "p" and bool((button.tail or "").strip())
        titled = any(a.tag in HEADINGS for a in ancestors(button, 2)) or next(button.iter(*HEADINGS), None) is not None
        pictured = not text and next(button.iter("img"), None) is not None
        if not (in_sentence or titled or pictured or ("aria-expanded" in button.attrib and text is None)):
            page.drop(button)


def drop_icon_words(page: Page) -> None:
    """An icon font draws a word such as "arrow_back" as a picture."""
    for icon in page.classed_like("material-icons", "material-symbols"):
        if not len(icon):
            page.drop(icon)
