"""Text with its place on the page. Measures are in points, and y grows upwards."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

LARGER = 1.12
"""Type this many times the size of the body's stands out from it."""

LEADER = re.compile(r"(?: ?\.){5,} ?")

_MOST_SPACES = 200
_RTL = "\u0590-\u065f\u066a-\u06ef\u06fa-\u08ff"
_RTL_LETTER = re.compile(f"[{_RTL}]")
_LTR_STRETCH = re.compile(rf"[^\W{_RTL}](?:[^{_RTL}]*[^\W{_RTL}])?")


class Run(NamedTuple):
    text: str
    href: str | None = None
    script: str = ""
    """`sup` or `sub`, if it is raised or lowered."""


class Cell(NamedTuple):
    runs: list[Run]
    span: int = 1
    bold: bool = False
    rows: int = 1


class Stroke(NamedTuple):
    """A level or upright line."""

    left: float
    bottom: float
    right: float
    top: float


@dataclass(slots=True)
class PdfLine:
    runs: list[Run]
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    page: int
    drawn: int
    """Its turn in the page's drawing order."""
    tabular: bool = False
    gaps: tuple[tuple[float, int], ...] = ()
    """Its wide spaces: where each is, on the page and in the text."""
    table: list[list[Cell]] | None = None
    """A whole table takes its place in the page as one line."""
    listing: bool = False
    """So does a code listing."""
    advance: float = 0
    """The width of each character, if the font is fixed-width."""
    typed: str = ""
    """Its text with as many spaces as fill each gap, if the font is fixed-width."""
    is_logical: bool = False
    """Whether right-to-left text is in reading order already, as OCR gives it."""

    @property
    def is_block(self) -> bool:
        return self.listing or self.table is not None

    @property
    def text(self) -> str:
        return text_of(self.runs)


@dataclass(slots=True)
class PdfPage:
    lines: list[PdfLine]
    bottom: float
    top: float
    strokes: list[Stroke]
    turn: int = 0
    """The quarter turns, clockwise, that have set its text upright."""


def text_of(runs: Iterable[Run]) -> str:
    return "".join([run.text for run in runs])


def slice_runs(runs: Iterable[Run], start: int, end: int) -> list[Run]:
    """The runs of `text_of(runs)[start:end]`."""
    found = []
    for run in runs:
        if text := run.text[max(start, 0) : max(end, 0)]:
            found.append(run._replace(text=text))
        start, end = start - len(run.text), end - len(run.text)
    return found


def spaces(width: float, advance: float) -> str:
    return " " * round(min(width / advance, _MOST_SPACES))


def body_size(pages: list[PdfPage]) -> float:
    sizes: Counter[float] = Counter()
    lines = [line for page in pages for line in page.lines]
    for line in [line for line in lines if not line.advance] or lines:
        sizes[line.size] += len(line.text)
    # Notes, tables or references in small type can outweigh the text they serve.
    ample = [size for size, length in sizes.items() if length > max(1000, sizes.total() / 4)]
    return max(ample) if ample else max(sizes, key=sizes.__getitem__, default=0)


def same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.06 * max(one, other)


def right_to_left(text: str) -> bool:
    count = len(_RTL_LETTER.findall(text))
    return count > 0 and 2 * count > sum(map(str.isalpha, text))


def rows(lines: Iterable[PdfLine]) -> list[list[PdfLine]]:
    """Lines that share a baseline, from the top down and each from the left."""
    found: list[list[PdfLine]] = []
    for line in sorted(lines, key=lambda line: -line.baseline):
        if found and found[-1][0].baseline - line.baseline < 0.55 * min(line.size, 1.5 * found[-1][0].size):
            found[-1].append(line)
        else:
            found.append([line])
    return [sorted(row, key=lambda line: line.left) for row in found]


def merge(row: list[PdfLine]) -> PdfLine:
    """A row as one line, in the type of its longest part."""
    last = row[0]
    whole = replace(max(row, key=lambda line: len(line.text)), runs=[*last.runs], left=last.left, right=last.right)
    for line in row[1:]:
        if line.left - last.left < 0.15 * line.size and line.text == last.text:
            continue  # Drawn twice, for weight or a shadow.
        gap = (line.left - whole.right) / whole.size
        if abs(gap) > 0.15:
            whole.runs.append(Run(" "))
        whole.runs += line.runs
        whole.right = max(whole.right, line.right)
        whole.tabular |= gap > 3
        last = line
    whole.tabular |= LEADER.search(whole.text) is not None
    if whole.is_logical:
        whole.runs.reverse()
    elif right_to_left(whole.text):
        # Glyphs lie in the order they are seen. Numbers and Latin words are the right way round already.
        whole.runs = [
            run._replace(text=_LTR_STRETCH.sub(lambda m: m[0][::-1], run.text)[::-1]) for run in whole.runs[::-1]
        ]
    return whole
