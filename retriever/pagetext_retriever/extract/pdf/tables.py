"""Tables, found by their rules or by cells that line up. Each becomes one line of its page."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import fmean, median

from pagetext_retriever.extract.pdf.continued import Grid, PdfTable, join_continued
from pagetext_retriever.extract.pdf.hyphens import Spelling
from pagetext_retriever.extract.pdf.lines import LEADER, Cell, PdfLine, PdfPage, Run, Stroke, merge, rows, slice_runs
from pagetext_retriever.extract.pdf.listings import find_listings
from pagetext_retriever.extract.pdf.records import NUMERIC, Lines, Record, runs_of_records

_MOST_STROKES = 3000
_SLACK = 3
_MARKER = re.compile(r"\W{1,2}|[(\[]?(?:\d{1,3}|[a-z]|[ivx]{1,4})[.)\]]|\[\w+\]")
_VALUE = re.compile(r"\w{3}|^\W?\d|[\u3040-\ud7af]")


def find_tables_and_listings(pages: list[PdfPage], spelling: Spelling) -> None:
    wholes: dict[int, PdfLine] = {}
    taken: set[int] = set()
    for table in join_continued(pages, [_search(page) for page in pages]):
        first = min(table.lines, key=lambda line: (line.page, -line.baseline))
        wholes[id(first)] = _as_line(table, first, spelling)
        taken.update(map(id, table.lines))
    for page in pages:
        page.lines = [wholes.get(id(x), x) for x in page.lines if id(x) in wholes or id(x) not in taken]


def _search(page: PdfPage) -> list[PdfTable]:
    """Rules are the best evidence, and then the font: the words of a listing often line up like cells."""
    tables = []
    ruled: set[int] = set()
    for strokes in _frames(page.strokes[:_MOST_STROKES]):
        left, right = min(s.left for s in strokes), max(s.right for s in strokes)
        bottom, top = min(s.bottom for s in strokes), max(s.top for s in strokes)
        inside = [
            line
            for line in page.lines
            if left - _SLACK < line.left < right and bottom < line.baseline < top and id(line) not in ruled
        ]
        if len(inside) > 2 and _has_values(inside):
            grid = _ruled(inside, strokes, (left, right), (bottom, top))
            if _is_ruled_table(grid):
                tables.append(PdfTable(grid, inside, certain=True))
                ruled.update(map(id, inside))
    find_listings(page, ruled)
    for records in runs_of_records([line for line in page.lines if id(line) not in ruled]):
        lines = [line for record in records for cell in record for line in cell]
        if _has_values(lines) and (aligned := _aligned(records)):
            tables.append(PdfTable(aligned, lines, certain=len(records) > 2))
    return tables


def _has_values(lines: Lines) -> bool:
    """The labels of a drawing are mostly single letters."""
    return fmean(_VALUE.search(line.text) is not None for line in lines) >= 0.3


def _as_line(table: PdfTable, first: PdfLine, spelling: Spelling) -> PdfLine:
    cells = [[_cell(lines, span, spelling) for lines, span in row] for row in table.grid]
    text = " ".join(line.text for line in table.lines)
    here = [line for line in table.lines if line.page == first.page]
    left, right = min(line.left for line in here), max(line.right for line in here)
    return replace(first, runs=[Run(text)], left=left, right=right, bold=False, tabular=True, table=cells)


def _cell(lines: Lines, span: int, spelling: Spelling) -> Cell:
    by_row = [merge(row).runs for _, part in groupby(lines, lambda line: line.page) for row in rows(part)]
    return Cell(spelling.join(by_row) if lines else [], span, bool(lines) and all(line.bold for line in lines))


def _frames(strokes: list[Stroke]) -> Iterator[list[Stroke]]:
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
    across = one.left - _SLACK < other.right and other.left - _SLACK < one.right
    return across and one.bottom - _SLACK < other.top and other.bottom - _SLACK < one.top


def _ruled(lines: Lines, strokes: list[Stroke], width: tuple[float, float], height: tuple[float, float]) -> Grid:
    uprights = [stroke for stroke in strokes if stroke.right - stroke.left < _SLACK]
    xs = _distinct([*width, *(stroke.left for stroke in uprights)])
    ys = _distinct([*height, *(stroke.top for stroke in strokes if stroke.top - stroke.bottom < _SLACK)])
    grid: Grid = []
    for top, bottom in pairwise(reversed(ys)):
        if band := [
            line
            for line in lines
            if bottom - _SLACK * (bottom == ys[0]) < line.baseline <= top + _SLACK * (top == ys[-1])
        ]:
            crossing = {bisect(xs, s.left) - 1 for s in uprights if s.bottom < (top + bottom) / 2 < s.top}
            edges = sorted({0, len(xs) - 1} | crossing)
            walls = [xs[edge] for edge in edges[1:-1]]
            cells: list[tuple[Lines, int]] = [([], end - start) for start, end in pairwise(edges)]
            parts = [part for line in band for part in _split(line, walls)] if cells else []
            most_of_table = 2 * len(band) > len(lines)
            for row in _parted(parts) if most_of_table else [parts]:
                cells = [([], span) for _, span in cells]
                for part in row:
                    cells[bisect(walls, part.left + _SLACK / 2)][0].append(part)
                grid += _unstacked(cells, most_of_table and row is parts)
    return grid


def _distinct(places: list[float]) -> list[float]:
    places.sort()
    return places[:1] + [place for before, place in pairwise(places) if place - before > _SLACK]


def _split(line: PdfLine, walls: list[float]) -> Iterator[PdfLine]:
    """Cells that are set tightly were read as one line."""
    cuts = [(x, at) for x, at in line.gaps if any(abs(x - wall) < line.size / 2 for wall in walls)]
    if not cuts:
        yield line
        return
    for (left, start), (right, end) in pairwise([(line.left, -1), *cuts, (line.right, len(line.text))]):
        past_wall = left + line.size / 2 * (start >= 0)
        yield replace(line, runs=slice_runs(line.runs, start + 1, end), left=past_wall, right=right)


def _parted(lines: Lines) -> list[Lines]:
    """The rows of a band that has rules only between its columns, or else the band as it is."""
    records = [record for run in runs_of_records(lines) for record in run]
    found = [[line for cell in record for line in cell] for record in records]
    with_numbers = sum(any(NUMERIC.fullmatch(line.text) for line in row) for row in found)
    whole = (len(found) > 2 or with_numbers == 2) and sum(map(len, found)) == len(lines)
    return found if whole and not any(row[0].text[:1].islower() for row in found) else [lines]


def _unstacked(cells: list[tuple[Lines, int]], most_of_table: bool) -> Grid:
    """A band holds many rows if its cells all have as many lines, in whatever order they were drawn."""
    stacks = [rows(lines) for lines, _ in cells]
    if len({len(stack) for stack in stacks}) > 1 or len(stacks) < 2 or len(stacks[0]) < 3 or _flows(cells[0][0]):
        return [cells]
    if not most_of_table and any(_flows(lines) for lines, _ in cells):
        return [cells]
    return [[(row, span) for row, (_, span) in zip(level, cells, strict=True)] for level in zip(*stacks, strict=True)]


def _is_ruled_table(grid: Grid) -> bool:
    """A chart's grid is mostly empty, and a framed page has a few long cells."""
    sizes = [[sum(len(line.text) for line in lines) for lines, _ in row] for row in grid]
    full = [row for row in sizes if sum(map(bool, row)) > 1]
    filled = sum(bool(size) for row in sizes for size in row) > 0.4 * sum(map(len, sizes))
    return len(full) > 1 and filled and (len(full) > 3 or all(min(row) < 120 for row in full))


def _aligned(records: list[Record]) -> Grid | None:
    most = max(map(len, records))
    full = [record for record in records if len(record) == most]
    columns = [[line for record in full for line in record[at]] for at in range(most)]
    spans = [(min(line.left for line in lines), max(line.right for line in lines)) for lines in columns]
    if len(full) < len(records) / 2 or any(one[1] >= other[0] for one, other in pairwise(spans)):
        return None
    listed = most == 2 and all(_MARKER.fullmatch(line.text) for line in columns[0])
    pages = [int(line.text[:5]) if line.text.isdecimal() else -1 for line in columns[-1]]
    contents = any(LEADER.search(line.text) for lines in columns for line in lines) or (
        most == 2 and len(pages) > 2 and pages == sorted(pages) and pages[0] > 0
    )
    prose = sum(map(_flows, columns)) > most / 2 and _flows(columns[0])
    if prose and 2 * sum(any(len(cell) > 1 for cell in record) for record in records) >= len(records) - 1 > 1:
        # Cells that wrap read as running text too. A head or a column of values tells them apart.
        prose = all(map(_flows, columns)) and not all(cell[0].bold for cell in records[0])
    if listed or contents or prose or not all(map(_lines_up, columns)):
        return None
    walls = [(one[1] + other[0]) / 2 for one, other in pairwise(spans)]
    grid: Grid = [[([], 1) for _ in columns] for _ in records]
    for row, record in zip(grid, records, strict=True):
        for cell in record:
            row[bisect(walls, (cell[0].left + cell[0].right) / 2)][0].extend(cell)
    return grid


def _flows(lines: Lines) -> bool:
    """Whether the lines read as running text."""
    texts = [line.text for line in lines]
    lower = fmean(text[:1].islower() for text in texts)
    return fmean(len(text.encode()) for text in texts) > 30 or (
        fmean(t.count(" ") for t in texts) >= 1.5 and lower > 0.3
    )


def _lines_up(lines: Lines) -> bool:
    """On the left, the right or the centre. Numbers may line up on their point."""
    edges = ([line.left for line in lines], [line.right for line in lines], [(x.left + x.right) / 2 for x in lines])
    numbers = fmean(line.text[-1:].isdigit() for line in lines) > 0.6
    middles = zip(edges, map(median, edges), strict=True)
    return numbers or any(fmean(abs(x - middle) < 1.5 for x in places) > 0.6 for places, middle in middles)
