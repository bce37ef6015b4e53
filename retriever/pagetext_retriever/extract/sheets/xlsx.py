"""The reader for Excel workbooks. A formula gives the result that was saved with it."""

import re
from collections.abc import Iterator
from functools import cache, reduce

from pagetext_retriever.extract.docx.parts import R, WordPart, is_on, number
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.office_properties import described
from pagetext_retriever.extract.sheets.number_formats import BUILT_IN, shown
from pagetext_retriever.extract.sheets.tables import Row, Sheet, draft_of
from pagetext_retriever.extract.zipped import Element, stream_xml
from pagetext_retriever.extract.zips import Archive, damaged

# Formatting a whole column can write a million of these. A cell with no address holds a place, and stays.
_EMPTY_CELL = re.compile(rb'<c r="[^<>]*+(?<=/)>')
_EMPTY_ROW = re.compile(rb"<row\b[^<>]*+(?:(?<=/)>|>(?><c [^<>]*+(?<=/)>)*+</row>)")
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F)_", re.IGNORECASE)


def read(reading: Reading) -> Draft:
    package = WordPart(Archive(reading), "")
    book = _Workbook(package.related("officeDocument", "xl/workbook.xml"))
    metadata = described(package, reading.document.url, "table")
    return draft_of(reading, book.sheets(), metadata)


class _Workbook:
    def __init__(self, part: WordPart) -> None:
        self._part, self._root = part, part.read()
        self._from_1904 = any(is_on(each.get("date1904")) for each in self._root.iterfind("{*}workbookPr"))
        strings = part.related("sharedStrings", "xl/sharedstrings.xml")
        source = part.archive.read(strings.name) if strings.exists else b""
        self._strings = list(map(_text, stream_xml(source, "{*}si"))) if source else []
        styles = part.related("styles", "xl/styles.xml").optional()
        own = styles.iterfind("{*}numFmts/{*}numFmt")
        codes = BUILT_IN | {number(each.get("numFmtId")): each.get("formatCode", "") for each in own}
        used = styles.iterfind("{*}cellXfs/{*}xf")
        self._formats = {str(at): codes.get(number(style.get("numFmtId")), "") for at, style in enumerate(used)}

    def sheets(self) -> Iterator[Sheet]:
        for sheet in self._root.iterfind("{*}sheets/{*}sheet"):
            is_shown = sheet.get("state", "visible") == "visible"
            yield sheet.get("name", ""), self._rows(self._part.inside(sheet.get(R + "id"))) if is_shown else None

    def _rows(self, sheet: WordPart) -> Iterator[Row]:
        source = _EMPTY_CELL.sub(b"", _EMPTY_ROW.sub(b"", sheet.archive.read(sheet.name)))
        for row in stream_xml(source, "{*}row"):
            cells, column = {}, 0
            for cell in row.iterchildren("{*}c"):
                column = _column(cell.get("r", "").rstrip("0123456789")[:4]) or column + 1
                cells[column] = self._shown(cell)
            yield cells

    def _shown(self, cell: Element) -> str:
        sort, value = cell.get("t", "n"), cell.findtext("{*}v")
        if sort == "inlineStr" and value is None:
            return "".join(map(_text, cell.iterchildren("{*}is")))
        if not value:
            # A program that cannot calculate saves a formula with no result.
            return f"={formula}" if sort != "str" and (formula := cell.findtext("{*}f")) else ""
        if sort == "s":
            if (at := number(value.strip(), len(self._strings))) >= len(self._strings):
                raise damaged()
            return self._strings[at]
        if sort == "b":
            return "TRUE" if is_on(value) else "FALSE"
        return shown(value, self._formats.get(cell.get("s", "0"), ""), self._from_1904) if sort == "n" else value


@cache
def _column(letters: str) -> int:
    return reduce(lambda total, letter: total * 26 + ord(letter) - 64, letters.upper(), 0)


def _text(string: Element) -> str:
    """Without the reading aid that Japanese Excel keeps beside it."""
    runs = (run.text or "" for child in string.iterchildren("{*}t", "{*}r") for run in child.iter("{*}t"))
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), "".join(runs))
