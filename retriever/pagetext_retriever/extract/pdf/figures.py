"""Figures: the pictures and drawing beside a caption, and large pictures."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from pagetext_retriever.extract.pdf.hyphens import Spelling
from pagetext_retriever.extract.pdf.lines import PdfLine, PdfPage, Run, merge, rows, same_size
from pagetext_retriever.extract.pdf.regions import (
    Region,
    area_of,
    is_sentence,
    running_text,
    touching,
    with_margin,
    words_of,
)
from pagetext_retriever.extract.pdf.shapes import Area, Artwork, Shape, around
from pagetext_retriever.extract.pdf.tables import find_tables_and_listings

_NUMBER = r"\.? ?(?:[A-Z]\.?)?(?:\d+(?:[.–-]\d+)*[a-z]?|[IVX]+)(?: ?[:.|–—：-](?!\d)|$| (?![a-zß-ÿа-я]))"
_CAPTION = re.compile(
    r"(?i:(?:supplementary |extended data )?(?:fig(?:ure|ura|uur|ur)?|abb(?:ildung)?|bild|afbeelding|rys(?:unek)?|"
    r"obr(?:ázek)?|kuva|şekil|hình|gambar|рис(?:унок)?|εικόνα|σχήμα|chart|diagram|exhibit|graph|gráfico|illustration|"
    r"image|map|photo|plate|scheme|图|圖|図|그림))" + _NUMBER
)
_TABLE_CAPTION = re.compile(r"(?i:tab(?:le|elle|la|ela|ella|leau)?|таблица|表)" + _NUMBER)
_PART = re.compile(r"\(?[a-z]\) ")
_HEADING = re.compile(r"\d+(?:\.\d+)*\.? +[^\W\d]{3}")
_MOST_CAPTIONS, _MOST_PIECES, _MOST_LINES = 24, 100, 1500
# In points: what parts two pieces of drawing, and the least sides of a piece, of a figure and of a large picture.
_APART, _THIN, _SMALL, _LARGE = 8, 4, 20, 72
# Shares of a page: the depth of its head and foot, and what a large picture and a background fill.
_MARGIN, _SIZEABLE, _BACKGROUND = 0.08, 0.04, 0.85


@dataclass(slots=True)
class _Figure:
    caption: list[PdfLine]
    pieces: list[Area]


def repeated_pictures(artwork: list[Artwork]) -> set[Shape]:
    """Logos and backgrounds, which have one place on most pages, or on most odd or even ones."""
    uses = Counter(shape for page in artwork for shape in {each for each in page.shapes if each.kind == "picture"})
    return {shape for shape, count in uses.items() if count > max(1, 0.4 * len(artwork))}


def take_figures(
    sheets: list[PdfPage], number: int, artwork: Artwork, repeated: Collection[Shape], size: float, spelling: Spelling
) -> list[Region]:
    """Takes their lines out of `sheets`, which hold one page's text in each direction, the main one first."""
    page = sheets[0]
    if not artwork.shapes or len(page.lines) > _MOST_LINES:
        return []
    view = artwork.view.turned(page.turn)
    starts = [line for line in page.lines if _CAPTION.match(line.text)][:_MOST_CAPTIONS]
    large = [each.area.turned(page.turn) for each in artwork.shapes if each.kind == "picture" and each not in repeated]
    if not (starts or large):
        return []
    captions = [_caption(start, page.lines) for start in starts if not _is_mid_paragraph(start, page.lines)]
    text = running_text(page.lines, size)
    prose = [area_of(line) for line in page.lines if id(line) in text]
    shapes = [Shape(area.turned(page.turn), kind) for area, kind, _ in artwork.shapes]
    pieces = list(_pieces(_foreground(shapes, view, captions, prose), page, spelling))[:_MOST_PIECES]
    fixed = {id(line) for caption in captions for line in caption} | {
        id(line)
        for line in page.lines
        if (id(line) in text or _stands_alone(line, size))
        and not _PART.match(line.text)
        and not any(piece.holds_middle(area_of(line)) for piece in pieces)
    }
    walls = [area_of(line) for line in page.lines if id(line) in fixed]
    figures = _captioned(captions, pieces, walls, size)
    for piece in pieces:
        held = [area for area in large if piece.holds_middle(area)]
        is_large = sum(area.width * area.height for area in held) > _SIZEABLE * view.width * view.height
        is_taken = any(around(figure.pieces).holds_middle(piece) for figure in figures)
        if is_large and not is_taken and min(piece.width, piece.height) > _LARGE:
            figures.append(_Figure([], [piece]))
    labels = [(area.turned(page.turn), words) for area, words in artwork.labels]
    regions = []
    for figure in figures:
        others = [area for other in figures if other is not figure for area in other.pieces]
        free = [line for line in page.lines if id(line) not in fixed]
        area = _with_labels(figure, free, [area for area, _ in labels], walls + others, size)
        inside = [line for line in free if area.holds_middle(area_of(line))]
        taken = set(map(id, inside + figure.caption))
        page.lines = [line for line in page.lines if id(line) not in taken]
        page.strokes = [stroke for stroke in page.strokes if not area.grown(1, 1).holds_middle(Area(*stroke[:4]))]
        for sheet in sheets[1:]:
            across = area.turned(sheet.turn - page.turn)
            sheet.lines = [line for line in sheet.lines if not across.holds_middle(area_of(line))]
        whole = around([area, *map(area_of, figure.caption)])
        before = [line.drawn for line in page.lines if line.baseline > area.top and area.gap_across(area_of(line)) < 0]
        regions.append(
            Region(
                [Run("[Picture]")],
                whole.left,
                whole.right,
                figure.caption[0].baseline if figure.caption else area.top - size,
                size,
                False,
                number,
                figure.caption[0].drawn if figure.caption else max(before, default=0),
                tabular=True,
                area=with_margin(area, 4, 4, walls + others),
                turn=page.turn,
                words=" ".join([words_of(inside), *(words for at, words in labels if area.holds_middle(at))]).strip(),
                caption=spelling.join([merge(row).runs for row in rows(figure.caption)]) if figure.caption else [],
                is_formula=False,
            )
        )
    return regions


def _stands_alone(line: PdfLine, size: float) -> bool:
    """A table's caption, a numbered heading or a line of code is no label."""
    if _TABLE_CAPTION.match(line.text):
        return True
    return line.size > 0.88 * size and bool(line.advance or (line.bold and _HEADING.match(line.text)))


def _is_mid_paragraph(start: PdfLine, lines: list[PdfLine]) -> bool:
    return any(
        0 < line.baseline - start.baseline < 1.35 * start.size
        and abs(line.left - start.left) < 1
        and line.size == start.size
        and is_sentence(line)
        for line in lines
    )


def _caption(start: PdfLine, lines: list[PdfLine]) -> list[PdfLine]:
    """The lines that carry on from a label, in the order in which they were drawn."""
    found, area, baseline = [start], area_of(start), start.baseline
    for line in (line for line in lines if line.drawn > start.drawn):
        drop, gap = (baseline - line.baseline) / start.size, area.gap_across(area_of(line)) / start.size
        is_beside = abs(drop) < 0.7 and gap < 3
        is_label_alone = len(found) == 1 and len(start.text) < 16
        is_below = 0 < drop < 1.5 and gap < 0 and (same_size(line.size, start.size) or is_label_alone)
        if _CAPTION.match(line.text) or not (is_beside or is_below):
            break
        found.append(line)
        if not is_beside:
            start, baseline = line, line.baseline
        area = around([area, area_of(line)])
    return found


def _foreground(shapes: list[Shape], view: Area, captions: list[list[PdfLine]], prose: list[Area]) -> Iterator[Shape]:
    """Less what is in the page's head and foot, and what lies behind the text or frames it."""
    body = view.grown(0, -_MARGIN * view.height)
    labels = [area_of(caption[0]) for caption in captions]
    for shape in shapes:
        area = shape.area
        if area.gap_down(body) > 0 or area.width * area.height > _BACKGROUND * view.width * view.height:
            continue
        if area.height > _THIN and area.width > _LARGE:
            if any(map(area.holds_middle, labels)) and (shape.kind != "picture" or area.height < _LARGE):
                continue
            if sum(area.holds_middle(line) and line.width > 0.4 * area.width for line in prose) > 2:
                continue
        yield shape


def _pieces(shapes: Iterator[Shape], page: PdfPage, spelling: Spelling) -> Iterator[Area]:
    """Shapes that lie close together, unless they only rule or shade text."""
    for grown, kinds in touching((area.grown(_APART / 2, _APART / 2), kind) for area, kind, _ in shapes):
        area = grown.grown(-_APART / 2, -_APART / 2)
        if set(kinds) == {"straight"}:
            lines = [replace(line) for line in page.lines if grown.holds_middle(area_of(line))]
            if min(area.width, area.height) < _THIN or _is_text(replace(page, lines=lines), area, spelling):
                continue
        yield area


def _is_text(part: PdfPage, area: Area, spelling: Spelling) -> bool:
    """Whether it is a table, a listing or a box of prose. A chart's labels may line up too, but fill little of it."""
    if sum((line.right - line.left) * line.size for line in part.lines) < 0.04 * area.width * area.height:
        return False
    find_tables_and_listings([part], spelling)
    read = sum(len(line.text) for line in part.lines if line.is_block or is_sentence(line))
    return read > 0.7 * sum(len(line.text) for line in part.lines)


def _captioned(captions: list[list[PdfLine]], pieces: list[Area], walls: list[Area], size: float) -> list[_Figure]:
    """Captions are below their figures, unless more of them find one the other way."""
    orders = (("below", "above", "beside"), ("above", "below", "beside"))
    tries = [_assign(captions, pieces, walls, sides, size) for sides in orders]
    return max(tries, key=len)


def _assign(
    captions: list[list[PdfLine]], pieces: list[Area], walls: list[Area], sides: tuple[str, ...], size: float
) -> list[_Figure]:
    figures = [_Figure(caption, []) for caption in captions]
    free = set(pieces)
    for side in sides:
        pairs = []
        for at, figure in enumerate(figures):
            label = around(map(area_of, figure.caption))
            for piece in free if not figure.pieces else ():
                lies = (
                    "below" if label.top < piece.bottom + size else "above" if label.bottom > piece.top - size else ""
                )
                if (lies or "beside") == side:
                    pairs.append((label.gap_across(piece) > 0, label.gap(piece), at, piece, label))
        for _, gap, at, piece, label in sorted(pairs):
            figure = figures[at]
            if piece not in free or min([gap, *map(piece.gap, figure.pieces)]) > (3 if side == "beside" else 14) * size:
                continue
            whole = around([piece, *figure.pieces])
            # The way from the caption to the piece must be clear of text as well.
            middle = min(max((piece.left + piece.right) / 2, label.left), label.right)
            edge = label.top if side == "below" else label.bottom
            way = whole if side == "beside" else around([whole, Area(middle, edge, middle, edge)])
            rivals = [area for other in figures if other is not figure for area in other.pieces]
            if not any(way.gap(wall) < -2 and not label.holds_middle(wall) for wall in walls + rivals):
                figure.pieces.append(piece)
                free.remove(piece)
    return [figure for figure in figures if figure.pieces and around(figure.pieces).width > _SMALL]


def _with_labels(figure: _Figure, lines: list[PdfLine], across: list[Area], walls: list[Area], size: float) -> Area:
    """Ticks, legends and titles lie around the drawing. Text in the body's own type has to lie closer."""
    area = around(figure.pieces)
    if not figure.caption:
        return area
    caption = around(map(area_of, figure.caption))
    between = around([area, caption]) if caption.top < area.bottom else area
    labels = [(area_of(line), size if line.size == size else 2.6 * max(size, line.size)) for line in lines]
    labels += [(label, 3 * size) for label in across]
    for _ in range(3):
        for label, reach in sorted(labels, key=lambda label: area.gap(label[0])):
            if area.gap(label) < reach or (between.holds_middle(label) and label.bottom > caption.top):
                wider = around([area, label])
                if wider != area and not any(wider.gap(wall) < -1 <= area.gap(wall) for wall in walls):
                    area = wider
    return area
