import io
import random
import struct

import lxml.html
import pytest
from pdfminer.pdfinterp import PDFPageInterpreter
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont, stringWidth
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

from pagetext_common.errors import Code, PageError
from pagetext_retriever.extract.pdf import read_pdf
from pagetext_retriever.extract.pdf.cff import glyph_names
from pagetext_retriever.extract.pdf.lines import PdfLine, Run, merge
from tests.support.drafts import markdown_of
from tests.support.pages import PARAGRAPHS, pdf

URL = "https://example.com/papers/lock.pdf"
STORY = [
    "The lock keeper opens the upper",
    "gates at seven, when the first",
    "barge has come round the bend",
    "below the mill and the crew have",
    "gone to buy their bread from the",
    "cottage at the end of the weir.",
]
WHOLE = " ".join(STORY)


class Sheet(Canvas):
    def __init__(self, **options):
        super().__init__(io.BytesIO(), invariant=True, **options)

    def write(self, lines, x=50, y=700, size=10, font="Helvetica", pitch=1.2):
        self.setFont(font, size)
        for row, line in enumerate([lines] if isinstance(lines, str) else lines):
            self.drawString(x, y - row * size * pitch, line)
        return self

    def turn(self):
        self.showPage()
        return self

    def read(self):
        return read_pdf(self.getpdfdata(), URL)


def texts(draft):
    return [element.text_content() for element in lxml.html.fragments_fromstring(draft.html)]


def failure(body):
    with pytest.raises(PageError) as caught:
        read_pdf(body, URL)
    return caught.value.failure


def raw(content, font=b"/BaseFont/Helvetica", extra=b""):
    """A file with what reportlab will not write. `extra` is the stream of object 5."""
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F<</Subtype/Type1%s>>>>>>>>" % font,
        *(b"<</Length %d>>\nstream\n%s\nendstream" % (len(data), data) for data in (content, extra)),
    ]
    body, table = b"%PDF-1.4\n", b"xref\n0 6\n0000000000 65535 f \n"
    for number, item in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, item)
    return body + table + b"trailer\n<</Root 1 0 R/Size 6>>\nstartxref\n%d\n%%%%EOF" % len(body)


def shown(operators, **options):
    return texts(read_pdf(raw(b"BT /F 10 Tf 12 TL 50 500 Td %s ET" % operators, **options), URL))


def compact_font(encoding, charset):
    """The tables of a font whose only name of its own, number 391, is "gamma"."""
    start = 39
    top = struct.pack(">BhBBhB", 28, start, 16, 28, start + len(encoding), 15)
    tables = b"".join(struct.pack(">HBBB", 1, 1, 1, len(item) + 1) + item for item in (b"F", top, b"gamma"))
    return (b"\1\0\4\1" + tables).ljust(start, b"\0") + encoding + charset


def test_lines_far_apart_are_paragraphs():
    draft = read_pdf(pdf(), URL)
    assert texts(draft) == PARAGRAPHS
    about = draft.metadata
    assert (about.url, about.kind, about.title, about.authors, about.published) == (URL, "pdf", None, [], None)


def test_body_lines_that_repeat_on_every_page_stay():
    draft = read_pdf(pdf(pages=15), URL)
    assert [draft.html.count(line) for line in PARAGRAPHS] == [15] * 4


@pytest.mark.parametrize("pitch", [1.2, 2.3])
def test_a_gap_parts_paragraphs_at_any_line_spacing(pitch):
    sheet = Sheet().write(STORY, pitch=pitch).write(STORY, y=692 - 60 * pitch, pitch=pitch)
    assert texts(sheet.read()) == [WHOLE, WHOLE]


def test_an_indent_parts_paragraphs():
    sheet = Sheet().write(STORY).write(STORY[0], x=65, y=628).write(STORY[1:], y=616)
    assert texts(sheet.read()) == [WHOLE, WHOLE]


def test_a_paragraph_runs_on_into_the_next_column():
    assert texts(Sheet().write(STORY[:3]).write(STORY[3:], x=320).read()) == [WHOLE]


def test_columns_drawn_row_by_row_are_read_down():
    sheet = Sheet()
    for row in range(2):
        for column in range(3):
            sheet.write(STORY[2 * column + row], x=50 + 170 * column, y=700 - 12 * row)
    assert texts(sheet.read()) == [WHOLE]


def test_text_across_the_page_parts_two_sets_of_columns():
    sheet = Sheet().write(STORY[3:], x=320, y=600).write(STORY[:3], y=600).write(PARAGRAPHS[0], y=640)
    sheet.write(STORY[:3]).write(STORY[3:], x=320)
    assert texts(sheet.read()) == [WHOLE, PARAGRAPHS[0], WHOLE]


def test_a_table_is_read_by_rows():
    sheet = Sheet()
    for row, (boat, cargo) in enumerate([("Heron", "Coal"), ("Otter", "Grain"), ("Teal", "Slate")]):
        sheet.write(boat, y=700 - 12 * row).write(cargo, x=200, y=700 - 12 * row)
    assert markdown_of(sheet.read().html) == "| Heron | Coal |\n| --- | --- |\n| Otter | Grain |\n| Teal | Slate |\n"


def test_a_paragraph_runs_on_past_a_footnote_to_the_next_page():
    sheet = Sheet().write(STORY[:3]).write("1 Later in winter.", y=200, size=8).turn().write(STORY[3:])
    assert texts(sheet.read()) == [WHOLE, "1 Later in winter."]


def test_a_drop_cap_joins_its_word():
    sheet = Sheet().write("T", y=676, size=40).write([STORY[0][1:], *STORY[1:3]], x=75).write(STORY[3:], y=664)
    assert texts(sheet.read()) == [WHOLE]


def test_running_heads_and_page_numbers_go():
    sheet = Sheet()
    for number, section in enumerate(["Gates", "Weirs", "Sluices"], 7):
        sheet.write(section, y=800).write(str(number), x=500, y=800).write(STORY)
        sheet.write("Towpath Quarterly", y=50).write(f"Page {number} of 9", y=30).turn()
    assert texts(sheet.read()) == [WHOLE] * 3


def test_numbered_headings_at_the_top_of_pages_stay():
    sheet = Sheet()
    for number in (1, 2, 3):
        sheet.write(f"Chapter {number}", y=770, size=16).write(STORY).turn()
    assert texts(sheet.read())[::2] == ["Chapter 1", "Chapter 2", "Chapter 3"]


def test_headings_rank_by_size_below_the_title():
    sheet = Sheet().write(["A morning", "at the lock"], y=780, size=24).write("Gates", y=720, size=14).write(STORY)
    draft = sheet.write("Paddles", y=600, font="Helvetica-Bold").write(STORY, y=588).read()
    assert draft.metadata.title == "A morning at the lock"
    assert draft.html == f'<h2 id="page-1">Gates</h2>\n<p>{WHOLE}</p>\n<h3>Paddles</h3>\n<p>{WHOLE}</p>'


@pytest.mark.parametrize(("marks", "tag"), [(["•", "•"], "ul"), (["1.", "2."], "ol")])
def test_marked_lines_are_a_list(marks, tag):
    body = raw(
        b"BT /F 10 Tf 50 500 Td (%s Open the) Tj 9 -12 Td (paddles) Tj -9 -12 Td (%s Wait) Tj ET"
        % tuple(mark.encode("cp1252") for mark in marks),
        font=b"/BaseFont/Helvetica/Encoding/WinAnsiEncoding",
    )
    assert read_pdf(body, URL).html == f'<{tag}><li id="page-1">Open the paddles</li>\n<li>Wait</li></{tag}>'


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["They fill the cham-", "ber slowly."], "They fill the chamber slowly."),
        (["A well-worn rope, a well-", "worn step."], "A well-worn rope, a well-worn step."),
        (["It is the Anglo-", "Dutch way."], "It is the Anglo-Dutch way."),
        (["It was an out-of-", "date chart."], "It was an out-of-date chart."),
        (["Both the pre-", "and post-war boats."], "Both the pre- and post-war boats."),
        (["They took a 20-", "ton load."], "They took a 20-ton load."),
    ],
)
def test_only_hyphens_that_break_a_word_go(lines, expected):
    assert texts(Sheet().write(lines).read()) == [expected]


def test_a_word_broken_across_pages_is_mended():
    assert texts(Sheet().write("They fill the cham-").turn().write("ber.").read()) == ["They fill the chamber."]


@pytest.mark.parametrize(
    ("operators", "expected"),
    [
        pytest.param(rb"(\256rst \257ood) Tj", "first flood", id="ligatures"),
        pytest.param(rb"(lo\001ck) Tj", "lock", id="unnamed glyph"),
        pytest.param(rb"[(caf\302) 444 (e)] TJ", "café", id="accent drawn apart"),
        pytest.param(b"[(up) -20 (per) -250 (gate)] TJ", "upper gate", id="words parted by position"),
        pytest.param(b"1.5 Tc (upper gate) Tj", "upper gate", id="tracking"),
        pytest.param(b"(gate) Tj 0.3 0 Td (gate) Tj", "gate", id="drawn twice"),
        pytest.param(b"(10) Tj /F 7 Tf 11.2 4 Td (12) Tj", "10¹²", id="exponent"),
        pytest.param(b'(upper) Tj 0 0 (gate) "', "upper gate", id="next-line operator"),
    ],
)
def test_glyphs_become_plain_words(operators, expected):
    assert shown(operators) == [expected]


@pytest.mark.parametrize(
    ("encoding", "charset"),
    [(b"\0\2\x0d\x0e", b"\0\1\x87\0\x22"), (b"\1\1\x0d\1", b"\1\1\x87\0\0\x22\0")],
    ids=["listed", "in ranges"],
)
def test_a_compact_font_names_its_own_glyphs(encoding, charset):
    program = compact_font(encoding, charset)
    assert glyph_names(program) == {13: "gamma", 14: "A"}
    font = b"/BaseFont/Own/FontDescriptor<</FontFile3 5 0 R/MissingWidth 500>>"
    assert shown(b"<0d0e> Tj", font=font, extra=program) == ["γA"]


def test_a_struck_out_relation_keeps_its_stroke():
    font = b"/BaseFont/Own/Encoding<<>>/FontDescriptor<</FontFile 5 0 R/MissingWidth 500>>"
    assert shown(b"<0102> Tj", font=font, extra=b"dup 1 /negationslash put dup 2 /equal put") == ["≠"]


@pytest.mark.parametrize("vertical", [False, True])
def test_japanese_lines_join_without_a_space(vertical):
    font = UnicodeCIDFont("HeiseiMin-W3")
    registerFont(font)
    sheet = Sheet().write("朝の水門を", font=font.fontName)
    sheet.write("船が通る。", font=font.fontName, **({"x": 38} if vertical else {"y": 688}))
    body = sheet.getpdfdata().replace(b"UCS2-H", b"UCS2-V" if vertical else b"UCS2-H")
    assert texts(read_pdf(body, URL)) == ["朝の水門を船が通る。"]


def to_unicode(**codes):
    pairs = "".join(f"<{ord(code):02x}> <{text.encode('utf-16-be').hex()}> " for code, text in codes.items())
    return f"{len(codes)} beginbfchar {pairs} endbfchar".encode()


@pytest.mark.parametrize("lam_alef", ["لا", "\ufefb"])
def test_the_letters_of_an_arabic_ligature_keep_their_order(lam_alef):
    font = b"/BaseFont/Helvetica/ToUnicode 5 0 R"
    assert shown(b"(abc) Tj", font=font, extra=to_unicode(a="م", b=lam_alef, c="س")) == ["سلام"]


@pytest.mark.parametrize(
    ("names", "widths", "mapped", "expected"),
    [
        (b"/equal/parenleft/parenright/plus/minus", b"770 380 380 770 770", True, "=()+−"),
        (b"/onequarter/eth/Thorn/thorn/C0", b"770 380 380 770 770", False, "=()+−"),
        (b"/onequarter/eth/Thorn/thorn/C20", b"770 500 500 770 770", True, "=()+≤"),
        (b"/onequarter/eth/Thorn/thorn/a", b"750 500 556 500 444", True, "¼ðÞþa"),
        (b"/onequarter/eth/Thorn/thorn/f", b"770 380 380 770 500", False, "=()+{"),
        (b"/onequarter/eth/Thorn/thorn/a", b"250 250 250 250 444", False, "¼ðÞþa"),
        (b"/onequarter/eth/Thorn/thorn/a", b"600 600 600 600 600", False, "¼ðÞþa"),
    ],
)
def test_maths_signs_are_told_from_icelandic_letters(names, widths, mapped, expected):
    font = b"/BaseFont/F7/Encoding<</Differences[65%s]>>/FirstChar 65/Widths[%s]" % (names, widths)
    letters = to_unicode(A="¼", B="ð", C="Þ", D="þ")
    assert shown(b"(ABCDE) Tj", font=font + b"/ToUnicode 5 0 R" * mapped, extra=letters) == [expected]


def test_right_to_left_lines_are_turned_round_but_not_their_numbers():
    seen = "םימ 120 רעש"
    assert merge([PdfLine([Run(seen)], 0, 60, 0, 10, False, 1, 0)]).text == "שער 120 מים"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("https://example.org/?a=1&b=2", '<a href="https://example.org/?a=1&amp;b=2">the chart</a>'),
        ("chart.pdf", '<a href="https://example.com/papers/chart.pdf">the chart</a>'),
        ("javascript:alert(1)", "the chart"),
    ],
)
def test_a_web_link_covers_the_words_under_it(target, expected):
    sheet = Sheet().write("See the chart if depth < 2.")
    left, right = (50 + stringWidth(text, "Helvetica", 10) for text in ("See ", "See the chart"))
    sheet.linkURL(target, (left, 698, right, 710))
    assert sheet.read().html == f'<p id="page-1">See {expected} if depth &lt; 2.</p>'


def test_text_in_a_form_takes_its_place_on_the_page():
    sheet = Sheet()
    sheet.beginForm("middle")
    sheet.translate(0, -24)
    sheet.write(STORY[2:4]).endForm()
    sheet.write(STORY[:2]).doForm("middle")
    assert texts(sheet.write(STORY[4:], y=652).read()) == [WHOLE]


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_page_set_sideways_is_read_upright(degrees):
    sheet = Sheet()
    sheet.translate(300, 400)
    sheet.rotate(degrees)
    assert texts(sheet.write(STORY, x=0, y=0).read()) == [WHOLE]


@pytest.mark.parametrize("degrees", [45, 90])
def test_a_stamp_across_the_text_goes(degrees):
    sheet = Sheet().write(STORY)
    sheet.rotate(degrees)
    assert texts(sheet.write("DRAFT", x=400, y=-30, size=40).read()) == [WHOLE]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [(junk, "At the Lock") for junk in ["Microsoft Word - x.doc", "Untitled-1", "lock.dvi", "lock_v2", "Document1", ""]]
    + [(job, "At the Lock") for job in ["OP-CBIO200154 3401..3408", "Lock News 1..9", "doi:10.1/x.2", "LK-D-20-00154"]]
    + [("At the lock", "At the lock")],
)
def test_the_title_is_believable_and_not_repeated(stated, expected):
    sheet = Sheet().write("At the Lock", y=750, size=20).write(STORY)
    sheet.setTitle(stated)
    draft = sheet.read()
    assert (draft.metadata.title, texts(draft)) == (expected, [WHOLE])


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("Lock Keeper, Mill Hand and Barge Crew", ["Lock Keeper", "Mill Hand", "Barge Crew"]),
        ("Keeper, Lock; Écluse", ["Keeper, Lock", "Écluse"]),
        ("Microsoft Office User", []),
    ],
)
def test_authors_are_names(stated, expected):
    sheet = Sheet().write(STORY)
    sheet.setAuthor(stated)
    assert sheet.read().metadata.authors == expected


@pytest.mark.parametrize(
    ("stated", "expected"), [("D:20190304101500Z", "2019-03-04"), ("D:19700102", None), ("D:20191340", None)]
)
def test_the_date_is_a_possible_one(stated, expected):
    sheet = Sheet().write(STORY)
    sheet.setDateFormatter(lambda *_: stated)
    assert sheet.read().metadata.published == expected


def test_a_password_is_named():
    found = failure(Sheet(encrypt="towpath").write(STORY).getpdfdata())
    assert found.code is Code.UNREADABLE and "password" in found.message


def test_a_file_that_only_forbids_copying_opens():
    lock = StandardEncryption("", ownerPassword="towpath", canCopy=0)
    assert texts(Sheet(encrypt=lock).write(STORY).read()) == [WHOLE]


@pytest.mark.parametrize(
    "body",
    [
        pytest.param(pdf()[:600], id="torn"),
        pytest.param(b"%PDF-1.7\nnothing more", id="header alone"),
        pytest.param(raw(b"").replace(b"/Contents 4", b"/Contents 9"), id="contents missing"),
        pytest.param(raw(b"x" * 99).replace(b"99>>", b"99/Filter/FlateDecode>>"), id="contents corrupt"),
        pytest.param(pdf().replace(b"\n", b"\n%<</Linearized 1/L 90000>>\n", 1), id="shorter than declared"),
    ],
)
def test_damage_is_named(body):
    found = failure(body)
    assert found.code is Code.UNREADABLE and "damaged" in found.message


def test_scrambled_bytes_give_text_or_a_page_error():
    whole, chance, outcomes = Sheet(pageCompression=0).write(STORY).getpdfdata(), random.Random(1), set()
    for _ in range(200):
        body = bytearray(whole)
        for _ in range(4):
            body[chance.randrange(len(body))] = chance.choice(b"0 -9.(/[<\xff")
        try:
            outcomes.add(read_pdf(bytes(body), URL).metadata.kind)
        except PageError as error:
            outcomes.add(error.failure.code)
    assert {"pdf", Code.UNREADABLE} <= outcomes <= {"pdf", Code.UNREADABLE, Code.NO_CONTENT}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"BI /W 1 /H 1 /BPC 8 /CS /G ID x EI ", "images, as in a scan"),
        (b"BI /W 1 /H 1 /BPC 8 /CS /G ID x EI BT /F 9 Tf 300 30 Td (1) Tj ET", "images, as in a scan"),
        (b"BT /F 10 Tf <010203> Tj ET", "fonts"),
        (b"", "blank"),
    ],
)
def test_a_file_without_text_says_why(content, reason):
    found = failure(raw(content))
    assert found.code is Code.NO_CONTENT and reason in found.message


def test_running_out_of_memory_is_not_damage(monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr(PDFPageInterpreter, "process_page", exhaust)
    with pytest.raises(MemoryError):
        read_pdf(pdf(), URL)


CELLS = [
    ["Lock", "Rise (m)", "Keeper's note"],
    ["Mill", "2.5", "Leaks badly"],
    ["Weir", "11", ""],
    ["Wharf", "0.75", "New"],
]


@pytest.mark.parametrize("ruled", [True, False])
@pytest.mark.parametrize("align", ["LEFT", "CENTRE", "RIGHT"])
def test_a_table_comes_back_as_one(ruled, align):
    sheet = Sheet().write(STORY)
    table = Table(
        CELLS, style=[("ALIGN", (0, 0), (-1, -1), align), *[("GRID", (0, 0), (-1, -1), 0.5, "black")] * ruled]
    )
    table.wrapOn(sheet, 400, 400)
    table.drawOn(sheet, 50, 520)
    draft = sheet.write("That is all.", y=490).turn().turn().read()
    before, found, after = lxml.html.fragments_fromstring(draft.html)
    assert [[cell.text or "" for cell in row] for row in found] == CELLS
    assert (before.text, after.text, draft.metadata.page_count) == (WHOLE, "That is all.", 2)


def test_framed_prose_in_columns_is_no_table_even_when_drawn_row_by_row():
    sheet = Sheet().write("Lock notes", y=725).write("May", x=310, y=725)
    sheet.grid([40, 300, 560], [740, 715, 600])
    for row, line in enumerate(STORY):
        sheet.write(line, y=700 - 12 * row).write(line, x=310, y=700 - 12 * row)
    assert "<table" not in sheet.read().html
