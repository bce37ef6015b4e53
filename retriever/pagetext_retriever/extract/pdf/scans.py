"""Which pages show their text only as a picture. It is judged from what they draw, and no image is decoded."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from pagetext_retriever.extract.pdf.lines import PdfLine, PdfPage

FEW_CHARACTERS = 100
"""So much text over a picture may be a stamp or a watermark."""

# Shares of a page: what a scan fills, what is worth reading on a page with no text, and the depth of a margin.
_FILLED, _SIZEABLE, _MARGIN = 0.5, 0.05, 0.12
_OUTLINES_BYTES = 10_000


@dataclass(slots=True)
class Drawn:
    """What one page draws."""

    images: list[int | None] = field(default_factory=list)
    """Their object numbers."""
    covered: float = 0
    """The share of the page that they fill."""
    density: float = 0
    """The pixels in a square point of the sharpest of the large ones."""
    named: int = 0
    unnamed: int = 0
    hidden: int = 0
    """Invisible glyphs, which are the text layer of an earlier OCR."""
    content_bytes: int = 0

    @property
    def is_read_scan(self) -> bool:
        return 2 * self.hidden > self.named


class Scan(NamedTuple):
    number: int
    dpi: float
    is_likely: bool
    """If not, it is a figure or a drawing that may have words in it, and nothing is missing while it is unread."""
    is_lettered: bool
    """Whether it is text in fonts that do not name their letters."""
    own_lines: list[PdfLine]
    """Its real text, less stamps."""


def find_scans(drawn: list[Drawn], pages: list[PdfPage]) -> list[Scan]:
    own_lines = _own_lines(pages)
    uses = Counter(tuple(page.images) for page in drawn)
    scans = []
    for number, page in enumerate(drawn, 1):
        own = own_lines[number]
        length, dpi = sum(len(line.text) for line in own), 72 * page.density**0.5
        if page.unnamed > max(4 * page.named, 10):
            scans.append(Scan(number, dpi, True, True, []))
        elif page.hidden or length > FEW_CHARACTERS:
            continue
        elif page.covered >= _FILLED:
            is_background = length and None not in page.images and uses[tuple(page.images)] > 1
            is_cover = length and number == 1 and len(drawn) > 1 and drawn[1].covered < _FILLED
            if not is_background:
                scans.append(Scan(number, dpi, not is_cover, False, own))
        elif not length and (page.covered >= _SIZEABLE or page.content_bytes > _OUTLINES_BYTES + 50 * page.named):
            scans.append(Scan(number, dpi, page.covered >= _FILLED / 2, False, own))
    return scans


def _own_lines(pages: list[PdfPage]) -> defaultdict[int, list[PdfLine]]:
    """By page. A stamp stands in a margin, or is one of a few lines that other pages repeat."""
    sparse = [page for page in pages if len(page.lines) <= 8]
    repeats = Counter(text for page in sparse for text in set(map(_wording, page.lines)))
    own = defaultdict(list)
    for page in pages:
        margin = _MARGIN * (page.top - page.bottom)
        for line in page.lines:
            is_repeated = len(page.lines) <= 8 and repeats[_wording(line)] > 1
            if page.bottom + margin < line.baseline < page.top - margin and not is_repeated:
                own[line.page].append(line)
    return own


def _wording(line: PdfLine) -> str:
    return re.sub(r"\d+", "#", line.text)
