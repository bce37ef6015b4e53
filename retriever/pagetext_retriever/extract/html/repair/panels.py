"""Tabs and slides: a page shows one at a time, and a reader gets them all."""

from itertools import islice, zip_longest

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.repair.page import Page, ancestors, mark_part, short_text
from pagetext_retriever.extract.html.repair.visibility import hidden, show

_MOST_TABS = 20


def open_tabs(page: Page) -> None:
    named = [*page.with_role("tabpanel"), *page.classed("tab-pane", "tab-panel", "tabpanel", "tabbed-block")]
    for first in _one_for_each_parent([*named, *hidden(page)]):
        panels = _twins(first)
        if not 1 < len(panels) <= _MOST_TABS or not ((labels := _labels(panels)) or first in named):
            continue
        for panel, label in zip_longest(panels, labels):
            show(panel)
            mark_part(panel)
            if label is not None:
                line = panel.makeelement("p")
                etree.SubElement(line, "strong").text = short_text(label, 60)
                line.tail, panel.text = panel.text, None
                panel.insert(0, line)
                page.drop(label)


def open_slides(page: Page) -> None:
    for first in _one_for_each_parent([*page.classed_like("slide", "carousel-item"), *hidden(page)]):
        slides = _twins(first)
        sources = {image.get("src") for slide in slides for image in islice(slide.iter("img"), 1)}
        if len(slides) > 1 and len(sources) > len(slides) / 2 + 0.5 and all(map(_is_slide, slides)):
            for slide in slides:
                show(slide)
                mark_part(slide)


def _is_slide(element: HtmlElement) -> bool:
    """A picture and perhaps its caption. One that leads to another page is a teaser."""
    leads = any(not link.get("href", "#").endswith(("jpg", "jpeg", "png", "webp", "#")) for link in element.iter("a"))
    return element.tag != "img" and not leads and short_text(element, 400) is not None


def _one_for_each_parent(elements: list[HtmlElement]) -> list[HtmlElement]:
    boxes = (element for element in reversed(elements) if element.tag in ("div", "section", "li", "figure"))
    return list({element.getparent(): element for element in boxes}.values())


def _twins(element: HtmlElement) -> list[HtmlElement]:
    """It, and the siblings that are marked up like it."""
    parent, role, names = element.getparent(), element.get("role"), set(element.get("class", "").split())

    def is_like(other: HtmlElement) -> bool:
        theirs = other.get("class", "").split()
        return other.get("role") == role and bool(role or names.intersection(theirs) or not (names or theirs))

    return [] if parent is None else [other for other in parent.iterchildren(str(element.tag)) if is_like(other)]


def _labels(panels: list[HtmlElement]) -> list[HtmlElement]:
    """A row of as many short controls, just before the panels."""
    for start in (panels[0], *ancestors(panels[0], 2)):
        for sibling in islice(start.itersiblings(preceding=True), 2):
            bar = sibling
            while len(bar) == 1:
                bar = bar[0]
            tabs = [tab for tab in bar if tab.tag in ("li", "button", "a", "label") or tab.get("role") == "tab"]
            links = (link.get("href", "#") for link in bar.iter("a"))
            if len(tabs) == len(panels) and all(short_text(t, 60) for t in tabs) and all("#" in to for to in links):
                return tabs
    return []
