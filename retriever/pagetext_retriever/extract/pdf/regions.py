"""A part of a page that is shown as a picture, and the running text that bounds it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from pagetext_retriever.extract.pdf.lines import PdfLine, Run, merge, rows, same_size
from pagetext_retriever.extract.pdf.shapes import Area, around

T = TypeVar("T")

WORD = re.compile(r"[^\W\d_]{3,}")
_IDEOGRAPH = re.compile("[\u3040-\ud7af]")
_MOST_GROUPS = 150


@dataclass(slots=True, kw_only=True)
class Region(PdfLine):
    """It takes its place in the page as one line."""

    area: Area
    turn: int
    words: str
    caption: list[Run]
    """Or a formula's number."""
    is_formula: bool
    img: str = ""
    """Its element, once it has been drawn."""

    @property
    def is_block(self) -> bool:
        return True


def area_of(line: PdfLine) -> Area:
    return Area(line.left, line.baseline - 0.25 * line.size, line.right, line.baseline + 0.75 * line.size)


def words_of(lines: list[PdfLine]) -> str:
    return " ".join(merge(row).text for row in rows(lines))


def is_sentence(line: PdfLine) -> bool:
    text = line.text
    words = WORD.findall(text)
    return (len(words) > 3 and sum(map(len, words)) > 0.35 * len(text)) or len(_IDEOGRAPH.findall(text)) > 14


def running_text(lines: list[PdfLine], size: float) -> set[int]:
    """The `id` of each sentence in the body's type, and of the short lines of their paragraphs."""
    lines = [line for line in lines if line.size > 0.88 * size]
    found = {id(line): line for line in lines if is_sentence(line)}
    starts = Counter(round(line.left) for line in found.values())
    ends = [line for line in lines if id(line) not in found and starts[round(line.left)]]
    for line in ends:
        if (starts[round(line.left)] > 1 and WORD.search(line.text)) or any(
            0 < above.baseline - line.baseline < 1.5 * line.size and same_size(above.size, line.size)
            for above in found.values()
            if abs(above.left - line.left) < 1
        ):
            found[id(line)] = line
    return set(found)


def touching(parts: Iterable[tuple[Area, T]]) -> list[tuple[Area, list[T]]]:
    """Parts in groups whose boxes do not overlap."""
    groups: list[tuple[Area, list[T]]] = []
    for own, part in parts:
        members, area, (left, bottom, right, top) = [part], own, own
        while near := [
            at
            for at, (other, _) in enumerate(groups[-_MOST_GROUPS:], max(len(groups) - _MOST_GROUPS, 0))
            if other[1] <= top and bottom <= other[3] and other[0] <= right and left <= other[2]
        ]:
            for other, more in [groups.pop(at) for at in reversed(near)]:
                members, fewer = (more, members) if len(more) > len(members) else (members, more)
                members += fewer
                left, bottom, right, top = area = around([area, other])
        groups.append((area, members))
    return groups


def with_margin(area: Area, across: float, down: float, others: Iterable[Area]) -> Area:
    """Ink reaches past the boxes that are known, so the area takes what white space its neighbours leave."""
    left, bottom, right, top = wide = area.grown(across, down)
    for other in others:
        if other.gap(wide) >= 0:
            continue
        if area.gap_across(other) > area.gap_down(other) and area.gap_across(other) > 0:
            left, right = (max(left, other.right), right) if other.left < area.left else (left, min(right, other.left))
        elif other.top > area.top:
            top = min(top, max(other.bottom, area.top))
        elif other.bottom < area.bottom:
            bottom = max(bottom, min(other.top, area.bottom))
    return Area(left, bottom, right, top)
