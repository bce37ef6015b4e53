"""Make each code listing one <pre> that holds the code and nothing else."""

import re
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import PART
from pagetext_retriever.extract.html.repair.page import Page, ancestors, become, mark_part, short_text, text_before

_GUTTERS = (
    *("linenos", "lineno", "linenodiv", "gutter", "rouge-gutter", "line-numbers-rows", "line-number", "line-num"),
    *("linenumber", "line_numbers", "hljs-ln-numbers", "blob-num", "crayon-nums", "ln", "lnt", "gl", "cm-gutters"),
    *("react-syntax-highlighter-line-number", "line-numbers", "codemirror-gutter-wrapper"),
)
_LISTINGS = ("syntaxhighlighter", "crayon-main", "js-file-line-container", "hljs-ln", "cm-content", "codemirror-code")
_LINE_CLASS = re.compile(r"(?:^|[\s_-])line(?:$|[\s_])", re.IGNORECASE)
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight-source|highlight|brush)[-:] ?([a-zA-Z][\w+#]{0,20})")
_FILE_NAME = re.compile(r"[\w./\\~@\[\]-]*(?:\.[a-zA-Z]\w{0,11}|[a-z]file|/[\w-]+)")
_PREFORMATTED = re.compile(r"white-space\s*:\s*pre\s*(?:;|$)")


def name_listings(page: Page) -> None:
    """Code that only a style sheet lays out."""
    for element in [*page.classed(*_LISTINGS), *page.tagged("xmp", "listing")]:
        if next(element.iter("pre"), None) is None or "codemirror-code" in element.get("class", "").lower():
            element.tag = "pre"
    for code in page.tagged("code"):
        parent = code.getparent()
        if parent is None or any(above.tag == "pre" for above in ancestors(code, 6)):
            continue
        alone = len(parent) == 1 and not ((parent.text or "") + (code.tail or "")).strip()
        lines = "\n" in code.text_content().strip() or next(code.iter("br", "div"), None) is not None
        if lines and (alone or _PREFORMATTED.search(code.get("style", ""))) and parent.tag not in ("td", "li", "a"):
            code.tag = "pre"


def drop_line_numbers(page: Page) -> None:
    for gutter in page.classed(*_GUTTERS):
        near_code = gutter.tag in ("td", "pre") or any(a.tag in ("pre", "code") for a in ancestors(gutter, 6))
        beside = gutter.getnext()
        if (near_code or (beside is not None and beside.tag == "pre")) and _only_numbers(gutter):
            page.drop(gutter)
    for listing in page.tagged("pre"):
        cell = next((parent for parent in ancestors(listing, 3) if parent.tag == "td"), None)
        if cell is not None and cell.getnext() is not None and cell.getprevious() is None and _only_numbers(cell):
            page.drop(cell)


def drop_counting_numbers(page: Page) -> None:
    """Whatever their class: elements that each open a line, and count up."""
    for listing in page.tagged("pre"):
        numbers = [
            element
            for element in listing.iter("span", "div", "td", "a")
            if (element.text or "").strip().isdecimal() and len(element.text or "") < 9 and _opens_line(element)
        ]
        counts = [int(element.text or 0) for element in numbers]
        beside_code = any((number.tail or "").strip() or number.getnext() is not None for number in numbers)
        lone = len(numbers) == 1 and (counts != [1] or getattr(numbers[0].getnext(), "tag", "") != "div")
        if beside_code and not lone and counts == list(range(counts[0], counts[0] + len(counts))):
            for number in numbers if _touch_code(numbers) else ():
                page.drop(number)


def _opens_line(element: HtmlElement) -> bool:
    before = text_before(element)
    return not len(element) and (before.endswith("\n") or (not before and element.getprevious() is None))


def _touch_code(numbers: list[HtmlElement]) -> bool:
    """A highlighted number that is part of a program's output has a space or a mark after it."""
    after = (number.tail or getattr(number.getnext(), "text", None) or "x" for number in numbers)
    return any(text[0].isalpha() for text in after)


def flatten_listings(page: Page) -> None:
    """Highlighters write each token, and often each line, as an element of its own."""
    for listing in page.tagged("pre"):
        if listing.tag != "pre":
            continue
        named = " ".join(e.get("class", "") for e in (*listing[:1], listing, *ancestors(listing, 2)))
        language = _LANGUAGE.search(named)
        for element in reversed(list(listing.iterdescendants())):
            if element.tag == "br":
                element.text = "\n"
            elif _is_line(element) and not element.text_content().endswith("\n"):
                following = element.tail or ""
                element.tail = following if following.startswith("\n") else "\n" + following
            if element.tag == "button":
                page.drop(element)
            elif element.tag != "a" and not str(element.tag).startswith("pagetext"):
                element.tag = "span"
        etree.strip_tags(listing, "span")
        listing.set("data-language", language[1].lower() if language else "")


def caption_listings(page: Page) -> None:
    """Of the frame around a listing, its file name or caption stays, and its toolbar goes."""
    for listing in page.tagged("pre"):
        frame, trim = _frame(listing)
        captions = [part for box in trim for part in box.iter("figcaption") if short_text(part, 1) != ""]
        names = [text for box in trim for text in map(str.strip, box.itertext()) if _FILE_NAME.fullmatch(text)]
        if not captions and not names:
            for control in (part for box in trim for part in box.iter() if part.get("role") == "button"):
                page.drop(control)
            continue
        caption = captions[0] if captions else listing.makeelement("figcaption")
        if names and caption.find(".//a[@href]") is None and _is_titled(caption, names[0]):
            become(caption, "figcaption", names[0])
        below = bool(captions) and caption.getnext() is None and caption.getprevious() is not None
        become(frame, "figure")
        listing.tail = caption.tail = None
        frame.extend((listing, caption) if below else (caption, listing))
        mark_part(frame)


def _is_titled(caption: HtmlElement, name: str) -> bool:
    """Whether the caption is a title bar, in which only labels of one word stand beside the file name."""
    return all(len(text.split()) < 2 for text in caption.itertext() if text.strip() != name)


def _frame(listing: HtmlElement) -> tuple[HtmlElement, list[HtmlElement]]:
    """The outermost box that holds only the listing and short labels, and those labels."""
    frame, trim = listing, list[HtmlElement]()
    for box in ancestors(listing, 4):
        if box.tag not in ("div", "figure") or PART in box.attrib or len(list(islice(box, 6))) > 5:
            break
        others = [child for child in box if child is not frame]
        if any((text or "").strip() for text in (box.text, *(child.tail for child in box))):
            break
        if not all(map(_is_trim, others)):
            break
        frame, trim = box, trim + others
    return frame, trim


def _is_trim(element: HtmlElement) -> bool:
    text = short_text(element, 300 if element.tag == "figcaption" else 80)
    if text is None or element.tag == "figcaption" or _FILE_NAME.fullmatch(text):
        return text is not None and element.tag != "pre"
    return next(element.iter("pre", "p", "img", "li", "table", "h1", "h2", "h3", "h4", "h5", "h6"), None) is None


def _is_line(element: HtmlElement) -> bool:
    if element.tag in ("div", "p", "li", "tr", "pre"):
        # What holds lines is no line itself.
        return not any((child.tail or "").endswith("\n") for child in element[-1:])
    return element.tag == "span" and (
        "data-line" in element.attrib or bool(_LINE_CLASS.search(element.get("class", "")))
    )


def _only_numbers(element: HtmlElement) -> bool:
    return not any(piece.strip("0123456789.:| \t\n\xa0") for piece in element.itertext())
