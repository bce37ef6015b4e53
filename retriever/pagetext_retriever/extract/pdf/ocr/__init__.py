"""OCR: a scan's pages are drawn, cleaned, read by Tesseract and placed as the lines of any PDF are."""

import pickle
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pagetext_retriever.extract.pdf.lines import PdfPage
from pagetext_retriever.extract.pdf.ocr import children, tesseract
from pagetext_retriever.extract.pdf.ocr.cleaning import Cleaned, clean
from pagetext_retriever.extract.pdf.ocr.legible import DOUBTFUL, confidence, legible, words_of
from pagetext_retriever.extract.pdf.ocr.placing import place, usual_size
from pagetext_retriever.extract.pdf.ocr.raster import render
from pagetext_retriever.extract.pdf.ocr.tesseract import Paragraph
from pagetext_retriever.extract.pdf.scans import Scan
from pagetext_retriever.model.reader_settings import ReaderSettings

_MANY_WORDS = 40


@dataclass(frozen=True, slots=True)
class Recognised:
    pages: dict[int, list[PdfPage]]
    """What replaces each page on which text was found."""
    unread: list[Scan]
    """Past a limit, failed, or full of writing that is not legible."""
    has_failed: bool


def read_scans(body: bytes, scans: list[Scan], settings: ReaderSettings, deadline: float, size: float) -> Recognised:
    """`size` is that of the file's other text. `deadline` is in the seconds of `children.cpu_seconds`."""
    scans = sorted(scans, key=lambda scan: not scan.is_likely)
    reader, has_failed = _Reader(settings.ocr_languages, deadline), False
    found, unread = [], scans[settings.ocr_pages :]
    for scan in scans[: settings.ocr_pages]:
        try:
            page = pickle.loads(children.call(partial(_prepared, body, scan), deadline))
            seen, height = reader.read(page) if page else ([], 0)
        except children.ChildFailed:
            unread.append(scan)
            has_failed = True
            continue
        if paragraphs := legible(seen):
            found.append((scan, paragraphs, height))
        if _writing(seen) > 2 * _writing(paragraphs) + _MANY_WORDS:
            unread.append(scan)
    pages = {}
    overall = usual_size(paragraph for _, paragraphs, _ in found for paragraph in paragraphs) if found else 0
    for scan, paragraphs, height in found:
        # A title page has no body text to measure its type by.
        usual = usual_size(paragraphs) if len(words_of(paragraphs)) > _MANY_WORDS else overall
        # As small print, real text neither parts a paragraph that runs on nor becomes the title.
        notes = PdfPage([replace(line, size=0.8 * size) for line in scan.own_lines], 0, 0, [])
        pages[scan.number] = [place(paragraphs, height, scan.number, usual, size), *[notes] * bool(notes.lines)]
    return Recognised(pages, unread, has_failed)


def _prepared(body: bytes, scan: Scan) -> bytes:
    return pickle.dumps(clean(render(body, scan)))


def _writing(paragraphs: list[Paragraph]) -> int:
    """Words that are longer than those which Tesseract sees in a photograph."""
    return sum(len(word.text) > 4 for word in words_of(paragraphs))


class _Reader:
    """Tesseract's search for a page's orientation is slow, so it runs only if the shape of the lines leaves doubt."""

    def __init__(self, languages: str, deadline: float) -> None:
        self._languages, self._deadline = languages, deadline
        self._trusts_shapes = True

    def read(self, page: Cleaned) -> tuple[list[Paragraph], int]:
        """The paragraphs, and the height of the upright page."""
        is_guess = page.is_upright and self._trusts_shapes
        turns = None if is_guess else tesseract.quarter_turns(page.pixels, self._deadline)
        first = self._turned(page, turns or 0)
        words = words_of(first[0])
        if not words or confidence(words) >= DOUBTFUL:
            return first
        other = (tesseract.quarter_turns(page.pixels, self._deadline) if is_guess else None) or (0 if turns else 2)
        second = self._turned(page, other)
        if confidence(words_of(second[0])) < DOUBTFUL:
            return first
        self._trusts_shapes &= not is_guess  # Other alphabets have other shapes.
        return second

    def _turned(self, page: Cleaned, turns: int) -> tuple[list[Paragraph], int]:
        pixels = np.rot90(page.pixels, turns)
        return tesseract.recognise(pixels, self._languages, self._deadline), len(pixels)
