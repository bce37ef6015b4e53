import pytest
from lxml import html

from pagetext_common.errors import PageError
from pagetext_retriever.extract.sheets import tables
from pagetext_retriever.extract.sheets.number_formats import shown
from pagetext_retriever.model.reader_settings import ReaderSettings
from tests.support.office import ods, ods_row, served, text_row, xlsx

FARES = [["Stop", "Fare", "Code"], ["Café, north", "1,50", "007"], ["<b>Weir", "2,00", "=1+1"]]
COMMAS = 'Stop,Fare,Code\n"Café, north","1,50",007\n<b>Weir,"2,00",=1+1\n'
SEMICOLONS = "Stop;Fare;Code\nCafé, north;1,50;007\n<b>Weir;2,00;=1+1\n"


def cells(article):
    return [[cell.text_content() for cell in row] for row in html.fromstring(article.html).iter("tr")]


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        ("7", "000", "007"),
        ("0.30000000000000004", "General", "0.3"),
        ("123456789012", "", "123456789012"),
        ("0.125", "0.0%", "12.5%"),
        ("2.675", "0.00", "2.68"),
        ("-0.001", "0.00", "0.00"),
        ("0.5", "#.##", ".5"),
        ("-1234.5", '"$"#,##0.00', "-$1,234.50"),
        ("-1234.5", r"#,##0_);[Red]\(#,##0\)", "(1,235)"),
        ("0", '_(* #,##0_);_(* (#,##0);_(* "-"??_);_(@_)', "-"),
        ("1234.5", r"#,##0.00\ [$€-407]", "1,234.50 €"),
        ("2500000", '0.0,,"M"', "2.5M"),
        ("5", '0" days"', "5 days"),
        ("2025550143", "[<=9999999]###-####;(###) ###-####", "(202) 555-0143"),
        ("99999", "0.00E+00", "1.00E+05"),
        ("0.00012", "##0.0E+0", "120.0E-6"),
        ("1.75", "# ?/?", "1 3/4"),
        ("12", "@", "12"),
        ("12", ";;;", ""),
        ("45352", "DD/MM/YYYY", "01/03/2024"),
        ("45352", "[$-409]dddd, mmmm d, yyyy;@", "Friday, March 1, 2024"),
        ("45352", '[$-411]ggge"年"m"月"', "2024年3月"),
        ("45352.5625", "m/d/yy h:mm AM/PM", "3/1/24 1:30 PM"),
        ("1.5", "[h]:mm", "36:00"),
        ("0.000712", "mm:ss.0", "01:01.5"),
        ("1", "yyyy-mm-dd", "1900-01-01"),
        ("1e20", "yyyy", "1E+20"),
        ("-1", "yyyy", "-1"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(value, code, expected):
    assert shown(value, code) == expected


def test_each_sort_of_cell_reads_as_the_sheet_shows_it():
    row = (
        '<row><c s="1"><v>0</v></c><c s="2"><v>7</v></c><c s="3"><f>1/4</f><v>0.25</v></c><c t="s"><v>0</v></c>'
        '<c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c><c><f>A1+1</f><v/></c></row>'
    )
    strings = "<si><r><t>Ri</t></r><r><t>ver_x000D_</t></r><rPh><t>aid</t></rPh></si>"
    article = served(xlsx(row, formats=[0, 14, "000", 9], strings=strings, settings='date1904="1"'))
    assert cells(article) == [["1904-01-01", "007", "25%", "River", "TRUE", "#N/A", "=A1+1"]]


@pytest.mark.parametrize(("book", "row"), [(xlsx, text_row), (ods, ods_row)])
def test_each_sheet_that_is_shown_has_a_heading_and_a_table(book, row):
    article = served(book(row("Fares") + row("a", "b") + row("1", "2"), row("Secret"), "", row("c", "d"), hidden=[2]))
    assert article.metadata.kind == "table"
    assert cells(article) == [["a", "b"], ["1", "2"], ["c", "d"]]
    blocks = [block.text for block in html.fromstring(article.html).iter("h2", "p")]
    assert blocks == ["Sheet 1", "Fares", "[Hidden sheet]", "Sheet 4"]


def test_empty_rows_and_columns_are_left_out():
    far = '<row r="1048576"><c r="A1048576"><v>1</v></c><c r="B1048576" s="0"/><c r="XFD1048576"><v>2</v></c></row>'
    claimed = ods_row("a", "b") + ods_row("", rows=1_048_000, columns=16_384) + ods_row("1", rows=2, columns=2)
    assert cells(served(xlsx(text_row("a", "b") + '<row r="2"/><row r="3"><c r="C3" s="0"/></row>' + far))) == [
        ["a", "b", ""],
        ["1", "", "2"],
    ]
    assert cells(served(ods(claimed))) == [["a", "b"], ["1", "1"], ["1", "1"]]


@pytest.mark.parametrize(
    "file", [xlsx(text_row("a", "b") * 3, text_row("a", "b") * 3), ods(ods_row("a", "b", rows=10**8)), "a,b\n" * 6]
)
def test_past_the_limit_on_cells_it_is_incomplete(file, monkeypatch):
    monkeypatch.setattr(tables, "MOST_CELLS", 10)
    article = served(file, "a.csv")
    assert (cells(article), article.metadata.incomplete) == ([["a", "b"]] * 5, True)
    assert article.text.endswith("over 10 cells]")
    assert not served("a,b\n" * 5, "a.csv").metadata.incomplete


BAD = {
    "zip bomb": (xlsx(" " * 200_000), "too_large"),
    "shared text": (
        xlsx('<row><c t="s"><v>0</v></c></row>' * 200, strings=f"<si><t>{'a' * 999}</t></si>"),
        "too_large",
    ),
    "repeated text": (ods(ods_row("a" * 999, rows=200)), "too_large"),
    "missing text": (xlsx('<row><c t="s"><v>3</v></c></row>'), "unreadable"),
    "broken XML": (xlsx("<row><c>"), "unreadable"),
    "entity": (xlsx("<row><c><v>&a;</v></c></row>", prolog='<!DOCTYPE a [<!ENTITY a "1">]>'), "unreadable"),
    "empty": (xlsx(""), "no_content"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_workbook_is_refused(name):
    with pytest.raises(PageError) as refusal:
        served(BAD[name][0], settings=ReaderSettings(max_pdf_bytes=100_000))
    assert refusal.value.failure.code.value == BAD[name][1]


@pytest.mark.parametrize(
    "saved",
    [
        COMMAS,
        SEMICOLONS,
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        SEMICOLONS.encode("cp1252"),
        COMMAS.encode("utf-8-sig"),
        "sep=:\r\n" + SEMICOLONS.replace(";", ":"),
        "Fares, from May\n\n" + SEMICOLONS,
        "Fares,,\n,,\n" + COMMAS,
        COMMAS.replace("\n", "\r\n\r\n"),
        COMMAS.replace("\n", ",,\r"),
        COMMAS.replace(',"', ', "'),
    ],
)
def test_a_csv_gives_the_same_table_however_it_is_saved(saved):
    assert cells(served(saved, "fares.CSV", "text/plain")) == FARES


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (",Fare\nWeir,2\n", [["", "Fare"], ["Weir", "2"]]),
        ("Stop\nWeir\n", [["Stop"], ["Weir"]]),
        ('a\tb\n"Ebb" tide\t"open\n1\t2\n', [["a", "b"], ['"Ebb" tide', '"open'], ["1", "2"]]),
    ],
)
def test_odd_tables_keep_their_cells(source, expected):
    assert cells(served(source, media="text/csv")) == expected


def test_labels_above_the_header_become_paragraphs():
    article = served("Account;007\nFrom;1 May\n\nDay;Stop;Fare;Left\n2;Weir;1,50;8,50\n", "a.csv")
    assert article.html.startswith("<p>Account 007</p><p>From 1 May</p><table>")
    assert cells(article) == [["Day", "Stop", "Fare", "Left"], ["2", "Weir", "1,50", "8,50"]]


def test_only_its_media_type_or_its_name_makes_text_a_table():
    assert served(COMMAS, media="application/vnd.ms-excel").metadata.kind == "table"
    assert served(COMMAS, "fares.txt?from=a.csv", "text/plain").metadata.kind == "text"
