"""Tables of numbers, found by where their cells stand, in whatever order they were drawn."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import dropwhile, pairwise
from statistics import fmean, median

from pagetext_retriever.extract.pdf.cells import (
    CAPTION,
    NUMBER,
    Extent,
    Grid,
    Lines,
    covered,
    cut,
    extent,
    flows,
    is_value,
    rules_between,
)
from pagetext_retriever.extract.pdf.continued import PdfTable
from pagetext_retriever.extract.pdf.heads import MOST_HEAD_LINES, columns_under, head_grid, head_rows
from pagetext_retriever.extract.pdf.lines import PdfLine, Stroke, rows, slice_runs

_MOST_COLUMNS = 60
_CURRENCIES = set("$€£¥")
_FILLER = re.compile(r"(?: ?[.…]){4,} ?$|^[-_=+| ]{8,}$")
_WHOLE_NUMBER = re.compile(r"\S*\d[.,]\d\S*")
_WORD = re.compile(r"[^\W\d]{3}|[\u3040-\ud7af]")


def numeric_tables(lines: Lines, strokes: list[Stroke]) -> Iterator[PdfTable]:
    if sum(line.text[-1:] in "0123456789%)" for line in lines) < 3:
        return
    # Columns of numbers in a fixed-width font are a program's output, unless a caption is typed too.
    typed = any(line.advance and CAPTION.match(line.text) for line in lines)
    lines = [line for line in lines if typed or not line.advance]
    rules = [stroke for stroke in strokes if stroke.right - stroke.left > stroke.top - stroke.bottom]
    page = [_with_units(row) for row in rows(part for line in lines for part in _parts(line))]
    done = 0
    for places in _runs(page):
        run = _without_years(page, places)
        if len(run) < 3:
            continue
        stacks = _stacks([page[at] for at in run])
        if wall := _wall(stacks):
            drawn = {part.drawn for row in page[done : run[-1] + 1] for part in row}
            for side in (True, False):
                yield from numeric_tables([x for x in lines if x.drawn in drawn and (x.left < wall) == side], strokes)
            done = run[-1] + 1
        elif found := _table(page, run, done, stacks, rules):
            grid, done = found
            if whole := _replaced(grid, lines):
                yield PdfTable(grid, whole, certain=True)


def _replaced(grid: Grid, lines: Lines) -> Lines:
    """The lines that a grid was cut from, or none if it does not hold just their letters and digits."""
    parts = [part for cell in {id(cell): cell for row in grid for cell, _ in row}.values() for part in cell]
    drawn, (left, right) = {part.drawn for part in parts}, extent(parts)
    low, high = min(x.baseline for x in parts), max(x.baseline for x in parts)
    near = [x for x in lines if low - 1 < x.baseline < high + 1 and left < x.right and x.left < right]
    whole = [x for x in near if x.drawn in drawn or _FILLER.match(x.text) or x.text in _CURRENCIES]
    ours, theirs = (sum(map(str.isalnum, "".join(x.text for x in found))) for found in (parts, whole))
    return whole if ours == theirs else []


def _with_units(row: Lines) -> Lines:
    """Accounts set a currency's sign apart from its amount."""
    found: Lines = []
    for part in row:
        if found and found[-1].text in _CURRENCIES and is_value(part.text):
            found[-1] = replace(part, runs=found[-1].runs + part.runs)
        else:
            found.append(part)
    return found


def _parts(line: PdfLine) -> Iterator[PdfLine]:
    """A line as the numbers that it ends in and what comes before them, less dot leaders and typed rules."""
    text, wide = line.text, {at: x for x, at in line.gaps}
    words, cuts, at = text.split(" "), [], len(text)
    for after, before in pairwise(reversed(words)):
        at -= len(after) + 1
        if not is_value(after) or after == ".":
            break
        if at in wide and (is_value(before) or before.endswith("..") or not (line.advance or wide.keys() - {at})):
            cuts.append((wide[at], at))
        elif all(map(is_value, words)) and _WHOLE_NUMBER.fullmatch(before) and _WHOLE_NUMBER.fullmatch(after):
            cuts.append((line.left + (line.right - line.left) * (at + 0.5) / len(text), at))
    for part in cut(line, cuts):
        if not (filler := _FILLER.search(part.text)):
            yield part
        elif end := filler.start():
            right = part.left + (part.right - part.left) * end / len(part.text)
            yield replace(part, runs=slice_runs(part.runs, 0, end), right=right)


def _runs(page: list[Lines]) -> Iterator[list[int]]:
    """The places of rows that have values side by side, and that follow one another closely."""
    run: list[int] = []
    for at, row in enumerate(page):
        values = [is_value(part.text) for part in row[1:]]
        if len(row) > _MOST_COLUMNS or not any(map(all, pairwise(values))):
            continue
        if run and _parted(page[run[-1] : at + 1]):
            yield run
            run = []
        run.append(at)
    if run:
        yield run


def _without_years(page: list[Lines], run: list[int]) -> list[int]:
    """A few numbers at the top head several columns each."""
    usual = median(len(page[at]) for at in run)
    return list(dropwhile(lambda at: len(page[at]) < 0.6 * usual, run))


def _parted(stretch: list[Lines]) -> bool:
    """Whether space, prose, a caption or another head lies between two rows of values."""
    drops = [(upper[0].baseline - lower[0].baseline) / lower[0].size for upper, lower in pairwise(stretch)]
    if len(stretch) > 8 or max(drops) > 3.2:
        return True
    left, right = extent([part for part in stretch[0][1:] if is_value(part.text)])
    for row in stretch[1:-1]:
        over = [part for part in row if part.right > left and part.left < right and not is_value(part.text)]
        is_head = len(over) > 1 and (over[0].bold or len(stretch) > 3 or drops[0] > 1.25 * drops[-1])
        if CAPTION.match(row[0].text) or is_head or any(len(part.text) > 60 for part in over):
            return True
        if over and sum(drops) > 3.2 and over[0].left > left:
            return True
    return False


def _table(
    page: list[Lines], run: list[int], done: int, stacks: list[Lines], rules: list[Stroke]
) -> tuple[Grid, int] | None:
    """The grid, and the place of the row after it."""
    stacks = _without_prose(stacks, [page[at] for at in run])
    filled = sum(map(len, stacks)) / max(len(stacks) * len(run), 1)
    if len(stacks) < 3 or filled < 0.6 or any(flows(stack) for stack in stacks[1:]):
        return None
    columns = [extent(stack) for stack in stacks]
    em = stacks[0][0].size
    left, right = columns[0][0] - 2 * em, columns[-1][1] + em

    def within(found: list[Lines]) -> list[Lines]:
        return [kept for row in found if (kept := [x for x in row if x.right > left and x.left < right])]

    body = within(page[run[0] : run[-1] + 1])
    above = within(page[max(done, run[0] - 2 * MOST_HEAD_LINES) : run[0]])
    head = head_rows(above, body[0][0], columns, rules)
    while head and _opens_body(head, body[0], columns, rules):
        body.insert(0, head.pop())
    end = run[-1] + 1
    while (more := within(page[end : end + 1])) and _closes_body(body[-1], more[0], columns, rules):
        body, end = body + more, end + 1
    if not any(_WORD.search(part.text) for row in head + body for part in row):
        return None
    if head and body[0][0].left > columns[0][1] and all(NUMBER.fullmatch(part.text) for part in body[0]):
        head.append(body.pop(0))
    records = _records(body, columns, rules)
    return head_grid(head, columns, rules) + [_row(record, columns) for record in records], end


def _stacks(valued: list[Lines]) -> list[Lines]:
    """The parts of each column, from the left. Narrow ones go first, so that one which spans columns joins none."""
    stacks: list[tuple[float, float, dict[int, Lines]]] = []
    parts = [(part, at) for at, row in enumerate(valued) for part in row]
    for part, at in sorted(parts, key=lambda pair: pair[0].right - pair[0].left):
        met = [stack for stack in stacks if stack[0] < part.right and part.left < stack[1]]
        members = {row: lines for stack in met for row, lines in stack[2].items()}
        if sum(len(stack[2]) for stack in met) - len(members) <= len(valued) // 8:
            members.setdefault(at, []).append(part)
            left, right = min([part.left, *(s[0] for s in met)]), max([part.right, *(s[1] for s in met)])
            stacks = [stack for stack in stacks if not left <= stack[0] <= right] + [(left, right, members)]
    stacks.sort(key=lambda stack: stack[0])
    return [[part for lines in members.values() for part in lines] for _, _, members in stacks]


def _without_prose(stacks: list[Lines], valued: list[Lines]) -> list[Lines]:
    """The page's other column of text may stand beside the table. It is not drawn among the numbers."""
    drawn = [part.drawn for row in valued for part in row if is_value(part.text)]
    first, last = min(drawn), max(drawn)

    def is_prose(stack: Lines) -> bool:
        return flows(stack) and fmean(first < part.drawn < last for part in stack) < 0.3

    if len(stacks) > 1 and is_prose(stacks[0]) and not all(is_value(part.text) for part in stacks[1]):
        stacks = stacks[1:]
    return stacks[:-1] if stacks and is_prose(stacks[-1]) else stacks


def _wall(stacks: list[Lines]) -> float | None:
    """Where a second table begins, with labels of its own, if one was drawn after all the rows of the first."""
    for before, stack in pairwise(stacks[1:-1]):
        values = [fmean(is_value(part.text) for part in lines) for lines in (before, stack)]
        labels, last, after = ([part.drawn for part in lines] for lines in (stacks[0], before, stack))
        if values[0] > 0.5 > values[1] and min(last) < max(labels) < max(last) < min(after):
            return (extent(before)[1] + extent(stack)[0]) / 2
    return None


def _is_label(row: Lines, columns: list[Extent]) -> bool:
    return row[-1].right < columns[1][0]


def _opens_body(head: list[Lines], below: Lines, columns: list[Extent], rules: list[Stroke]) -> bool:
    """Whether the last row taken for the head is a section's name, a label's first line or a sparse row."""
    row = head[-1]
    if _is_label(row, columns):
        return covered(rules_between(rules, row[0], below[0]), *columns[-1]) < 0.5 or len(head) > 1
    return len(head) > 1 and len(row) == 2 and row[0].right < columns[1][0] and is_value(row[1].text)


def _closes_body(last: Lines, row: Lines, columns: list[Extent], rules: list[Stroke]) -> bool:
    """Whether a row is the rest of the last label, or of a cell, or is a row with few values."""
    drop = (last[0].baseline - row[0].baseline) / row[0].size
    if not _is_label(row, columns):
        if not _is_label(row[:1], columns):
            return drop < 1.5 and all(x.text[0].islower() and len(columns_under(x, columns)) == 1 for x in row)
        is_full = [columns_under(x, columns) for x in row] == [range(at, at + 1) for at in range(len(columns))]
        return drop < 2.5 and (all(is_value(x.text) for x in row[1:]) or (is_full and drop < 2 and not row[-1].bold))
    is_ruled_off = covered(rules_between(rules, last[0], row[0]), *columns[0]) > 0.5
    in_type = (row[0].size, row[0].bold) == (last[0].size, last[0].bold)
    return (
        drop < 1.4 and in_type and not is_ruled_off and (row[0].text[0].islower() or not _is_label(last[:1], columns))
    )


def _records(body: list[Lines], columns: list[Extent], rules: list[Stroke]) -> list[Lines]:
    """Joins each line of a wrapped label to the row that has its values."""
    has_values = [
        len(row) == len(columns) or any(is_value(x.text) and x.left > columns[0][1] for x in row) for row in body
    ]
    drops = [upper[0].baseline - lower[0].baseline for upper, lower in pairwise(body)]
    plain = [drop for drop, pair in zip(drops, pairwise(has_values), strict=True) if all(pair)]
    pitch = median(plain) if plain else max(drops)
    records, is_full = [[*body[0]]], has_values[0]
    for at, (upper, lower) in enumerate(pairwise(body), 1):
        one, other, drop = upper[0], lower[0], drops[at - 1]
        labels = [part for part in records[-1] if part.left < columns[0][1]]
        is_unlabelled = not labels or other.left > columns[0][1]
        # A label's further lines may hang, and then the next label stands further out.
        after = body[at + 1][0].left if at + 1 < len(body) else one.left
        hangs = is_full and other.left > max(one.left, after) + 1
        is_long = one.right > columns[0][1] - 0.25 * (columns[0][1] - columns[0][0]) and not one.text.endswith(":")
        is_section = one.bold or (other.left > one.left + 1 and after > other.left - 1)
        runs_on = other.text[0].islower() or hangs or drop < 0.85 * pitch or (is_long and not (is_full or is_section))
        joins = (
            not (is_full and has_values[at])
            and drop < 1.6 * other.size
            and covered(rules_between(rules, one, other), *columns[0]) < 0.5
            and (is_unlabelled or (runs_on and labels[-1].bold == other.bold))
        )
        if joins:
            records[-1] += lower
        else:
            records.append([*lower])
        is_full = has_values[at] or (joins and is_full)
    return records


def _row(record: Lines, columns: list[Extent]) -> list[tuple[Lines, int]]:
    cells: list[Lines] = [[] for _ in columns]
    for part in record:
        cells[columns_under(part, columns)[0]].append(part)
    return [(cell, 1) for cell in cells]
