"""Tells when all the text chosen from a page is the site's own: a heading, menus, sidebars and a footer."""

from pagetext_retriever.extract.html.blocks import Block, Box, Layout
from pagetext_retriever.extract.html.class_words import bits
from pagetext_retriever.extract.html.judge.notices import SCRIPT

_AROUND = bits("nav_tag", "footer_tag", "aside_tag", "navigation", "footer", "sidebar", "breadcrumb")
_CONTENT = bits("article_tag", "main_tag", "body_text")
_MAYBE_CONTENT = bits("content", "article")
_LONGEST, _LONGEST_LINE = 600, 150


def is_only_outskirts(layout: Layout, kept: list[Block]) -> bool:
    if not kept or sum(len(block.text) for block in kept) > _LONGEST:
        return False
    headline = next((block for tag in ("h1", "h2") for block in layout.texts if block.box.tag == tag), None)
    if headline and headline in kept and len(headline.text) > _LONGEST_LINE:
        return False  # A short post may be all heading.
    # A wrapper of the whole page may be named for the sidebar or the menu that it has.
    wrappers = set(_lineage(headline.box)) if headline else set()
    wrappers |= {box for box in layout.boxes if box.end - box.start == len(layout.texts) > 1}
    wrappers |= {outer for box in layout.boxes if box.groups & _CONTENT for outer in _lineage(box)}
    inner = [block for block in kept if not any(_is_around(box) for box in set(_lineage(block.box)) - wrappers)]
    return not any(block.media for block in inner) and all(
        block is headline or _is_top_menu(block) or _is_placeholder(block) or _is_last_line(layout, block, headline)
        for block in inner
    )


def _is_around(box: Box) -> bool:
    return bool(box.groups & _AROUND and not box.groups & _MAYBE_CONTENT)


def _is_top_menu(block: Block) -> bool:
    return block.position == 0 and len(block.links) > 1 and block.linked + 3 * len(block.links) >= len(block.text)


def _lineage(box: Box | None) -> list[Box]:
    boxes: list[Box] = []
    while box and len(boxes) < 30:
        boxes.append(box)
        box = box.parent
    return boxes


def _is_placeholder(block: Block) -> bool:
    """Such as a comma, a call for JavaScript, or "Loading…" in any language."""
    if SCRIPT.said_in(block.text[:40]) or not (block.media or any(map(str.isalnum, block.text))):
        return len(block.text) <= _LONGEST_LINE
    if len(block.text) >= 40:
        return False
    boxes = _lineage(block.box)[:3]
    busy = any(box.element.get("aria-busy") == "true" or box.element.get("role") == "status" for box in boxes)
    trails_off = block.text.endswith(("…", "...")) and block.text.count(" ") < 2
    return busy or trails_off or (block.text.count(" ") < 2 and SCRIPT.touches(block.text))


def _is_last_line(layout: Layout, block: Block, headline: Block | None) -> bool:
    """A footer that is not named as one: after a menu and an empty column, a short line with a link or a ©."""
    if block is not layout.texts[-1] or len(block.text) > _LONGEST_LINE or not (block.linked or "©" in block.text):
        return False
    column = headline.box.parent if headline else None
    if column is None or column.tag == "header" or column.end > block.position:
        return False
    in_content = any(box.groups & _CONTENT for box in _lineage(block.box))
    return not in_content and block.box.tag != "p" and len(column.element) > 1
