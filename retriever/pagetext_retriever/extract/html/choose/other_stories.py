"""What follows the story in a box of its own: the next article, teasers, the page's footer."""

import re
from collections import Counter

from pagetext_retriever.extract.html.blocks import Block, Box
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import HEADINGS
from pagetext_retriever.extract.html.choose.pictures import upward

_OWN_CHARACTERS = 150
_MOST_TEASERS = 8
"""With more, the page is a listing, and they are its content."""
_COPYRIGHT = re.compile(r"(?:©|\(c\)|copyright)\W*(?:\w+ ){0,4}(?:19|20)\d\d|all rights reserved", re.IGNORECASE)


def drop_next_article(choice: BodyChoice) -> None:
    """A twin of the box that holds the headline and its text, with a headline of its own."""
    if not (story := _story(choice)) or story.tag == "section":
        return
    headline = choice.texts[choice.headline].box
    for block in choice.texts[story.end : choice.last]:
        twin = next((box for box in upward(block.box, 8) if box.start >= story.end and _alike(box, story)), None)
        titled = block.box.tag == headline.tag == "h1" or (story.tag == "article" and block.box.tag in ("h1", "h2"))
        if twin and titled and block.position - twin.start < 4 and headline.tag == "h1":
            choice.kept.difference_update(choice.texts[twin.start : twin.end])


def _alike(box: Box, story: Box) -> bool:
    return box.path == story.path or box.tag == story.tag == "article"


def drop_teasers(choice: BodyChoice) -> None:
    """Like boxes after the story's own text, each a linked heading and a paragraph."""
    if not choice.total:
        return
    text = choice.text_boxes()[0]
    # On a page that introduces a section, the cards are the content.
    is_story = choice.clues.is_article or any(box.tag == "article" for box in upward(text, 4))
    if choice.held(text.start, text.end) < _OWN_CHARACTERS or not (
        is_story or max(choice.scores[text.start : text.end]) > 0.9
    ):
        return
    headings = (block for block in choice.texts[text.end : choice.last] if _leads_away(block, choice.clues.site))
    cards = [next((b for b in upward(block.box, 4) if b.end - b.start > 1), block.box) for block in headings]
    alike = Counter(card.path for card in cards)
    story = [block for block in choice.texts[text.start : text.end] if block in choice.kept and len(block.text) > 80]
    for card in cards if len(story) > 1 else ():
        if 1 < alike[card.path] <= _MOST_TEASERS and card.start >= text.end and choice.size(card.start, card.end) < 700:
            choice.kept.difference_update(choice.texts[card.start : card.end])


def _leads_away(block: Block, site: str) -> bool:
    link = block.links[0].get("href", "") if block.links else "#"
    own_site = not link.startswith("#") and ("//" not in link or site in link)
    return block.box.tag in HEADINGS and own_site and block.linked > 0.8 * len(block.text) > 12


def drop_footer_line(choice: BodyChoice) -> None:
    """A last line, beyond the story's box, that holds the site's copyright or ends the page with its links."""
    if not choice.total or ((story := _story(choice)) and choice.last < story.end):
        return
    last = choice.texts[choice.last]
    closes_page = (
        choice.last >= len(choice.texts) - 2
        and last.linked
        and not choice.has(choice.last - 1)
        and choice.last > choice.first
    )
    if len(last.text) < min(250, 0.5 * choice.total) and (closes_page or _COPYRIGHT.search(last.text)):
        choice.kept.discard(last)


def _story(choice: BodyChoice) -> Box | None:
    """The narrowest box that holds the headline and some text after it."""
    boxes = upward(choice.texts[choice.headline].box, 8) if choice.total else ()
    return next((box for box in boxes if choice.held(choice.headline + 1, box.end) > _OWN_CHARACTERS), None)
