"""Tells text from what Tesseract makes of photographs, stains and letters that stand on their heads."""

import re
from collections.abc import Iterable
from statistics import fmean

from pagetext_retriever.extract.pdf.ocr.tesseract import OcrLine, Paragraph, Word

DOUBTFUL, SURE = 60, 85
_NUMBER = re.compile(r"\W?\d[\d.,:/-]*\d\W?")


def words_of(paragraphs: Iterable[Paragraph]) -> list[Word]:
    return [word for paragraph in paragraphs for line in paragraph for word in line.words]


def confidence(words: list[Word]) -> float:
    return fmean([word.confidence for word in words], [len(word.text) for word in words]) if words else 0


def legible(paragraphs: list[Paragraph]) -> list[Paragraph]:
    """A doubtful line stays if its paragraph is good, since a hole would be worse than a misread word."""
    kept = []
    for paragraph in paragraphs:
        is_prose = len(paragraph) > 1 and _is_text(OcrLine(words_of([paragraph]), 0, 0))
        if lines := [line for line in paragraph if is_prose or _is_text(line)]:
            kept.append(lines)
    # Any texture has a letter or two in it.
    sure = [word for word in words_of(kept) if word.confidence >= SURE]
    return kept if sum(length for word in sure if (length := _letters(word)) > 2) >= 8 else []


def _is_text(line: OcrLine) -> bool:
    if any(word.confidence >= SURE and _letters(word) > 4 for word in line.words):
        return True
    if all(_NUMBER.fullmatch(word.text) for word in line.words):  # A table's cell.
        return True
    letters = sum(map(_letters, line.words))
    is_scrap = letters < 4 or letters < 1.8 * len(line.words)
    return letters > 0 and confidence(line.words) >= (SURE if is_scrap else DOUBTFUL)


def _letters(word: Word) -> int:
    """A Chinese, Japanese or Korean character says as much as three."""
    return sum(3 if "\u3040" <= letter <= "\ud7af" else letter.isalnum() for letter in word.text)
