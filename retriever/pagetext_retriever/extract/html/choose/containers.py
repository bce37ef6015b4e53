"""Tables, code, quotations, lists and headings are chosen whole, by the text around them."""

import re

from pagetext_retriever.extract.html.blocks import Box
from pagetext_retriever.extract.html.choose.choice import Choice
from pagetext_retriever.extract.html.choose.furniture import FURNITURE, HEADINGS
from pagetext_retriever.extract.html.class_words import bits

_WHOLES = frozenset(("table", "pre", "blockquote", "ul", "ol", "dl"))
_APART = FURNITURE | bits("aside_tag", "sidebar", "teaser", "meta", "form_tag", "footer", "gallery")
_CONTENTS, _ASIDE = bits("contents"), bits("aside_tag")
# A quoted post's box is named like the share buttons, and all its text may be a link.
_AROUND_POST = bits("share") | _ASIDE
_POST = re.compile(r"tweet|embed|-media\b|xfbml")
_LONGEST_CELL = 400


def keep_containers_whole(choice: Choice) -> None:
    for box in choice.layout.boxes:
        if box.tag in _WHOLES and box.end > box.start and choice.first <= box.end and box.start <= choice.last + 2:
            held, size = choice.held(box.start, box.end), choice.size(box.start, box.end)
            if held < size and (_mostly_kept(choice, box, held / size) if held else _belongs(choice, box)):
                choice.kept.update(choice.texts[box.start : box.end])


def _mostly_kept(choice: Choice, box: Box, share: float) -> bool:
    around_all = choice.held(box.start, box.end) > 0.8 * choice.total
    prose = any(len(block.text) > _LONGEST_CELL for block in choice.texts[box.start : box.end])
    short_quote = box.tag == "blockquote" and choice.size(box.start, box.end) < 2 * _LONGEST_CELL
    return box.tag == "pre" or short_quote or (share > 0.3 and not around_all and not (prose and box.tag == "table"))


def _belongs(choice: Choice, box: Box) -> bool:
    home, groups = choice.home(box)
    if groups & _APART & ~(_AROUND_POST if box.tag == "blockquote" else 0) or box.fields:
        return False
    follows = box.start > home.start and choice.has(box.start - 1)
    amid, linked = choice.amid(box, box.start, box.end), choice.linked(box.start, box.end)
    if box.tag == "blockquote" and _POST.search(box.element.get("class", "")):
        return amid or follows
    if box.tag in ("pre", "blockquote"):
        return (amid or follows) and linked < 0.8 and not groups & _ASIDE
    if box.tag == "table":
        return (amid or (follows and box.parent is home)) and linked < 0.5
    introduced = follows and choice.texts[box.start - 1].text.endswith((":", "："))
    if groups & _CONTENTS:
        return choice.first < box.start <= choice.last
    return introduced or (box.parent is home and amid and follows and linked < 0.5)


def keep_headings(choice: Choice) -> None:
    for block in choice.texts[choice.first : choice.last]:
        box, at = block.box, block.position
        heads_text = (box.tag in HEADINGS or box.tag == "summary") and choice.has(at + 1)
        if heads_text and choice.held(at - 6, at) and not choice.home(box)[1] & _APART:
            choice.kept.add(block)


def keep_notes(choice: Choice) -> None:
    """What a raised marker in the text links to."""
    markers = [link for block in choice.kept for link in block.links if len(link.text_content()) < 8]
    wanted = {name for link in markers if (name := link.get("href", "").partition("#")[2])}
    for block in choice.texts[choice.first :] if wanted else ():
        named = any(anchor.get("id") in wanted or anchor.get("name") in wanted for anchor in block.anchors)
        if named and block.box.tag not in HEADINGS and not choice.home(block.box)[1] & FURNITURE:
            choice.kept.add(block)


def keep_rules_and_empty_cells(choice: Choice) -> None:
    for block in choice.layout.blocks:
        if block.text or block.media:
            continue
        if block.pieces:
            at, reach = block.position, 2 if choice.home(block.box)[0] is block.box else 1
            if choice.held(at - reach, at) and choice.held(at, at + reach):
                choice.kept.add(block)
        elif (row := block.box.parent) and choice.held(row.start, row.end):
            choice.kept.add(block)
