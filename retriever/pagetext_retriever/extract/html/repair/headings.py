"""Headings whose rank misleads."""

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.repair.page import Page, ancestors, holds


def demote_section_headings(page: Page) -> None:
    """An h1 that opens a section of the same article is no second headline."""
    headlines: set[HtmlElement] = set()
    for heading in page.tagged("h1"):
        around = list(ancestors(heading, 8))
        article = next((box for box in around if box.tag == "article"), None)
        section = next((box for box in around if box.tag == "section"), None)
        home = article if article is not None else around[0] if section is None else next(ancestors(section, 1))
        # The next story has a date of its own.
        if home in headlines and (home is around[0] or not holds(around[0], "time")):
            heading.tag = "h2"
        headlines.add(home)
