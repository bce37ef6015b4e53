"""Pictures, players and their captions are chosen by the text around them."""

import re
from collections.abc import Iterator

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import Block, Box
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import FURNITURE
from pagetext_retriever.extract.html.class_words import bits, of_names

_APART = FURNITURE | bits("aside_tag", "sidebar", "form_tag", "footer")
_AROUND = _APART | bits("header_tag", "header")
_EMBLEM = re.compile(r"(?<![a-z])(?:logo|icons?|avatars?|gravatar|badge|button|sprite|spinner|emoji)(?![a-z])", re.I)
_EMBLEM_CLASS = bits("logo", "author", "advert", "share")
_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)\b", re.IGNORECASE)
# A large picture's box is often named for its own buttons: zoom, share.
CONTROLS = bits("dialog", "share", "logo")
_NEVER = bits("nav_tag", "footer_tag", "comments", "related", "advert", "newsletter", "author", "popular")
_POSTER = re.compile("video|player", re.IGNORECASE)
_LINK_LABEL = 25
_SMALLEST, _LARGE = 100, 400


def set_captions_aside(choice: BodyChoice) -> None:
    """They come back with their pictures."""
    captions = [block for block in choice.kept if is_caption(block)]
    if sum(len(block.text) for block in captions) < 0.6 * choice.total:
        choice.kept.difference_update(captions)


def keep_pictures(choice: BodyChoice) -> None:
    for block in choice.layout.blocks if choice.total else ():
        if not block.media or block in choice.kept or block.position > choice.last + 4:
            continue
        figure = figure_of(block.box)
        box = figure or block.box
        start, end = (box.start, box.end) if figure else (block.position, block.position + bool(block.text))
        home, groups = choice.home(box)
        large = figure is not None or max(sides(block.media[0]), default=0) >= _LARGE
        if (groups | block.groups) & _APART & ~(CONTROLS if large else 0) or (
            block.text and not figure and block.linked
        ):
            continue
        depth, worthy = box.depth - home.depth, any(map(is_picture, block.media))
        stays = stays_on_page(block)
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
        if wanted:
            choice.kept.add(block)


def keep_figures(choice: BodyChoice) -> None:
    """Within the text or just after it, a box with nothing but pictures and captions, whatever its class says."""
    reach = choice.last + 1
    texts = (block for block in choice.texts[choice.first :] if block in choice.kept and block is not choice.standfirst)
    start = next((block.position for block in texts), reach)
    for block in choice.layout.blocks if choice.total else ():
        if not block.media or not start < block.position <= reach + 2:
            continue
        figure = figure_of(block.box)
        if block not in choice.kept and _is_illustration(choice, block, figure):
            choice.kept.add(block)
        if block in choice.kept and figure:
            reach = max(reach, figure.end)


def _is_illustration(choice: BodyChoice, block: Block, figure: Box | None) -> bool:
    box, size = figure or block.box, max(sides(block.media[0]), default=0)
    home, groups = choice.home(box)
    is_large = size >= _LARGE or (figure is not None and not size)
    if not is_large or not is_picture(block.media[0]) or (groups | block.groups) & _NEVER or home.depth < 2:
        return False
    outer = next((each for each in upward(box, 8) if each.parent is home), None)
    if outer is None or (block.position > choice.last and not (figure and _is_text_box(choice, home))):
        return False
    if any(_POSTER.search(each.element.get("class", "")) for each in upward(block.box, block.box.depth - home.depth)):
        return False
    texts = choice.texts[outer.start : min(outer.end, outer.start + 200)]
    captions = [text for text in choice.texts[box.start : box.end][:5] if is_caption(text) and not text.linked]
    # A teaser's picture leads to another page, and so does its text. An enlargeable picture has a caption.
    if not (stays_on_page(block) or captions) or any(
        text.linked > _LINK_LABEL for text in texts if not is_caption(text)
    ):
        return False
    if groups & _APART & ~CONTROLS and not captions:
        return False
    return sum(len(text.text) for text in texts if not is_caption(text)) < 100 * outer.images


def _is_text_box(choice: BodyChoice, box: Box) -> bool:
    return choice.held(box.start, box.end) > 0.5 * max(choice.total, choice.size(box.start, box.end))


def keep_lone_picture(choice: BodyChoice) -> None:
    """On a comic's page, the model can only pick the best of the furniture."""
    if choice.total > 300:
        return
    around: dict[Box | None, int] = {None: 0}
    for box in choice.layout.boxes:
        frames_page = box.tag == "div" and box.end - box.start > 0.7 * len(choice.texts)
        around[box] = around[box.parent] or (0 if frames_page else box.groups & _AROUND)
    shown = [b for b in choice.layout.blocks if not b.text and not around[b.box] and any(map(is_picture, b.media))]
    if shown and sum(len(block.text) for block in choice.kept if choice.scores[block.position] > 0.5) < 80:
        text = [block for block in choice.kept if not around[block.box] and block.linked < 0.5 * len(block.text)]
        largest = max(shown, key=lambda block: max(sides(block.media[0]), default=300))
        choice.kept = {*text, *(block for block in shown if block.box is largest.box)}


def keep_captions(choice: BodyChoice) -> None:
    for figure in {figure_of(block.box) for block in choice.kept}:
        if figure:
            choice.kept.update(filter(is_caption, choice.texts[figure.start : figure.end]))


def stays_on_page(block: Block) -> bool:
    """A picture that leads to another page is a teaser or an advert."""
    links = (link.get("href", "") for link in block.links)
    return bool(block.text) or all(_FILE.search(link) or link.startswith(("#", "javascript:")) for link in links)


def is_caption(block: Block) -> bool:
    return any(box.tag == "figcaption" for box in upward(block.box, 4))


def figure_of(inner: Box) -> Box | None:
    return next((box for box in upward(inner, 7) if box.tag == "figure"), None)


def upward(box: Box | None, steps: int) -> Iterator[Box]:
    while box and steps:
        yield box
        box, steps = box.parent, steps - 1


def is_picture(element: HtmlElement) -> bool:
    size = max(sides(element), default=_SMALLEST)
    classed = size < _LARGE and of_names(element.get("class", "")) & _EMBLEM_CLASS
    return element.tag != "img" or not (classed or size < _SMALLEST or _EMBLEM.search(element.get("src", "")[:300]))


def sides(element: HtmlElement) -> list[int]:
    return [int(side) for name in ("width", "height") if (side := element.get(name, "")[:6]).isdecimal()]
