"""The head of a table without a grid: the lines above its columns, which may wrap or span several of them."""

from dataclasses import dataclass
from itertools import pairwise

from pagetext_retriever.extract.pdf.cells import CAPTION, Extent, Grid, Lines, Row, covered, cut, rules_between
from pagetext_retriever.extract.pdf.lines import LARGER, PdfLine, Stroke

MOST_HEAD_LINES = 9


@dataclass(slots=True)
class _Head:
    lines: Lines
    columns: range
    level: int


def head_rows(above: list[Lines], first: PdfLine, columns: list[Extent], rules: list[Stroke]) -> list[Lines]:
    """Of the rows above a table's `first` line, those that belong to it."""
    found: list[Lines] = []
    left, right = columns[0][0], columns[-1][1]
    for row in reversed(above[-MOST_HEAD_LINES:]):
        line, below = row[0], found[0][0] if found else first
        if line.baseline - below.baseline > 3.2 * line.size or line.size > LARGER**2 * first.size:
            break
        whole = [x for x in row if not _gutters(x, columns)]
        crosses = any(x.left < columns[0][1] - x.size and x.right > columns[1][0] + x.size for x in whole)
        if crosses or CAPTION.match(line.text) or any(len(x.text) > 70 for x in whole):
            break
        if len(row) == 1 and any(len(lower) > 1 for lower in found):
            over = [(s.left, s.right) for s in rules if 0 < s.top - line.baseline < 2 * line.size]
            is_outside = covered(rules_between(rules, line, below), left, right) > 0.95
            if is_outside and covered(over, left, right) < 0.95:
                break
        found.insert(0, row)
    while found and found[0][-1].right < columns[1][0]:
        del found[0]
    return found


def head_grid(rows: list[Lines], columns: list[Extent], rules: list[Stroke]) -> Grid:
    heads: list[_Head] = []
    lowest: dict[int, _Head] = {}
    for row in rows:
        parts = [part for line in row for part in cut(line, _gutters(line, columns))]
        for part in parts:
            span = _span(part, parts, columns, rules, is_last=row is rows[-1])
            over = [lowest[at] for at in span if at in lowest]
            if over and _wraps(over[0], part, span, rules):
                over[0].lines.append(part)
            else:
                heads.append(_Head([part], span, max((head.level + 1 for head in over), default=0)))
                lowest.update(dict.fromkeys(span, heads[-1]))
    grid: Grid = []
    for level in range(max((head.level + 1 for head in heads), default=0)):
        here = {
            head.columns[0]: head
            for head in heads
            if head.level == level or (head.level < level and all(lowest[at] is head for at in head.columns))
        }
        cells: Row = []
        while (at := sum(span for _, span in cells)) < len(columns):
            cells.append((here[at].lines, len(here[at].columns)) if at in here else ([], 1))
        grid.append(cells)
    return grid


def columns_under(line: PdfLine, columns: list[Extent]) -> range:
    """Those that it overlaps well, or else the nearest."""
    overlaps = [min(line.right, right) - max(line.left, left) for left, right in columns]
    width = line.right - line.left
    found = [at for at, (left, right) in enumerate(columns) if overlaps[at] > 0.4 * min(right - left, width)]
    found = found or [overlaps.index(max(overlaps))]
    return range(found[0], found[-1] + 1)


def _gutters(line: PdfLine, columns: list[Extent]) -> list[tuple[float, int]]:
    """In a fixed-width font every space is wide."""
    gaps = [] if line.advance else line.gaps
    return [(x, at) for x, at in gaps if any(a[1] - 2 < x < b[0] + 2 for a, b in pairwise(columns))]


def _wraps(head: _Head, line: PdfLine, span: range, rules: list[Stroke]) -> bool:
    return head.columns == span and covered(rules_between(rules, head.lines[-1], line), line.left, line.right) < 0.5


def _joined(pieces: list[Extent]) -> list[Extent]:
    found: list[Extent] = []
    for left, right in sorted(pieces):
        if found and left < found[-1][1] + 1:
            found[-1] = found[-1][0], max(found[-1][1], right)
        else:
            found.append((left, right))
    return found


def _span(line: PdfLine, row: Lines, columns: list[Extent], rules: list[Stroke], is_last: bool) -> range:
    """A head spans the columns of the short rule under it, or else those that it is centred on."""
    span = columns_under(line, columns)
    if is_last or span[0] == 0:
        return span
    middle = (line.left + line.right) / 2
    others = {0, *(at for other in row if other is not line for at in columns_under(other, columns))}
    under = [(s.left, s.right) for s in rules if 0 < line.baseline - s.top < line.size]
    own = [(left, right) for left, right in [*_joined(under), *under] if left < middle < right]
    for left, right in own:
        inside = [at for at, column in enumerate(columns) if left < sum(column) / 2 < right]
        if len(inside) > 1 and others.isdisjoint(inside):
            return range(inside[0], inside[-1] + 1)
    left, right = columns[span[0]]
    if (
        len(span) == 1
        and left - line.size / 2 < middle < right + line.size / 2
        and not (own and covered(under, *columns[0]) < 0.5)
    ):
        return span
    start, end = span[0], span[-1]
    while start - 1 not in others:
        start -= 1
    while end + 1 not in others and end + 1 < len(columns):
        end += 1
    share = -(-(len(columns) - 1) // max(len(row) - 1, 1))
    centred = [
        range(first, last + 1)
        for first in range(start, span[0] + 1)
        for last in range(span[-1], min(end + 1, first + share))
        if abs((columns[first][0] + columns[last][1]) / 2 - middle) < 1.5 * line.size
    ]
    return max(centred, key=len, default=span)
