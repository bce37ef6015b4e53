"""Make each code listing one <pre> that holds the code and nothing else."""

import re
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import PART
from pagetext_retriever.extract.html.repair.controls import HEADINGS
from pagetext_retriever.extract.html.repair.page import (
    Page,
    ancestors,
    become,
    holds,
    mark_part,
    short_text,
    text_before,
)

_GUTTERS = (
    *("linenos", "lineno", "linenodiv", "gutter", "rouge-gutter", "line-numbers-rows", "line-number", "line-num"),
    *("linenumber", "line_numbers", "hljs-ln-numbers", "blob-num", "crayon-nums", "ln", "lnt", "gl", "cm-gutters"),
    *("react-syntax-highlighter-line-number", "line-numbers", "codemirror-gutter-wrapper", "pre-numbering"),
)
_LISTINGS = ("syntaxhighlighter", "crayon-main", "js-file-line-container", "hljs-ln", "cm-content", "codemirror-code")
_LINE_CLASS = re.compile(r"(?:^|[\s_-])line(?:$|[\s_])", re.IGNORECASE)
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight-source|highlight|brush)[-:] ?([a-zA-Z][\w+#]{0,20})")
_FILE_NAME = re.compile(r"[\w./\\~@\[\]-]*(?:\.[a-zA-Z]\w{0,11}|[a-z]file|/[\w-]+)")
_PREFORMATTED = re.compile(r"white-space\s*:\s*pre\s*(?:;|$)")
_HIGHLIGHTED = ("code", "highlight", "hljs", "prettyprint", "syntax", "language-", "linenums")
_MONOSPACE = re.compile(r"font(?:-family)?\s*:[^;]*(?:mono|consolas|courier|menlo|monaco)")
_CODE_LINE = re.compile(
    r"^(?:[#$>] |//|<[/\w]|(?:import|from|def|return) \w|[\w-]+: \S+$)|(?:[;{}\[]|\w\(.*\):?)$|\w ?[-+:]?= ?\S"
)
_LINES = ("p", "div", "li", "section")
_READERS_SLOT = re.compile(r"title|caption|head|desc|summary|note|tab|panel|content")
_CONTROL_SLOT = re.compile(r"label|button|action|tooltip|icon|copy|toggle")


def name_listings(page: Page) -> None:
    """Code that only a style sheet lays out."""
    for element in [*page.classed(*_LISTINGS), *page.tagged("xmp", "listing")]:
        if not holds(element, "pre") or "codemirror-code" in element.get("class", "").lower():
            element.tag = "pre"
    for code in page.tagged("code"):
        parent = code.getparent()
        if parent is None or any(above.tag == "pre" for above in ancestors(code, 6)):
            continue
        alone = len(parent) == 1 and not ((parent.text or "") + (code.tail or "")).strip()
        lines = "\n" in code.text_content().strip() or holds(code, "br", "div")
        if lines and (alone or _PREFORMATTED.search(code.get("style", ""))) and parent.tag not in ("td", "li", "a"):
            code.tag = "pre"


def gather_lines(page: Page) -> None:
    """Code with a paragraph, an item or a box for each line: in a highlighter's box, or each in a fixed-width font."""
    fixed = [element for element, style in page.styles if "font" in style and _MONOSPACE.search(style)]
    lines: dict[HtmlElement, None] = {}
    for element in [*page.classed_like(*_HIGHLIGHTED), *fixed, *page.tagged("code")]:
        if any(above.tag == "pre" for above in (element, *ancestors(element, 8))):
            continue
        if len(element) > 1 and element[-1].tag in (*_LINES, "ol"):
            lines |= dict.fromkeys(line for box in element for line in (box if box.tag == "ol" else [box]))
        elif (line := _filled_line(element)) is not None:
            lines[line] = None
    lines = {line: None for line in lines if line.tag in _LINES and not holds(line, "pre", "img", "table", *HEADINGS)}
    for first in [line for line in lines if (before := line.getprevious()) not in lines or (before.tail or "").strip()]:
        run = [first]
        while (following := run[-1].getnext()) in lines and not (run[-1].tail or "").strip():
            run.append(following)
        texts = [text for line in run if (text := short_text(line, 300)) != ""]
        if None not in texts and sum(bool(_CODE_LINE.search(text or "")) for text in texts) >= max(2, len(texts) / 2):
            _become_listing(page, run)


def _become_listing(page: Page, lines: list[HtmlElement]) -> None:
    holder = next(lines[0].iterancestors())
    lines[0].addprevious(listing := holder.makeelement("pre", {"class": holder.get("class", "")}))
    listing.tail = lines[-1].tail
    for line in lines:
        line.tail = None
        listing.append(line)
    if holder.tag in ("ol", "ul") and len(holder) == 1:
        holder.tag, toolbar = "div", holder.getprevious()
        framed = any("highlight" in frame.get("class", "") for frame in ancestors(holder, 1))
        if framed and toolbar is not None and toolbar.tag == "div" and holds(toolbar, "a") and short_text(toolbar, 80):
            page.drop(toolbar)


def _filled_line(element: HtmlElement) -> HtmlElement | None:
    """The paragraph that the element is, or that holds only its like. A list of names in `code` stays a list."""
    for line in (element, *ancestors(element, 2)):
        if line.tag in _LINES:
            loose = line is not element and any((text or "").strip() for text in (line.text, *(e.tail for e in line)))
            return None if loose or (line.tag == "li" and element.tag == "code") else line
    return None


def drop_slotted_labels(page: Page) -> None:
    """A custom element puts them on its listing's buttons. A title or a file name is for the reader."""
    for label in page.having("slot"):
        text, host = short_text(label, 60), label.getparent()
        if not text or host is None or holds(label, "pre", "code") or _FILE_NAME.fullmatch(text):
            continue
        for_reader = _READERS_SLOT.search(slot := label.get("slot", "")) and not _CONTROL_SLOT.search(slot)
        is_frame = len(host) < 12 and "tab" not in str(host.tag) and holds(host, "pre")
        if is_frame and not for_reader and all("slot" in line.attrib for line in host.iterchildren("p")):
            page.drop(label)


def drop_line_numbers(page: Page) -> None:
    for gutter in page.classed(*_GUTTERS):
        near_code = gutter.tag in ("td", "pre") or any(a.tag in ("pre", "code") for a in ancestors(gutter, 6))
        beside = (getattr(other, "tag", "") for other in (gutter.getprevious(), gutter.getnext()))
        if (near_code or "pre" in beside) and _only_numbers(gutter):
            page.drop(gutter)
    for listing in page.tagged("pre"):
        cell = next((parent for parent in ancestors(listing, 3) if parent.tag == "td"), None)
        if cell is not None and cell.getnext() is not None and cell.getprevious() is None and _only_numbers(cell):
            page.drop(cell)
    page.sweep()
    # Whatever their class: elements that each open a line, and count up.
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
        parts = list(listing.iterdescendants())
        lines = {part for part in parts if part.tag == "code" and _is_line(part)}
        for element in reversed(parts):
            if element.tag == "br":
                element.text = "\n"
            elif (element in lines or _is_line(element)) and not element.text_content().endswith("\n"):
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
        if (
            (box.tag not in ("div", "figure") and "-" not in str(box.tag))
            or PART in box.attrib
            or len(list(islice(box, 6))) > 5
        ):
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
    return not holds(element, "pre", "p", "img", "li", "table", *HEADINGS)


def _is_line(element: HtmlElement) -> bool:
    if element.tag in (*_LINES, "tr", "pre"):
        # What holds lines is no line itself.
        return not any((child.tail or "").endswith("\n") for child in element[-1:])
    if element.tag == "code":
        beside = (element.getprevious(), element.getnext())
        return not element.tail and any(
            other is not None and other.tag == "code" and not other.tail for other in beside
        )
    return element.tag == "span" and (
        "data-line" in element.attrib or bool(_LINE_CLASS.search(element.get("class", "")))
    )


def _only_numbers(element: HtmlElement) -> bool:
    return not any(piece.strip("0123456789.:| \t\n\xa0") for piece in element.itertext())
