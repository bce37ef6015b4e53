"""OCR: a scan's pages are drawn, cleaned, read by Tesseract and placed as the lines of any PDF are."""

import pickle
from dataclasses import dataclass, replace
from functools import partial

from pagetext_retriever.extract.pdf.lines import PdfPage
from pagetext_retriever.extract.pdf.ocr import children
from pagetext_retriever.extract.pdf.ocr.cleaning import clean
from pagetext_retriever.extract.pdf.ocr.legible import legible, words_of
from pagetext_retriever.extract.pdf.ocr.placing import OcrPage, place, usual_size
from pagetext_retriever.extract.pdf.ocr.raster import render
from pagetext_retriever.extract.pdf.ocr.tesseract import Paragraph
from pagetext_retriever.extract.pdf.ocr.upright import UprightReader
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
    reader, has_failed = UprightReader(settings.ocr_languages, deadline), False
    found, unread = [], scans[settings.ocr_pages :]
    for scan in scans[: settings.ocr_pages]:
        try:
            page = pickle.loads(children.call(partial(_prepared, body, scan), deadline))
            seen = reader.read(page) if page else OcrPage([], [], 0)
        except children.ChildFailed:
            unread.append(scan)
            has_failed = True
            continue
        if paragraphs := legible(seen.paragraphs):
            found.append((scan, seen._replace(paragraphs=paragraphs)))
        if _writing(seen.paragraphs) > 2 * _writing(paragraphs) + _MANY_WORDS:
            unread.append(scan)
    pages = {}
    overall = usual_size(paragraph for _, page in found for paragraph in page.paragraphs) if found else 0
    for scan, page in found:
        # A title page has no body text to measure its type by.
        usual = usual_size(page.paragraphs) if len(words_of(page.paragraphs)) > _MANY_WORDS else overall
        # As small print, real text neither parts a paragraph that runs on nor becomes the title.
        notes = PdfPage([replace(line, size=0.8 * size) for line in scan.own_lines], 0, 0, [])
        pages[scan.number] = [place(page, scan.number, usual, size), *[notes] * bool(notes.lines)]
    return Recognised(pages, unread, has_failed)


def _prepared(body: bytes, scan: Scan) -> bytes:
    return pickle.dumps(clean(*render(body, scan)))


def _writing(paragraphs: list[Paragraph]) -> int:
    """Words that are longer than those which Tesseract sees in a photograph."""
    return sum(len(word.text) > 4 for word in words_of(paragraphs))
