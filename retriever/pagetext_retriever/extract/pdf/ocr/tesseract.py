"""Runs Tesseract on pixels, through pipes, and reads its hOCR."""

import re
from typing import NamedTuple

from lxml import etree

from pagetext_retriever.extract.pdf.ocr import children
from pagetext_retriever.extract.pdf.ocr.raster import Pixels


class Word(NamedTuple):
    text: str
    left: float
    right: float
    confidence: float
    """From 0 to 100."""


class OcrLine(NamedTuple):
    """Measures are in pixels, and y grows downwards."""

    words: list[Word]
    baseline: float
    size: float


Paragraph = list[OcrLine]


def recognise(pixels: Pixels, languages: str, deadline: float) -> list[Paragraph]:
    hocr = _run(pixels, deadline, "-l", languages, "--psm", "3", "-c", "tessedit_create_hocr=1")
    root = etree.fromstring(hocr, etree.XMLParser(recover=True, resolve_entities=False))
    paragraphs = ([_line(line) for line in paragraph] for paragraph in root.iter("{*}p"))
    return [worded for lines in paragraphs if (worded := [line for line in lines if line.words])]


def quarter_turns(pixels: Pixels, deadline: float) -> int | None:
    """How many set the page upright, anticlockwise. None if it has too few letters to tell."""
    try:
        report = _run(pixels, deadline, "-l", "osd", "--psm", "0")
    except children.ChildFailed:
        return None
    found = re.search(rb"Orientation in degrees: (\d+)", report)
    return int(found[1]) // 90 if found else None


def _run(pixels: Pixels, deadline: float, *options: str) -> bytes:
    height, width = pixels.shape
    image = b"P5 %d %d 255\n" % (width, height) + pixels.tobytes()
    return children.run(["tesseract", "stdin", "stdout", *options], image, deadline)


def _line(element: etree._Element) -> OcrLine:
    words = []
    for word in element:
        if text := "".join(map(str, word.itertext())).strip():
            left, _, right, _ = _numbers(word, "bbox")
            words.append(Word(text, left, right, _numbers(word, "x_wconf")[0]))
    left, top, right, bottom = _numbers(element, "bbox")
    slope, offset = _numbers(element, "baseline") or (0, 0)
    [size] = _numbers(element, "x_size") or [bottom - top]
    return OcrLine(words, bottom + offset + slope * (right - left) / 2, max(size, 1))


def _numbers(element: etree._Element, name: str) -> list[float]:
    found = re.search(rf"\b{name} ([-\d. ]+)", element.get("title", ""))
    return [float(number) for number in found[1].split()] if found else []
