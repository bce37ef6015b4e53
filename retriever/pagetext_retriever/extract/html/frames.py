"""Which of the elements around a kept block mean something to a reader, and which only lay the page out."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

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

Frames = tuple[Box, ...]


def frames_of(layout: Layout, kept: Sequence[Block]) -> dict[Box, Frames]:
    """For each box, the boxes to write around its blocks, outermost first."""
    scaffolding = _scaffolding(layout, kept)
    frames: dict[Box, Frames] = {}
    for box in layout.boxes:
        outer = frames[box.parent] if box.parent else ()
        inner = outer[-1].tag if outer else ""
        placed = box.tag not in _PARENTS or inner in _PARENTS[box.tag]
        if box.tag in _MEANINGFUL and placed and box not in scaffolding and len(outer) < _DEEPEST and inner != "pre":
            # A paragraph can hold no other block, whatever a repair has put into it.
            outer = (*(outer[:-1] if inner == "p" else outer), box)
        frames[box] = outer
    return frames


def table_of(cell: Box) -> Box | None:
    table = cell.parent
    while table and table.tag in ("tr", "tbody", "thead", "tfoot"):
        table = table.parent
    return table if table and table.tag == "table" else None


def _scaffolding(layout: Layout, kept: Sequence[Block]) -> set[Box | None]:
    """Tables that hold no data, and the list or quotation that some templates put around a whole article."""
    sizes = [0] * (len(layout.texts) + 2)
    for block in kept:
        sizes[block.position + 1] += len(block.text)
    before = list(accumulate(sizes))
    found: set[Box | None] = set()
    filled: defaultdict[Box | None, list[Box | None]] = defaultdict(list)
    """For each table, the row of each cell that holds kept text."""
    headed: set[Box | None] = set()
    for box in layout.boxes:
        size = before[box.end] - before[box.start]
        wraps_all = size > 0.85 * before[-1] and box.end - box.start > 2
        if box.tag in ("td", "th"):
            table = table_of(box)
            filled[table] += [box.parent] * bool(size or box.tag == "th")
            headed.add(table if box.tag == "th" else None)
            if wraps_all or size > 3000:
                found.add(table)
        elif box.tag == "table" and box.element.get("role") in ("presentation", "none"):
            found.add(box)
        elif wraps_all and box.tag in ("li", "dd"):
            found |= {box, box.parent} if box.parent and box.parent.tag in ("ul", "ol", "dl") else {box}
        elif wraps_all and box.tag in ("figure", "details", "h1", "h2", "h3", "h4"):
            found.add(box)
    return found | {table for table, rows in filled.items() if table not in headed and _lays_out(table, rows)}


def _lays_out(table: Box | None, rows: list[Box | None]) -> bool:
    """Data has rows of several cells, and holds neither headings nor tables."""
    if table is None or len(set(rows)) == len(rows):
        return True
    return next(table.element.iterdescendants("table", "h1", "h2", "h3"), None) is not None
