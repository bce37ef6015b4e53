"""What belongs to the article from beside it: boxes of facts, notes, and an index's cards."""

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import Block
from pagetext_retriever.extract.html.choose import repeats
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import FURNITURE, HEADINGS
from pagetext_retriever.extract.html.choose.pictures import upward
from pagetext_retriever.extract.html.class_words import bits

_FACTS, _RECIPE, _FOOTER = bits("aside_tag", "recipe"), bits("recipe"), bits("footer_tag")
_NEVER_NOTES, _MAIN = bits("nav_tag", "comments"), bits("main_tag", "article_tag")
_LONGEST_INTRODUCTION = 250


def keep_index_cards(choice: BodyChoice) -> None:
    """A section's page has a line under its headline, and then at once the cards that lead to its pages."""
    if choice.clues.is_article or choice.held(0, choice.headline + 2) > _LONGEST_INTRODUCTION or not choice.texts:
        return
    for row in repeats.rows(choice):
        first, cards = row[0], choice.texts[row[0].start : row[-1].end]
        if first.start > choice.headline + 2:
            return
        is_main = any(box.groups & _MAIN and box.start <= choice.headline for box in upward(first, 6))
        titles = [choice.texts[card.start] for card in row]
        are_cards = all(title.linked and title.box.tag in HEADINGS for title in titles)
        if is_main and are_cards and not choice.held(row[-1].end, len(choice.texts)):
            choice.kept.update(cards, choice.texts[choice.headline + 1 : first.start])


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
