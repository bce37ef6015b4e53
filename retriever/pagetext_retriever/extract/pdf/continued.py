"""Joins the parts of a table that runs over several pages."""

import re
from dataclasses import dataclass

from pagetext_retriever.extract.pdf.cells import Grid, Lines, Row
from pagetext_retriever.extract.pdf.lines import PdfLine, PdfPage, rows
from pagetext_retriever.extract.pdf.records import NUMERIC

_CONTINUED = re.compile(
    r"\b(?:continued|continues|contin[uú]a(?:ción|ção|zione)?|cont['’]?d|cont|suite|à suivre|fortsetzung|fortgesetzt"
    r"|forts|vervolg|segue|sigue|ciąg dalszy|продолжение)\b|续表|続き|つづ[きく]|계속|^\([^\W\d]+\)$",
    re.IGNORECASE,
)
_MARGIN = 0.08
_MOST_HEAD_ROWS = 3


@dataclass(slots=True)
class PdfTable:
    grid: Grid
    lines: Lines
    """All that it replaces on its pages."""
    certain: bool
    """One or two rows are a table only as a part of a longer one."""


def join_continued(pages: list[PdfPage], found: list[list[PdfTable]]) -> list[PdfTable]:
    """`found` holds the tables of each page."""
    tables: list[PdfTable] = []
    open_table: PdfTable | None = None
    below: Lines = []
    for page, unsorted in zip(pages, found, strict=True):
        parts = sorted(unsorted, key=lambda part: -part.lines[0].baseline)
        after = _beyond(page, parts[-1], upwards=False) if parts else []
        for part in parts:
            if part is parts[0] and open_table and _join(open_table, part, below, _beyond(page, part, upwards=True)):
                continue
            tables.append(part)
            open_table = part
        below = after
        if not parts:
            open_table = None
    return [table for table in tables if table.certain]


def _beyond(page: PdfPage, table: PdfTable, upwards: bool) -> Lines:
    """The text between a table and the top or bottom of its page, less footnotes and what stands in the margin."""
    heights = [line.baseline for line in table.lines]
    margin, small = _MARGIN * (page.top - page.bottom), 0.9 * table.lines[-1].size
    low, high = (max(heights), page.top) if upwards else (page.bottom, min(heights))
    return [
        line
        for line in page.lines
        if low < line.baseline < high
        and (
            _says_continued(line)
            or line.bold
            or (line.baseline < high - margin / 2 if upwards else line.baseline > low + margin and line.size > small)
        )
    ]


def _says_continued(line: PdfLine) -> bool:
    """Such a notice is a few words, or a caption with a word in brackets."""
    text = line.text
    short = text.count(" ") < 7 or (len(text) < 150 and text.endswith(")"))
    return short and _CONTINUED.search(text) is not None


def _join(table: PdfTable, part: PdfTable, below: Lines, above: Lines) -> bool:
    for between in (below, above):
        if len(rows(between)) > 1 or (between and not any(map(_says_continued, between))):
            return False
    upper = table.grid[:-1] if _is_notice(table.grid[-1]) else table.grid
    lower = part.grid[1:] if _is_notice(part.grid[0]) else part.grid
    head = 0
    while head < min(len(upper), len(lower), _MOST_HEAD_ROWS) and _texts(upper[head]) == _texts(lower[head]):
        if head and any(map(NUMERIC.fullmatch, _texts(lower[head]))):
            break
        head += 1
    if not (upper and lower) or (not head and _is_bold(lower[0]) and not _is_bold(upper[-1])):
        return False
    body = lower[head:] if head and _width(upper[:50]) == _width(lower) else _fitted(lower[head:], upper[-50:])
    if body is None:
        return False
    if body and _ends_row(body[0], upper[-1]):
        for (lines, _), (more, _) in zip(upper[-1], body.pop(0), strict=True):
            lines.extend(more)
    upper += body
    table.grid = upper
    table.lines += below + above + part.lines
    table.certain |= part.certain or head > 0
    return True


def _texts(row: Row) -> list[str]:
    return [" ".join(line.text for line in lines) for lines, _ in row if lines]


def _is_notice(row: Row) -> bool:
    return len(row) == 1 and any(map(_says_continued, row[0][0]))


def _is_bold(row: Row) -> bool:
    return all(line.bold for lines, _ in row for line in lines)


def _ends_row(row: Row, last: Row) -> bool:
    """Whether the page broke within a row, so that this is the rest of its longer cells."""
    texts = _texts(row)
    if not len(texts) < len(_texts(last)) <= len(row) == len(last) or any(map(NUMERIC.fullmatch, texts)):
        return False
    return any(text[0].islower() for text in texts)


def _width(grid: Grid) -> int:
    return max(map(len, grid))


def _extents(grid: Grid) -> list[tuple[float, float] | None]:
    """Where the text of each column begins and ends."""
    width = _width(grid)
    columns = [[line for row in grid if len(row) == width for line in row[at][0]] for at in range(width)]
    return [(min(x.left for x in lines), max(x.right for x in lines)) if lines else None for lines in columns]


def _fitted(grid: Grid, model: Grid) -> Grid | None:
    """The rows in the columns of the model, if they line up with them. A column may be empty on one page."""
    if not grid:
        return None
    ours, theirs = _extents(grid), _extents(model)
    if len(ours) == len(theirs):
        pairs = [(one, other) for one, other in zip(ours, theirs, strict=True) if one and other]
        # Facing pages may have different margins.
        shifts = [0, *(other[0] - one[0] for one, other in pairs[:1])]
        fits = any(all(a + shift < d and c < b + shift for (a, b), (c, d) in pairs) for shift in shifts)
        return grid if fits else None
    places = [[at for at, x in enumerate(theirs) if one and x and one[0] < x[1] and x[0] < one[1]] for one in ours]
    columns = [found[0] for found in places if len(found) == 1]
    if any(len(row) != len(set(columns)) for row in grid):
        return None
    return [[row[columns.index(at)] if at in columns else ([], 1) for at in range(len(theirs))] for row in grid]
