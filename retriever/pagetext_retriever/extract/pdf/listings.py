"""Code listings: lines in a fixed-width font. Each listing becomes one line of its page."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from textwrap import indent

from pagetext_retriever.extract.pdf.lines import PdfLine, PdfPage, Run, rows, same_size, spaces

_CODE_SIGN = re.compile(r"[][{}()<>=_;$#\\]")
_ADDRESS = re.compile(r"(?:https?://|www\.|\S+@)\S+")
_MOST_BLANK_LINES = 4


def unmark_typescript(pages: list[PdfPage]) -> None:
    """In a document that is typed in a fixed-width font, that font is no sign of code."""
    lines = [line for page in pages for line in page.lines]
    typed = "".join([line.text for line in lines if line.advance])
    prose = sum(len(line.text) for line in lines if not line.advance and not line.bold and len(line.text) > 40)
    if prose < 0.05 * len(typed) and len(_CODE_SIGN.findall(typed)) < 0.03 * len(typed):
        for line in lines:
            line.advance = 0


def find_listings(page: PdfPage, in_tables: set[int]) -> None:
    lines = page.lines
    if not any(line.advance for line in lines):
        return
    numbers = _line_numbers(lines)
    lines = [line for line in lines if id(line) not in numbers]
    # Part of a sentence or of a table's row.
    inline = {
        id(line)
        for pair in pairwise(lines)
        if bool(pair[0].advance) != bool(pair[1].advance)
        and abs(pair[0].baseline - pair[1].baseline) < pair[0].size / 2
        for line in pair
    }
    taken: set[int] = set()
    listings: dict[int, PdfLine] = {}
    for start, end in _stretches(lines, inline | in_tables):
        found = lines[start:end]
        if _stands_apart(found, lines[max(start - 1, 0) : start] + lines[end : end + 1]):
            taken.update(map(id, found))
            listings[id(found[0])] = _listing(found)
    taken.update([number for number, code in numbers.items() if code in taken])
    page.lines = [listings.get(id(x), x) for x in page.lines if id(x) in listings or id(x) not in taken]


def join_listings(parts: list[PdfLine]) -> str:
    """The text of a listing that runs over columns or pages. A part may lie wholly within an indented block."""
    texts = []
    for part in parts:
        shift = (part.left - parts[0].left) / part.advance
        indented = 0 < shift < 25 and abs(shift - round(shift)) < 0.1
        texts.append(indent(part.text, " " * round(shift) if indented else ""))
    return "\n".join(texts)


def _line_numbers(lines: list[PdfLine]) -> dict[int, int]:
    """Small numbers to the left of fixed-width lines: for the `id` of each, that of the next such line."""
    numbers = {}
    code = None
    for line in reversed(lines):
        if code and line.text.isdecimal() and line.size < 0.9 * code.size and line.right < code.left:
            numbers[id(line)] = id(code)
        else:
            code = line if line.advance else None
    return numbers


def _stretches(lines: list[PdfLine], excluded: set[int]) -> Iterator[tuple[int, int]]:
    """Where fixed-width lines follow one another down the page."""
    for fixed, group in groupby(range(len(lines)), lambda at: lines[at].advance > 0 and id(lines[at]) not in excluded):
        if fixed:
            start, *rest = group
            end = start + 1 + len(rest)
            for at in rest:
                upper, lower = lines[at - 1], lines[at]
                drop = (upper.baseline - lower.baseline) / lower.size
                if not (-0.5 < drop < 1.3 * (_MOST_BLANK_LINES + 1) and same_size(upper.size, lower.size)):
                    yield start, at
                    start = at
            yield start, end


def _stands_apart(found: list[PdfLine], neighbours: list[PdfLine]) -> bool:
    """A name or an address in a fixed-width font can fill a line of a paragraph, or a cell."""
    if all(_ADDRESS.fullmatch(line.text) or line.text.isdecimal() for line in found):
        return False
    first = found[0]
    if first.baseline - found[-1].baseline > first.size / 2:
        return True
    return not any(abs(line.baseline - first.baseline) < 1.5 * max(line.size, first.size) for line in neighbours)


def _listing(lines: list[PdfLine]) -> PdfLine:
    first, by_row = lines[0], rows(lines)
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    drops = [upper[0].baseline - lower[0].baseline for upper, lower in pairwise(by_row)]
    pitch = min((drop for drop in drops if drop < 2 * first.size), default=1.2 * first.size)
    text = []
    for row, drop in zip(by_row, [0, *drops], strict=True):
        text.append("\n" * round(drop / pitch))
        edge = left
        for line in row:
            text += spaces(line.left - edge, first.advance), line.typed
            edge = line.right
    return replace(first, runs=[Run("".join(text))], left=left, right=right, bold=False, tabular=True, listing=True)
