"""Reads a page the right way up. Tesseract's search for that costs half as much as reading does, so it comes last."""

import numpy as np

from pagetext_retriever.extract.pdf.ocr import tesseract
from pagetext_retriever.extract.pdf.ocr.cleaning import Cleaned
from pagetext_retriever.extract.pdf.ocr.legible import DOUBTFUL, SURE, confidence, words_of
from pagetext_retriever.extract.pdf.ocr.placing import OcrPage
from pagetext_retriever.extract.pdf.ocr.raster import Pixels
from pagetext_retriever.extract.pdf.ocr.rules import lift_rules


class UprightReader:
    def __init__(self, languages: str, deadline: float) -> None:
        self._languages, self._deadline = languages, deadline
        self._trusts_shapes = True

    def read(self, page: Cleaned) -> OcrPage:
        if not (page.is_upright and self._trusts_shapes):
            return self._turned(page.pixels, self._turns(page.pixels))
        first = self._turned(page.pixels, 0)
        if confidence(words_of(first.paragraphs)) >= DOUBTFUL or not (turns := self._turns(page.pixels)):
            return first
        self._trusts_shapes = False  # Other alphabets have other shapes.
        return max(first, self._turned(page.pixels, turns), key=lambda read: confidence(words_of(read.paragraphs)))

    def _turns(self, pixels: Pixels) -> int:
        sample = _busiest_part(pixels)
        for turns in (0, 2):
            words = words_of(tesseract.recognise(np.rot90(sample, turns), self._languages, self._deadline))
            if sum(len(word.text) for word in words if word.confidence >= SURE and len(word.text) > 3) >= 12:
                return turns
        return tesseract.quarter_turns(pixels, self._deadline) or 0

    def _turned(self, pixels: Pixels, turns: int) -> OcrPage:
        pixels = np.rot90(pixels, turns).copy()
        rules = lift_rules(pixels)
        return OcrPage(tesseract.recognise(pixels, self._languages, self._deadline), rules, len(pixels))


def _busiest_part(pixels: Pixels) -> Pixels:
    """A few lines, half a page wide, where ink and paper alternate most."""
    height, halves = max(len(pixels) // 20, 1), np.array_split(pixels, 2, axis=1)
    parts = (half[top : top + height] for half in halves for top in range(0, len(pixels), height // 2 + 1))
    return max(parts, key=lambda part: np.count_nonzero(np.diff(part < 128)))
