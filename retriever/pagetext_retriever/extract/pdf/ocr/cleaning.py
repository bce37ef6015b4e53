"""Makes a scan level, white and free of specks. Tesseract's layout analysis fails on a skew of a few degrees."""

from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagetext_retriever.extract.pdf.ocr.raster import Pixels

Ink = NDArray[np.bool_]

_TILE = 32
_INK = 170
"""The lightest grey that is ink, on paper of 255."""
_LEAST_INK = 150
_BEST_DPI, _ENOUGH_PIXELS = 210, 4.5e6
_NOISY = 0.001
_MOST_DEGREES = 12
_SAMPLES = 30_000


class Cleaned(NamedTuple):
    pixels: Pixels
    is_upright: bool
    """Whether the shape of its lines shows that it is not upside down."""


def clean(pixels: Pixels, dpi: float) -> Cleaned | None:
    """None for a blank page."""
    if min(pixels.shape) < _TILE:
        return None
    pixels = _darkened(_despeckled(_whitened(pixels)))
    # Some scanners declare a point for each pixel, so a low resolution alone does not mean small letters.
    if (factor := min(_BEST_DPI / dpi, (_ENOUGH_PIXELS / pixels.size) ** 0.5)) > 1.1:
        pixels = _stretched(_stretched(pixels.T, factor).T, factor)
    ys, xs = np.nonzero(_edges(pixels < _INK))
    if len(ys) < _LEAST_INK / 4:
        return None
    ys, xs = (places[:: len(places) // _SAMPLES + 1] for places in (ys, xs))
    (level, slope), (sideways, other_slope) = _skew(ys, xs), _skew(xs, -ys)
    if sideways > level:
        pixels, slope = np.rot90(pixels, -1), other_slope
    if abs(slope) > 0.001:
        pixels = _sheared(_sheared(pixels.T, -slope).T, slope / (1 + slope**2))
    above, below = _ascenders_and_descenders(pixels < _INK)
    if below > 1.5 * above:
        pixels = np.rot90(pixels, 2)
    return Cleaned(np.ascontiguousarray(pixels), max(above, below) > 1.5 * min(above, below) + _LEAST_INK)


def _whitened(pixels: Pixels) -> Pixels:
    """Divides by the paper's own shade, tile by tile, which removes tints and shadows."""
    height, width = (side // _TILE for side in pixels.shape)
    sample = pixels[: height * _TILE : 4, : width * _TILE : 4].reshape(height, _TILE // 4, width, _TILE // 4)
    paper = np.sort(sample.swapaxes(1, 2).reshape(height, width, -1))[:, :, 48]
    usual = np.sort(paper, None)[paper.size // 2]
    if paper.min() > 250 or usual < 90:  # The second is light type on a dark ground.
        return pixels
    # A dark tile is a picture or large type.
    gain = (255 / np.where(paper < 0.55 * usual, usual, paper)).astype(np.float32)
    gain = np.pad(gain, (0, 1), "edge").repeat(_TILE, 1)[:, : pixels.shape[1]]
    bands = (pixels[top : top + _TILE] * gain[top // _TILE] for top in range(0, len(pixels), _TILE))
    return np.concatenate([band.clip(0, 255).astype(np.uint8) for band in bands])


def _darkened(pixels: Pixels) -> Pixels:
    """Makes faded ink dark, but not the grain of blank paper, nor what shows through from its back."""
    greys = np.cumsum(np.bincount(pixels[::5, ::5].ravel()))
    ink, grain, paper = np.searchsorted(greys, greys[-1] * np.array([0.003, 0.2, 0.5])).tolist()
    if ink < 90 or paper - ink < max(55, 4.5 * (paper - grain)):
        return pixels
    return _despeckled(np.interp(np.arange(256), [ink, paper], [40, 255]).astype(np.uint8)[pixels])


def _despeckled(pixels: Pixels) -> Pixels:
    if np.count_nonzero(specks := _specks(pixels)) > _NOISY * pixels.size:
        # So many also fall beside letters and within them. A blur or a median would cost thin strokes.
        padded, (height, width) = np.pad(pixels, 1, "edge"), pixels.shape
        around = [padded[y : y + height, x : x + width] for y in range(3) for x in range(3) if (y, x) != (1, 1)]
        pixels = pixels.clip(reduce(np.minimum, around), reduce(np.maximum, around))
        specks = _specks(pixels)
    return pixels | specks * np.uint8(255)


def _specks(pixels: Pixels) -> Ink:
    """Ink that has hardly any around it. A full stop has more."""
    ink = pixels < _INK
    padded, (height, width) = np.pad(ink, 2).view(np.uint8), ink.shape
    rows = reduce(np.add, (padded[shift : shift + height] for shift in range(5)))
    return ink & (reduce(np.add, (rows[:, shift : shift + width] for shift in range(5))) <= 3)


def _stretched(pixels: Pixels, factor: float) -> Pixels:
    """To `factor` times as many rows."""
    places = np.arange(0, len(pixels) - 1, 1 / factor)
    rows = np.minimum(places.astype(np.intp), len(pixels) - 2)
    part, source = (256 * (places - rows)).astype(np.uint16)[:, None], np.ascontiguousarray(pixels)
    return np.asarray((source[rows] * (256 - part) + source[rows + 1] * part) >> 8, np.uint8)


def _edges(ink: Ink) -> Ink:
    """Black borders and pictures would outweigh the text, but their outlines do not."""
    return ink[1:-1, 1:-1] & ~(ink[2:, 2:] & ink[:-2, :-2] & ink[2:, :-2] & ink[:-2, 2:])


def _skew(ys: NDArray[np.intp], xs: NDArray[np.intp]) -> tuple[float, float]:
    """How sharply the points fall into lines, and at which slope they do so best."""

    def sharpness(slope: float) -> tuple[float, float]:
        across = ys - slope * xs
        profile = np.bincount(((across - across.min()) / 2).astype(np.intp), minlength=64).astype(float)
        # Against its surroundings, so that the outline of a column counts for little.
        around = np.convolve(profile, np.ones(31) / 31, "same")
        return float(np.minimum(abs(profile - around), around).sum()), slope

    best, reach = (0.0, 0.0), np.radians(_MOST_DEGREES)
    for steps in (24, 5, 4):
        best = max(map(sharpness, best[1] + np.linspace(-reach, reach, 2 * steps + 1)))
        reach /= steps
    return best


def _sheared(pixels: Pixels, slope: float) -> Pixels:
    """Moves each row by `slope` pixels more than the one above. Two shears make a small rotation."""
    height, width = pixels.shape
    shifts = slope * np.arange(height)
    shifts -= shifts.min()
    source = np.pad(np.ascontiguousarray(pixels), ((0, 0), (1, 1)), constant_values=255).astype(np.uint16)
    result = np.full((height, width + int(shifts.max()) + 1), 255, np.uint8)
    for y, shift in enumerate(shifts.tolist()):
        start, part = int(shift), int(shift % 1 * 256)
        result[y, start : start + width + 1] = (source[y, 1:] * (256 - part) + source[y, :-1] * part) >> 8
    return result


def _ascenders_and_descenders(ink: Ink) -> tuple[int, int]:
    """The ink above the bodies of the letters, and below them. The Latin alphabet has much more above."""
    above = below = 0
    for strip in np.array_split(ink, 6, axis=1):  # The lines of two columns are not level with each other.
        profile = strip.sum(axis=1)
        low, high = np.sort(profile)[[len(profile) // 10, -len(profile) // 10]]
        filled = np.diff(profile > low + 0.03 * high, prepend=0, append=0)
        for top, bottom in np.flatnonzero(filled).reshape(-1, 2):
            if 10 < len(line := profile[top:bottom]) < 80:
                body = np.flatnonzero(line > 0.45 * line.max())
                above += int(line[: max(body[0] - 1, 0)].sum())
                below += int(line[body[-1] + 2 :].sum())
    return above, below
