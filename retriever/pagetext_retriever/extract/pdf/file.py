"""Opens the file and runs its pages. Every failure of pdfminer is translated here."""

import io
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError, PDFPasswordIncorrect
from pdfminer.pdfinterp import PDFPageInterpreter, PDFStackT
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.pdftypes import dict_value, list_value, resolve1, stream_value
from pdfminer.utils import decode_text

from pagetext_common.errors import Code, PageError
from pagetext_common.urls import resolve
from pagetext_retriever.extract.pdf.fonts import Fonts
from pagetext_retriever.extract.pdf.glyphs import PdfLink
from pagetext_retriever.extract.pdf.lines import PdfPage
from pagetext_retriever.extract.pdf.scans import Scan, find_scans
from pagetext_retriever.extract.pdf.shapes import Area, Artwork, ShapeRecorder

# pdfminer warns of every oddity, and a stranger's file must not be able to fill the log.
logging.getLogger("pdfminer").setLevel(logging.ERROR)

_DECLARED_LENGTH = re.compile(rb"/Linearized\b[^>]*?/L\s+(\d{1,12})")
_EMPTY_FORM_BYTES = 20


@dataclass(frozen=True, slots=True)
class File:
    pages: list[PdfPage]
    page_count: int
    info: dict[str, str]
    has_images: bool
    mostly_unnamed_glyphs: bool
    scans: list[Scan]
    artwork: list[Artwork]
    text_layers: set[int]
    """The pages that are scans with the text of an earlier OCR."""


def read_file(body: bytes, url: str) -> File:
    try:
        return _read(body, url)
    except MemoryError:
        raise
    except PDFPasswordIncorrect:
        raise PageError(Code.UNREADABLE, "The PDF needs a password. Open it in a PDF viewer.") from None
    except PDFEncryptionError:
        raise PageError(
            Code.UNREADABLE, "The PDF is encrypted, and needs a password or a certificate. Open it in a PDF viewer."
        ) from None
    except Exception as error:  # Bad input surfaces from pdfminer as any built-in exception.
        raise PageError(Code.UNREADABLE, "The PDF is damaged or was cut short. Look for another copy.") from error


def _read(body: bytes, url: str) -> File:
    # A file laid out for streaming opens without its end, and would pass for a shorter document.
    if (length := _DECLARED_LENGTH.search(body, 0, 1024)) and len(body) < 0.99 * int(length[1]):
        raise ValueError("shorter than it declares")
    # Offsets count from the header, whatever a server has sent before it.
    document = PDFDocument(PDFParser(io.BytesIO(body[max(body.find(b"%PDF-", 0, 1024), 0) :])))
    fonts = Fonts()
    typesetter = ShapeRecorder(fonts)
    interpreter = _Interpreter(fonts, typesetter)
    for page in PDFPage.create_pages(document):
        _check_contents(page)
        typesetter.links = list(_links(page, url))
        interpreter.process_page(page)
    if not (drawn := typesetter.drawn):
        raise ValueError("no pages")
    info = {name: _string(value) for entries in document.info[:1] for name, value in entries.items()}
    unnamed = sum(page.unnamed for page in drawn) > 4 * sum(page.named for page in drawn)
    pages, has_images = [] if unnamed else typesetter.pages, any(page.images for page in drawn)
    layers = {number for number, page in enumerate(drawn, 1) if page.is_read_scan}
    return File(
        pages, len(drawn), info, has_images, unnamed, find_scans(drawn, typesetter.pages), typesetter.artwork, layers
    )


def _check_contents(page: PDFPage) -> None:
    """pdfminer reads a missing or corrupt stream as an empty one, which would pass for a blank page."""
    streams = [stream_value(part) for part in page.contents]
    if streams and all(stream.objid is None for stream in streams):
        raise ValueError("a page's contents are missing")
    if any(len(stream.rawdata or b"") > 64 and not stream.get_data() for stream in streams):
        raise ValueError("a page's contents cannot be decoded")


def _links(page: PDFPage, url: str) -> Iterator[PdfLink]:
    for annotation in map(dict_value, list_value(page.annots or [])):
        target = _string(dict_value(annotation.get("A", {})).get("URI"))
        href = resolve(url, f"https://{target}" if target.startswith("www.") else target)
        box = [n for n in map(resolve1, list_value(annotation.get("Rect", []))) if isinstance(n, int | float)]
        if href and len(box) == 4:
            yield PdfLink(href, (box[0], box[1], box[2], box[3]))


def _string(value: object) -> str:
    value = resolve1(value)
    if not isinstance(value, bytes):
        return ""
    try:
        text = value.decode("utf-8-sig")  # Common, even where the format asks for its own encoding.
    except UnicodeDecodeError:
        text = value.decode("utf-16", "ignore") if value.startswith(b"\xff\xfe") else decode_text(value)
    return " ".join(re.sub(r"[\x00-\x1f]", " ", text).split())


class _Interpreter(PDFPageInterpreter):
    device: ShapeRecorder

    def execute(self, streams: Sequence[object]) -> None:
        # Parsing is most of the cost, and a drawing with no text, form or image in it need not be parsed.
        if any(mark in stream_value(stream).get_data() for stream in streams for mark in (b"BT", b"Do", b"BI")):
            self._clips: list[Area] = []
            super().execute(streams)
        elif any(len(stream_value(stream).get_data()) > _EMPTY_FORM_BYTES for stream in streams):
            self.device.skip_drawing()

    # pdfminer ignores clipping, without which a cropped picture or a chart's curve would cover the text around it.
    def do_W(self) -> None:
        self.device.clip_to(self.curpath)

    def do_W_a(self) -> None:
        self.device.clip_to(self.curpath)

    def do_q(self) -> None:
        super().do_q()
        self._clips.append(self.device.clip)

    def do_Q(self) -> None:
        super().do_Q()
        if self._clips:
            self.device.clip = self._clips.pop()

    def do_Do(self, xobjid_arg: PDFStackT) -> None:
        super().do_Do(xobjid_arg)
        self.device.set_ctm(self.ctm)  # pdfminer leaves the form's matrix in force.

    def do__w(self, aw: PDFStackT, ac: PDFStackT, s: PDFStackT) -> None:
        self.do_T_a()  # The " operator starts a new line, which pdfminer omits.
        super().do__w(aw, ac, s)
