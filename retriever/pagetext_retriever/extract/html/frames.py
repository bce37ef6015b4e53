"""Which of the elements around a kept block mean something to a reader, and which only lay the page out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.blocks import Block, Box, Layout

_MEANINGFUL = frozenset(
    "blockquote caption dd details dl dt figcaption figure h1 h2 h3 h4 h5 h6 li ol p pre summary table tbody td tfoot "
    "th thead tr ul".split()
)
_PARENTS = {
    "li": ("ul", "ol"),
    "dt": ("dl",),
    "dd": ("dl",),
    "summary": ("details",),
    **dict.fromkeys(("caption", "thead", "tbody", "tfoot"), ("table",)),
    "tr": ("table", "thead", "tbody", "tfoot"),
    **dict.fromkeys(("td", "th"), ("tr",)),
}
_DEEPEST = 24
_LONG_CELL = 3000

Frames = tuple[Box, ...]


def frames_of(layout: Layout, kept: Sequence[Block]) -> dict[Box, Frames]:
    """For each box, the boxes to write around its blocks, outermost first."""
    scaffolding = _scaffolding(layout, kept)
    frames: dict[Box, Frames] = {}
    for box in layout.boxes:
        outer = frames[box.parent] if box.parent else ()
        if box.tag in _MEANINGFUL and box not in scaffolding and len(outer) < _DEEPEST:
            inner = outer[-1].tag if outer else ""
            if inner != "pre" and (box.tag not in _PARENTS or inner in _PARENTS[box.tag]):
                # A paragraph can hold no other block, whatever a repair has put into it.
                outer = (*(outer[:-1] if inner == "p" else outer), box)
        frames[box] = outer
    return frames


def table_of(cell: Box) -> Box | None:
    table = cell.parent
    while table and table.tag in ("tr", "tbody", "thead", "tfoot"):
        table = table.parent
    return table if table and table.tag == "table" else None


def is_signature(term: HtmlElement | None) -> bool:
    """The term of a manual's entry, which only a style sheet sets as code."""
    return term is not None and term.tag == "dt" and "sig" in term.get("class", "").split()


def with_whole_rows(layout: Layout, kept: Sequence[Block], frames: dict[Box, Frames]) -> Sequence[Block]:
    """In a table with labels, a kept row keeps its labels, and its other cells keep their columns."""
    if not (labelled := {table_of(box) for box in layout.boxes if box.tag == "th"}):
        return kept
    written, chosen = {box for inner in {block.box for block in kept} for box in frames[inner]}, set(kept)
    lost = {box for box in layout.boxes if box.tag in ("td", "th") and box not in written and box.parent in written}
    lost = {cell for cell in lost if table_of(cell) in labelled}
    blocks: list[Block] = []
    for block in layout.blocks if lost else ():
        if block in chosen:
            blocks.append(block)
        elif cell := next((box for box in frames[block.box] if box in lost), None):
            if cell.tag == "th":
                blocks.append(block)
            elif not blocks or blocks[-1].box is not cell:
                blocks.append(Block(cell, block.position))
    return blocks or kept


def _scaffolding(layout: Layout, kept: Sequence[Block]) -> set[Box | None]:
    """Tables that hold no data, and the list or quotation that some templates put around a whole article."""
    sizes = [0] * (len(layout.texts) + 2)
    for block in kept:
        sizes[block.position + 1] += len(block.text)
    before = list(accumulate(sizes))
    found: set[Box | None] = set()
    cells: defaultdict[Box | None, list[tuple[Box, int]]] = defaultdict(list)
    """For each table, its cells and caption, with the size of their kept text."""
    for box in layout.boxes:
        if box.tag not in _MEANINGFUL:
            continue
        size = before[box.end] - before[box.start]
        wraps_all = size > 0.85 * before[-1] and box.end - box.start > 2
        if box.tag in ("td", "th", "caption"):
            cells[table := table_of(box)].append((box, size))
            found.add(table if wraps_all else None)
        elif box.tag == "table" and box.element.get("role") in ("presentation", "none"):
            found.add(box)
        elif wraps_all and box.tag in ("li", "dd") and not is_signature(box.element.getprevious()):
            found |= {box, box.parent} if box.parent and box.parent.tag in ("ul", "ol", "dl") else {box}
        elif wraps_all and box.tag in ("figure", "details", "h1", "h2", "h3", "h4"):
            found.add(box)
    return found | {table for table, own in cells.items() if table and _lays_out(table, own)}


def _lays_out(table: Box, cells: list[tuple[Box, int]]) -> bool:
    """Data has labels or rows of several cells. Long cells, headings and inner tables need more proof than that."""
    widths = Counter(cell.parent for cell, size in cells if size).values()
    longest, rows = max(size for _, size in cells), sum(width > 1 for width in widths)
    is_grid = sum(width > 2 for width in widths) > 2
    if labels := sum(1 + bool(size and cell.tag == "caption") for cell, size in cells if cell.tag != "td"):
        return longest > _LONG_CELL and not (rows and labels > 1)
    if not rows or next(table.element.iterdescendants("h1", "h2", "h3"), None) is not None:
        return True
    if longest > _LONG_CELL:
        return not is_grid
    return not is_grid and not all(map(_is_formula, table.element.iterdescendants("table")))


def _is_formula(table: HtmlElement) -> bool:
    """Or a fraction, a matrix or a few stacked words: too little to be a part of a page's layout."""
    words = "".join(table.xpath(".//text()[not(ancestor::math)]")).split()
    return len("".join(words)) < 40 and next(table.iter("a", "img", "input"), None) is None
