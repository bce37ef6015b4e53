"""Tables, found by their rules or by cells that line up. Each becomes one line of its page."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import fmean, median

from pagetext_retriever.extract.pdf.cells import SLACK, Grid, Lines, flows, is_value
from pagetext_retriever.extract.pdf.continued import PdfTable, join_continued
from pagetext_retriever.extract.pdf.hyphens import Spelling
from pagetext_retriever.extract.pdf.lines import LEADER, Cell, PdfLine, PdfPage, Run, Stroke, merge, rows
from pagetext_retriever.extract.pdf.listings import find_listings
from pagetext_retriever.extract.pdf.numeric import numeric_tables
from pagetext_retriever.extract.pdf.records import Record, runs_of_records
from pagetext_retriever.extract.pdf.ruled import frames, is_chart, is_coarse, is_ruled_table, ruled_grid

_MOST_STROKES = 3000
_MARKER = re.compile(r"\W{1,2}|[(\[]?(?:\d{1,3}|[a-z]|[ivx]{1,4})[.)\]]|\[\w+\]")
_AMOUNT = re.compile(r"\d[.,]\d|[$€£%]")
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
    """Rules are the best evidence, then numbers, and then the font: the words of a listing often line up like cells."""
    strokes = page.strokes[:_MOST_STROKES]
    tables = list(_ruled_tables(page.lines, strokes))
    tables += numeric_tables(_outside(tables, page.lines), strokes)
    find_listings(page, {id(line) for table in tables for line in table.lines})
    for records in runs_of_records(_outside(tables, page.lines)):
        lines = [line for record in records for cell in record for line in cell]
        if _has_values(lines) and (aligned := _aligned(records)):
            tables.append(PdfTable(aligned, lines, certain=len(records) > 2 or _heads_values(records)))
    return tables


def _heads_values(records: list[Record]) -> bool:
    """Two rows are enough where words head several numbers."""
    pairs = [(upper[0].text, lower[0].text) for upper, lower in zip(records[0], records[-1], strict=False)]
    headed = sum(upper[:3].isalpha() and is_value(lower) for upper, lower in pairs)
    return len(records[0]) == len(records[-1]) > 2 and headed >= len(pairs) - 1


def _outside(tables: list[PdfTable], lines: Lines) -> Lines:
    taken = {id(line) for table in tables for line in table.lines}
    return [line for line in lines if id(line) not in taken]


def _ruled_tables(lines: Lines, strokes: list[Stroke]) -> Iterator[PdfTable]:
    for frame in frames(strokes):
        left, right = min(s.left for s in frame), max(s.right for s in frame)
        bottom, top = min(s.bottom for s in frame), max(s.top for s in frame)
        inside = [line for line in lines if left - SLACK < line.left < right and bottom < line.baseline < top]
        if len(inside) > 2 and _has_values(inside):
            # Only drawn rules make it a table: a chart's bars and ticks would part its labels too.
            grid = ruled_grid(inside, frame, (left, right), (bottom, top), extend_columns=False)
            if (
                is_ruled_table(grid)
                and not is_chart(inside)
                and not (is_coarse(grid) and any(numeric_tables(inside, frame)))
            ):
                if any(span > 1 for row in grid for _, span in row):
                    grid = ruled_grid(inside, frame, (left, right), (bottom, top), extend_columns=True)
                drawn = {line.drawn for row in grid for cell, _ in row for line in cell}
                table = PdfTable(grid, [line for line in inside if line.drawn in drawn], certain=True)
                lines = _outside([table], lines)
                yield table


def _has_values(lines: Lines) -> bool:
    """The labels of a drawing are mostly single letters."""
    return fmean(_VALUE.search(line.text) is not None for line in lines) >= 0.3


def _as_line(table: PdfTable, first: PdfLine, spelling: Spelling) -> PdfLine:
    heights = Counter(id(lines) for row in table.grid for lines, _ in row)
    cells = [
        [_cell(lines, span, height, spelling) for lines, span in row if (height := heights.pop(id(lines), 0))]
        for row in table.grid
    ]
    text = " ".join(line.text for line in table.lines)
    here = [line for line in table.lines if line.page == first.page]
    left, right = min(line.left for line in here), max(line.right for line in here)
    return replace(first, runs=[Run(text)], left=left, right=right, bold=False, tabular=True, table=cells)


def _cell(lines: Lines, span: int, height: int, spelling: Spelling) -> Cell:
    by_row = [merge(row).runs for _, part in groupby(lines, lambda line: line.page) for row in rows(part)]
    return Cell(spelling.join(by_row) if lines else [], span, bool(lines) and all(line.bold for line in lines), height)


def _aligned(records: list[Record]) -> Grid | None:
    most = max(map(len, records))
    full = [record for record in records if len(record) == most]
    columns = [[line for record in full for line in record[at]] for at in range(most)]
    spans = [(min(line.left for line in lines), max(line.right for line in lines)) for lines in columns]
    if len(full) < len(records) / 2 or any(one[1] >= other[0] for one, other in pairwise(spans)):
        return None
    listed = most == 2 and all(_MARKER.fullmatch(line.text) for line in columns[0])
    pages = [int(line.text[:5]) if line.text.isdecimal() else -1 for line in columns[-1]]
    amounts = fmean(_AMOUNT.search(line.text) is not None for line in columns[-1]) >= 0.5
    contents = (not amounts and any(LEADER.search(line.text) for lines in columns for line in lines)) or (
        most == 2 and len(pages) > 2 and pages == sorted(pages) and pages[0] > 0
    )
    prose = sum(map(flows, columns)) > most / 2 and flows(columns[0])
    if prose and 2 * sum(any(len(cell) > 1 for cell in record) for record in records) >= len(records) - 1 > 1:
        # Cells that wrap read as running text too. A head or a column of values tells them apart.
        prose = all(map(flows, columns)) and not all(cell[0].bold for cell in records[0])
    if listed or contents or prose or not all(map(_lines_up, columns)):
        return None
    walls = [(one[1] + other[0]) / 2 for one, other in pairwise(spans)]
    grid: Grid = [[([], 1) for _ in columns] for _ in records]
    for row, record in zip(grid, records, strict=True):
        for cell in record:
            row[bisect(walls, (cell[0].left + cell[0].right) / 2)][0].extend(cell)
    return grid


def _lines_up(lines: Lines) -> bool:
    """On the left, the right or the centre. Numbers may line up on their point."""
    edges = ([line.left for line in lines], [line.right for line in lines], [(x.left + x.right) / 2 for x in lines])
    numbers = fmean(line.text[-1:].isdigit() for line in lines) > 0.6
    middles = zip(edges, map(median, edges), strict=True)
    return numbers or any(fmean(abs(x - middle) < 1.5 for x in places) > 0.6 for places, middle in middles)
