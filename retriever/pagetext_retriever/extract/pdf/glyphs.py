"""Glyphs into lines, as they are drawn. It stands in for pdfminer's layout analysis, which is quadratic in a page."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

from pdfminer.pdfcolor import PDFColorSpace
from pdfminer.pdfdevice import PDFDevice, PDFTextSeq
from pdfminer.pdfinterp import PDFGraphicState, PDFTextState
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import PDFStream
from pdfminer.utils import MATRIX_IDENTITY, Matrix, PathSegment, Rect, apply_matrix_pt, apply_matrix_rect, mult_matrix

from pagetext_retriever.extract.pdf.fonts import Fonts
from pagetext_retriever.extract.pdf.lines import PdfLine, PdfPage, Run, Stroke

# Gaps, in ems: what parts two words, and what may part two ruled cells or two columns.
_SPACE, _WIDE, _GUTTER = 0.13, 0.4, 0.95
_THICKEST_STROKE = 3
# What sets text upright, by the quarter turns it is drawn at.
_UPRIGHT: list[Matrix] = [MATRIX_IDENTITY, (0, -1, 1, 0, 0, 0), (-1, 0, 0, -1, 0, 0), (0, 1, -1, 0, 0, 0)]
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
_NOT = "\u0338"
_RAISED = dict(zip("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹", strict=True))


class PdfLink(NamedTuple):
    href: str
    box: Rect


class _Style(NamedTuple):
    baseline: float
    size: float
    bold: bool


class _Sheet:
    """The text of a page that runs in one direction."""

    def __init__(self, page: int):
        self.page = page
        self.lines: list[PdfLine] = []
        self.glyphs: list[tuple[str, str | None]] = []
        self.styles: list[_Style] = []
        self.gaps: list[tuple[float, int]] = []
        self.left = self.right = self.last_left = 0.0
        self.space = False

    def add(self, text: str, left: float, right: float, style: _Style, href: str | None, tracking: float) -> None:
        if self.glyphs and not self._carries_on(left, style):
            self.end_line()
        if not self.glyphs:
            self.left = self.right = left
        else:
            last, last_href = self.glyphs[-1]
            gap = (left - self.right - tracking) / style.size
            if last == _NOT:  # TeX draws the stroke of ≠ first.
                text = text + self.glyphs.pop()[0]
            elif text in _RAISED and last[-1].isdigit() and gap <= _SPACE and self._raised(last, style):
                text = _RAISED[text]  # An exponent or a footnote's mark would change the number before it.
            elif gap < -0.1:
                if (
                    text == last
                    and abs(left - self.last_left) < 0.08 * style.size
                    and style.size == self.styles[-1].size
                ):
                    return  # Struck twice, for weight.
                if last in _ACCENTS and text.isalpha():
                    self.glyphs.pop()
                    text = text.replace("ı", "i") + _ACCENTS[last]
                elif text in _ACCENTS and last.isalpha():
                    text = _ACCENTS[text]
            if gap > _SPACE or (self.space and gap > -0.1):
                self.glyphs.append((" ", href if href == last_href else None))
                if gap > _WIDE:
                    self.gaps.append(((left + self.right) / 2, len(self.glyphs) - len(self.styles)))
        self.glyphs.append((text, href))
        self.styles.append(style)
        self.last_left, self.right, self.space = left, max(right, self.right), False

    def _raised(self, last: str, style: _Style) -> bool:
        before = self.styles[-1]
        if last in _RAISED.values():
            return style == before
        return style.size < before.size and style.baseline > before.baseline + 0.2 * before.size

    def _carries_on(self, left: float, style: _Style) -> bool:
        last = self.styles[-1]
        em, rise = max(style.size, last.size), style.baseline - last.baseline
        if left < self.last_left - 0.4 * em or left > self.right + _GUTTER * em:
            return False
        drop_cap = len(self.glyphs) == 1 and last.size > 2 * style.size and 0 < rise < last.size
        return abs(rise) < 0.7 * em or drop_cap

    def end_line(self) -> None:
        if not self.glyphs:
            return
        runs = [
            Run(unicodedata.normalize("NFC", "".join([text for text, _ in glyphs])), href)
            for href, glyphs in groupby(self.glyphs, itemgetter(1))
        ]
        styles = Counter(self.styles)
        baseline, size, _ = max(
            styles, key=lambda style: styles[style] * min(style.size, 2 * self.styles[-1].size) ** 2
        )
        bold = sum(count for style, count in styles.items() if style.bold) > 0.9 * len(self.styles)
        self.lines.append(
            PdfLine(
                runs, self.left, self.right, baseline, size, bold, self.page, len(self.lines), gaps=tuple(self.gaps)
            )
        )
        self.glyphs, self.styles, self.gaps = [], [], []


class Typesetter(PDFDevice):
    """Takes what the interpreter draws, in forms as on the page itself, and keeps only lines."""

    def __init__(self, fonts: Fonts):
        super().__init__(fonts)
        self.fonts = fonts
        self.pages: list[PdfPage] = []
        self.links: list[PdfLink] = []
        self.page_number = self.named = self.unnamed = 0
        self.has_images = False

    def begin_page(self, page: PDFPage, ctm: Matrix) -> None:
        self.page_number += 1
        self._sheets: dict[int, _Sheet] = defaultdict(lambda: _Sheet(self.page_number))
        self._strokes: list[Rect] = []
        views = [mult_matrix(ctm, turn) for turn in _UPRIGHT]
        self._boxes = [apply_matrix_rect(view, page.mediabox) for view in views]
        self._links = [[PdfLink(href, apply_matrix_rect(view, box)) for href, box in self.links] for view in views]

    def end_page(self, page: PDFPage) -> None:
        for sheet in self._sheets.values():
            sheet.end_line()
        lengths = Counter({turn: sum(len(line.text) for line in sheet.lines) for turn, sheet in self._sheets.items()})
        for rank, (turn, length) in enumerate(lengths.most_common()):
            # A little text across the grain is a stamp in the margin or the label of an axis.
            if rank == 0 or length > 200:
                strokes = [Stroke(*apply_matrix_rect(_UPRIGHT[turn], box)) for box in self._strokes]
                self.pages.append(
                    PdfPage(self._sheets[turn].lines, self._boxes[turn][1], self._boxes[turn][3], strokes)
                )

    def paint_path(
        self, graphicstate: PDFGraphicState, stroke: bool, fill: bool, evenodd: bool, path: Sequence[PathSegment]
    ) -> None:
        """Keeps what may rule a table: straight strokes, and the long sides of thin filled boxes."""
        assert self.ctm is not None
        points: list[list[tuple[float, float]]] = [[]]
        for operator, *numbers in path:
            if operator == "h":
                points[-1] += points[-1][:1]
            else:
                points += [[]] * (operator != "l")
                points[-1].append(apply_matrix_pt(self.ctm, (float(numbers[-2]), float(numbers[-1]))))
        for shape in filter(None, points):
            for part in pairwise(shape) if stroke else [shape]:
                xs, ys = sorted(x for x, _ in part), sorted(y for _, y in part)
                thickness, length = sorted((xs[-1] - xs[0], ys[-1] - ys[0]))
                if thickness < _THICKEST_STROKE < length / 2 and math.isfinite(length):
                    self._strokes.append((xs[0], ys[0], xs[-1], ys[-1]))

    def render_image(self, name: str, stream: PDFStream) -> None:
        self.has_images = True

    def render_string(
        self, textstate: PDFTextState, seq: PDFTextSeq, ncs: PDFColorSpace, graphicstate: PDFGraphicState
    ) -> None:
        assert textstate.font is not None and self.ctm is not None
        font, face = textstate.font, self.fonts.face(textstate.font)
        a, b, c, d, e, f = mult_matrix(textstate.matrix, self.ctm)
        scaling, (pen, across) = textstate.scaling / 100, textstate.linematrix
        if font.is_vertical():  # Writing that runs down the page is a line turned by a quarter.
            a, b, c, d, scaling, pen, across = -c, -d, a, b, 1, -across, pen
        em = textstate.fontsize * scaling
        quarters = math.atan2(b * em, a * em) / (math.pi / 2)
        turn = round(quarters) % 4
        stretch, _, _, height, x, y = mult_matrix((a, b, c, d, e + across * c, f + across * d), _UPRIGHT[turn])
        size = round(abs(height * textstate.fontsize) * face.em, 1)
        # Text on a slant is a watermark.
        visible = size > 0 and abs(quarters - round(quarters)) < 0.1
        sheet, style = self._sheets[turn], _Style(y, size, face.bold or textstate.render == 2)
        links = [link for link in self._links[turn] if link.box[1] <= y + 0.3 * size <= link.box[3]]
        letter_space = textstate.charspace * scaling
        word_space = 0 if font.is_multibyte() else textstate.wordspace * scaling
        # Slight spacing is tracking, while some writers part words with a large one.
        tracking = letter_space * stretch if 0 < letter_space * stretch < 0.2 * size else 0

        for item in seq:
            if isinstance(item, int | float):
                pen += item * em / (1000 if font.is_vertical() else -1000)
            elif isinstance(item, bytes):
                for code in font.decode(item):
                    text, width = face[code]
                    left = x + pen * stretch
                    right = left + width * em * stretch
                    pen += width * em + letter_space + (word_space if code == 32 else 0)
                    if text == " ":
                        sheet.space = True
                    elif not text:
                        self.unnamed += 1
                    elif visible and math.isfinite(right + y):
                        self.named += 1
                        href = _target(links, (left + right) / 2) if links else None
                        sheet.add(text, left, right, style, href, tracking)
        textstate.linematrix = (across, -pen) if font.is_vertical() else (pen, across)


def _target(links: list[PdfLink], x: float) -> str | None:
    return next((link.href for link in links if link.box[0] <= x <= link.box[2]), None)
