"""What the finders of tables share: the shape of a grid, and how a line is cut into cells."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

from pagetext_retriever.extract.pdf.lines import PdfLine, Stroke, slice_runs

Lines = list[PdfLine]
Row = list[tuple[Lines, int]]
"""Each cell's lines, and how many columns it spans. A cell that spans rows is the same list in each of them."""
Grid = list[Row]
Extent = tuple[float, float]

SLACK = 3
CAPTION = re.compile(r"(?:tab(?:le|elle|leau|la|ella|\.)|exhibit|figure|fig\.)\s*[A-Z]{0,3}[-.]?\d", re.IGNORECASE)
NUMBER = re.compile(r"[^\w\s]{0,3} ?\d[\d\W]*[a-zKMB]?\W{0,3}")
_NO_VALUE = re.compile(r"[-–—−†‡#*.…:xX]{1,3}|\(\W\)|\(?[nN][./]?[aAdD]\.?\)?")


def is_value(text: str) -> bool:
    """A number, or the mark that stands for a missing one."""
    return bool(NUMBER.fullmatch(text) or _NO_VALUE.fullmatch(text))


def extent(lines: Lines) -> Extent:
    return min(line.left for line in lines), max(line.right for line in lines)


def cut(line: PdfLine, gaps: Iterable[tuple[float, int]]) -> Iterator[PdfLine]:
    """The parts of a line between some of its spaces: cells that are set tightly were read as one line."""
    if not (cuts := sorted(gaps)):
        yield line
        return
    pad = 0.2 * line.size
    for (left, start), (right, end) in pairwise([(line.left - pad, -1), *cuts, (line.right + pad, len(line.text))]):
        if runs := slice_runs(line.runs, start + 1, end):
            inner = tuple((x, at - start - 1) for x, at in line.gaps if start < at < end)
            yield replace(line, runs=runs, left=left + pad, right=max(right - pad, left + pad), gaps=inner)


def covered(parts: Iterable[Extent], start: float, end: float) -> float:
    """The share of a stretch that lies under some part. A rule is often drawn in pieces."""
    total, edge = 0.0, start
    for low, high in sorted(parts):
        total += max(min(high, end) - max(low, edge), 0)
        edge = max(edge, high)
    return total / max(end - start, 0.1)


def rules_between(rules: list[Stroke], upper: PdfLine, lower: PdfLine) -> list[Extent]:
    return [(s.left, s.right) for s in rules if lower.baseline + lower.size / 2 < s.top < upper.baseline]


def flows(lines: Lines) -> bool:
    """Whether the lines read as running text."""
    texts = [line.text for line in lines]
    lower = fmean(text[:1].islower() for text in texts)
    return fmean(len(text.encode()) for text in texts) > 30 or (
        fmean(t.count(" ") for t in texts) >= 1.5 and lower > 0.3
    )
