"""A paper's numbered figures and tables: each becomes one <figure>, with its picture once and its whole caption."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.class_words import bits, of_names
from pagetext_retriever.extract.html.repair.controls import HEADINGS
from pagetext_retriever.extract.html.repair.page import Page, ancestors, holds, mark_part, short_text
from pagetext_retriever.extract.html.repair.visibility import is_hidden, show

_KINDS = (
    r"(?:(?:extended data|supplementary|appendix) )?(?:fig(?:ure|ura)?|tab(?:le|leau|elle|ela|la)?|abb(?:ildung)?|"
    r"scheme|chart|plate|рис(?:унок)?|таблица|[图圖図表])"
)
_OPENS_LABEL = re.compile(rf"\s*{_KINDS}", re.IGNORECASE)
_LABEL = re.compile(rf"{_KINDS}\.? ?(?:[A-Z]?\.?\d+(?:[.-]\d+)*|(?-i:[IVX]+)\b)", re.IGNORECASE)
_MEDIA = ("img", "table", "video", "iframe")
_BOXES = ("div", "figure", "section", "span")
_THUMBNAIL = re.compile(r"thu?mb|small|[_-]sml?\b|inline", re.IGNORECASE)
_PICTURE_FILE = re.compile(r"\.(?:jpe?g|png|webp|gif|avif)(?:$|\?)", re.IGNORECASE)
_NAMED = re.compile(r"(?<![a-z])(?:fig|table)|Fig|Table")
_MENTION = re.compile(r"[a-z]? [a-z]{2}")
_DIALOG = bits("dialog")
_LONGEST_CAPTION, _MOST_PARTS = 5000, 40


def name_floats(page: Page) -> None:
    copies = defaultdict[str, list[HtmlElement]](list)
    named = [box for box in page.classed_like("fig", "table") if _NAMED.search(box.get("class", ""))]
    for box in dict.fromkeys([*named, *page.tagged("figure")]):
        if box.tag not in _BOXES or not len(box) or next(box.iterancestors("figure", "table"), None) is not None:
            continue
        if caption := _name_float(page, box):
            copies[caption].append(box)
    # A side panel or a viewer repeats the figures of the text.
    for boxes in copies.values():
        if (own := next(filter(_is_in_text, boxes), None)) is None:
            continue
        show(own)
        mark_part(own)
        for box in boxes:
            if not _is_in_text(box):
                page.drop(box)


def _is_in_text(box: HtmlElement) -> bool:
    for part in (box, *ancestors(box, 2)):
        if len(parent := next(part.iterancestors(), part)) > 1:
            return parent.tag == "p" or parent.find("p") is not None
    return False


def _name_float(page: Page, box: HtmlElement) -> str:
    """Its caption's text; or nothing if the box is not one numbered figure or table."""
    following = box.getnext()
    if not holds(box, *_MEDIA):
        # A table's caption may have a box of its own, before the table's.
        if following is None or "caption" not in box.get("class", "") or not _is_only_table(following):
            return ""
        if (box.tail or "").strip() or not _LABEL.match(short_text(box, _LONGEST_CAPTION) or ""):
            return ""
        box.extend([following])
    if not any(_OPENS_LABEL.match(text) for text in islice(box.itertext(), 80)):
        return ""
    parts = list(islice(_parts(box, 12), _MOST_PARTS))
    texts = {part: short_text(part, _LONGEST_CAPTION) for part in parts if part.tag not in _MEDIA}
    labels = {part: found[0].lower() for part, text in texts.items() if (found := _LABEL.match(text or ""))}
    numbers = {re.sub(r"\D", "", label) for label in labels.values()}
    if len(numbers) != 1 or len(parts) == _MOST_PARTS or None in texts.values() or holds(box, "h1", "h2", "pre"):
        return ""
    label, media = next(iter(labels)), [part for part in parts if part.tag in _MEDIA]
    lead = "".join(texts.get(part) or "" for part in parts[: parts.index(label)])
    if _MENTION.match(texts[label] or "", len(labels[label])) and label.tag == "p":
        return ""  # "Figure 1 shows" is the text's own sentence.
    wrappers = {above for part in media for above in _within(part, box)}
    loose = any((text or "").strip() for each in (box, *wrappers) for text in (each.text, *(e.tail for e in each)))
    if not media or loose or len(lead) > 150 or len(box.findall(".//figcaption")) > len(labels):
        return ""

    caption, said = box.makeelement("figcaption"), ""
    above = parts.index(label) < parts.index(media[0])
    for place, (part, text) in enumerate(zip(parts, map(texts.get, parts), strict=True)):
        is_note = above and media[0].tag == "table" and place > parts.index(media[0])
        if not text:
            continue
        if (len(text) > 4 and text in said) or (part is not label and _is_control(part, text, box)):
            page.drop(part)
        elif place >= parts.index(label) and not is_note:
            said += f"{text} "
            caption.append(_run_in(part))
    _show_once(page, media, box)
    for wrapper in wrappers:
        if wrapper.tag != "a":
            show(wrapper)
            wrapper.tag = "div"
            wrapper.set("class", "")
    box.tag = "figure"
    box.insert(0 if above else len(box), caption)
    return said


def _is_only_table(box: HtmlElement) -> bool:
    return (first := next((part for part in islice(box.iter(), 4) if part.tag == "table"), None)) is not None and (
        first is box or not (box.text or "").strip()
    )


def _parts(box: HtmlElement, depth: int) -> Iterator[HtmlElement]:
    """Its pictures and tables, and the largest elements that hold none."""
    for child in box:
        is_wrapper = child.tag not in _MEDIA and (holds(child, *_MEDIA) or child.find(".//figcaption") is not None)
        # A caption's own pictures are formulas.
        if (
            is_wrapper
            and depth
            and child.tag != "figcaption"
            and not (child.tag == "p" and short_text(child, 20) is None)
        ):
            yield from _parts(child, depth - 1)
        else:
            yield child


def _within(part: HtmlElement, box: HtmlElement) -> Iterator[HtmlElement]:
    for above in part.iterancestors():
        if above is box:
            return
        yield above


def _is_control(part: HtmlElement, text: str, box: HtmlElement) -> bool:
    """A button, a row of downloads, the words on a thumbnail's link, or the paper's own citation."""
    linked = sum(len(short_text(link, 300) or "") for link in part.iter("a", "button"))
    downloads = part.tag == "button" or (linked > 0.6 * len(text) and bool(re.match(r"(?i)download|view|open", text)))
    return downloads or text.startswith("Citation:") or any(above.tag == "a" for above in _within(part, box))


def _run_in(part: HtmlElement) -> HtmlElement:
    """The label, the title and the legend make one paragraph."""
    show(part)
    for line in list(part.iter("p", "div", "figcaption", "header", *HEADINGS)):
        line.tag, line.tail = "span", f" {line.tail or ''}"
    part.tail = " "
    return part


def _show_once(page: Page, media: list[HtmlElement], box: HtmlElement) -> None:
    """A pop-up has the same picture, but larger. So has a link around a thumbnail."""
    unseen = [part for part in media if any(_is_popup(above) or is_hidden(above) for above in _within(part, box))]
    shown = [part for part in media if part not in unseen]
    for own, twin in zip(shown, unseen, strict=True) if len(unseen) == len(shown) else ():
        if own.tag == twin.tag == "img":
            page.drop(own if any(map(_is_popup, _within(twin, box))) else twin)
        elif own.tag == twin.tag and own.text_content().split() == twin.text_content().split():
            page.drop(twin)
    sources = set()
    for image in (part for part in media if part.tag == "img"):
        link = next((above.get("href", "") for above in _within(image, box) if above.tag == "a"), "")
        if _PICTURE_FILE.search(link) and _THUMBNAIL.search(f"{image.get('src')} {image.get('class')}"):
            image.set("src", link)
            for side in ("width", "height"):
                image.attrib.pop(side, "")
        if image.get("src") in sources:
            page.drop(image)
        sources.add(image.get("src"))


def _is_popup(box: HtmlElement) -> bool:
    return bool(of_names(box.get("class", "")) & _DIALOG) or box.get("role") == "dialog"
