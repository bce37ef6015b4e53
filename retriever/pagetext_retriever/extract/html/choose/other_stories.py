"""What follows the story in a box of its own: the next article, and the page's footer."""

import re

from pagetext_retriever.extract.html.blocks import Box
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.pictures import upward

_OWN_CHARACTERS = 150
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
