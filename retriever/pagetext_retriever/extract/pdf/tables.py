"""Tables, found by their rules or by cells that line up. Each becomes one line of its page."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import fmean, median

from pagetext_retriever.extract.pdf.lines import LEADER, Cell, PdfLine, PdfPage, Run, Stroke, merge, rows

_MOST_STROKES = 3000
_SLACK = 3
_MARKER = re.compile(r"\W{1,2}|[(\[]?(?:\d{1,3}|[a-z]|[ivx]{1,4})[.)\]]|\[\w+\]")
_VALUE = re.compile(r"\w{3}|^\W?\d|[\u3040-\ud7af]")

Lines = list[PdfLine]
Grid = list[list[tuple[Lines, int]]]
"""Rows of cells: each cell's lines, and how many columns it spans."""


def find_tables(page: PdfPage) -> None:
    for strokes in _frames(page.strokes[:_MOST_STROKES]):
        left, right = min(s.left for s in strokes), max(s.right for s in strokes)
        bottom, top = min(s.bottom for s in strokes), max(s.top for s in strokes)
        inside = [line for line in page.lines if left - _SLACK < line.left < right and bottom < line.baseline < top]
        if len(inside) > 2 and _is_ruled_table(grid := _ruled(inside, strokes, (left, right), (bottom, top))):
            _put(page, grid, inside)
    for records in _runs(page.lines):
        if aligned := _aligned(records):
            _put(page, aligned, [line for record in records for cell in record for line in cell])


def _put(page: PdfPage, grid: Grid, lines: Lines) -> None:
    if fmean(_VALUE.search(line.text) is not None for line in lines) < 0.3:
        return  # The labels of a drawing.
    table = [[_cell(*cell) for cell in row] for row in grid]
    taken, first = set(map(id, lines)), max(lines, key=lambda line: line.baseline)
    text = " ".join(line.text for line in lines)
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    whole = replace(first, runs=[Run(text)], left=left, right=right, bold=False, tabular=True, table=table)
    page.lines = [whole if line is first else line for line in page.lines if line is first or id(line) not in taken]


def _cell(lines: Lines, span: int) -> Cell:
    runs = [run for row in rows(lines) for run in (Run(" "), *merge(row).runs)]
    return Cell(runs[1:], span, bool(lines) and all(line.bold for line in lines))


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
            for part in (part for line in band for part in _split(line, walls)) if cells else ():
                cells[bisect(walls, part.left + _SLACK / 2)][0].append(part)
            grid += _unstacked(cells)
    return grid


def _distinct(places: list[float]) -> list[float]:
    places.sort()
    return places[:1] + [place for before, place in pairwise(places) if place - before > _SLACK]


def _split(line: PdfLine, walls: list[float]) -> Iterator[PdfLine]:
    """Cells that are set tightly were read as one line."""
    cuts = [(x, count) for x, count in line.gaps if any(abs(x - wall) < line.size / 2 for wall in walls)]
    words = line.text.split(" ")
    for (left, start), (right, end) in pairwise([(line.left, 0), *cuts, (line.right, len(words))]):
        past_wall = left + line.size / 2 * bool(start)
        yield replace(line, runs=[Run(" ".join(words[start:end]))], left=past_wall, right=right) if cuts else line


def _unstacked(cells: list[tuple[Lines, int]]) -> Grid:
    """Some tables rule only their columns, so that one band holds many rows."""
    stacks = [rows(lines) for lines, _ in cells]
    if len({len(stack) for stack in stacks}) > 1 or len(stacks) < 2 or len(stacks[0]) < 3 or _flows(cells[0][0]):
        return [cells]
    return [[(row, span) for row, (_, span) in zip(level, cells, strict=True)] for level in zip(*stacks, strict=True)]


def _is_ruled_table(grid: Grid) -> bool:
    """A chart's grid is mostly empty, and a framed page has a few long cells."""
    sizes = [[sum(len(line.text) for line in lines) for lines, _ in row] for row in grid]
    full = [row for row in sizes if sum(map(bool, row)) > 1]
    filled = sum(bool(size) for row in sizes for size in row) > 0.4 * sum(map(len, sizes))
    return len(full) > 1 and filled and (len(full) > 3 or all(min(row) < 120 for row in full))


def _runs(lines: Lines) -> Iterator[list[list[Lines]]]:
    """Tables are drawn cell by cell, while columns of prose are mostly drawn one after the other."""
    records: list[list[Lines]] = []
    for line in lines:
        record = records[-1] if records and not line.table and not records[-1][0][0].table else []
        last = record[-1][-1] if record else line
        if record and line.left > last.right and abs(line.baseline - record[0][0].baseline) < 2.5 * line.size:
            record.append([line])
        elif (
            len(record) > 1 and line.left > record[-2][0].right and 0 < last.baseline - line.baseline < 1.6 * line.size
        ):
            record[-1].append(line)
        else:
            records.append([[line]])
    for has_cells, group in groupby(records, lambda record: len(record) > 1):
        run: list[list[Lines]] = []
        for record in group if has_cells else ():
            if run and not 0 < min(c[-1].baseline for c in run[-1]) - record[0][0].baseline < 3.5 * record[0][0].size:
                yield run
                run = []
            run.append(record)
        yield run


def _aligned(records: list[list[Lines]]) -> Grid | None:
    if len(records) < 3:
        return None
    most = max(map(len, records))
    full = [record for record in records if len(record) == most]
    columns = [[line for record in full for line in record[at]] for at in range(most)]
    spans = [(min(line.left for line in lines), max(line.right for line in lines)) for lines in columns]
    if len(full) < len(records) / 2 or any(one[1] >= other[0] for one, other in pairwise(spans)):
        return None
    listed = most == 2 and all(_MARKER.fullmatch(line.text) for line in columns[0])
    pages = [int(line.text[:5]) if line.text.isdecimal() else -1 for line in columns[-1]]
    contents = any(LEADER.search(line.text) for lines in columns for line in lines) or (
        most == 2 and pages == sorted(pages) and pages[0] > 0
    )
    prose = sum(map(_flows, columns)) > most / 2 and _flows(columns[0])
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
