"""Lifts ruled lines off a level scan. Tesseract drops the cells between them, and the table code needs them."""

from collections.abc import Iterator

import numpy as np

from pagetext_retriever.extract.pdf.lines import Stroke
from pagetext_retriever.extract.pdf.ocr.raster import Pixels

_STEP, _THICKEST, _PALEST = 4, 7, 190
_MOST = 2000


def lift_rules(pixels: Pixels) -> list[Stroke]:
    """Whitens them, and gives their places in pixels, with y growing upwards."""
    height, longest = len(pixels), max(pixels.shape)
    level = list(_rules(pixels, longest // 10))  # Longer than any word.
    ruled = {row + near for row, _, _ in level for near in range(-2 * _STEP, 2 * _STEP)}
    # The stem of a large letter may be as long as a cell's side, but does not join two rules.
    upright = [
        (x, start, end)
        for x, start, end in _rules(pixels.T, longest // 70)
        if end - start > longest // 25 or {start, end} <= ruled
    ]
    for view, rules in ((pixels, level), (pixels.T, upright)):
        for row, start, end in rules:
            view[max(row - 1, 0) : row + 3, max(start - _STEP, 0) : end] = 255
    strokes = [Stroke(start, height - y, end, height - y) for y, start, end in level]
    return strokes + [Stroke(x, height - end, x, height - start) for x, start, end in upright]


def _rules(pixels: Pixels, length: int) -> Iterator[tuple[int, int, int]]:
    """The row, start and end of each long and thin run of ink."""
    ink = pixels[:, ::_STEP] < _PALEST
    starts, span = ink[:-1] | ink[1:], 1  # A rule wavers between two rows.
    while (step := min(span, length // _STEP - span)) > 0:
        starts, span = starts[:, :-step] & starts[:, step:], span + step
    starts = starts & ~np.roll(starts, _THICKEST, 0) & ~np.roll(starts, -_THICKEST, 0)
    rows, columns = np.nonzero(np.diff(starts, prepend=False, append=False))
    if len(rows) < 2 * _MOST:  # More are the grain of a picture.
        for row, (start, end) in zip(rows[::2].tolist(), columns.reshape(-1, 2).tolist(), strict=True):
            yield row, start * _STEP, (end + span - 1) * _STEP
