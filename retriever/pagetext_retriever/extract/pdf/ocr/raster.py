"""A page as grey pixels, drawn by pdfium."""

import numpy as np
import pypdfium2
from numpy.typing import NDArray

from pagetext_retriever.extract.pdf.scans import Scan

Pixels = NDArray[np.uint8]

_DRAWING_DPI = 250
_MOST_PIXELS, _LONGEST_SIDE = 9e6, 12_000
"""A4 at 300 dpi fits."""


def render(body: bytes, scan: Scan) -> tuple[Pixels, float]:
    """With their number to the inch. A scan keeps its own pixels, in which a speck is still a single one."""
    page = pypdfium2.PdfDocument(body)[scan.number - 1]
    if not scan.is_lettered:  # A stamp or a watermark would spoil the words beneath it.
        for text in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_TEXT]):
            pypdfium2.raw.FPDFTextObj_SetTextRenderMode(text, pypdfium2.raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    width, height = page.get_size()
    dpi = max(scan.dpi, 72 if scan.is_likely and not scan.is_lettered else _DRAWING_DPI)
    scale = min(dpi / 72, (_MOST_PIXELS / (width * height)) ** 0.5, _LONGEST_SIDE / max(width, height))
    # Sizes are rounded up, and one pixel more than the image has would blur all of it.
    bitmap = page.render(scale * (1 - 1e-5), grayscale=True, draw_annots=False, may_draw_forms=False)
    return np.array(bitmap.to_numpy(), np.uint8).reshape(bitmap.height, bitmap.width), 72 * scale
