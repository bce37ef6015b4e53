import base64
import io
import random

import lxml.html
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from pagetext_common.errors import Code
from pagetext_retriever.extract.finish.article import finish
from pagetext_retriever.extract.pdf import read_pdf
from pagetext_retriever.model.reader_settings import ReaderSettings
from tests.retriever.extract.test_pdf import STORY, URL, WHOLE, Sheet, failure, texts

RED, BLUE = (255, 0, 0), (0, 0, 255)
CAPTION = "Figure 1: Barges by month."


def chart(sheet, x=60, y=450, colour=RED):
    """150 points wide and 100 high, with labels on two sides."""
    sheet.saveState()
    sheet.lines([(x, y, x + 150, y), (x, y, x, y + 100)])
    sheet.write("May", x + 30, y - 10, 7).write("June", x + 100, y - 10, 7)
    sheet.setFillColorRGB(*(part / 255 for part in colour))
    sheet.rect(x + 20, y, 40, 60, fill=True)
    sheet.rect(x + 90, y, 40, 95, fill=True)
    sheet.rotate(90)
    sheet.write("Barges", y + 30, 8 - x, 7)
    sheet.restoreState()
    return sheet


def photo(sheet, x, y, width, height, seed=0, pixels=8):
    noise = Image.frombytes("L", (pixels, pixels), random.Random(seed).randbytes(pixels**2))
    sheet.drawImage(ImageReader(noise), x, y, width, height)
    return sheet


def tree(draft):
    return lxml.html.fromstring(f"<div>{finish(draft).html}</div>")


def picture(img):
    return Image.open(io.BytesIO(base64.b64decode(img.get("src").partition(",")[2]))).convert("RGB")


def share(img, colour):
    pixels = picture(img)
    counts = pixels.getcolors(1 << 24)
    near = sum(count for count, each in counts if max(abs(a - b) for a, b in zip(each, colour, strict=True)) < 60)
    return near / (pixels.width * pixels.height)


def fraction(sheet):
    sheet.write("v =", 200, 600).write("a + b", 222, 607.5).write("2c", 228, 592).write("(4)", 400, 600)
    sheet.line(222, 602.5, 245, 602.5)
    return sheet


@pytest.mark.parametrize(
    ("caption", "x", "y"),
    [(CAPTION, 60, 415), ("Abb. 2.1 Schiffe im Monat", 60, 570), ("FIG. 3. Barges", 230, 500), ("Chart 4", 110, 415)],
)
def test_a_chart_comes_once_with_its_caption_and_its_labels_as_alt(caption, x, y):
    root = tree(chart(Sheet().write(STORY)).write(caption, x, y, 9).write(STORY, y=380).read())
    assert [(each.tag, each.text_content().strip()) for each in root] == [
        ("p", WHOLE),
        ("figure", caption),
        ("p", WHOLE),
    ]
    (img,) = root.iter("img")
    assert img.get("alt") == "May June Barges"
    assert 0.25 < share(img, RED) < 0.4


@pytest.mark.parametrize("second", [(320, 450), (60, 280)])
@pytest.mark.parametrize("rise", [-35, 115])
def test_each_of_two_figures_has_its_own_caption(second, rise):
    sheet = chart(Sheet().write(STORY)).write(CAPTION, 60, 450 + rise, 9)
    chart(sheet, *second, BLUE).write("Figure 2: Boats.", second[0], second[1] + rise, 9)
    found = [(each.text_content().strip(), each.find("img")) for each in tree(sheet.read()).iter("figure")]
    assert [(caption, share(img, RED) > 0.01, share(img, BLUE) > 0.01) for caption, img in found] == [
        (CAPTION, True, False),
        ("Figure 2: Boats.", False, True),
    ]


@pytest.mark.parametrize("how", ["cropped", "sideways"])
def test_the_right_part_of_a_cropped_or_sideways_page_is_drawn(how):
    sheet = Sheet(pagesize=(800, 800), cropBox=(20, 100, 700, 760) if how == "cropped" else None)
    if how == "sideways":
        sheet.translate(800, 0)
        sheet.rotate(90)
    (img,) = tree(chart(sheet.write(STORY)).write(CAPTION, 60, 415, 9).read()).iter("img")
    assert 0.25 < share(img, RED) < 0.4
    assert int(img.get("width")) > int(img.get("height"))


def test_a_paragraph_runs_on_past_a_figure_at_the_top_of_a_page():
    sheet = chart(Sheet().write(STORY[:3]).turn(), y=620).write(CAPTION, 60, 585, 9).write(STORY[3:], y=550)
    assert texts(sheet.read()) == [WHOLE, CAPTION]


def test_a_large_picture_needs_no_caption_but_logos_and_backgrounds_are_left_out():
    sheet = Sheet()
    for page in range(3):
        photo(photo(sheet, 0, 0, 595, 842, seed=1), 380, 600, 180, 150, seed=2).write(STORY * 2)
        photo(sheet, 60 + page, 200, 30, 30, seed=3).line(50, 180, 500, 180)
        (photo(sheet, 60, 350, 300, 200) if page == 1 else sheet).turn()
    (img,) = tree(sheet.read()).iter("img")
    assert int(img.get("width")) / int(img.get("height")) == pytest.approx(1.5, abs=0.05)


def test_different_pictures_in_one_place_on_every_page_are_no_logo():
    sheet = Sheet()
    for page in range(3):
        photo(sheet.write(STORY * 2), 60, 300, 300, 200, seed=page).turn()
    assert sheet.read().html.count("<img") == 3


def test_a_ruled_table_stays_a_table_under_a_figures_caption():
    sheet = Sheet().write(STORY)
    sheet.grid([60, 140, 220], [560, 540, 520, 500])
    sheet.write(["Month", "April", "August"], 65, 546, pitch=2).write(["Barges", "120", "340"], 145, 546, pitch=2)
    assert [each.tag for each in tree(sheet.write(CAPTION, 60, 480).read())] == ["p", "table", "p"]


def test_a_page_that_may_be_a_scan_is_no_figure():
    draft = photo(Sheet().write(STORY).turn(), 20, 100, 550, 700).write(CAPTION, y=80).read()
    assert draft.metadata.incomplete
    assert "<img" not in draft.html
    assert failure(photo(Sheet(), 60, 350, 300, 200).getpdfdata()).code == Code.NO_CONTENT


def test_a_displayed_fraction_is_drawn_and_its_number_stays_text():
    root = tree(fraction(Sheet().write(STORY)).write(STORY, y=565).write("x = y + 1", 200, 480).read())
    assert [each.text_content().strip() for each in root] == [WHOLE, "(4)", WHOLE, "x = y + 1"]
    assert [img.get("alt") for img in root.iter("img")] == ["v = a + b 2c"]


def test_the_numbers_of_aligned_formulas_stay_in_order():
    sheet = fraction(Sheet().write(STORY)).write("w = 3v", 200, 579).write("(5)", 399.9, 579)
    assert texts(sheet.read()) == [WHOLE, " (4) (5)"]


def test_the_same_file_gives_the_same_html():
    body = photo(chart(fraction(Sheet().write(STORY))).write(CAPTION, 60, 415, 9), 60, 100, 300, 150).getpdfdata()
    first, second = (read_pdf(body, URL).html for _ in range(2))
    assert first.count("<img") == 3
    assert first == second


def test_with_no_time_to_draw_a_figure_leaves_a_mark_and_a_formula_its_text():
    body = chart(fraction(Sheet().write(STORY))).write(CAPTION, 60, 415, 9).getpdfdata()
    draft = read_pdf(body, URL, ReaderSettings(extract_pdf_seconds=0))
    assert texts(draft) == [WHOLE, "v = a + b 2c (4)", f"[Picture: May June Barges]{CAPTION}"]


def test_figures_past_the_size_limit_leave_a_mark():
    sheet = Sheet()
    for page in range(12):
        photo(sheet.write(STORY * 2), 60, 155, 400, 400, page, 500).write(f"Figure {page}: Spray.", y=140).turn()
    root = tree(sheet.read())
    drawn, marks = len(root.findall("figure/img")), root.text_content().count("[Picture]")
    assert drawn > 0 < marks
    assert drawn + marks == len(root.findall("figure/figcaption")) == 12


def test_each_page_has_one_anchor_even_if_it_only_ends_a_paragraph():
    sheet = Sheet().write(STORY).write(STORY[:3], y=500).turn().write(STORY[3:]).turn().turn()
    root = tree(sheet.write(["- Open the paddles", "- Wait"], y=500).read())
    assert [(each.tag, each.get("id")) for each in root.iterfind(".//*[@id]")] == [
        ("p", "page-1"),
        ("span", "page-2"),
        ("li", "page-4"),
    ]
