"""Scans, made by drawing a PDF's pages and spoiling the pixels."""

import io
import random
import re
from collections import Counter
from html import unescape

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph

_WHO = "The harbour master,A young surveyor,Our oldest pilot,The night keeper,Every ferry captain,Her neighbour"
_DID = "measured,repaired,quietly inspected,painted,described,photographed,complained about,walked along"
_WHAT = "the northern quay,a flooded cellar,both wooden bridges,the signal tower,an empty granary,several barges"
_WHEN = "before the spring tide,during a long frost,after the market closed,with borrowed tools,in 1921,on Thursday"


def prose(count, seed=0):
    chance = random.Random(seed)

    def sentence():
        return " ".join(chance.choice(part.split(",")) for part in (_WHO, _DID, _WHAT, _WHEN)) + "."

    return [" ".join(sentence() for _ in range(chance.randint(3, 6))) for _ in range(count)]


def typeset(paragraphs, columns=1, size=(595, 842), font="Times-Roman", points=11, justified=True):
    """Paragraphs are told apart by their indents alone."""
    width = (size[0] - 100) / columns
    frames = [Frame(50 + n * width, 50, width, size[1] - 100, leftPadding=8, rightPadding=8) for n in range(columns)]
    style = ParagraphStyle(
        "", fontName=font, fontSize=points, leading=1.25 * points, firstLineIndent=18, alignment=4 * justified
    )
    document = BaseDocTemplate(file := io.BytesIO(), pagesize=size, pageTemplates=[PageTemplate(frames=frames)])
    document.build([Paragraph(text, style) for text in paragraphs])
    return file.getvalue()


def pictures(pdf, dpi=200):
    with pypdfium2.PdfDocument(pdf) as document:
        return [page.render(dpi / 72, grayscale=True).to_pil().copy() for page in document]


def spoil(picture, degrees=0, noise=0, specks=0, blur=0, shadow=0):
    """`degrees` are anticlockwise, `noise` is in greys, and `specks` is a share of the pixels."""
    picture = picture.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    greys, chance = np.array(picture.filter(ImageFilter.GaussianBlur(blur)), float), np.random.default_rng(1)
    greys = greys * np.linspace(1, 1 - shadow, picture.width) + chance.normal(0, noise, greys.shape)
    dice = chance.random(greys.shape)
    greys[dice < specks], greys[dice > 1 - specks] = 0, 255
    return Image.fromarray(greys.clip(0, 255).astype(np.uint8))


def photograph(seed=0, size=(900, 700)):
    """Blotches at every scale, as of foliage."""
    chance = np.random.default_rng(seed)
    layers = (Image.fromarray(chance.integers(256, size=(n, n), dtype=np.uint8)) for n in (5, 20, 60, 200))
    greys = np.mean([layer.resize(size, Image.Resampling.BICUBIC) for layer in layers], axis=0)
    return Image.fromarray((2.5 * greys - 180).clip(0, 255).astype(np.uint8))


def scan(pages, dpi=200, stamp=None, quality=75):
    """A page is a picture, or a list of lines of real text. `stamp` is given the canvas after each picture."""
    canvas = Canvas(file := io.BytesIO(), invariant=True)
    for page in pages:
        if isinstance(page, list):
            canvas.setPageSize((595, 842))
            for row, line in enumerate(page):
                canvas.drawString(50, 700 - 14 * row, line)
        else:
            canvas.setPageSize(size := (page.width * 72 / dpi, page.height * 72 / dpi))
            page.save(jpeg := io.BytesIO(), "JPEG", quality=quality)
            canvas.drawImage(ImageReader(io.BytesIO(jpeg.getvalue())), 0, 0, *size)
            if stamp:
                stamp(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def rotated(pdf, degrees):
    """With /Rotate on each page."""
    with pypdfium2.PdfDocument(pdf) as document:
        for page in document:
            page.set_rotation(degrees)
        document.save(file := io.BytesIO())
    return file.getvalue()


def words(html):
    return re.findall(r"\w+", unescape(re.sub("<[^>]*>", " ", html)).lower())


def f1(found, expected):
    return 2 * (Counter(found) & Counter(expected)).total() / (len(found) + len(expected))
