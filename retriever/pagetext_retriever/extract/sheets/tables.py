"""From sheets of text to an article: a heading and a table for each."""

from collections.abc import Iterable
from html import escape
from itertools import takewhile

from pagetext_common.article import Metadata
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.model.kinds import ZIP

MOST_CELLS = 200_000
_MOST_TITLE_ROWS = 10

Row = dict[int, str]
"""Texts by column."""
Sheet = tuple[str, Iterable[Row] | None]
"""A name, and rows unless it is hidden."""


def draft_of(reading: Reading, sheets: Iterable[Sheet], metadata: Metadata) -> Draft:
    """Reads no further than the limit. Empty rows and columns are left out, and any other empty cell counts."""
    html, cells, characters = [], 0, 0
    for name, rows in sheets:
        kept: list[Row] = []
        columns: set[int] = set()
        for row in rows or ():
            if not (filled := {column: shown for column, text in row.items() if (shown := text.strip())}):
                continue
            columns.update(filled)
            if cells + (len(kept) + 1) * len(columns) > MOST_CELLS:
                metadata.incomplete = True
                break
            # A file can hold one long text once, and show it in every cell.
            if (characters := characters + sum(map(len, filled.values()))) > reading.settings.max_pdf_bytes:
                raise ZIP.too_large(reading.settings.max_pdf_bytes)
            kept.append(filled)
        cells += len(kept) * len(columns)
        if rows is None:
            html.append("<p>[Hidden sheet]</p>")
        elif kept:
            html += [f"<h2>{escape(name)}</h2>" * bool(name), _sheet_html(kept)]
        if metadata.incomplete:
            html.append(f"<p>[The rest is left out: the file has over {MOST_CELLS:,} cells]</p>")
            break
    return Draft(metadata, "".join(html))


def _sheet_html(rows: list[Row]) -> str:
    titles = _titles(rows)
    header, *body = rows = rows[len(titles) :]
    columns = sorted({column for row in rows for column in row})

    def written(row: Row, tag: str = "td") -> str:
        return "<tr>" + "".join(f"<{tag}>{_lines(row.get(column, ''))}</{tag}>" for column in columns) + "</tr>"

    above = "".join(f"<p>{_lines(' '.join(row.values()))}</p>" for row in titles)
    return f"{above}<table><thead>{written(header, 'th')}</thead><tbody>{''.join(map(written, body))}</tbody></table>"


def _titles(rows: list[Row]) -> list[Row]:
    """The rows that stand above a wider table: one cell, or a label and its value."""
    opening = rows[:_MOST_TITLE_ROWS]
    first, is_wide = min(map(min, opening)), max(map(len, opening)) > 3
    titles = list(takewhile(lambda row: len(row) == 1 or (is_wide and row.keys() == {first, first + 1}), opening))
    rest = rows[len(titles) :]
    if not titles or not rest or 2 * sum(len(row) > 1 for row in rest) < len(rest):
        return []
    # Above the second of two columns, it is a header with an empty corner.
    return titles[:-1] if len(rest[0]) == 2 and min(titles[-1]) == max(rest[0]) else titles


def _lines(text: str) -> str:
    return "<br>".join(escape(text).splitlines())
