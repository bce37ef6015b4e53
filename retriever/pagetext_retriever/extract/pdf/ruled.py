"""Tables whose cells lie in a grid of rules."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from pagetext_retriever.extract.pdf.cells import CAPTION, NUMBER, SLACK, Extent, Grid, Lines, Row, covered, cut, flows
from pagetext_retriever.extract.pdf.lines import Stroke, rows
from pagetext_retriever.extract.pdf.records import NUMERIC, runs_of_records

_TICK = re.compile(r"\$?-?\d[\d,. ]{0,12}%?")


def frames(strokes: list[Stroke]) -> Iterator[list[Stroke]]:
    """Strokes that touch one another."""
    groups: list[tuple[Stroke, list[Stroke]]] = []
    for stroke in sorted(strokes, key=lambda stroke: -stroke.top):
        bounds, members = stroke, [stroke]
        for group in [group for group in groups[-100:] if _touch(group[0], stroke)]:
            groups.remove(group)
            bounds = Stroke(*map(min, bounds[:2], group[0][:2]), *map(max, bounds[2:], group[0][2:]))
            members = group[1] + members
        groups.append((bounds, members))
    return (members for _, members in groups if len(members) > 2)


def _touch(one: Stroke, other: Stroke) -> bool:
    across = one.left - SLACK < other.right and other.left - SLACK < one.right
    return across and one.bottom - SLACK < other.top and other.bottom - SLACK < one.top


def ruled_grid(lines: Lines, strokes: list[Stroke], width: Extent, height: Extent, extend_columns: bool) -> Grid:
    uprights = [stroke for stroke in strokes if stroke.right - stroke.left < SLACK]
    levels = [stroke for stroke in strokes if stroke.top - stroke.bottom < SLACK]
    xs = _distinct([*width, *(stroke.left for stroke in uprights)])
    ys = _distinct([*height, *(stroke.top for stroke in levels), *_breaks(uprights)])
    pieces: list[list[Extent]] = [[] for _ in xs]
    for stroke in uprights:
        pieces[bisect(xs, stroke.left) - 1].append((stroke.bottom, stroke.top))
    grid: Grid = []
    above: dict[tuple[int, int], Lines] = {}
    ceiling = ys[-1]
    for top, bottom in pairwise(reversed(ys)):
        low, high = bottom - SLACK * (bottom == ys[0]), top + SLACK * (top == ys[-1])
        if not (band := [line for line in lines if low < line.baseline <= high]):
            continue
        drawn = sorted({0, len(xs) - 1} | {at for at, x in enumerate(pieces) if covered(x, bottom, top) > 0.5})
        edges = sorted({*drawn, *_unruled_edges(band, xs, drawn)}) if extend_columns else drawn
        if not (spans := list(pairwise(edges))):
            break
        walls = [xs[edge] for edge in edges[1:-1]]
        parts = [
            part
            for line in band
            for part in cut(line, [gap for gap in line.gaps if any(abs(gap[0] - x) < line.size / 2 for x in walls)])
        ]
        most_of_table = 2 * len(band) > len(lines)
        found: Grid = []
        for row in _parted(parts, walls, most_of_table):
            cells: Row = [([], end - start) for start, end in spans]
            for part in row:
                cells[bisect(walls, min(part.left + part.size / 2, (part.left + part.right) / 2))][0].append(part)
            found += _unstacked(cells, most_of_table and row is parts)
        rules = [(s.left, s.right) for s in levels if top - SLACK <= s.top <= ceiling + SLACK]
        open_above = [span in above and covered(rules, xs[span[0]], xs[span[1]]) < 0.3 for span in spans]
        if len(found) == 1 and not all(open_above):
            _span_rows(found[0], [above[span] if up else None for span, up in zip(spans, open_above, strict=True)])
        above, ceiling = {span: cell for span, (cell, _) in zip(spans, found[-1], strict=True)}, bottom
        grid += found
    return _without_captions(grid)


def _breaks(uprights: list[Stroke]) -> list[float]:
    """Where all upright rules stop and start again, as they do at a thick bar."""
    found, reach = [], float("inf")
    for stroke in sorted(uprights, key=lambda stroke: -stroke.top):
        if stroke.top < reach - 2:
            found.append(stroke.top)
        reach = min(reach, stroke.bottom)
    return found


def _unruled_edges(band: Lines, xs: list[float], drawn: list[int]) -> Iterator[int]:
    """The edges of columns that have no rule in this band, but that part its text all the same."""
    for start, end in pairwise(drawn):
        if end - start > 1:
            inside = [line for line in band if xs[start] < (line.left + line.right) / 2 < xs[end]]
            clear = [at for at in range(start + 1, end) if not any(x.left < xs[at] < x.right for x in inside)]
            for one, other in (pair for row in rows(inside) for pair in pairwise(row) if len(pair[0].text) > 1):
                yield from [at for at in clear if one.right <= xs[at] <= other.left][-1:]


def _span_rows(row: Row, above: list[Lines | None]) -> None:
    """A cell with no rule over it is the rest of the one above, unless each has a number, or they are rows apart."""
    for at, (upper, (lines, span)) in enumerate(zip(above, row, strict=True)):
        if upper is None:
            continue
        if upper and lines:
            apart = min(x.baseline for x in upper) - max(x.baseline for x in lines) > 1.5 * lines[0].size
            if apart or (NUMBER.fullmatch(upper[-1].text) and NUMBER.fullmatch(lines[0].text)):
                continue
        upper.extend(lines)
        row[at] = upper, span


def _without_captions(grid: Grid) -> Grid:
    """A frame may hold the table's caption and notes too."""
    if grid and len(grid[0]) == 1 and any(CAPTION.match(line.text) for line in grid[0][0][0]):
        grid = grid[1:]
    if grid and len(grid[-1]) == 1 and sum(len(line.text) for line in grid[-1][0][0]) > 100:
        grid = grid[:-1]
    return grid


def _distinct(places: list[float]) -> list[float]:
    places.sort()
    return places[:1] + [place for before, place in pairwise(places) if place - before > SLACK]


def _parted(lines: Lines, walls: list[float], most_of_table: bool) -> list[Lines]:
    """The rows of a band that has no rules between them, or else the band as it is."""
    if most_of_table:
        found = [[line for cell in record for line in cell] for run in runs_of_records(lines) for record in run]
        with_numbers = sum(any(NUMERIC.fullmatch(line.text) for line in row) for row in found)
        whole = (len(found) > 2 or with_numbers == 2) and sum(map(len, found)) == len(lines)
        if whole and not any(row[0].text[:1].islower() for row in found):
            return found
    # After a blank line across all cells, the first cell and another begin anew.
    by_row = rows(lines)
    found = by_row[:1]
    for upper, lower in pairwise(by_row if walls else []):
        is_apart = upper[0].baseline - lower[0].baseline > 1.8 * lower[0].size
        if is_apart and lower[0].right < walls[0] < lower[-1].left + SLACK and not lower[0].text[0].islower():
            found.append([])
        found[-1] = found[-1] + lower
    return found if len(found) > 1 else [lines]


def _unstacked(cells: Row, most_of_table: bool) -> Grid:
    """A band holds many rows if its cells all have as many lines, or if it has stacks of numbers."""
    stacks = [rows(lines) for lines, _ in cells]
    height = max(map(len, stacks))
    numbers = [s for s in stacks if len(s) == height > 1 and all(NUMBER.fullmatch(row[0].text) for row in s)]
    # A number in brackets, such as an error, belongs to the one above it.
    if sum(not stack[1][0].text.startswith(("(", "[")) for stack in numbers) > 1:
        is_stacked = height < 4 or all(len(stack) in (0, 1, height) for stack in stacks)
    else:
        is_even = len(stacks) > 1 and height > 2 and all(len(stack) == height for stack in stacks)
        is_stacked = is_even and not any(flows(lines) for lines, _ in (cells[:1] if most_of_table else cells))
    if not is_stacked:
        return [cells]
    return [
        [
            (stack[at] if len(stack) == height else lines, span)
            for stack, (lines, span) in zip(stacks, cells, strict=True)
        ]
        for at in range(height)
    ]


def is_coarse(grid: Grid) -> bool:
    """Whether the rules part only groups of rows or columns, so that numbers share their cells."""
    counts = [sum(bool(NUMBER.fullmatch(line.text)) for line in lines) for row in grid for lines, _ in row]
    return sum(count for count in counts if count > 1) > 0.4 * sum(counts)


def is_chart(lines: Lines) -> bool:
    """Whether there is an axis: numbers that fall in equal steps, with little else on their lines."""
    by_row = [row for row in rows(lines) if _TICK.fullmatch(row[0].text)]
    for at in range(len(by_row) - 3):
        ticks = by_row[at : at + 4]
        values = [int(re.sub(r"[^-\d]", "", row[0].text)) for row in ticks]
        steps = {upper - lower for upper, lower in pairwise(values)}
        if len(steps) == 1 and min(steps) > 1 and sum(len(row) == 1 for row in ticks) > 1:
            return True
    return False


def is_ruled_table(grid: Grid) -> bool:
    """A chart's grid is mostly empty, and a framed page has a few long cells."""
    sizes = [[sum(len(line.text) for line in lines) for lines, _ in row] for row in grid]
    full = [row for row in sizes if sum(map(bool, row)) > 1]
    filled = sum(bool(size) for row in sizes for size in row) > 0.4 * sum(map(len, sizes))
    has_words = any(any(map(str.isalpha, line.text)) for row in grid for lines, _ in row for line in lines)
    filled &= 3 * len(full) > len(sizes) and (has_words or all(map(all, sizes)))
    return len(full) > 1 and filled and (len(full) > 3 or all(min(row) < 120 for row in full))
