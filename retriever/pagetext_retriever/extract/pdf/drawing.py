"""Figures and formulas as `img` elements, drawn by pdfium within the limits on a document's own pictures."""

import pickle
from base64 import b64encode
from functools import partial
from html import escape
from itertools import groupby

import numpy as np
import pypdfium2

from pagetext_retriever.extract.document.pictures import LARGEST, LARGEST_TOGETHER
from pagetext_retriever.extract.pdf.ocr import children
from pagetext_retriever.extract.pdf.ocr.raster import Pixels
from pagetext_retriever.extract.pdf.regions import Region
from pagetext_retriever.extract.pdf.shapes import Area, Artwork
from pagetext_retriever.extract.picture import load_vips

# Pixels to a point: as drawn, and as shown, where 10-point type is about as large as the article's.
_DRAWN, _SHOWN = 2.5, 1.6
_LONGEST_SIDE, _BORDER, _SLIVER = 1200, 4, 16
# In characters: what the sanitiser may add to a tag, and the least share of the room that a figure may take.
_SLACK, _LEAST_SHARE = 100, 8 << 10
_MOST_MISFITS, _AT_ONCE = 5, 12


def draw(body: bytes, regions: list[Region], artwork: list[Artwork], deadline: float) -> None:
    """Gives each region that fits its `img`. Figures come first, since a formula's words say more of it."""
    room, misfits = LARGEST_TOGETHER, 0
    wanted = sum(map(_weight, regions))
    ordered = sorted(regions, key=lambda region: region.is_formula)
    for (number, _), group in groupby(ordered, lambda region: (region.page, region.is_formula)):
        on_page = list(group)
        for start in range(0, len(on_page), _AT_ONCE):
            if misfits >= _MOST_MISFITS:
                return
            batch = on_page[start : start + _AT_ONCE]
            try:
                drawn = pickle.loads(children.call(partial(_render, body, batch, artwork[number - 1].view), deadline))
            except children.ChildFailed:
                continue
            for region, (pixels, scale) in zip(batch, drawn, strict=True):
                share = max(3 * room * _weight(region) // (2 * wanted), _LEAST_SHARE)
                wanted -= _weight(region)
                if not pixels.size:
                    continue
                img = _img(region, pixels, scale, min(share, LARGEST, room) - _SLACK)
                if len(img) + _SLACK <= min(LARGEST, room):
                    region.img, room = img, room - len(img) - _SLACK
                else:
                    misfits += 1


def _weight(region: Region) -> int:
    return 1 if region.is_formula else 4


def _render(body: bytes, regions: list[Region], view: Area) -> bytes:
    page = pypdfium2.PdfDocument(body)[regions[0].page - 1]
    drawn = []
    for region in regions:
        whole = view.turned(region.turn)
        area = region.area.within(whole)
        scale = min(_DRAWN, _LONGEST_SIDE / max(area.width, area.height, 1))
        pixels = np.zeros((0, 0, 3), np.uint8)
        if min(area.width, area.height) * scale > 3:
            crop = (area.left - whole.left, area.bottom - whole.bottom, whole.right - area.right, whole.top - area.top)
            bitmap = page.render(
                scale, 90 * region.turn, crop, may_draw_forms=False, draw_annots=False, rev_byteorder=True
            )
            pixels = _trimmed(np.array(bitmap.to_numpy()[:, :, :3]))
        drawn.append((pixels, scale))
    return pickle.dumps(drawn)


def _trimmed(pixels: Pixels) -> Pixels:
    ink = (pixels[:, :, 0] & pixels[:, :, 1] & pixels[:, :, 2]) < 248
    # A sliver that the top or bottom edge cuts off belongs to a neighbour.
    for inward in (ink, ink[::-1]):
        if (blank := np.flatnonzero(~inward[:_SLIVER].any(1))).size:
            inward[: blank[0]] = False
    rows, columns = np.flatnonzero(ink.any(1)), np.flatnonzero(ink.any(0))
    if not rows.size:
        return pixels[:0]
    inked = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return np.pad(inked, ((_BORDER, _BORDER), (_BORDER, _BORDER), (0, 0)), constant_values=255)


def _img(region: Region, pixels: Pixels, scale: float, most: int) -> str:
    """With fewer pixels, down to about half each way, while it has more than `most` characters."""
    height, width, _ = pixels.shape
    image = load_vips().Image.new_from_memory(pixels.tobytes(), width, height, 3, "uchar").copy(interpretation="srgb")
    shown = f'width="{round(width * _SHOWN / scale)}" height="{round(height * _SHOWN / scale)}"'
    # Books take no WebP. Line art is mostly white, and smaller and sharper as a PNG.
    is_line_art = (pixels[::4, ::4] == 255).mean() > 0.6
    for shrink, bits in ((1, 8), (0.8, 4), (0.55, 4)):
        small = image.resize(shrink)
        if region.is_formula:
            subtype, data = "png", small.colourspace("b-w").pngsave_buffer(bitdepth=4, compression=9, keep="none")
        elif is_line_art:
            subtype, data = "png", small.pngsave_buffer(palette=True, bitdepth=bits, dither=0, effort=1, keep="none")
        else:
            subtype, data = "jpeg", small.jpegsave_buffer(Q=75, optimize_coding=True, keep="none")
        img = f'<img src="data:image/{subtype};base64,{b64encode(data).decode()}" alt="{escape(region.words)}" {shown}>'
        if len(img) <= most:
            break
    return img
