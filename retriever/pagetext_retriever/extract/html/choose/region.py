"""The body is a region. In it, what is not shown to be furniture stays: a lost line is worse than a stray one."""

import re

from pagetext_retriever.extract.html.blocks import PART, Block, Box
from pagetext_retriever.extract.html.choose.choice import BodyChoice
from pagetext_retriever.extract.html.choose.furniture import APART, FURNITURE, HEADINGS
from pagetext_retriever.extract.html.choose.pictures import CONTROLS, is_picture, upward
from pagetext_retriever.extract.html.class_words import bits

# The least scores at the text's edges and in its gaps: for a short text, and for a long one.
_AT_EDGE, _IN_GAP = (0.45, 0.25), (0.2, 0.08)
_WHOLES = frozenset(("table", "pre", "blockquote", "ul", "ol", "dl"))
_CONTENTS, _ASIDE, _CAPTIONED = bits("contents"), bits("aside_tag"), bits("figure_tag", "caption", "media")
_SUMMARY = bits("lead")
# A quoted post's box is named like the share buttons, and all its text may be a link.
_AROUND_POST = bits("share") | _ASIDE
_POST = re.compile(r"tweet|embed|-media\b|xfbml")
_POST_ADDRESS = re.compile(r"//.+/(?:status(?:es)?|p|post|reel|@[\w.]+(?:/video)?)/[\w-]{4,}")
_NUMBERED = re.compile(
    r"(?:fig(?:ure|ura)?|tab(?:le|elle|la|leau)?|abb(?:ildung)?|scheme|box|listing|algorithm|рис(?:унок)?|[图表図])"
    r"\W{0,3}[a-z]?\d",
    re.IGNORECASE,
)
_LONGEST_CELL = 400


def grow_to_edges(choice: BodyChoice) -> None:
    """Likely blocks before and after the text, in its own box. A paper's abstract may stand outside of that."""
    if not choice.total:
        return
    is_long = choice.is_long
    body = next(box for box in reversed(choice.layout.boxes) if choice.held(box.start, box.end) > 0.85 * choice.total)
    before = range(choice.first - 1, max(body.start, choice.headline + 1) - 1, -1) if is_long else ()
    for positions in (before, range(choice.last + 1, body.end)):
        skipped = 0
        for at in positions:
            if choice.scores[at] > _AT_EDGE[is_long] and _is_own_text(choice, choice.texts[at]):
                choice.kept.add(choice.texts[at])
                skipped = 0
            elif (skipped := skipped + 1) > 3 * is_long:
                break
    for box in choice.layout.boxes:
        if box.groups & _SUMMARY and choice.headline < box.start < choice.first and _is_abstract(box):
            blocks = choice.texts[box.start : box.end]
            choice.kept.update(block for block in blocks if 2 * block.linked < len(block.text) > 1)


def _is_abstract(box: Box) -> bool:
    return box.end - box.start < 20 and "abstract" in f"{box.element.get('class')} {box.element.get('id')}".lower()


def fill_gaps(choice: BodyChoice) -> None:
    """Lines between kept ones, and the headings of kept text."""
    is_dense = choice.total > 0.6 * choice.size(choice.first, choice.last + 1)
    least = _IN_GAP[choice.is_long]
    for block in reversed(choice.texts[max(choice.first - 1, choice.headline + 1) : max(choice.last, 0)]):
        if block in choice.kept:
            continue
        at, home = block.position, choice.home(block.box)[0]
        if block.box.tag in HEADINGS or block.box.tag in ("summary", "dt"):
            is_inside = choice.held(at - 6, at) or (choice.is_long and choice.scores[at] > least)
            is_wanted = is_inside and choice.texts[at + 1] in choice.kept and not choice.home(block.box)[1] & APART
        else:
            is_text_box = choice.held(home.start, home.end) > 0.5 * choice.size(home.start, home.end)
            is_wanted = is_dense and is_text_box and at > choice.first and choice.scores[at] > least
            is_wanted = is_wanted and _is_own_text(choice, block)
        if is_wanted:
            choice.kept.add(block)


def _is_own_text(choice: BodyChoice, block: Block) -> bool:
    is_link = block.linked > 0.5 * len(block.text)
    return not (is_link or block.box.fields or (choice.home(block.box)[1] | block.groups) & APART)


def keep_wholes(choice: BodyChoice) -> None:
    """Tables, code, quotations, lists, numbered figures and what a repair has marked, by the text around them."""
    wanted: set[Box | None] = set()
    for box in choice.layout.boxes if choice.total else ():
        if box.parent in wanted and not box.groups & FURNITURE:
            wanted.add(box)
        elif PART in box.element.attrib:
            if _is_part(choice, box):
                wanted.add(box)
        elif box.end > box.start and choice.first <= box.end and box.start <= choice.last + 2:
            if box.tag in _WHOLES:
                held, size = choice.held(box.start, box.end), choice.size(box.start, box.end)
                if held < size and (_mostly_kept(choice, box, held / size) if held else _belongs(choice, box)):
                    choice.kept.update(choice.texts[box.start : box.end])
            elif box.groups & _CAPTIONED and _is_numbered_figure(choice, box):
                wanted.add(box)
    for block in choice.layout.blocks if wanted else ():
        # A figure's own links enlarge or download it.
        is_control = block.linked >= len(block.text) > 0 and not block.media and not _NUMBERED.match(block.text)
        if block.box in wanted and (
            any(PART in box.element.attrib or box.tag in _WHOLES for box in upward(block.box, 12))
            or (any(map(is_picture, block.media)) if block.media and not block.text else not is_control)
        ):
            choice.kept.add(block)


def _is_numbered_figure(choice: BodyChoice, box: Box) -> bool:
    edges = choice.texts[box.start : min(box.end, box.start + 3)] + choice.texts[max(box.start, box.end - 2) : box.end]
    is_small = box.start > choice.first and choice.size(box.start, box.end) < 0.3 * choice.total
    return is_small and any(_NUMBERED.match(b.text) for b in edges) and not choice.home(box)[1] & FURNITURE & ~CONTROLS


def _is_part(choice: BodyChoice, box: Box) -> bool:
    """Tabs, slides, link cards and equations."""
    home, groups = choice.home(box)
    is_text_box = choice.held(home.start, home.end) > 0.6 * choice.size(home.start, home.end)
    within = choice.first < box.start <= choice.last and choice.held(home.start, box.start) > 0
    closes = home.start <= choice.first < box.start and is_text_box
    menu = box.end - box.start > 2 and choice.linked(box.start, box.end) > 0.5
    return (within or closes) and not menu and not groups & FURNITURE and box.depth - home.depth < 7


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
    if groups & APART & ~(_AROUND_POST if box.tag == "blockquote" else 0) or box.fields:
        return False
    follows = box.start > home.start and choice.has(box.start - 1)
    is_deep_inside = choice.is_long and choice.first < box.start <= choice.last and box.tag in ("table", "pre")
    amid, linked = is_deep_inside or choice.amid(box, box.start, box.end), choice.linked(box.start, box.end)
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
