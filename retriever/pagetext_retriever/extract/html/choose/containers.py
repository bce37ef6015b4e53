"""Tables, code, quotations, lists and headings are chosen whole, by the text around them."""

import re

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import PART, Block, Box
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import FURNITURE, HEADINGS
from pagetext_retriever.extract.html.choose.pictures import upward
from pagetext_retriever.extract.html.class_words import bits

_WHOLES = frozenset(("table", "pre", "blockquote", "ul", "ol", "dl"))
_APART = FURNITURE | bits("aside_tag", "sidebar", "teaser", "meta", "form_tag", "footer", "gallery")
_CONTENTS, _ASIDE = bits("contents"), bits("aside_tag")
_FACTS, _RECIPE, _FOOTER = bits("aside_tag", "recipe"), bits("recipe"), bits("footer_tag")
# A quoted post's box is named like the share buttons, and all its text may be a link.
_AROUND_POST = bits("share") | _ASIDE
_POST = re.compile(r"tweet|embed|-media\b|xfbml")
_POST_ADDRESS = re.compile(r"//.+/(?:status(?:es)?|p|post|reel|@[\w.]+(?:/video)?)/[\w-]{4,}")
_NEVER_NOTES = bits("nav_tag", "comments")
_LONGEST_CELL = 400


def keep_containers_whole(choice: BodyChoice) -> None:
    for box in choice.layout.boxes:
        if box.tag in _WHOLES and box.end > box.start and choice.first <= box.end and box.start <= choice.last + 2:
            held, size = choice.held(box.start, box.end), choice.size(box.start, box.end)
            if held < size and (_mostly_kept(choice, box, held / size) if held else _belongs(choice, box)):
                choice.kept.update(choice.texts[box.start : box.end])


def _mostly_kept(choice: BodyChoice, box: Box, share: float) -> bool:
    if box.tag == "table" and _is_nested(box):
        return False
    around_all = choice.held(box.start, box.end) > 0.8 * choice.total
    prose = any(len(block.text) > _LONGEST_CELL for block in choice.texts[box.start : box.end])
    short_quote = box.tag == "blockquote" and choice.size(box.start, box.end) < 2 * _LONGEST_CELL
    return box.tag == "pre" or short_quote or (share > 0.3 and not around_all and not (prose and box.tag == "table"))


def _is_nested(table: Box) -> bool:
    """A table of tables lays a page out, and so does a single row within one."""
    inner = next(table.element.iterancestors("table"), None) is not None and len(table.element.findall(".//tr")) < 2
    return inner or table.element.find(".//table") is not None


def _belongs(choice: BodyChoice, box: Box) -> bool:
    home, groups = choice.home(box)
    if groups & _APART & ~(_AROUND_POST if box.tag == "blockquote" else 0) or box.fields:
        return False
    follows = box.start > home.start and choice.has(box.start - 1)
    amid, linked = choice.amid(box, box.start, box.end), choice.linked(box.start, box.end)
    if box.tag == "blockquote" and _is_post(box):
        return amid or follows
    if box.tag in ("pre", "blockquote"):
        return (amid or follows) and linked < 0.8 and not groups & _ASIDE
    if box.tag == "table":
        return (amid or (follows and box.parent is home)) and linked < 0.5
    introduced = follows and choice.texts[box.start - 1].text.endswith((":", "："))
    if groups & _CONTENTS:
        return choice.first < box.start <= choice.last
    return introduced or (box.parent is home and amid and follows and linked < 0.5)


def _is_post(box: Box) -> bool:
    links = (link.get("href", "") for link in box.element.iter("a"))
    return bool(_POST.search(box.element.get("class", ""))) or any(map(_POST_ADDRESS.search, links))


def keep_headings(choice: BodyChoice) -> None:
    for block in choice.texts[choice.first : choice.last]:
        box, at = block.box, block.position
        heads_text = (box.tag in HEADINGS or box.tag == "summary") and choice.has(at + 1)
        if heads_text and choice.held(at - 6, at) and not choice.home(box)[1] & _APART:
            choice.kept.add(block)


def keep_parts(choice: BodyChoice) -> None:
    """What a repair has marked: tabs, slides, link cards, equations."""
    parts = [box for box in choice.layout.boxes if PART in box.element.attrib] if choice.total else []
    blocks: dict[Box, list[Block]] = {}
    for block in choice.layout.blocks if parts else ():
        blocks.setdefault(block.box, []).append(block)
    wanted: set[Box | None] = set()
    for box in parts:
        home, groups = choice.home(box)
        within = choice.first < box.start <= choice.last and choice.held(home.start, box.start) > 0
        closes = home.start <= choice.first < box.start and choice.held(home.start, home.end) > 0.6 * choice.size(
            home.start, home.end
        )
        menu = box.end - box.start > 2 and choice.linked(box.start, box.end) > 0.5
        if (within or closes) and not menu and not groups & FURNITURE and box.depth - home.depth < 7:
            wanted.add(box)
    for box in choice.layout.boxes if wanted else ():
        if box in wanted or (box.parent in wanted and not box.groups & FURNITURE):
            wanted.add(box)
            choice.kept.update(blocks.get(box, ()))


def keep_fact_boxes(choice: BodyChoice) -> None:
    """A box beside the text that lists facts or quantities, such as a recipe's ingredients."""
    for box in choice.layout.boxes:
        if not (
            box.groups & _FACTS and 2 < box.end - box.start < 80 and choice.headline < box.start <= choice.last + 1
        ):
            continue
        texts, (home, groups) = choice.texts[box.start : box.end], choice.home(box)
        if box.fields > len(texts) / 2 * bool(box.groups & _RECIPE) or (groups | box.groups) & FURNITURE:
            continue
        quantities = sum(block.box.tag == "li" and block.text[0].isnumeric() for block in texts) > len(texts) / 3
        facts = choice.size(box.start, box.end) < 60 * len(texts) and home is choice.text_boxes()[0]
        linked = choice.linked(box.start, box.end)
        if (quantities and linked < 0.7) or (facts and linked < 0.3 and box.tag == "aside"):
            choice.kept.update(texts)


def keep_notes(choice: BodyChoice) -> None:
    """What a marker in the text links to, and what the markers in those notes link to."""
    markers = _markers(choice.kept)
    texts = reversed(choice.texts[choice.first :]) if markers else ()
    notes = {anchor.get(key): (block, anchor) for block in texts for anchor in block.anchors for key in ("id", "name")}
    while markers:
        marker = markers.pop()
        if not (found := notes.pop(marker.get("href", "").partition("#")[2], None)):
            continue
        block, anchor = found
        home, groups = choice.home(block.box)
        raised = marker.find("sup") is not None or next(marker.iterancestors()).tag == "sup"
        apart = _NEVER_NOTES if raised or marker.get("role") == "doc-noteref" else FURNITURE
        if block.box.tag not in HEADINGS and not groups & apart & ~(_FOOTER * (home.tag == "article")):
            item = next((box for box in upward(block.box, 3) if box.tag == "li" or box.element is anchor), block.box)
            note = [block] if item.end - item.start > 5 else choice.texts[item.start : item.end]
            markers += _markers(set(note) - choice.kept)
            choice.kept.update(note)


def _markers(blocks: set[Block]) -> list[HtmlElement]:
    links = (link for block in blocks for link in block.links if "#" in link.get("href", "")[:-1])
    return [link for link in links if len(link.text_content()) < 8]


def keep_rules_and_empty_cells(choice: BodyChoice) -> None:
    for block in choice.layout.blocks:
        if block.text or block.media:
            continue
        if block.pieces:
            at, reach = block.position, 2 if choice.home(block.box)[0] is block.box else 1
            if choice.held(at - reach, at) and choice.held(at, at + reach):
                choice.kept.add(block)
        elif (row := block.box.parent) and choice.held(row.start, row.end):
            choice.kept.add(block)
