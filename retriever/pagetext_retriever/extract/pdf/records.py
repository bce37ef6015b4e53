"""The rows of tables that have no grid of rules. A cell may wrap over several lines."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from pagetext_retriever.extract.pdf.cells import CAPTION, Lines
from pagetext_retriever.extract.pdf.lines import PdfLine, same_size

Record = list[Lines]
"""A row's cells from the left, each with its lines from the top."""

# Distances between baselines, in ems: within a cell, between rows, and from a cell's last line up to its first.
_LEADING, _ROW_GAP, _TALLEST_CELL = 1.65, 3.5, 14
_MOST_LINES = 200
NUMERIC = re.compile(r"[\W\d]+")
_BREAKABLE = re.compile(r"[ \-\u3040-\u9fff]")


def runs_of_records(lines: Lines) -> Iterator[list[Record]]:
    """Rows that follow one another closely, and so may be a table."""
    run: list[Record] = []
    records = list(_records(lines))
    for record, after in zip_longest(records, records[1:]):
        if run and after and _is_section(run[-1], record, after):
            run.append(record)
            continue
        if run and not (len(record) > 1 and 0 < _gap(run[-1], record) < _ROW_GAP):
            yield run
            run = []
        if len(record) > 1:
            run.append(record)
    if run:
        yield run


def _is_section(before: Record, record: Record, after: Record) -> bool:
    """A name on its own in the first column, between rows that have the same columns."""
    if len(record) > 1 or len(before) != len(after) or len(after) < 2:
        return False
    name = record[0][0]
    fits = after[0][0].left - 3 * name.size < name.left and name.right < min(before[1][0].left, after[1][0].left)
    close = 0 < _gap(before, record) < 2.6 and 0 < _gap(record, after) < 2.6
    plain = same_size(name.size, after[0][0].size) and not (CAPTION.match(name.text) or name.listing)
    is_head = all(cell[0].bold for cell in after)
    return fits and close and plain and not is_head and all(map(_overlap, before[1:], after[1:]))


def _records(lines: Lines) -> Iterator[Record]:
    run: list[Record] = []
    wide: Record = []
    for band in _with_first_lines(_bands(lines)):
        fits = len(band) > 1 or sum(_overlap(cell, band[0]) for cell in wide) == 1
        if run and not (wide and fits and 0 < _gap(run[-1], band) < _ROW_GAP):
            yield from _unwrapped(run)
            run, wide = [], []
        run.append(band)
        wide = max(band, wide, key=len) if len(band) > 1 else wide
    yield from _unwrapped(run)


def _bands(lines: Lines) -> list[Lines]:
    """Lines that stand side by side. Tables are drawn row by row, and columns of prose mostly one after the other."""
    bands: list[Lines] = []
    edge = None  # Where the cell before the current one ends.
    for last, line in pairwise(lines[:1] + lines):
        rise = (line.baseline - last.baseline) / line.size
        if line is last or line.listing or last.listing or len(bands[-1]) > _MOST_LINES:
            bands.append([line])
            edge = None
        elif line.left > last.right and -2.5 < rise < _TALLEST_CELL and (rise > -0.8 or edge is not None):
            band = bands.pop()
            while bands and all(x.right < line.left and -_TALLEST_CELL < _drop(x, line) < 0.8 for x in bands[-1]):
                band = bands.pop() + band
            bands.append([*band, line])
            edge = last.right
        elif edge is not None and line.left > edge and 0 < -rise < _LEADING:
            bands[-1].append(line)
        else:
            bands.append([line])
            edge = None
    return bands


def _with_first_lines(bands: list[Lines]) -> list[Record]:
    """A first cell that is taller than the others may begin above them, in bands of its own."""
    records: list[Record] = []
    for record in map(_cells, bands):
        cell = record[0]
        while len(record) > 1 and 1 < len(cell) < _TALLEST_CELL and records and len(records[-1]) == 1:
            line = records[-1][0][-1]
            in_step = abs(_drop(line, cell[0]) - _drop(cell[0], cell[1])) < 0.1 and abs(line.left - cell[0].left) < 1
            if not in_step or line.bold != cell[0].bold or line.listing or line.right > record[1][0].left:
                break
            cell[:0] = records.pop()[0]
        records.append(record)
    return records


def _cells(lines: Lines) -> Record:
    cells: Record = []
    right = float("-inf")
    for line in sorted(lines, key=lambda line: line.left):
        if not cells or line.left > right:
            cells.append([])
        cells[-1].append(line)
        right = max(right, line.right)
    return [sorted(cell, key=lambda line: -line.baseline) for cell in cells]


def _unwrapped(bands: list[Record]) -> list[Record]:
    """Joins each band that holds only the further lines of cells to its row."""
    if len(bands) < 2:
        return bands
    gaps = [_gap(upper, lower) for upper, lower in pairwise(bands)]
    leadings = [_drop(upper, lower) for band in bands for cell in band for upper, lower in pairwise(cell)]
    leading = min((gap for gap in gaps + leadings if gap > 0.9), default=0) + 0.12
    has_padding = sum(gap > leading for gap in gaps) >= min(2, len(gaps) / 2)
    records, padded = bands[:1], has_padding
    for band, gap in zip(bands[1:], gaps, strict=True):
        row = records[-1]
        close = gap < (min(leading, _LEADING) if padded else _LEADING) and sum(map(len, row)) < _MOST_LINES
        if close and _continues(row, band, padded):
            records[-1] = _cells([line for cell in row + band for line in cell])
        else:
            records.append(band)
            padded = has_padding and gap > leading
    return records


def _continues(row: Record, band: Record, padded: bool) -> bool:
    """`padded` says that the row lies further from the one above it than from the band."""
    pairs = [(upper[-1], lower[0]) for lower in band for upper in row if _overlap(upper, lower)]
    if not pairs or any(one.bold != other.bold or not same_size(one.size, other.size) for one, other in pairs):
        return False
    if padded and 1 in (len(row), len(band)):
        return True
    if len(pairs) != len(band) or any(NUMERIC.fullmatch(lower.text) for _, lower in pairs):
        return False
    if not any(_BREAKABLE.search(upper.text) for upper, _ in pairs):
        return False
    lower_case = [lower.text[0].islower() for _, lower in pairs]
    if len(band) == len(row):
        return padded and any(lower_case)
    return padded or all(lower_case)


def _overlap(one: Lines, other: Lines) -> bool:
    return min(x.left for x in one) < max(x.right for x in other) and min(x.left for x in other) < max(
        x.right for x in one
    )


def _drop(upper: PdfLine, lower: PdfLine) -> float:
    return (upper.baseline - lower.baseline) / lower.size


def _gap(upper: Record, lower: Record) -> float:
    return (min(cell[-1].baseline for cell in upper) - max(cell[0].baseline for cell in lower)) / lower[0][0].size
