"""Tesseract's lines as those of a PDF. The layout code expects exact sizes and edges, so near ones are made equal."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from pagetext_retriever.extract.pdf.lines import PdfLine, PdfPage, Run, Stroke, right_to_left
from pagetext_retriever.extract.pdf.ocr.tesseract import OcrLine, Paragraph, Word

# In ems: the gap between two cells, and how far the edges of a column's lines stray.
_CELL_GAP, _STRAY = 1.0, 0.4
_SMALLER, _LARGER = 0.85, 1.18
"""Measured sizes between these multiples of each other are one size."""


class OcrPage(NamedTuple):
    """Measures are in pixels."""

    paragraphs: list[Paragraph]
    rules: list[Stroke]
    height: int


def usual_size(paragraphs: Iterable[Paragraph]) -> float:
    return median(line.size for paragraph in paragraphs for line in paragraph for _ in line.words)


def place(page: OcrPage, number: int, usual: float, body_size: float) -> PdfPage:
    """Scales the page so that type of `usual` pixels is of `body_size` points."""
    scale, sizes = body_size / usual, [usual]
    gaps = sorted(gap for paragraph in page.paragraphs for line in paragraph for gap in _gaps(line.words))
    space = gaps[len(gaps) // 4] if gaps else 0
    lines: list[PdfLine] = []
    for paragraph in page.paragraphs:
        common = usual_size([paragraph])
        for line in paragraph:
            size = _nearest(common if 0.75 < line.size / common < 1.3 else line.size, sizes) / usual * body_size
            baseline = (page.height - line.baseline) * scale
            for words in _cells(line, space):
                text = " ".join(word.text for word in words)
                left, right = scale * min(word.left for word in words), scale * max(word.right for word in words)
                lines.append(placed := PdfLine([Run(text)], left, right, baseline, size, False, number, len(lines)))
                placed.is_logical, placed.gaps = right_to_left(text), tuple(_spaces(words, scale))
    lefts = _aligned([each.left for each in lines], body_size, 0)
    rights = _aligned([each.right for each in lines], body_size, 0.55)  # Ragged text must not pass for justified.
    for each in lines:
        each.left, each.right = lefts[each.left], max(rights[each.right], lefts[each.left] + 1)
    return PdfPage(lines, 0, page.height * scale, [Stroke(*(scale * n for n in rule)) for rule in page.rules])


def _nearest(size: float, known: list[float]) -> float:
    if not (alike := [other for other in known if _SMALLER < size / other < _LARGER]):
        known.append(size)
    return alike[0] if alike else size


def _gaps(words: list[Word]) -> list[float]:
    return [max(two.left - one.right, one.left - two.right) for one, two in pairwise(words)]


def _spaces(words: list[Word], scale: float) -> Iterator[tuple[float, int]]:
    at = -1
    for one, two in pairwise(words):
        at += len(one.text) + 1
        yield scale * (one.right + two.left) / 2, at


def _cells(line: OcrLine, usual_space: float) -> Iterator[list[Word]]:
    gaps = _gaps(line.words)
    # Justified and typewritten lines have wide spaces throughout.
    space = max(usual_space, min(gaps) if len(gaps) > 2 else 0)
    widest = min(max(_CELL_GAP * line.size, 2.5 * space), 3 * line.size)
    ends = [end for end, gap in enumerate(gaps, 1) if gap > widest]
    return (line.words[start:end] for start, end in pairwise([0, *ends, len(line.words)]))


def _aligned(edges: list[float], em: float, share: float) -> dict[float, float]:
    """Each edge's place, once it has joined the largest crowd near it. A crowd holds `share` of its neighbours."""
    places: dict[float, float] = {}
    crowds = ([other for other in edges if abs(other - edge) <= _STRAY * em] for edge in edges)
    for crowd in sorted(crowds, key=len, reverse=True):
        middle = median(crowd)
        is_flush = len(crowd) >= share * sum(abs(other - middle) < 4 * em for other in edges)
        for edge in crowd:
            places.setdefault(edge, middle if is_flush else edge)
    return places
