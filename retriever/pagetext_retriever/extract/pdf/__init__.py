"""A PDF as an article."""

import os
from collections import defaultdict
from collections.abc import Collection

from pagetext_common.errors import Code, PageError
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.pdf.about import describe
from pagetext_retriever.extract.pdf.blocks import gather
from pagetext_retriever.extract.pdf.columns import columns
from pagetext_retriever.extract.pdf.figures import repeated_pictures, take_figures
from pagetext_retriever.extract.pdf.file import File, read_file
from pagetext_retriever.extract.pdf.formulas import take_formulas
from pagetext_retriever.extract.pdf.hyphens import Spelling
from pagetext_retriever.extract.pdf.lines import PdfPage, body_size
from pagetext_retriever.extract.pdf.listings import unmark_typescript
from pagetext_retriever.extract.pdf.margins import clear_margins, drop_line_numbers
from pagetext_retriever.extract.pdf.markup import to_html
from pagetext_retriever.extract.pdf.regions import Region
from pagetext_retriever.extract.pdf.scans import FEW_CHARACTERS, Scan
from pagetext_retriever.extract.pdf.tables import find_tables_and_listings
from pagetext_retriever.model.reader_settings import ReaderSettings

_DEFAULTS = ReaderSettings()
_DRAWING_ENDS = 0.85
"""The share of a file's CPU time after which nothing more is drawn."""


def read(reading: Reading) -> Draft:
    return read_pdf(reading.document.body, reading.document.url, reading.settings)


def read_pdf(body: bytes, url: str, settings: ReaderSettings = _DEFAULTS) -> Draft:
    started = sum(os.times()[:4])
    file = read_file(body, url)
    unmark_typescript(file.pages)
    recognised, unread = _recognise(body, file, settings, started)
    if not recognised and _has_only_stamps(file):
        raise _why_empty(file, settings)
    pages = [page for page in file.pages if page.lines and page.lines[0].page not in recognised]
    pages = sorted(pages + [page for new in recognised.values() for page in new], key=lambda page: page.lines[0].page)
    size = body_size(pages)
    sheets: dict[int, list[PdfPage]] = defaultdict(list)
    for page in pages:
        sheets[page.lines[0].page].append(page)
    clear_margins(pages, size, file.has_images and not recognised)
    for page in pages:
        drop_line_numbers(page)
    if not any(page.lines for page in pages):
        raise _why_empty(file, settings)
    spelling = Spelling(line.text for page in pages for line in page.lines)
    regions = _take_regions(file, sheets, recognised, size, spelling)
    filled = [number for number, found in sheets.items() if any(page.lines for page in found)]
    find_tables_and_listings(pages, spelling)
    for region in regions:
        sheets[region.page][0].lines.append(region)
    in_order = (page for number in sorted(sheets) for page in sheets[number])
    blocks = gather([column for page in in_order for column in columns(page.lines)], size, spelling)
    if regions:
        from pagetext_retriever.extract.pdf.drawing import draw

        draw(body, regions, file.artwork, started + _DRAWING_ENDS * settings.extract_pdf_seconds)
    metadata, blocks = describe(url, file.info, blocks, size)
    metadata.page_count = file.page_count
    metadata.ocr, metadata.incomplete = bool(recognised), any(scan.is_likely for scan in unread)
    return Draft(metadata, to_html(blocks, size, filled))


def _take_regions(
    file: File, sheets: dict[int, list[PdfPage]], recognised: Collection[int], size: float, spelling: Spelling
) -> list[Region]:
    """The figures and formulas of the pages that cannot be scans. A page with only a figure joins `sheets`."""
    scanned = {*recognised, *(scan.number for scan in file.scans if scan.is_likely or scan.own_lines)}
    repeated = repeated_pictures(file.artwork)
    regions = []
    for number, artwork in enumerate(file.artwork, 1):
        if number not in scanned and number not in file.text_layers:
            found = sheets.setdefault(number, [PdfPage([], 0, 0, [])])
            regions += take_figures(found, number, artwork, repeated, size, spelling)
            regions += take_formulas(found[0], size)
    return regions


def _recognise(
    body: bytes, file: File, settings: ReaderSettings, started: float
) -> tuple[dict[int, list[PdfPage]], list[Scan]]:
    """The pages that OCR has read, by number, and the scans that it has not."""
    if not (settings.ocr_languages and file.scans):
        return {}, file.scans
    from pagetext_retriever.extract.pdf.ocr import children, read_scans

    # What follows OCR needs time too, and at most as much as parsing took.
    seconds = settings.extract_pdf_seconds
    deadline = started + seconds - max(0.1 * seconds, 0.5) - (children.cpu_seconds() - started)
    scanned = {scan.number for scan in file.scans}
    size = body_size([page for page in file.pages if page.lines and page.lines[0].page not in scanned]) or 10
    result = read_scans(body, file.scans, settings, deadline, size)
    if result.has_failed and not result.pages and _has_only_stamps(file):
        raise PageError(
            Code.UNREADABLE,
            "OCR could not read a page of this scan: it is damaged, or needs more than PAGETEXT_EXTRACT_PDF_SECONDS or "
            "PAGETEXT_EXTRACTOR_MEMORY_BYTES allow. Open it in a PDF viewer.",
        )
    return result.pages, result.unread


def _has_only_stamps(file: File) -> bool:
    scanned = {scan.number for scan in file.scans if scan.is_likely}
    if any(line.page not in scanned for page in file.pages for line in page.lines):
        return False
    return sum(len(line.text) for scan in file.scans for line in scan.own_lines) <= FEW_CHARACTERS


def _why_empty(file: File, settings: ReaderSettings) -> PageError:
    advice = "Open it in a PDF viewer, or ask the operator to turn on OCR with PAGETEXT_OCR_LANGUAGES, such as eng."
    if settings.ocr_languages:
        where = "the pages that PAGETEXT_OCR_PAGES allows" if len(file.scans) > settings.ocr_pages else "its pages"
        reason, advice = f"OCR found no legible {settings.ocr_languages} on {where}", "Open it in a PDF viewer."
    elif file.mostly_unnamed_glyphs:
        reason = "its fonts do not say which letters they draw"
    elif file.has_images:
        reason = "its pages are images, as in a scan"
    else:
        reason = "its pages are blank, or are drawings or a scan"
    return PageError(Code.NO_CONTENT, f"The PDF has no text to read: {reason}. {advice}")
