"""Pictures, players and their captions are chosen by the text around them."""

import re
from collections.abc import Iterator

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import Block, Box
from pagetext_retriever.extract.html.choose.choice import Choice
from pagetext_retriever.extract.html.choose.furniture import FURNITURE
from pagetext_retriever.extract.html.class_words import bits, of_names

_APART = FURNITURE | bits("aside_tag", "sidebar", "form_tag", "footer")
_AROUND = _APART | bits("header_tag", "header")
_EMBLEM = re.compile(r"(?<![a-z])(?:logo|icons?|avatars?|gravatar|badge|button|sprite|spinner|emoji)(?![a-z])", re.I)
_EMBLEM_CLASS = bits("logo", "author", "advert", "share")
_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)\b", re.IGNORECASE)
_SMALLEST = 100


def set_captions_aside(choice: Choice) -> None:
    """They come back with their pictures."""
    captions = [block for block in choice.kept if is_caption(block)]
    if sum(len(block.text) for block in captions) < 0.6 * choice.total:
        choice.kept.difference_update(captions)


def keep_pictures(choice: Choice) -> None:
    before = []
    for block in choice.layout.blocks if choice.total else ():
        if not block.media or block in choice.kept or block.position > choice.last + 4:
            continue
        figure = _figure(block.box)
        box = figure or block.box
        start, end = (box.start, box.end) if figure else (block.position, block.position + bool(block.text))
        home, groups = choice.home(box)
        if (groups | block.groups) & _APART or (block.text and not figure and block.linked):
            continue
        depth, worthy = box.depth - home.depth, any(map(_is_picture, block.media))
        stays = block.text or all(_FILE.search(link.get("href", "")) for link in block.links)
        beside = (start > home.start and choice.has(start - 1)) or (end < home.end and choice.has(end))
        # A box that is mostly the article's text, and not the page's frame around that.
        in_text = choice.held(home.start, home.end) > 0.7 * choice.size(home.start, home.end)
        if choice.amid(box, start, end) or (in_text and choice.first < start <= choice.last):
            wanted = (worthy and stays) or (beside and depth < 2)
        elif start > choice.first:
            wanted = worthy and stays and in_text and depth < 4 and start <= choice.last + 3
        else:
            close = beside or (figure and choice.first - end < 3)
            wanted = worthy and bool(close) and depth < 3 and home in choice.text_boxes()
            before += [(block, depth, home)] if worthy and stays else []
        if wanted:
            choice.kept.add(block)
    if before and not any(block in choice.kept for block, _, _ in before):
        choice.kept.update(_opening_picture(choice, before))


def _opening_picture(choice: Choice, before: list[tuple[Block, int, Box]]) -> list[Block]:
    """One that stands apart from headline and text is left to the article's `image`, where the page declares one."""
    lines = reversed(choice.texts[max(0, choice.first - 15) : choice.first + 1])
    headline = next((b.position for b in lines if b.box.tag == "h1" or b.text == choice.title), choice.first)
    declared = choice.layout.boxes[0].element.find("head/meta[@property='og:image']") is not None
    text_depth = choice.text_boxes()[0].depth
    for block, depth, home in before:
        steps = depth + text_depth - home.depth
        near = steps <= 6 if block.position == headline + 1 else steps <= 2 and home.start <= headline
        comic = "comic" in block.box.element.get("id", "").lower() and not block.links
        if comic or (block.position > headline and (near or not declared)):
            return [block]
    return []


def keep_lone_picture(choice: Choice) -> None:
    """On a comic's page, the model can only pick the best of the furniture."""
    if choice.total > 300:
        return
    around: dict[Box | None, int] = {None: 0}
    for box in choice.layout.boxes:
        frames_page = box.tag == "div" and box.end - box.start > 0.7 * len(choice.texts)
        around[box] = around[box.parent] or (0 if frames_page else box.groups & _AROUND)
    shown = [b for b in choice.layout.blocks if not b.text and not around[b.box] and any(map(_is_picture, b.media))]
    if shown and sum(len(block.text) for block in choice.kept if choice.scores[block.position] > 0.5) < 80:
        text = [block for block in choice.kept if not around[block.box] and block.linked < 0.5 * len(block.text)]
        largest = max(shown, key=lambda block: max(_sides(block.media[0]), default=300))
        choice.kept = {*text, *(block for block in shown if block.box is largest.box)}


def keep_captions(choice: Choice) -> None:
    for figure in {_figure(block.box) for block in choice.kept}:
        if figure:
            choice.kept.update(filter(is_caption, choice.texts[figure.start : figure.end]))


def is_caption(block: Block) -> bool:
    return any(box.tag == "figcaption" for box in _upward(block.box, 4))


def _figure(inner: Box) -> Box | None:
    return next((box for box in _upward(inner, 7) if box.tag == "figure"), None)


def _upward(box: Box | None, steps: int) -> Iterator[Box]:
    while box and steps:
        yield box
        box, steps = box.parent, steps - 1


def _is_picture(element: HtmlElement) -> bool:
    named = _EMBLEM.search(element.get("src", "")[:300]) or of_names(element.get("class", "")) & _EMBLEM_CLASS
    return element.tag != "img" or not (named or max(_sides(element), default=_SMALLEST) < _SMALLEST)


def _sides(element: HtmlElement) -> list[int]:
    return [int(side) for name in ("width", "height") if (side := element.get(name, "")[:6]).isdecimal()]
