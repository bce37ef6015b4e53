import re
import subprocess
import sys
from dataclasses import replace

import pytest
from PIL import Image, ImageDraw

from pagetext_common.errors import PageError
from pagetext_retriever.extract.pdf import read_pdf
from pagetext_retriever.model.reader_settings import ReaderSettings
from tests.support.scans import f1, photograph, pictures, prose, rotated, scan, spoil, typeset, words

URL = "https://example.com/scan.pdf"
OFF, ON = ReaderSettings(), ReaderSettings(ocr_languages="eng")
TYPED = ["This page was typed, and so its letters are real text that needs no machine to read it."] * 2
WORDED = "The night keeper painted both wooden bridges during a long frost, and then described the signal tower."
BLANK = Image.new("L", (800, 600), 235)


def slip(text=WORDED):
    """A small page, which is quick to read."""
    return pictures(typeset([text], size=(340, 200)))[0]


def paragraphs(draft):
    return [words(paragraph) for paragraph in re.findall(r"<p\b[^>]*>(.*?)</p>", draft.html)]


def failure(body, settings):
    with pytest.raises(PageError) as caught:
        read_pdf(body, URL, settings)
    return caught.value.failure


def stamp(canvas):
    canvas.drawString(100, 8, f"Page {canvas.getPageNumber()}")
    canvas.setFont("Helvetica-Bold", 40)
    canvas.drawString(80, 115, "COPY")


def test_skewed_noisy_columns_keep_their_order_and_paragraphs_across_pages():
    expected = prose(5)
    first, second = pictures(typeset(expected, columns=2, size=(480, 290)))
    pages = [spoil(first, degrees=5, noise=15, shadow=0.3), spoil(second, degrees=-3, specks=0.01)]
    draft = read_pdf(scan(pages), URL, ON)
    assert (draft.metadata.ocr, draft.metadata.incomplete, draft.metadata.page_count) == (True, False, 2)
    assert all(f1(found, words(text)) > 0.95 for found, text in zip(paragraphs(draft), expected, strict=True))


@pytest.mark.parametrize(
    ("degrees", "rotate", "text"),
    [(92, 0, WORDED), (178, 0, WORDED), (270, 0, WORDED), (90, 90, WORDED), (0, 270, WORDED), (180, 0, WORDED.upper())],
)
def test_a_turned_page_is_read_upright(degrees, rotate, text):
    assert paragraphs(read_pdf(rotated(scan([spoil(slip(text), degrees)]), rotate), URL, ON)) == [words(text)]


def test_a_narrow_ragged_column_is_not_parted_at_each_short_line():
    expected = ["Anna Berg met Carl Dahl and Eva Falk in Lund on Monday, as Gus Holm told Ida Jung " * 3 + "today."]
    page = pictures(typeset(expected, size=(230, 330), justified=False))[0]
    assert len(paragraphs(read_pdf(scan([page]), URL, ON))) == 1


def test_faded_ink_is_not_taken_for_a_blank_page():
    faded = spoil(slip().point(lambda grey: 175 + grey // 4), noise=4)
    assert paragraphs(read_pdf(scan([faded]), URL, ON)) == [words(WORDED)]


def test_a_mixed_file_keeps_its_order_and_gains_nothing_from_a_blank_page_or_a_photograph():
    pages = [TYPED, spoil(BLANK, noise=15, specks=0.005), slip(), photograph(), ["The end, typed again."]]
    draft = read_pdf(scan(pages), URL, ON)
    assert words(draft.html) == words(" ".join([*TYPED, WORDED, "The end, typed again."]))
    assert (draft.metadata.ocr, draft.metadata.incomplete) == (True, False)


def test_a_ruled_table_keeps_its_cells():
    cells = [["Harbour", "Boats"], ["Northern", "120"], ["Southern", "345"]]
    draw = ImageDraw.Draw(page := Image.new("L", (800, 500), 255))
    for y, row in enumerate(cells):
        for x, cell in enumerate(row):
            draw.rectangle((100 + 300 * x, 150 + 60 * y, 401 + 300 * x, 211 + 60 * y), outline=0, width=2)
            draw.text((120 + 300 * x, 160 + 60 * y), cell, font_size=30)
    html = read_pdf(scan([spoil(page, 2)]), URL, ON).html
    assert [re.findall("<td>(.*?)</td>", row) for row in re.findall("<tr>.*?</tr>", html)] == cells


def test_stamps_neither_hide_a_scan_nor_spoil_it():
    other = "Every ferry captain complained about a flooded cellar."
    body = scan([slip(), slip(other)], stamp=stamp)
    assert words(read_pdf(body, URL, ON).html) == words(f"{WORDED} {other}")
    refusal = failure(body, OFF)
    assert (refusal.code, "PAGETEXT_OCR_LANGUAGES" in refusal.message) == ("no_content", True)


def test_real_text_on_one_scanned_page_is_kept_and_is_no_title():
    draft = read_pdf(scan([slip()], stamp=stamp), URL, ON)
    assert (paragraphs(draft), draft.metadata.title) == ([words(WORDED), ["copy"]], None)


def test_a_text_layer_is_not_read_again():
    def layer(canvas):
        text = canvas.beginText(50, 100)
        text.setTextRenderMode(3)
        text.textLine("Read long ago")
        canvas.drawText(text)

    draft = read_pdf(scan([slip()], stamp=layer), URL, ON)
    assert draft.html == '<p id="page-1">Read long ago</p>'
    assert (draft.metadata.ocr, draft.metadata.incomplete) == (False, False)


def test_with_ocr_off_an_unread_scan_is_missed_but_a_cover_a_background_or_an_empty_page_is_not():
    def titled(canvas):
        canvas.drawString(50, 100, ["Harbours", "Bridges", "Cellars"][canvas.getPageNumber() - 1])

    def is_incomplete(*pages, **options):
        return read_pdf(scan(pages, **options), URL).metadata.incomplete

    assert is_incomplete(TYPED, slip())
    assert not is_incomplete(TYPED, [])
    assert not is_incomplete(photograph(), TYPED, stamp=titled)
    assert not is_incomplete(*[photograph()] * 3, stamp=titled)


def test_pages_past_the_limit_leave_it_incomplete_and_typed_ones_still_come():
    draft = read_pdf(scan([slip(), slip(), TYPED]), URL, replace(ON, ocr_pages=1))
    assert (words(draft.html), draft.metadata.incomplete) == (words(" ".join([WORDED, *TYPED])), True)


def test_a_scan_with_nothing_to_read_or_no_time_to_read_it_says_which():
    assert "OCR found no legible eng" in failure(scan([BLANK]), ON).message
    refusal = failure(scan([slip()]), replace(ON, extract_pdf_seconds=0.52))
    assert (refusal.code, "PAGETEXT_EXTRACT_PDF_SECONDS" in refusal.message) == ("unreadable", True)


def test_pdfium_is_not_loaded_until_ocr_runs():
    script = (
        "import sys; from pagetext_retriever.extract.pdf import read_pdf, ReaderSettings\n"
        "read_pdf(sys.stdin.buffer.read(), '', ReaderSettings(ocr_languages='eng'))\n"
        "assert 'pypdfium2' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], input=scan([TYPED]), check=True)
