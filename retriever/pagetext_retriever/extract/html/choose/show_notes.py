"""The notes of a podcast's episode or a video are mostly links and times, which elsewhere would be furniture."""

from itertools import pairwise

from pagetext_retriever.extract.html.blocks import Block
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import APART, HEADINGS
from pagetext_retriever.extract.html.choose.pictures import upward
from pagetext_retriever.extract.html.declared import PageKind


def keep_show_notes(choice: BodyChoice) -> None:
    """Lists and lines of links between the first text and the end of the box that it shares with the headline."""
    declared = choice.clues.declared
    if not choice.total or not (declared.audio or declared.kind in (PageKind.EPISODE, PageKind.VIDEO)):
        return
    text = choice.text_boxes()[0]
    shared = (box for box in upward(text, 4) if box.start <= choice.headline < box.end and box.depth > 1)
    notes = next(shared, text)
    blocks = choice.texts[choice.first : min(notes.end, choice.last + 200)]
    # A list that also leads to other sites is not one of other episodes.
    outward = {block.box.parent for block in blocks if block.links and not _leads_to_site(block, choice.clues.site)}
    for block in blocks:
        in_list = any(box.tag in ("li", "dl", "table") for box in upward(block.box, 4))
        in_text = block.position < text.end and text.depth > 1 and block.box.tag == "p"
        is_teaser = _leads_to_site(block, choice.clues.site) and block.box.parent not in outward
        if (in_list or in_text) and not is_teaser and not choice.home(block.box)[1] & APART:
            choice.kept.add(block)
    for block, following in pairwise(blocks):
        if block.box.tag in HEADINGS and following in choice.kept and not block.linked:
            choice.kept.add(block)


def _leads_to_site(block: Block, site: str) -> bool:
    addresses = (link.get("href", "") for link in block.links)
    own = any("#" not in to and ("//" not in to or site in to) for to in addresses)
    return own and block.linked > 0.5 * len(block.text)
