"""Make the tree hold what a reader sees once the page's scripts and styles have run."""

import re
from itertools import islice

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import PART
from pagetext_retriever.extract.html.class_words import FOLDED, bits, of_mark, of_names
from pagetext_retriever.extract.html.repair.page import Page, ancestors, holds, short_text

_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_SHOWN_ON_WIDE_SCREENS = re.compile(r"(?:\w:|d-\w\w-|visible-|show-)\w")
_FOR_SCREEN_READERS = (
    *("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "show-for-sr"),
    *("element-invisible", "u-visually-hidden", "a11y-hidden", "assistive-text"),
)
_HIDING_CLASSES = ("hidden", "d-none", "is-hidden", "hide", "u-hidden")
_TITLES = ("h2", "h3", "h4", "button", "input")
_OUT_OF_SIGHT = re.compile(r"(?<![\w-])(?:(?:opacity|height|max-height)\s*:\s*0(?![.\d])|(?:left|top)\s*:\s*-\d{3})")
_DIALOG = bits("dialog")
_AUTHOR_POPUP = re.compile(
    r"(?<!\S)(?!has-|with-)(?=\S*(?:author|contrib|affil))\S*(?:tooltip|pop-?(?:up|over)|flyout)", re.I
)
# Text past this length is folded away behind "read more" or a tab, and is for the model to judge.
_FOLDED_CHARACTERS = 400


def open_templates(page: Page) -> None:
    """A shadow root is shown. React sends late parts hidden, and a script swaps each for its empty template."""
    templates = page.tagged("template")
    slots = {slot.get("id", ""): slot for slot in templates if ":" in slot.get("id", "")}
    for part in page.having("hidden") if slots else ():
        if "S:" not in (name := part.get("id", "")):
            continue
        del part.attrib["hidden"]
        waiting = slots.get(name.replace("S:", "B:"))
        slot = slots.get(name.replace("S:", "P:"), waiting)
        if slot is None or part in slot.iterancestors():
            continue
        fallback = waiting.getnext() if waiting is not None else None
        if fallback is not None and fallback.tag != "template" and short_text(fallback, 80) is not None:
            page.drop(fallback)
        part.tail = None
        slot.addprevious(part)
    for template in templates:
        if template.get("shadowrootmode"):
            template.tag = "div"
        else:
            page.drop(template)


def hidden(page: Page) -> list[HtmlElement]:
    if page.hidden is None:
        named = ((element, element.get("class", "")) for element in page.classed(*_HIDING_CLASSES))
        page.hidden = [element for element, names in named if names and not _SHOWN_ON_WIDE_SCREENS.search(names)]
        page.hidden += [e for e in page.having("hidden") if e.get("hidden", "until-found").lower() != "until-found"]
        page.hidden += [e for e, style in page.styles if ("none" in style or "hidden" in style) and is_hidden(e)]
    return page.hidden


def is_hidden(element: HtmlElement) -> bool:
    return "hidden" in element.attrib or _HIDING_STYLE.search(element.get("style", "")) is not None


def is_dialog(box: HtmlElement) -> bool:
    """By its name, or as a titled box that ends in a button to accept or close it."""
    return _is_named_dialog(box) or (_ends_in_button(box) and opens_with_title(box))


def _is_named_dialog(box: HtmlElement) -> bool:
    marks = of_mark(f"<{box.tag!s}>") | of_mark(f"role={box.get('role')}")
    names = of_names(box.get("class", "")) | of_names(box.get("id", ""))
    return bool((marks | names) & _DIALOG) or "aria-modal" in box.attrib or "popover" in box.attrib


def _ends_in_button(box: HtmlElement) -> bool:
    for _ in range(4):
        box = box[-1] if len(box) and box.tag != "button" else box
    return box.tag in ("button", "input") or box.get("href") == "#"


def opens_with_title(box: HtmlElement) -> bool:
    first = next((part for part in islice(box.iter(), 12) if len((part.text or "").strip()) > 1), box)
    return any(
        part.tag in ("h1", "h5", "h6", "header", "strong", "b", *_TITLES) for part in (first, *ancestors(first, 1))
    )


def show(element: HtmlElement) -> None:
    for name in ("hidden", "style", "aria-hidden"):
        element.attrib.pop(name, "")
    element.set("class", " ".join(name for name in element.get("class", "").split() if name not in _HIDING_CLASSES))


def drop_author_popups(page: Page) -> None:
    """The card that opens over a name. What opens it is named alike, but is short."""
    for box in page.classed_like("tooltip", "popup", "pop-up", "popover", "flyout"):
        named = _AUTHOR_POPUP.search(box.get("class", "")[:300]) and not holds(box, "h1", "h2", "article")
        if named and len(box) and short_text(box, 40) is None and short_text(box, 2000):
            page.drop(box)


def drop_hidden(page: Page) -> None:
    # A lazy image is hidden until it loads, and a table needs all its cells.
    elements = [
        element
        for element in [*page.classed(*_FOR_SCREEN_READERS), *hidden(page)]
        if element.tag not in ("html", "body", "td", "th")
        and not (element.tag == "img" and element.get("data-src"))
        and PART not in element.attrib
    ]
    headline = next(page.root.iter("h1"), None)
    around = [] if headline is None else list(ancestors(headline, 4))
    story, body = _visible_story(around, set(elements))
    for element in [*elements, *_closed_dialogs(story, body)]:
        text = "" if element.tag in ("p", "span") else short_text(element, _FOLDED_CHARACTERS)
        if text is None:
            folded = story is None or _continues(element, story, body)
        else:
            folded = story is None and len(text.encode()) > 150 and _is_most_of(element.getparent(), around, text)
        if folded:
            element.set("class", f"{element.get('class', '')[:300]} {FOLDED}")
        else:
            page.drop(element)


def _visible_story(
    around: list[HtmlElement], unseen: set[HtmlElement]
) -> tuple[HtmlElement, HtmlElement] | tuple[None, None]:
    """The nearest box around the headline that shows two paragraphs, and the box of the second of those."""
    for box in around:
        shown = (p for p in islice(box.iter("p"), 30) if unseen.isdisjoint(p.iterancestors()))
        if len(prose := list(islice((p for p in shown if short_text(p, 80) is None), 2))) == 2:
            return box, next(prose[1].iterancestors())
    return None, None


def _continues(box: HtmlElement, story: HtmlElement, body: HtmlElement | None) -> bool:
    """Whether long hidden text may be the rest of a visible story, and not a dialog or an agreement."""
    above = set(box.iterancestors())
    if story not in above:
        return not holds(box, *_TITLES)
    if body not in above:
        return not (_is_named_dialog(box) or opens_with_title(box) or _ends_in_button(box))
    # Among the paragraphs, a titled box is a section if it has a twin or a control beside it.
    beside = [other for other in (box.getprevious(), box.getnext()) if other is not None]
    alone = box.getparent() is body and all(other.tag == "p" and other.find("a") is None for other in beside)
    return not (is_dialog(box) or (alone and opens_with_title(box)))


def _closed_dialogs(story: HtmlElement | None, body: HtmlElement | None) -> list[HtmlElement]:
    """Boxes of text beside the story's paragraphs that are out of sight by other means than `hidden` knows."""
    if story is None or body is None:
        return []
    holders = {body, *body.iterancestors()}
    return [
        box
        for parent in {story, body}
        for box in parent.iterchildren("div", "section", "aside", "dialog", "form")
        if box not in holders
        and PART not in box.attrib
        and _is_closed(box)
        and short_text(box, _FOLDED_CHARACTERS) is None
    ]


def _is_closed(box: HtmlElement) -> bool:
    if box.tag == "dialog" or box.get("role") == "dialog":
        return "open" not in box.attrib
    if box.get("aria-hidden") == "true" or "inert" in box.attrib or "popover" in box.attrib:
        return _is_named_dialog(box) or (opens_with_title(box) and not box.get("role"))
    if _is_named_dialog(box):
        return opens_with_title(box) and holds(box, "button")
    # A section that fades in as the page scrolls has such a style too.
    return _OUT_OF_SIGHT.search(box.get("style", "")) is not None and is_dialog(box)


def _is_most_of(parent: HtmlElement | None, around: list[HtmlElement], text: str) -> bool:
    """Whether the text is all that stands under the headline: a short article that waits for a script."""
    return parent is not None and parent in around and short_text(parent, 2 * len(text)) is not None
