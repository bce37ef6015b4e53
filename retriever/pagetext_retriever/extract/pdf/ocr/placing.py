"""Tesseract's lines as those of a PDF. The layout code expects exact sizes and edges, so near ones are made equal."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from statistics import median, median_low

from pagetext_retriever.extract.pdf.lines import PdfLine, PdfPage, Run, right_to_left
from pagetext_retriever.extract.pdf.ocr.tesseract import OcrLine, Paragraph, Word

# In ems: the gap between two cells, and how far the edges of a column's lines stray.
_CELL_GAP, _STRAY = 1.8, 0.4
_SMALLER, _LARGER = 0.85, 1.18
"""Measured sizes between these multiples of each other are one size."""


def usual_size(paragraphs: Iterable[Paragraph]) -> float:
    return median(line.size for paragraph in paragraphs for line in paragraph for _ in line.words)


def place(paragraphs: list[Paragraph], height: int, number: int, usual: float, body_size: float) -> PdfPage:
    """Scales the page so that type of `usual` pixels is of `body_size` points."""
    scale, sizes = body_size / usual, [usual]
    lines: list[PdfLine] = []
    for paragraph in paragraphs:
        common = usual_size([paragraph])
        for line in paragraph:
            size = _nearest(common if 0.75 < line.size / common < 1.3 else line.size, sizes) / usual * body_size
            for words in _cells(line):
                text = " ".join(word.text for word in words)
                left, right = min(word.left for word in words), max(word.right for word in words)
                baseline = (height - line.baseline) * scale
                runs = [Run(text)]
                is_logical = right_to_left(text)
                lines.append(
                    PdfLine(
                        runs,
                        left * scale,
                        right * scale,
                        baseline,
                        size,
                        False,
                        number,
                        len(lines),
                        is_logical=is_logical,
                    )
                )
    lefts, rights = (_aligned([getattr(x, edge) for x in lines], _STRAY * body_size) for edge in ("left", "right"))
    lines = [
        replace(line, left=lefts[line.left], right=max(rights[line.right], lefts[line.left] + 1)) for line in lines
    ]
    return PdfPage(lines, 0, height * scale, [])


def _nearest(size: float, known: list[float]) -> float:
    if not (alike := [other for other in known if _SMALLER < size / other < _LARGER]):
        known.append(size)
    return alike[0] if alike else size


def _cells(line: OcrLine) -> Iterator[list[Word]]:
    gaps = [max(two.left - one.right, one.left - two.right) for one, two in pairwise(line.words)]
    # Justified and typewritten lines have wide spaces throughout.
    widest = max(_CELL_GAP * line.size, 2.5 * median_low(gaps) if len(gaps) > 4 else 0)
    ends = [end for end, gap in enumerate(gaps, 1) if gap > widest]
    return (line.words[start:end] for start, end in pairwise([0, *ends, len(line.words)]))


def _aligned(edges: list[float], stray: float) -> dict[float, float]:
    """Each edge's place, once it has joined the largest crowd near it."""
    places: dict[float, float] = {}
    crowds = ([other for other in edges if abs(other - edge) <= stray] for edge in edges)
    for crowd in sorted(crowds, key=len, reverse=True):
        middle = median(crowd)
        for edge in crowd:
            places.setdefault(edge, middle)
    return places
