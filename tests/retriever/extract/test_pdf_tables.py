"""Spans, partial rules, and tables of numbers."""

import lxml.html
import pytest
from reportlab.platypus import Table

from tests.retriever.extract.test_pdf import STORY, WHOLE, Sheet, texts
from tests.retriever.extract.test_pdf_structure import built, listings, tables

GRID = ("GRID", (0, 0), (-1, -1), 0.5, "black")
TOLLS = [
    ["Lock", "Barges", "Yachts"],
    ["Upper", "1,204", "310"],
    ["Mill", "987", "–"],
    ["Weir", "45", "1,020"],
    ["Town", "2,310", "77"],
]


def spans(draft):
    cells = lxml.html.fromstring(draft.html).iter("td", "th")
    return {cell.text_content(): dict(cell.attrib) for cell in cells if cell.attrib}


def write(sheet, rows, xs=(50, 200, 280, 360, 440), y=700, pitch=14):
    for number, row in enumerate(rows):
        for x, text in zip(xs, row, strict=False):
            sheet.write(text, x=x, y=y - pitch * number)
    return sheet


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_ruled_cell_spans_rows_and_columns(align):
    rows = [["Lock", "Boats", ""], ["", "Kind", "Count"], ["Upper\ngate", "Barge", "12"], ["", "Yacht", "7"]]
    merged = [("SPAN", (0, 0), (0, 1)), ("SPAN", (1, 0), (2, 0)), ("SPAN", (0, 2), (0, 3))]
    draft = built(Table(rows, style=[GRID, *merged, ("VALIGN", (0, 0), (-1, -1), align)]))
    assert tables(draft) == [[["Lock", "Boats"], ["Kind", "Count"], ["Upper gate", "Barge", "12"], ["Yacht", "7"]]]
    assert spans(draft) == {"Lock": {"rowspan": "2"}, "Boats": {"colspan": "2"}, "Upper gate": {"rowspan": "2"}}


def test_rules_drawn_line_by_line_part_stacked_numbers():
    sheet = write(Sheet(), [["Lock", "Way", "Barges", "Yachts"]])
    for y, name in ((686, "Mill"), (658, "Weir")):
        write(sheet, [["", "Up", "1.5", "2.5"], ["", "Down", "3.5", "4.5"]], y=y).write(name, y=y - 7)
    for y in range(710, 650, -14):
        sheet.lines([(x, y, x, y - 13.6) for x in (45, 190, 270, 350, 420)])
    sheet.lines([(45, y, 420, y) for y in (710, 696, 668, 640)])
    rows = tables(sheet.read())[0]
    assert rows[3:] == [["Weir", "Up", "1.5", "2.5"], ["Down", "3.5", "4.5"]]


def test_a_number_and_its_error_share_a_ruled_cell():
    rows = [["Lock", "Up", "Down"], ["Mill", "1.5\n(0.2)", "2.5\n(0.3)"], ["Weir", "3.5\n(0.1)", "4.5\n(0.4)"]]
    assert tables(built(Table(rows, style=[GRID])))[0][1] == ["Mill", "1.5 (0.2)", "2.5 (0.3)"]


def test_a_column_runs_on_where_its_rule_is_missing():
    rules = [("GRID", (0, 0), (-1, 1), 0.5, "black"), *((x, *GRID[1:]) for x in ("BOX", "LINEBELOW"))]
    rows = [["Lock", "Keeper"], ["Mill", "Anna"], ["Weir", "Piet"]]
    assert tables(built(Table(rows, [90, 90], style=rules))) == [rows]


def test_a_caption_inside_the_frame_is_no_row():
    draft = built(Table([["Table 2: Tolls", "", ""], *TOLLS], style=[GRID, ("SPAN", (0, 0), (2, 0))]))
    assert tables(draft) == [TOLLS] and "Table 2: Tolls" in texts(draft)


def test_numbers_drawn_column_by_column_beside_prose_are_a_table():
    sheet = Sheet().write(STORY, pitch=1.4)
    for x, column in reversed(list(zip((300, 400, 480), zip(*TOLLS, strict=True), strict=True))):
        sheet.write(column, x=x, pitch=1.4)
    draft = sheet.read()
    assert tables(draft) == [TOLLS] and WHOLE in texts(draft)


def test_tables_side_by_side_stay_apart():
    assert tables(write(write(Sheet(), TOLLS, (50, 130, 200)), TOLLS, (330, 410, 480)).read()) == [TOLLS, TOLLS]


def test_sections_and_wrapped_labels_stay_in_their_table():
    rows = [TOLLS[0], ["North:"], *TOLLS[1:3], ["South:"], ["Weir by the"], ["old bridge", "45", "1,020"], TOLLS[4]]
    south = [["South:", "", ""], ["Weir by the old bridge", "45", "1,020"], TOLLS[4]]
    assert tables(write(Sheet(), rows).read()) == [[TOLLS[0], ["North:", "", ""], *TOLLS[1:3], *south]]


@pytest.mark.parametrize("ruled", [True, False])
def test_a_head_spans_the_columns_under_it(ruled):
    body = [[name, "100", "200", "300", "400"] for name in ("Mill", "Weir", "Town")]
    sheet = write(Sheet(), [["Lock", "Up", "Down", "Up", "Down"], *body]).write("Table 1. Boats", y=732)
    write(sheet, [["Summer", "Winter"]], (230, 395), y=715)
    sheet.lines([(200, 711, 305, 711), (360, 711, 465, 711)] * ruled)
    draft = sheet.read()
    assert tables(draft) == [[["Lock", "Summer", "Winter"], ["Up", "Down", "Up", "Down"], *body]]
    assert spans(draft) == {"Lock": {"rowspan": "2"}, "Summer": {"colspan": "2"}, "Winter": {"colspan": "2"}}


def test_a_currency_sign_stays_with_its_amount():
    rows = [["Item", "", "2023", "", "2024"], *([name, "$", "120", "$", "(45)"] for name in ("Tolls", "Rent", "Fees"))]
    assert tables(write(Sheet(), rows, (50, 200, 240, 300, 340)).read())[0][:2] == [
        ["Item", "2023", "2024"],
        ["Tolls", "$120", "$(45)"],
    ]


@pytest.mark.parametrize("caption", ["Table 1. Tolls", "$ tolls --all"])
def test_typed_numbers_are_a_table_only_under_a_caption(caption):
    typed = [f"{name} ........ 1,204 3,100" for name in ("Mill", "Weir", "Town")]
    draft = Sheet().write(WHOLE[:90], y=740).write([caption, "", *typed], font="Courier").read()
    expected = [[[name, "1,204", "3,100"] for name in ("Mill", "Weir", "Town")]]
    assert (tables(draft), bool(listings(draft))) == ((expected, True) if "Table" in caption else ([], True))


def test_contents_and_the_axes_of_a_chart_are_no_tables():
    sheet = write(Sheet(), [[f"1.{n}", "Gates " + ". " * 30, str(3 * n)] for n in range(1, 6)], (50, 80, 400))
    for x in (50, 400):
        sheet.write(["40", "30", "20", "10"], x=x, y=500, pitch=2.5)
    assert tables(write(sheet, [["2021", "2022", "2023"]], (100, 200, 300), y=405).read()) == []


def test_a_chart_with_grid_lines_and_a_legend_is_no_table():
    sheet = write(Sheet(), [["80", "Barges"], ["60"], ["40", "Yachts"], ["20"], ["0", "Rafts"]], (60, 200), pitch=30)
    sheet.grid([50, 90, 300], list(range(570, 721, 30)))
    assert tables(sheet.read()) == []


def test_a_blank_line_across_a_ruled_band_parts_its_rows():
    rows = [
        ["Lock", "State"],
        ["Mill", "Leaks at\nthe sill"],
        ["Weir", "Sound"],
        *[["Town", "New\nin 2020\nand dry"]] * 2,
    ]
    rules = [(x, *GRID[1:]) for x in ("BOX", "LINEAFTER")] + [
        ("LINEBELOW", (0, y), (-1, y), 0.5, "black") for y in (0, 2, 3)
    ]
    draft = built(Table(rows, style=[*rules, ("VALIGN", (0, 0), (-1, -1), "TOP"), ("TOPPADDING", (0, 0), (-1, -1), 8)]))
    assert tables(draft) == [[[text.replace("\n", " ") for text in row] for row in rows]]


def test_a_long_name_of_a_section_is_not_part_of_the_indented_label_below():
    sheet = write(Sheet(), [TOLLS[0], ["Locks on the northern river"]])
    found = tables(write(sheet, TOLLS[1:], (60, 200, 280), y=672).read())
    assert found == [[TOLLS[0], ["Locks on the northern river", "", ""], *TOLLS[1:]]]


@pytest.mark.parametrize(
    "rows",
    [
        [["Lock", "Keeper"], ["North", ""], ["Mill", "Anna"], ["Weir", "Piet"], ["South", ""], ["Town", "Jan"]],
        [*TOLLS, ["Quay", "closed", "closed"], *TOLLS[1:], ["Dock", "12", "none"]],
        TOLLS[:2],
    ],
    ids=["sections", "words among numbers", "one row"],
)
def test_an_unruled_table_is_whole(rows):
    assert tables(write(Sheet(), rows).read()) == [rows]


def test_leaders_to_amounts_are_no_contents():
    rows = [[name + " ." * 18, amount] for name, amount in [("Tolls", "1,200"), ("Rent", "300"), ("Fees", "4,500")]]
    assert [row[1] for row in tables(write(Sheet(), rows).read())[0]] == ["1,200", "300", "4,500"]
