"""Glyphs into lines, as they are drawn. It stands in for pdfminer's layout analysis, which is quadratic in a page."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pdfminer.pdfcolor import PDFColorSpace
from pdfminer.pdfdevice import PDFDevice, PDFTextSeq
from pdfminer.pdfinterp import PDFGraphicState, PDFTextState
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import PDFStream, int_value, stream_value
from pdfminer.utils import MATRIX_IDENTITY, Matrix, PathSegment, Rect, apply_matrix_pt, apply_matrix_rect, mult_matrix

from pagetext_retriever.extract.pdf.fonts import Face, Fonts
from pagetext_retriever.extract.pdf.lines import PdfLine, PdfPage, Run, Stroke, spaces
from pagetext_retriever.extract.pdf.scans import Drawn
from pagetext_retriever.extract.pdf.scripts import SPACE, Glyph, Style, place_scripts, protect_numbers, script_tag

# Gaps, in ems: what may part two ruled cells, and two columns.
_WIDE, _GUTTER = 0.4, 0.95
_THICKEST_STROKE = 3
_INVISIBLE = 3
# What sets text upright, by the quarter turns it is drawn at.
_UPRIGHT: list[Matrix] = [MATRIX_IDENTITY, (0, -1, 1, 0, 0, 0), (-1, 0, 0, -1, 0, 0), (0, 1, -1, 0, 0, 0)]
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
_NOT = "\u0338"


class PdfLink(NamedTuple):
    href: str
    box: Rect


class _Sheet:
    """The text of a page that runs in one direction."""

    def __init__(self) -> None:
        self.lines: list[list[Glyph]] = []
        self.right = 0.0
        self.space = False

    def add(
        self, text: str, left: float, right: float, style: Style, face: Face, href: str | None, tracking: float
    ) -> None:
        width = 0.0
        if not (self.lines and self._carries_on(left, style)):
            self.lines.append([])
            self.right = left
        else:
            last = self.lines[-1][-1]
            gap = (left - self.right - tracking) / max(style.size, 0.8 * min(last.style.size, 2 * style.size))
            if gap > SPACE or (self.space and gap > -0.1):
                width = max(left - self.right, 0.01)
            if last.text == _NOT:  # TeX draws the stroke of ≠ first.
                text, width = text + _NOT, self.lines[-1].pop().gap
            elif gap < -0.1:
                if text == last.text and abs(left - last.left) < 0.08 * style.size and style.size == last.style.size:
                    return  # Struck twice, for weight.
                if last.text in _ACCENTS and text.isalpha():
                    text, width = text.replace("ı", "i") + _ACCENTS[last.text], self.lines[-1].pop().gap
                elif text in _ACCENTS and last.text.isalpha():
                    text, style = _ACCENTS[text], last.style
        self.lines[-1].append(Glyph(text, left, right, style, face, href, width))
        self.right, self.space = max(right, self.right), False

    def _carries_on(self, left: float, style: Style) -> bool:
        glyph = self.lines[-1][-1]
        last = glyph.style
        em, rise = max(style.size, last.size), style.baseline - last.baseline
        if left < glyph.left - 0.4 * em or left > self.right + _GUTTER * em:
            return False
        drop_cap = len(self.lines[-1]) == 1 and last.size > 2 * style.size and 0 < rise < last.size
        return abs(rise) < 0.7 * em or drop_cap


def _line(glyphs: list[Glyph], main: Style, page: int, drawn: int) -> PdfLine:
    first = glyphs[0]
    tags = {style: script_tag(style, main) for style in {glyph.style for glyph in glyphs}}
    runs: list[Run] = []
    gaps = []
    length = counted = 0  # The characters so far, and how many of `text` are among them.
    text, href, tag = first.text, first.href, tags[first.style]
    for glyph in glyphs[1:]:
        if glyph.gap > _WIDE * main.size:
            length += len(_composed(text[counted:]))
            counted = len(text)
            gaps.append((glyph.left - glyph.gap / 2, length))
        if glyph.href != href or tags[glyph.style] != tag:
            runs.append(Run(_composed(text), href, tag))
            length, counted = length + len(_composed(text[counted:])) + bool(glyph.gap), 0
            if glyph.gap:
                runs.append(Run(" ", href if href == glyph.href else None))
            text, href, tag = glyph.text, glyph.href, tags[glyph.style]
        else:
            text += " " + glyph.text if glyph.gap else glyph.text
    runs.append(Run(_composed(text), href, tag))
    bold = sum([glyph.style.bold for glyph in glyphs]) > 0.9 * len(glyphs)
    right = max([glyph.right for glyph in glyphs])
    line = PdfLine(
        protect_numbers(runs), first.left, right, main.baseline, main.size, bold, page, drawn, gaps=tuple(gaps)
    )
    # Other scripts than Latin often come from a substitute font.
    if all(glyph.face.fixed_width or not glyph.text.isascii() for glyph in glyphs):
        widths = (glyph.right - glyph.left for glyph in glyphs if glyph.face.fixed_width and glyph.text.isascii())
        if (advance := next(widths, 0)) > 0.1:
            typed = (((spaces(glyph.gap, advance) or " ") if glyph.gap else "") + glyph.text for glyph in glyphs)
            line.advance, line.typed = advance, _composed("".join(typed))
    return line


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


class Typesetter(PDFDevice):
    """Takes what the interpreter draws, in forms as on the page itself, and keeps only lines."""

    def __init__(self, fonts: Fonts):
        super().__init__(fonts)
        self.fonts = fonts
        self.pages: list[PdfPage] = []
        self.links: list[PdfLink] = []
        self.drawn: list[Drawn] = []

    def begin_page(self, page: PDFPage, ctm: Matrix) -> None:
        self.drawn.append(Drawn(content_bytes=sum(len(stream_value(part).get_data()) for part in page.contents)))
        left, bottom, right, top = page.cropbox
        self._area = max(abs((right - left) * (top - bottom)), 1)
        self._sheets: dict[int, _Sheet] = defaultdict(_Sheet)
        self._strokes: list[Rect] = []
        views = [mult_matrix(ctm, turn) for turn in _UPRIGHT]
        self._boxes = [apply_matrix_rect(view, page.mediabox) for view in views]
        self._links = [[PdfLink(href, apply_matrix_rect(view, box)) for href, box in self.links] for view in views]

    def end_page(self, page: PDFPage) -> None:
        lengths = Counter(
            {
                turn: sum(1 + bool(glyph.gap) for line in sheet.lines for glyph in line)
                for turn, sheet in self._sheets.items()
            }
        )
        for rank, (turn, length) in enumerate(lengths.most_common()):
            # A little text across the grain is a stamp in the margin or the label of an axis.
            if rank == 0 or length > 200:
                strokes = [Stroke(*apply_matrix_rect(_UPRIGHT[turn], box)) for box in self._strokes]
                placed = enumerate(place_scripts(self._sheets[turn].lines))
                lines = [_line(glyphs, main, len(self.drawn), drawn) for drawn, (glyphs, main) in placed]
                self.pages.append(PdfPage(lines, self._boxes[turn][1], self._boxes[turn][3], strokes, turn))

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
        assert self.ctm is not None
        page, (a, b, c, d, _, _) = self.drawn[-1], self.ctm
        area = abs(a * d - b * c)
        page.images.append(stream.objid)
        page.covered += area / self._area
        if area > self._area / 100:
            width, height = (int_value(stream.get_any(names, 0)) for names in (("W", "Width"), ("H", "Height")))
            page.density = max(page.density, width * height / area)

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
        rise = textstate.rise * height
        sheet, style = self._sheets[turn], Style(y + rise, size, face.bold or textstate.render == 2, rise != 0)
        links = [link for link in self._links[turn] if link.box[1] <= y + 0.3 * size <= link.box[3]]
        letter_space = textstate.charspace * scaling
        word_space = 0 if font.is_multibyte() else textstate.wordspace * scaling
        # Slight spacing is tracking, while some writers part words with a large one.
        tracking = letter_space * stretch if 0 < letter_space * stretch < 0.2 * size else 0

        drawn = self.drawn[-1]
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
                        drawn.unnamed += 1
                    elif visible and math.isfinite(right + y + rise):
                        drawn.named += 1
                        drawn.hidden += textstate.render == _INVISIBLE
                        href = _target(links, (left + right) / 2) if links else None
                        sheet.add(text, left, right, style, face, href, tracking)
        textstate.linematrix = (across, -pen) if font.is_vertical() else (pen, across)


def _target(links: list[PdfLink], x: float) -> str | None:
    return next((link.href for link in links if link.box[0] <= x <= link.box[2]), None)
