"""Drop what only works on the live page, and keep what such controls wrap."""

import re

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.repair.page import Page, ancestors, holds, short_text

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_PERMALINK = re.compile(r"\W{0,3}|(?:perma|anchor |copy )?link", re.IGNORECASE)


def drop_menus(root: HtmlElement) -> None:
    for menu in list(root.iter("nav")):
        if not holds(menu, "p", "h1", "main", "article", "template"):
            menu.clear(keep_tail=True)


def drop_heading_anchors(page: Page) -> None:
    for heading in page.tagged(*HEADINGS):
        for link in heading.iter("a") if len(heading) else ():
            if "#" in link.get("href", "") and _PERMALINK.fullmatch(short_text(link, 20) or "x"):
                heading.set("id", heading.get("id") or link.get("id", ""))
                page.drop(link)
    for link in page.classed("headerlink", "anchor", "header-anchor", "hash-link"):
        if _PERMALINK.fullmatch(short_text(link, 30) or "x"):
            page.drop(link)
    for link in page.classed_like("editsection", "edit-section"):
        if short_text(link, 60) and not holds(link, *HEADINGS):
            page.drop(link)


def drop_buttons(page: Page) -> None:
    """But an accordion's question, a zoomable picture and a footnote's number are also written as buttons."""
    for button in page.tagged("button"):
        parent, text = button.getparent(), short_text(button, 25)
        in_sentence = parent is not None and parent.tag == "p" and bool((button.tail or "").strip())
        titled = any(a.tag in HEADINGS for a in ancestors(button, 2)) or holds(button, *HEADINGS)
        pictured = not text and holds(button, "img")
        if not (in_sentence or titled or pictured or ("aria-expanded" in button.attrib and text is None)):
            page.drop(button)
    # An icon font draws a word such as "arrow_back" as a picture.
    for icon in page.classed_like("material-icons", "material-symbols"):
        if not len(icon):
            page.drop(icon)
