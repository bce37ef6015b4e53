"""Judge each row of like boxes whole: readers' comments and teasers go, and a live blog's updates stay."""

from collections import Counter
from itertools import takewhile

from pagetext_retriever.extract.html.blocks import MEDIA, Block, Box
from pagetext_retriever.extract.html.choose import repeats
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import HEADINGS
from pagetext_retriever.extract.html.choose.pictures import sides, upward
from pagetext_retriever.extract.html.choose.repeats import blocks_of
from pagetext_retriever.extract.html.class_words import bits
from pagetext_retriever.extract.html.declared import PageKind

_COMMENTS, _SHARE = bits("comments"), bits("share")
_OWN_CHARACTERS = 150
_MOST_TEASERS = 8
"""With more, the page is a listing, and they are its content."""
_LONGEST_TEASER = 700
_LARGEST_AVATAR = 200
_SAMPLE = 12


def kept_rows(choice: BodyChoice) -> list[list[Box]]:
    """The rows of which the model kept something."""
    return [row for row in repeats.rows(choice) if any(choice.held(box.start, box.end) for box in row)]


def find_conversation(choice: BodyChoice) -> list[Box]:
    """The first row of comments or posts."""
    candidates = choice.rows if choice.clues.declared.kind is not PageKind.LIVE_BLOG else ()
    return next((row for row in candidates if _is_conversation(choice, row)), [])


def _is_conversation(choice: BodyChoice, row: list[Box]) -> bool:
    """The members follow closely on one another, and most are marked as comments or are signed."""
    sample = row[:_SAMPLE]
    if sum(choice.size(box.start, box.end) for box in sample) < 0.4 * choice.size(row[0].start, sample[-1].end):
        return False
    if sum(map(is_marked_comment, sample)) >= 0.7 * len(sample):
        return True
    remarks = [box for box in sample if _is_remark(choice, box)]
    controls = _controls(choice, remarks)
    return sum(_is_signed(choice, box, controls) for box in remarks) >= 0.7 * len(sample)


def is_marked_comment(box: Box) -> bool:
    return bool(box.groups & _COMMENTS) or box.element.get("itemtype", "").endswith(("/Comment", "/UserComments"))


def _is_remark(choice: BodyChoice, box: Box) -> bool:
    """Some words of its own, without the title or the photograph of a card or a section."""
    if box.end - box.start < 2 or (box.tag == "tr" and box.element.find(".//div") is None):
        return False
    blocks = choice.texts[box.start : min(box.end, box.start + 30)]
    if any(block.box.tag in ("h1", "h2", "h3") for block in blocks):
        return False
    if any(len(block.links) == 1 and block.linked > max(35, 0.9 * len(block.text)) for block in blocks[:3]):
        return False
    if box.images and max(sides(next(box.element.iter(*MEDIA))), default=0) > _LARGEST_AVATAR:
        return False
    return any(len(block.text) - block.linked > 15 for block in blocks)


def _controls(choice: BodyChoice, boxes: list[Box]) -> set[Block]:
    """Repeated links such as "Reply". Their addresses differ only by a number, unlike those of "Learn more"."""
    links = {block: block.links[0].get("href", "") for block in repeats.labels(choice, boxes) if block.links}
    counts = Counter(map(repeats.without_numbers, links.values()))
    return {
        block
        for block, address in links.items()
        if counts[repeats.without_numbers(address)] > 1
        and not address.endswith(("top", "toc"))
        and ("//" not in address or choice.clues.site in address)
    }


def _is_signed(choice: BodyChoice, box: Box, controls: set[Block]) -> bool:
    """It opens with a link to a profile; or with a name, and has a control or lies in a section of comments."""
    name, second = choice.texts[box.start : box.start + 2]
    if any(
        block.links and (named := repeats.speaker(block)) and block.linked >= len(named[1]) for block in (name, second)
    ):
        return True
    if box.parent and box.parent.groups & _COMMENTS:
        return True
    if (
        name in controls
        or len(name.text) > 60
        or name.text.endswith(("?", "？"))
        or (name.box.tag in HEADINGS and name.text.count(" ") > 2)
    ):
        return False
    return not controls.isdisjoint(repeats.edges(choice, box, 2))


def story_above(choice: BodyChoice, row: list[Box]) -> list[Block]:
    """The page's own prose between its headline and the row, if there is enough to be a story."""
    story = _prose_above(choice, row[0])
    return story if sum(len(block.text) for block in story) > _OWN_CHARACTERS else []


def _prose_above(choice: BodyChoice, member: Box) -> list[Block]:
    # Replies lie within the comment that they answer, which is no story.
    outer = [box for box in upward(member, 40) if repeats.kind(box) == repeats.kind(member)]
    end = outer[-1].start if outer and is_marked_comment(member) else member.start
    prose = (block for block in choice.texts[choice.headline + 1 : end] if len(block.text) - block.linked > 60)
    return [block for block in prose if block in choice.kept or choice.scores[block.position] > 0.1]


def drop_comments(choice: BodyChoice) -> None:
    row = choice.conversation
    if choice.clues.declared.kind in (PageKind.THREAD, PageKind.QUESTION):
        return
    if row and (story := story_above(choice, row)) and not _goes_on(choice, row):
        choice.kept.difference_update(choice.texts[row[0].start : row[-1].end])
        # Comments that alternate their classes make several rows.
        if (section := row[0].parent) and section.start > story[-1].position:
            choice.kept.difference_update(choice.texts[row[0].start : section.end])
        # Long comments can outscore a short story.
        if choice.held(0, row[0].start) < _OWN_CHARACTERS:
            choice.kept.update(story)


def _goes_on(choice: BodyChoice, row: list[Box]) -> bool:
    """A story that quotes posts has text of its own between or after them."""
    inside = sum(choice.held(box.start, box.end) for box in row)
    return not is_marked_comment(row[0]) and choice.held(row[0].start, len(choice.texts)) - inside > max(
        300, inside / 4
    )


def drop_teasers(choice: BodyChoice) -> None:
    """Cards after the story's own text, each a title, a link to another page of the site and a few lines."""
    if not choice.total or not choice.rows:
        return
    text = choice.text_boxes()[0]
    # On a page that introduces a section, the cards are the content.
    is_story = choice.clues.is_article or any(box.tag == "article" for box in upward(text, 4))
    story = [block for block in blocks_of(choice, text) if block in choice.kept and len(block.text) > 80]
    if len(story) < 2 or not (is_story or max(choice.scores[text.start : text.end]) > 0.9):
        return
    for row in choice.rows:
        cards = [box for box in row if box.start >= text.end]
        if 1 < len(cards) <= _MOST_TEASERS and all(_is_teaser(choice, card) for card in cards):
            choice.kept.difference_update(block for card in cards for block in blocks_of(choice, card))


def _is_teaser(choice: BodyChoice, card: Box) -> bool:
    size = choice.size(card.start, card.end)
    if size > _LONGEST_TEASER or card.tag == "tr":
        return False
    blocks = blocks_of(choice, card)
    leading = [block for block in blocks if any(_leads_away(a.get("href", ""), choice.clues.site) for a in block.links)]
    described = size * (1 - choice.linked(card.start, card.end)) > 60
    if len(blocks) == 1:
        return bool(leading) and described and _opens_with_title(blocks[0])
    for title in blocks[:3]:
        if title in leading and title.linked > 0.8 * len(title.text) > 12:
            return described or title.box.tag in HEADINGS
        if title.bold > 0.5 * len(title.text) > 6 and any(b is title or b.linked > 0.8 * len(b.text) for b in leading):
            return described
    return False


def _opens_with_title(block: Block) -> bool:
    """A first line, before a line break, that is bold or a link."""
    line = list(takewhile(lambda piece: piece[0].tag != "br", block.pieces))
    size = sum(len((text or "").strip()) for _, text in line)
    return len(line) < len(block.pieces) and block.bold + block.linked >= size > 12


def _leads_away(address: str, site: str) -> bool:
    return not address.startswith("#") and ("//" not in address or site in address)


def keep_updates(choice: BodyChoice) -> None:
    """A live blog's updates are the row with the most prose under times. Each is kept, less its share links."""
    if choice.clues.declared.kind is not PageKind.LIVE_BLOG:
        return

    def timed_prose(row: list[Box]) -> float:
        timed = [box for box in row if any(map(repeats.tells_time, repeats.edges(choice, box, 3)))]
        sizes = [choice.size(box.start, box.end) * (1 - choice.linked(box.start, box.end)) for box in timed]
        # One large box among small ones is the page's frame.
        return sum(sizes) - max(sizes, default=0) if 2 * len(timed) > len(row) else 0

    updates = max(
        (row for row in repeats.families(choice) if _may_be_updates(choice, row)), key=timed_prose, default=[]
    )
    if not timed_prose(updates):
        return
    labels = repeats.labels(choice, updates)
    for block in (block for update in updates for block in blocks_of(choice, update)):
        shares = block.linked and any(box.groups & _SHARE for box in upward(block.box, 3))
        if repeats.tells_time(block) or not (block in labels or shares):
            choice.kept.add(block)
        else:
            choice.kept.discard(block)
    choice.kept.update(_prose_above(choice, updates[0]))


def _may_be_updates(choice: BodyChoice, row: list[Box]) -> bool:
    return row[0].start > choice.headline and row[0].depth == row[-1].depth and not is_marked_comment(row[0])
