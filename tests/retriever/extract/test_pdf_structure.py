"""Scripts, listings, long tables and damaged fonts."""

import io
import random

import lxml.html
import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.platypus import Paragraph, Preformatted, SimpleDocTemplate, Spacer, Table

from pagetext_retriever.extract.pdf import read_pdf
from tests.retriever.extract.test_pdf import STORY, URL, WHOLE, Sheet, compact_font, raw, texts

BODY = ParagraphStyle("body", fontSize=10, leading=12)
CODE = "for (boot of boote) {\n    if (boot.tief  >  2) {\n        warte(boot);   // <Flut>\n\n    }\n}"
WRAPPED = [
    ["Bauteil", "Zustand", "Preis"],
    ["Tor", "Unter der Wasserlinie an der Nordseite stark verfault und undicht", "4200"],
    ["Großes Kammrad mit Welle und Lager aus Eiche", "Gut", "650"],
    ["Aufzug", "Kette dünn", "300"],
    ["Oberer Stein im Mahlgang", "Furchen fast verschwunden, Eisenband Lose", "1100"],
]
RULES = {
    "none": [],
    "grid": [("GRID", (0, 0), (-1, -1), 0.5, "black")],
    "columns": [(rule, (0, 0), (-1, row), 0.5, "black") for rule, row in [("BOX", -1), ("BOX", 0), ("LINEAFTER", -1)]],
    "rows": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
}


def built(*flowables):
    file = io.BytesIO()
    SimpleDocTemplate(file).build(
        [Paragraph(WHOLE, BODY), Spacer(1, 12), *flowables, Spacer(1, 12), Paragraph(WHOLE, BODY)]
    )
    return read_pdf(file.getvalue(), URL)


def tables(draft):
    found = lxml.html.fromstring(draft.html).iter("table")
    return [[[cell.text_content() for cell in row] for row in table] for table in found]


def listings(draft):
    return [pre.text_content() for pre in lxml.html.fromstring(draft.html).iter("pre")]


def write_rows(sheet, rows, y, pitch=18, font="Helvetica"):
    for number, row in enumerate(rows):
        for x, text in zip((50, 200, 400), row, strict=True):
            sheet.write(text, x=x, y=y - pitch * number, font=font)
    return sheet


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("H<sub>2</sub>O im 3<super>e</super> bassin", "H<sub>2</sub>O im 3<sup>e</sup> bassin"),
        ("Etwa 10<super>-3</super> m<super>2</super>.", "Etwa 10⁻³ m<sup>2</sup>."),
        ("Seit 2019.<super>4</super> Dann", "Seit 2019.⁴ Dann"),
        ("Small <font size=7>CAPITALS</font> stay", "Small CAPITALS stay"),
    ],
)
def test_scripts_are_known_by_their_baseline(source, expected):
    assert f"<p>{expected}</p>" in built(Paragraph(source, BODY)).html


def test_a_script_drawn_after_its_paragraph_goes_back_into_its_line():
    x = 50 + stringWidth("Some CO", "Helvetica", 10)
    sheet = Sheet().write("Some CO").write("is left over", x=x + 7).write("each day.", y=688)
    html = sheet.write("2", x=x, y=697.5, size=7).read().html
    assert html == '<p id="page-1">Some CO<sub>2</sub> is left over each day.</p>'


def test_a_listing_keeps_its_spaces_and_blank_lines_over_pages():
    code = "\n".join([CODE.replace("\n\n", "\n")] * 30 + [CODE])
    draft = built(Preformatted(code, ParagraphStyle("code", fontName="Courier", fontSize=8, leading=10)))
    assert texts(draft) == [WHOLE, code, WHOLE]
    assert listings(draft) == [code] and "<h" not in draft.html


def test_a_numbered_listing_is_indented_by_position():
    sheet = Sheet().write(WHOLE[:90], y=730)
    for row, line in enumerate(CODE.split("\n")):
        sheet.write(str(row + 1), x=35, y=700 - 12 * row, size=6)
        sheet.write(line.lstrip(), x=50 + 6 * (len(line) - len(line.lstrip())), y=700 - 12 * row, font="Courier")
    assert texts(sheet.read()) == [WHOLE[:90], CODE]


def test_a_fixed_width_font_is_known_by_its_widths():
    font = b"/BaseFont/F7/Encoding/WinAnsiEncoding/FirstChar 32/Widths[%s]" % (b"550 " * 95)
    body = raw(b"BT /F 10 Tf 50 500 Td (if a[i]:) Tj 11 -12 Td (b = 1) Tj ET", font=font)
    assert listings(read_pdf(body, URL)) == ["if a[i]:\n  b = 1"]


def test_a_document_typed_in_courier_is_prose():
    draft = Sheet().write("Gates", y=730, size=14).write(STORY, font="Courier").read()
    assert draft.html == f'<p id="page-1">{WHOLE}</p>'


def test_a_fixed_width_line_within_a_paragraph_is_prose():
    sheet = Sheet().write(WHOLE[:62], y=712).write("open_the_upper_gates(now, all)", font="Courier")
    assert listings(sheet.write(STORY, y=688).read()) == []


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_cell_that_wraps_stays_one_cell(rules, align):
    cells = [[Paragraph(text, BODY) for text in row] for row in WRAPPED]
    draft = built(Table(cells, [90, 130, 60], style=[("VALIGN", (0, 0), (-1, -1), align), *RULES[rules]]))
    assert tables(draft) == [WRAPPED]


def test_the_first_cell_of_a_table_may_be_its_tallest():
    cells = [[Paragraph(text, BODY) for text in row] for row in WRAPPED[2:]]
    assert tables(built(Table(cells, [90, 130, 60], style=[("VALIGN", (0, 0), (-1, -1), "MIDDLE")]))) == [WRAPPED[2:]]


@pytest.mark.parametrize("padding", [0, 6])
def test_wrapped_cells_may_be_drawn_line_by_line(padding):
    rows = [
        [["Pièce", "État", "Prix"]],
        [["Roue de", "Pourrie sous la", "42"], ["fosse", "ligne de flottaison", ""]],
        [["Treuil", "", "7"]],
        [["Meule", "Sillons presque", "11"], ["", "effacés", ""]],
    ]
    sheet, y = Sheet(), 700
    for lines in rows:
        write_rows(sheet, lines, y, pitch=12)
        y -= 12 * len(lines) + padding
    assert tables(sheet.read()) == [[[" ".join(cell).strip() for cell in zip(*row, strict=True)] for row in rows]]


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("repeat", [0, 1])
@pytest.mark.parametrize("length", [36, 37, 120])
def test_a_table_over_pages_is_one_table(rules, repeat, length):
    rows = [["Tag", "Korn", "Säcke"], *([f"{day}. Mai", "Roggen", str(day % 7)] for day in range(length))]
    draft = built(Table(rows, [90] * 3, repeatRows=repeat, style=RULES[rules]))
    assert draft.metadata.page_count > 1
    assert tables(draft) == [rows] and len(texts(draft)) == 3


HEAD, DAYS = ["Jour", "Grain", "Sacs"], [["Lundi", "Seigle", "4"], ["Mardi", "Orge", "9"], ["Jeudi", "Avoine", "2"]]


def test_small_running_heads_close_above_a_long_table_go():
    sheet = Sheet()
    for days in (DAYS, DAYS[::-1]):
        write_rows(sheet.write("Imprimé au moulin", y=820, size=8), [HEAD, *days], 802).turn()
    draft = sheet.read()
    assert tables(draft) == [[HEAD, *DAYS, *DAYS[::-1]]] and len(texts(draft)) == 1


def test_a_row_that_the_page_breaks_is_one_row():
    sheet = write_rows(Sheet(), [HEAD, *DAYS], 200).turn()
    draft = write_rows(sheet, [["Saint", "et son", ""], *DAYS], 720).read()
    assert tables(draft) == [[HEAD, *DAYS[:2], ["Jeudi Saint", "Avoine et son", "2"], *DAYS]]


def test_notices_that_a_table_continues_go():
    sheet = write_rows(Sheet(), [HEAD, *DAYS], 200).write("Continued on next page", x=380, y=128).turn()
    draft = write_rows(sheet.write("Tableau 1 (suite)", y=740), [HEAD, *DAYS], 720).read()
    assert tables(draft) == [[HEAD, *DAYS, *DAYS]] and len(texts(draft)) == 1


@pytest.mark.parametrize(("caption", "head"), [("Tableau 2", HEAD), ("", ["Nuit", "Farine", "Kilos"])])
def test_a_caption_or_another_head_begins_another_table(caption, head):
    sheet = write_rows(write_rows(Sheet(), [HEAD], 218, font="Helvetica-Bold"), DAYS, 200).turn().write(caption, y=740)
    write_rows(write_rows(sheet, [head], 718, font="Helvetica-Bold"), DAYS, 700)
    assert tables(sheet.read()) == [[HEAD, *DAYS], [head, *DAYS]]


def beside_a_sound_font(font, program):
    content = b"BT /F 10 Tf 50 500 Td <0d0e> Tj /G 10 Tf 0 -50 Td (upper gate) Tj ET"
    return texts(read_pdf(raw(content, font + b">>/G<</Subtype/Type1/BaseFont/Helvetica", program), URL))


@pytest.mark.parametrize(
    ("font", "program"),
    [
        (b"/FontDescriptor<</FontFile3 5 0 R>>", b"\1\0\4\1\0\1\x20" + b"\xff" * 64),
        (b"/FontDescriptor<</FontFile 5 0 R>>", b"no length"),
        (b"/FontDescriptor<</Flags/x>>/Widths[/a(b)]/FirstChar 13", b""),
        (b"/Subtype/Type0/DescendantFonts[]", b""),
        (b"/Subtype/Type3", b""),
        (b"/ToUnicode 5 0 R", b"1 beginbfrange <00> <01> [/x 1.5] endbfrange"),
    ],
)
def test_a_damaged_font_costs_that_font_alone(font, program):
    assert beside_a_sound_font(b"/BaseFont/Own" + font, program)[-1] == "upper gate"


def test_a_scrambled_font_program_costs_that_font_alone():
    chance = random.Random(1)
    for _ in range(200):
        program = bytearray(compact_font(b"\0\2\x0d\x0e", b"\0\1\x87\0\x22"))
        for _ in range(3):
            program[chance.randrange(len(program))] = chance.randrange(256)
        font = b"/BaseFont/Own/FontDescriptor<</FontFile3 5 0 R/MissingWidth 500>>"
        assert beside_a_sound_font(font, bytes(program))[-1] == "upper gate"
