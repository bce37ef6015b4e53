"""Where a page has pictures and drawing. Only their boxes are kept."""

import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pdfminer.pdfinterp import PDFGraphicState
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import PDFStream
from pdfminer.utils import Matrix, PathSegment, apply_matrix_rect, mult_matrix

from pagetext_retriever.extract.pdf.fonts import Fonts
from pagetext_retriever.extract.pdf.glyphs import Typesetter

_WHITE = (1, (1,), (1, 1, 1), (0, 0, 0, 0))
_MOST_SHAPES = 20_000


class Area(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def gap_across(self, other: "Area") -> float:
        """Negative where they overlap, as is `gap_down`."""
        return max(self.left - other.right, other.left - self.right)

    def gap_down(self, other: "Area") -> float:
        return max(self.bottom - other.top, other.bottom - self.top)

    def gap(self, other: "Area") -> float:
        return max(self.gap_across(other), self.gap_down(other))

    def holds_middle(self, other: "Area") -> bool:
        x, y = (other.left + other.right) / 2, (other.bottom + other.top) / 2
        return self.left <= x <= self.right and self.bottom <= y <= self.top

    def within(self, other: "Area") -> "Area":
        return Area(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def grown(self, across: float, down: float) -> "Area":
        return Area(self.left - across, self.bottom - down, self.right + across, self.top + down)

    def turned(self, quarters: int) -> "Area":
        """Clockwise about the origin, as text is set upright."""
        area = self
        for _ in range(quarters % 4):
            area = Area(area.bottom, -area.right, area.top, -area.left)
        return area


def around(areas: Iterable[Area]) -> Area:
    lefts, bottoms, rights, tops = zip(*areas, strict=True)
    return Area(min(lefts), min(bottoms), max(rights), max(tops))


class Shape(NamedTuple):
    area: Area
    kind: Literal["picture", "drawing", "straight"]
    """Rules and boxes are straight: they have only level and upright sides."""
    checksum: int = 0
    """Of a picture's data, since some writers store a logo anew for each page."""


@dataclass(slots=True)
class Artwork:
    """Of one page."""

    view: Area
    """The part of the page that a viewer shows."""
    shapes: list[Shape]
    labels: list[tuple[Area, str]]
    """Text across the page's main direction, as along an axis."""


class ShapeRecorder(Typesetter):
    def __init__(self, fonts: Fonts):
        super().__init__(fonts)
        self.artwork: list[Artwork] = []
        self._checksums: dict[int | None, int] = {}

    def begin_page(self, page: PDFPage, ctm: Matrix) -> None:
        super().begin_page(page, ctm)
        crop, media = (Area(*apply_matrix_rect(ctm, box)) for box in (page.cropbox, page.mediabox))
        self.clip = crop.within(media)
        self.artwork.append(Artwork(self.clip, [], []))
        self._outer_clips: list[Area] = []
        self._pages_before = len(self.pages)

    def end_page(self, page: PDFPage) -> None:
        super().end_page(page)
        for main in self.pages[self._pages_before :][:1]:
            self.artwork[-1].labels = [
                (
                    Area(line[0].left, at.baseline - at.size / 4, line[-1].right, at.baseline + at.size).turned(-turn),
                    "".join(" " * bool(glyph.gap) + glyph.text for glyph in line),
                )
                for turn, sheet in self._sheets.items()
                if turn != main.turn
                for line in sheet.lines
                for at in [glyph.style for glyph in line[:1]]
            ]

    def begin_figure(self, name: str, bbox: tuple[float, float, float, float], matrix: Matrix) -> None:
        """pdfminer's word for a form or an image."""
        assert self.ctm is not None
        self._outer_clips.append(self.clip)
        self.clip = self.clip.within(Area(*apply_matrix_rect(mult_matrix(matrix, self.ctm), bbox)))

    def end_figure(self, name: str) -> None:
        self.clip = self._outer_clips.pop()

    def skip_drawing(self) -> None:
        """A form that is not parsed is taken to fill its box."""
        if self._outer_clips:
            self._add(Shape(self.clip, "drawing"))

    def clip_to(self, path: Sequence[PathSegment]) -> None:
        if shape := self._outline(path):
            self.clip = self.clip.within(shape.area)

    def render_image(self, name: str, stream: PDFStream) -> None:
        super().render_image(name, stream)
        self._add(Shape(self.clip, "picture", self._checksum(stream)))

    def paint_path(
        self, graphicstate: PDFGraphicState, stroke: bool, fill: bool, evenodd: bool, path: Sequence[PathSegment]
    ) -> None:
        super().paint_path(graphicstate, stroke, fill, evenodd, path)
        if (stroke or graphicstate.ncolor not in _WHITE) and (shape := self._outline(path)):
            self._add(Shape(shape.area.within(self.clip), shape.kind))

    def _checksum(self, stream: PDFStream) -> int:
        if stream.objid is None or stream.objid not in self._checksums:
            self._checksums[stream.objid] = zlib.crc32(stream.rawdata or b"")
        return self._checksums[stream.objid]

    def _add(self, shape: Shape) -> None:
        area, shapes = shape.area, self.artwork[-1].shapes
        if 0 <= area.width < math.inf and 0 <= area.height < math.inf and len(shapes) < _MOST_SHAPES:
            shapes.append(shape)

    def _outline(self, path: Sequence[PathSegment]) -> Shape | None:
        assert self.ctm is not None
        xs: list[float] = []
        ys: list[float] = []
        is_straight = True
        for operator, *numbers in path:
            if is_straight and xs and operator not in "mh":
                is_straight = operator == "l" and (numbers[0] == xs[-1] or numbers[1] == ys[-1])
            xs += map(float, numbers[::2])
            ys += map(float, numbers[1::2])
        if not xs:
            return None
        area = Area(*apply_matrix_rect(self.ctm, (min(xs), min(ys), max(xs), max(ys))))
        return Shape(area, "straight" if is_straight else "drawing")
