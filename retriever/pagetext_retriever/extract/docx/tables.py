"""A table, with its merged cells and header rows."""

from collections.abc import Callable
from dataclasses import dataclass

from pagetext_retriever.extract.docx.parts import is_on, number, settings, within
from pagetext_retriever.extract.zipped import Element

_CONTINUES = ("", "continue")


@dataclass(slots=True)
class _Cell:
    content: list[str]
    columns: int
    rows: int = 1

    def written(self, tag: str) -> str:
        spans = f' colspan="{self.columns}"' * (self.columns > 1) + f' rowspan="{self.rows}"' * (self.rows > 1)
        return f"<{tag}{spans}>{'<br>'.join(filter(None, self.content))}</{tag}>"


def table_html(table: Element, content_of: Callable[[Element], str]) -> str:
    rows: list[list[_Cell]] = []
    above: dict[int, _Cell] = {}
    headers = 0
    for row in within(table, "tr"):
        if "del" in (said := settings(row, "trPr")) or is_on(said.get("hidden")):
            continue
        headers += headers == len(rows) and is_on(said.get("tblHeader"))
        column = number(said.get("gridBefore"))
        cells, here = [_Cell([], column)] if column else [], {}
        for element in within(row, "tc"):
            said = settings(element, "tcPr")
            cell = _Cell([content_of(element)], width := number(said.get("gridSpan")) or 1)
            if said.get("vMerge") in _CONTINUES and column in above:
                here[column] = above[column]
                here[column].rows += 1
                here[column].content += cell.content
            elif said.get("hMerge") in _CONTINUES and cells:
                cells[-1].columns += width
                cells[-1].content += cell.content
            else:
                here[column] = cell
                cells.append(cell)
            column += width
        rows.append(cells)
        above = here
    written = [
        f"<tr>{''.join(cell.written('th' if at < headers else 'td') for cell in cells)}</tr>"
        for at, cells in enumerate(rows)
    ]
    # No cell can reach from a table's head into its body.
    if headers and all(at + cell.rows <= headers for at in range(headers) for cell in rows[at]):
        written[:headers] = ["<thead>", *written[:headers], "</thead>"]
    return f"<table>{''.join(written)}</table>" if rows else ""
