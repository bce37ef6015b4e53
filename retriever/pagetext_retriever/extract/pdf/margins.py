"""Removes running heads, feet, page numbers and line numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low

from pagetext_retriever.extract.pdf.lines import LARGER, PdfLine, PdfPage, rows

_ROMAN = r"(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3})"
_PAGE_NUMBER = re.compile(rf"[-–—\[( ]*(?:page |p\. ?)?(?:(\d{{1,4}})|{_ROMAN})(?: ?(?:/|of) ?\d+)?[-–—\]) ]*", re.I)
# Shares of the page's height. A bare number may stand further in than words.
_MARGIN, _NUMBER_MARGIN = 0.15, 0.22


def clear_margins(pages: list[PdfPage], body_size: float, has_images: bool) -> None:
    doomed: set[int] = set()
    alike: dict[tuple[int, str | int], list[list[PdfLine]]] = defaultdict(list)
    for page in pages:
        for row, depth in _outer_rows(page):
            if any(line.size > LARGER * body_size for line in row) and depth > _MARGIN / 3:
                continue
            text = " ".join(line.text for line in row)
            if _PAGE_NUMBER.fullmatch(text):
                doomed.update(map(id, row))
            elif depth < _MARGIN:
                for mark in _marks(row, text):
                    alike[round(row[0].baseline / 4), mark].append(row)
    for found in alike.values():
        if len({row[0].page for row in found}) >= (2 if len(pages) < 6 else 3):
            doomed.update(id(line) for row in found for line in row)
    kept = [[line for line in page.lines if id(line) not in doomed] for page in pages]
    # Pages that hold nothing else have no margins to speak of, unless those are stamps on a scan.
    if any(kept) or has_images:
        for page, lines in zip(pages, kept, strict=True):
            page.lines = lines


def drop_line_numbers(page: PdfPage) -> None:
    """Bare numbers beside the text that rise in equal steps. A table's first column has a heading, or more columns."""
    words = [line for line in page.lines if not line.text.isdecimal()]
    prose = [line for line in words if len(line.text) > 30]
    if 2 * len(prose) < len(words) or not prose:
        return
    left, right = min(line.left for line in words), max(line.right for line in words)
    for side in ([x for x in page.lines if x.right < left], [x for x in page.lines if x.left > right]):
        numbers = [int(line.text[:6]) for line in sorted(side, key=lambda line: -line.baseline)]
        if len(numbers) > 2 and {after - before for before, after in pairwise(numbers)} in ({1}, {2}, {5}, {10}):
            doomed = set(map(id, side))
            page.lines = [line for line in page.lines if id(line) not in doomed]


def _marks(row: list[PdfLine], text: str) -> Iterator[str | int]:
    """What a running row shares with its like: its words, or a number that keeps step with the pages."""
    yield re.sub(r"\d+", "#", text)
    for line in (row[0], row[-1]):
        if (number := _PAGE_NUMBER.fullmatch(line.text)) and number[1]:
            yield int(number[1]) - line.page


def _is_table_row(row: list[PdfLine], inner: list[list[PdfLine]]) -> bool:
    """A table's head also repeats at the top of pages, but its cells line up with those of the rows close by."""
    if len(row) < 2 or not inner or abs(row[0].baseline - inner[0][0].baseline) > 3 * row[0].size:
        return False
    return any(
        len(other) == len(row)
        and all(
            abs(one.left - two.left) < 1 or (len(row) > 2 and one.left < two.right and two.left < one.right)
            for one, two in zip(row, other, strict=True)
        )
        for other in inner
    )


def _outer_rows(page: PdfPage) -> Iterator[tuple[list[PdfLine], float]]:
    """Up to three rows at each edge that white space sets off from the rest, each with its depth in the page."""
    found = rows(page.lines)
    if not found or page.top <= page.bottom:
        return
    pitch = median_low([upper[0].baseline - lower[0].baseline for upper, lower in pairwise(found)] or [0])
    for edge, inward in ((page.top, found), (page.bottom, found[::-1])):
        start = 0
        for end, row in enumerate(inward[:3], 1):
            depth = abs(row[0].baseline - edge) / (page.top - page.bottom)
            if depth > _NUMBER_MARGIN:
                break
            if _is_table_row(row, inward[end : end + 4]):
                break
            if (
                end == len(inward)
                or abs(row[0].baseline - inward[end][0].baseline) > min(1.35 * pitch, 4 * row[0].size)
                or (depth < _MARGIN / 3 and LARGER * row[0].size < inward[end][0].size)  # As browsers print theirs.
            ):
                yield from ((outer, depth) for outer in inward[start:end])
                start = end
