"""Reading order: a page as columns, each read from the top down."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from pagetext_retriever.extract.pdf.lines import PdfLine, merge, right_to_left, rows

_PROSE = 20
"""A line of this many characters is more likely running text than a cell or a label."""


def columns(lines: list[PdfLine], depth: int = 6) -> list[list[PdfLine]]:
    if not lines:
        return []
    by_row = rows(lines)
    starts = Counter(round(line.left) for row in by_row for line in row if line.left > row[0].left or len(row) == 1)
    # A gutter ends where many lines start.
    cuts = [_cut(by_row, start - 1) for start, _ in starts.most_common(8)] if depth else []
    score, parts = max(cuts, key=lambda cut: cut[0], default=(0, []))
    if not score:
        return [[line for row in by_row for line in (row if any(part.is_block for part in row) else [merge(row)])]]
    return [column for part in parts for column in columns(part, depth - 1)]


def _cut(by_row: list[list[PdfLine]], gutter: float) -> tuple[int, list[list[PdfLine]]]:
    """How many lines a gutter puts in columns, and the parts it makes, in reading order."""
    score = 0
    parts: list[list[PdfLine]] = [[]]
    for band, crossed in _bands(by_row, gutter):
        left = [line for line in band if line.left < gutter]
        right = [line for line in band if line.left >= gutter]
        if not crossed and left and right and _are_columns(left, right):
            score += len(band)
            backwards = right_to_left(left[0].text + right[0].text)
            parts += [right, left, []] if backwards else [left, right, []]
        else:
            parts[-1] += band
    return score, parts


def _bands(by_row: list[list[PdfLine]], gutter: float) -> Iterator[tuple[list[PdfLine], bool]]:
    for crossed, band in groupby(by_row, lambda row: any(line.left < gutter < line.right for line in row)):
        yield [line for row in band for line in row], crossed


def _are_columns(left: list[PdfLine], right: list[PdfLine]) -> bool:
    """Tables and formulas have gutters too, but their parts are short and are drawn row by row."""
    slack = left[0].size / 2
    if left[-1].baseline > right[0].baseline + slack or right[-1].baseline > left[0].baseline + slack:
        return False
    prose = [[line for line in side if len(line.text) >= _PROSE] for side in (left, right)]
    if max(line.drawn for line in left) < min(line.drawn for line in right):
        return min(len(left), len(right)) > 2 or (len(left) > 1 and all(prose))
    if min(map(len, prose)) < 2:
        return False
    return all(
        sum(len(line.text) for line in long) > 0.6 * sum(len(line.text) for line in side)
        for long, side in zip(prose, (left, right), strict=True)
    )
