"""The reader for OpenDocument spreadsheets, which keep each cell's text as it is shown."""

from collections.abc import Iterator
from itertools import groupby, repeat

from pagetext_common.article import Metadata
from pagetext_retriever.extract.docx.parts import WordPart, local, number
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.html.metadata.dates import parse_date
from pagetext_retriever.extract.properties import authors_in, is_junk_title
from pagetext_retriever.extract.sheets.tables import MOST_CELLS, Row, Sheet, draft_of
from pagetext_retriever.extract.zipped import Element, stream_xml
from pagetext_retriever.extract.zips import Archive, encrypted, unsupported_zip

_TABLE, _OFFICE, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "office", "style")
)
_VALUES = [f"{_OFFICE}{sort}value" for sort in ("string-", "date-", "time-", "boolean-", "")]
_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}


def read(reading: Reading) -> Draft:
    archive = Archive(reading)
    # The members' names are the same in a text or a presentation.
    if b"opendocument.spreadsheet" not in archive.read("mimetype"):
        raise unsupported_zip(reading)
    if WordPart(archive, "meta-inf/manifest.xml").optional().find(".//{*}encryption-data") is not None:
        raise encrypted()
    said = {local(field): field.text or "" for field in WordPart(archive, "meta.xml").optional().iterfind("*/*")}
    metadata = Metadata(
        url=reading.document.url,
        kind="table",
        title=None if is_junk_title(title := said.get("title", "")) else title,
        authors=authors_in(said.get("initial-creator", "")),
        published=parse_date(said.get("creation-date", "")),
    )
    return draft_of(reading, _sheets(archive.read("content.xml")), metadata)


def _sheets(source: bytes) -> Iterator[Sheet]:
    rows = stream_xml(source, _TABLE + "table-row")
    hidden = None
    for table, its_rows in groupby(rows, lambda row: next(row.iterancestors(_TABLE + "table"), row)):
        if hidden is None:
            styles = table.getroottree().iterfind(f"*/{_STYLE}style/*[@{_TABLE}display='false']/..")
            hidden = {style.get(_STYLE + "name", "") for style in styles}
        is_shown = table.get(_TABLE + "style-name") not in hidden
        yield table.get(_TABLE + "name", ""), _rows(its_rows) if is_shown else None


def _rows(rows: Iterator[Element]) -> Iterator[Row]:
    for row in rows:
        cells: Row = {}
        column = 0
        for cell in row:
            count = number(cell.get(_TABLE + "number-columns-repeated"), 1)
            if cell.tag == _TABLE + "table-cell" and (text := _shown(cell).strip()):
                cells |= dict.fromkeys(range(column, column + min(count, MOST_CELLS + 1 - len(cells))), text)
            column += count
        if cells:
            yield from repeat(cells, number(row.get(_TABLE + "number-rows-repeated"), 1))


def _shown(cell: Element) -> str:
    lines = [_text(paragraph) for paragraph in cell.iterchildren("{*}p", "{*}h")]
    return "\n".join(lines) if lines else next(filter(None, map(cell.get, _VALUES)), "")


def _text(element: Element) -> str:
    inner = ((_SPACES.get(local(child)) or _text(child)) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)
