"""A CSV with a column of links: Pocket's, Instapaper's, Raindrop's, Readwise Reader's or a spreadsheet's."""

import csv
import sys
from collections.abc import Iterator
from io import StringIO
from itertools import islice

from pagetext.commands.lists.addresses import holds_link, refusal_of, refuse_row_in_cell, tidied
from pagetext.commands.lists.fields import URL_NAMES, folded, link_of
from pagetext.commands.lists.link import Link
from pagetext_common.errors import SetupError

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 20

csv.field_size_limit(sys.maxsize)  # The file's size is limited already.


def recognises(text: str) -> bool:
    return _find_header(text) is not None


def read(text: str, name: str) -> Iterator[Link]:
    if not (found := _find_header(text)):
        raise SetupError(f"{name} has no header row with a column named url. Export it again.")
    header: list[str] = []
    for place, cells in _rows(text, name, *found):
        # Joined files have several headers.
        if not header or (_is_header(cells) and len({*header} & {*map(folded, cells)}) > 1):
            header = [folded(cell) for cell in cells]
            if twice := [column for column in URL_NAMES if header.count(column) > 1]:
                raise SetupError(f"{place} has two columns named {twice[0]}. Rename one.")
        elif len(cells) == len(header):
            # A tag of Pocket's may hold a comma.
            link = link_of(dict(zip(header, cells, strict=True)), place, "|" if "timeadded" in header else ",")
            refuse_row_in_cell(link.url, place)
            yield link
        elif len(cells) > 1 or holds_link(cells[0]):
            raise SetupError(
                f"{place} has {len(cells)} of the header's {len(header)} cells. "
                f"Give it one for each column, and put any cell that holds {found[1]!r} in double quotes."
            )
        elif not cells[0].startswith("#"):
            yield Link(cells[0], refusal=refusal_of("", place))


def _find_header(text: str) -> tuple[int, str] | None:
    """How many lines are above the header, such as a title or `sep=;`, and its delimiter."""
    for above, line in enumerate(islice(StringIO(text[:100_000], newline=None), _LINES_ABOVE_HEADER)):
        is_comment = line.lstrip().startswith("#")
        for delimiter in _DELIMITERS:
            if _is_header(line.split(delimiter)) and (not is_comment or line.startswith(f"#{delimiter}")):
                return above, delimiter
        if holds_link(line.strip()) and not is_comment:
            break
    return None


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and any(folded(cell) in URL_NAMES for cell in cells) and not any(map(holds_link, cells))


def _rows(text: str, name: str, above: int, delimiter: str) -> Iterator[tuple[str, list[str]]]:
    lines = StringIO(text, newline=None).readlines()
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    start, width = above, 0
    try:
        for cells in reader:
            end, width = above + reader.line_num, width or len(cells)
            # A stray quote in a later row can close one that was left open.
            if end > start + 1 and sum(_is_row(line, delimiter, width) for line in lines[start:end]) > 1:
                raise csv.Error
            if any(map(tidied, cells)):
                yield f"{name}: line {start + 1}", cells
            start = end
    except csv.Error:
        raise SetupError(
            f"{name}: line {start + 1} has a quote that is not closed at the end of its cell. "
            'Close it, and write a quote within a cell as "".'
        ) from None


def _is_row(line: str, delimiter: str, width: int) -> bool:
    cells = line.split(delimiter)
    return len(cells) >= width and any(not refusal_of(cell.strip('"\n'), "") for cell in cells)
