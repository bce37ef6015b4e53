"""Small invented documents."""

import io
import zlib
from html import escape

from reportlab.pdfgen.canvas import Canvas

PARAGRAPHS = [
    "The lock keeper opens the upper gates at seven, when the first barge has come round the bend below the mill.",
    "Filling the chamber takes eleven minutes in summer, and a little less when the river is high after rain.",
    "Most crews use the wait to buy bread from the cottage, where a slate by the door lists what came out of the oven.",
    "The gates were rebuilt in oak last winter, and the carpenters expect them to serve for another twenty-five years.",
]


def paragraphs(texts=PARAGRAPHS):
    return "".join(f"<p>{text}</p>" for text in texts)


def page(title="A morning at the lock", body=None, head="", lang="en"):
    return f"""<!doctype html><html lang="{lang}">
<head><meta charset="utf-8"><title>{escape(title)}</title>{head}</head>
<body><nav><a href="/">Home</a> <a href="/news">News</a> <a href="/about">About</a></nav>
<main><article><h1>{escape(title)}</h1>{paragraphs() if body is None else body}</article></main>
<footer><p>Set in type beside the towpath. All rights reserved.</p></footer></body></html>"""


def front_page():
    cards = (
        f'<div><h2><a href="/boat/{n}">Boat {n} is back</a></h2><p>{text}</p></div>'
        for n, text in enumerate(PARAGRAPHS)
    )
    return f"<!doctype html><title>The Towpath Gazette</title><main><h1>Latest</h1>{''.join(cards)}</main>"


def story(mark):
    """A page that can be told from every other by its title and its text."""
    return page(f"Story {mark}", paragraphs([f"This is the account of <em>boat {mark}</em> at the lock.", *PARAGRAPHS]))


def pdf(lines=PARAGRAPHS, pages=1):
    file = io.BytesIO()
    canvas = Canvas(file, invariant=True)
    for number in range(pages):
        canvas.setFont("Helvetica", 9)
        for row, line in enumerate(lines):
            canvas.drawString(50, 700 - 30 * row, line if pages == 1 else f"{line} {'abcdefg'[number % 7] * 3}")
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def padded_pdf(size):
    """A short PDF with a comment of that many bytes among its objects."""
    objects, _, table = pdf().partition(b"\nxref\n")
    objects += b"\n%" + b"x" * size
    return b"%b\nxref\n%bstartxref\n%d\n%%%%EOF" % (objects, table.partition(b"startxref")[0], len(objects) + 1)


def pdf_with_content(stream, pages=1):
    numbers = range(4, 4 + pages)
    kids = b" ".join(b"%d 0 R" % number for number in numbers)
    leaf = b"%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 3 0 R>> endobj"
    return b"""%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[%b]/Count %d>> endobj
%b
3 0 obj <</Length %d/Filter[/FlateDecode/FlateDecode]>> stream
%b
endstream endobj
trailer <</Root 1 0 R>>
%%%%EOF""" % (kids, pages, b"\n".join(leaf % number for number in numbers), len(stream), stream)


def repeated(chunk, times):
    compressor = zlib.compressobj(1)
    return zlib.compress(b"".join(compressor.compress(chunk) for _ in range(times)) + compressor.flush())


def endless_pdf():
    return pdf_with_content(repeated(b"q Q " * (1 << 18), 4), pages=2000)
