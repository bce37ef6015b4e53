"""Lines into paragraphs, across columns and pages."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from pagetext_retriever.extract.pdf.hyphens import Spelling
from pagetext_retriever.extract.pdf.lines import LARGER, Cell, PdfLine, Run, right_to_left, same_size, text_of
from pagetext_retriever.extract.pdf.listings import join_listings
from pagetext_retriever.extract.pdf.regions import Region

BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙►➢✓] ?(?=\S)|[-–*·] (?=\S)")
NUMBER = re.compile(r"(\d{1,3})[.)] (?=\S)")
_LABEL = re.compile(r"\(?(?:\d{1,3}|[a-z]|[ivx]{1,4})\) |\d{1,3}\. |\[\d{1,3}\] ")
_CAPTION = re.compile(r"[^\W\d]{3,}\.? ?\d[\d.]*[:.] ")
_STOP = re.compile(r"[.!?:。！？؟।][\"'”’»)\]」]*\d{0,2}$")


@dataclass(slots=True)
class PdfBlock:
    runs: list[Run]
    size: float
    bold: bool
    tabular: bool
    page: int
    table: list[list[Cell]] | None = None
    listing: bool = False
    region: Region | None = None

    @property
    def text(self) -> str:
        return text_of(self.runs)


@dataclass(frozen=True, slots=True)
class _Placed:
    """A line as it lies in its column. Distances are in ems."""

    line: PdfLine
    text: str
    column: int
    indent: float
    room: float
    justified: bool


def gather(columns: list[list[PdfLine]], body_size: float, spelling: Spelling) -> list[PdfBlock]:
    pitches = _pitches(columns)
    groups: list[list[_Placed]] = []
    for number, column in enumerate(columns):
        group: list[_Placed] = []
        for placed in _place(column, number):
            if not (group and _follows(group, placed, pitches, body_size)):
                group = _interrupted(groups, placed, body_size) or []
            if not group:
                groups.append(group)
            group.append(placed)
    return [_block([placed.line for placed in group], spelling) for group in groups]


def _block(lines: list[PdfLine], spelling: Spelling) -> PdfBlock:
    if isinstance(first := lines[0], Region):
        return PdfBlock(first.runs, first.size, False, True, first.page, region=first)
    if lines[0].listing:
        return PdfBlock([Run(join_listings(lines))], lines[0].size, False, True, lines[0].page, listing=True)
    bold, tabular = all(line.bold for line in lines), any(line.tabular for line in lines)
    return PdfBlock(
        spelling.join([line.runs for line in lines]), lines[0].size, bold, tabular, lines[0].page, lines[0].table
    )


def _pitches(columns: list[list[PdfLine]]) -> dict[float, float]:
    """For each size of type, the distance in ems between the lines of a paragraph."""
    seen: dict[float, Counter[float]] = defaultdict(Counter)
    for column in columns:
        for upper, lower in pairwise(column):
            pitch = round((upper.baseline - lower.baseline) / upper.size, 1)
            if upper.size == lower.size and 0.9 <= pitch <= 3 and Region not in (type(upper), type(lower)):
                # Only a sentence that runs on is sure to be within one paragraph.
                runs_on = lower.text[0].islower() and not _STOP.search(upper.text)
                seen[upper.size][pitch if runs_on else min(pitch, 1.6)] += 10 if runs_on else 1
    return {size: counts.most_common(1)[0][0] for size, counts in seen.items()}


def _place(column: list[PdfLine], number: int) -> list[_Placed]:
    left, right = min(line.left for line in column), max(line.right for line in column)
    edge, flush = Counter(round(line.right) for line in column).most_common(1)[0]
    justified = flush >= max(3, len(column) / 3) and right - edge < 0.1 * (right - left)
    placed = []
    for line in column:
        text = line.text
        before, after = (line.left - left) / line.size, ((edge if justified else right) - line.right) / line.size
        indent, room = (after, before) if right_to_left(text) else (before, after)
        placed.append(_Placed(line, text, number, indent, room, justified))
    return placed


def _follows(group: list[_Placed], this: _Placed, pitches: dict[float, float], body_size: float) -> bool:
    """Whether a line belongs to the paragraph just above it."""
    last, line = group[-1], this.line
    if line.is_block or last.line.is_block or not same_size(last.line.size, line.size) or _opens_item(group, this):
        return False
    if (last.line.baseline - line.baseline) / line.size > pitches.get(line.size, 1.3) + 0.25:
        return False
    if line.size > LARGER * body_size and not last.line.tabular:
        return last.line.bold == line.bold and not re.match(r"\d+\.", this.text)
    stopped = _STOP.search(last.text) is not None
    if not stopped and this.text[0].islower():
        return True
    if last.line.tabular or line.tabular or _ends_short(last, this):
        return False
    if last.line.bold != line.bold and (stopped or len(group) == 1):
        return False
    hangs = len(group) == 1 and (BULLET.match(last.text) or _LABEL.match(last.text))
    shift = this.indent - last.indent
    return bool(hangs) or not (stopped and (shift > 0.7 or (shift < -0.7 and len(group) > 1)))


def _opens_item(group: list[_Placed], this: _Placed) -> bool:
    """A dash or a number can also fall at the start of a line in mid-sentence."""
    if not (BULLET.match(this.text) or _LABEL.match(this.text)):
        return False
    first, last = group[0].text, group[-1]
    return bool(BULLET.match(first) or _LABEL.match(first) or _STOP.search(last.text) or _ends_short(last, this))


def _ends_short(last: _Placed, this: _Placed) -> bool:
    """Whether the next word would have fitted with ease, so that the writer broke the line."""
    if last.justified:
        return last.room > 1
    em_per_letter = (this.line.right - this.line.left) / this.line.size / len(this.text)
    word = em_per_letter * (min(len(this.text.partition(" ")[0]), 20) + 1)
    width = (last.line.right - last.line.left) / last.line.size + last.room
    return last.room > word + width * (0.1 if _STOP.search(last.text) else 0.3)


def _interrupted(groups: list[list[_Placed]], this: _Placed, body_size: float) -> list[_Placed] | None:
    """The paragraph that a line resumes from an earlier column, past any footnotes and captions."""
    if this.line.listing and groups and (end := groups[-1][-1]).line.listing:
        return groups[-1] if end.column != this.column and same_size(end.line.size, this.line.size) else None
    if this.line.size > LARGER * body_size or this.line.tabular or _CAPTION.match(this.text):
        return None
    for skipped, group in enumerate(reversed(groups[-12:])):
        last = group[-1]
        if isinstance(last.line, Region):
            if last.line.is_formula:
                return None
            continue
        if last.line.size < 0.94 * this.line.size or _CAPTION.match(group[0].text) or last.line.table:
            continue
        if last.line.listing:
            return None
        if last.column == this.column or not same_size(last.line.size, this.line.size) or _opens_item(group, this):
            return None
        stopped = _STOP.search(last.text) is not None
        if this.text[0].islower() and not stopped:
            return group
        if last.line.bold != this.line.bold or last.line.tabular or (this.indent > 0.7 and last.indent < 0.7):
            return None
        if stopped:
            return group if not skipped and len(group) > 1 and last.justified and last.room < 0.2 else None
        return group if len(last.text) > 25 and not _ends_short(last, this) else None
    return None
