"""Superscripts and subscripts, known by their size and baseline."""

import re
from bisect import bisect
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from pagetext_retriever.extract.pdf.fonts import Face
from pagetext_retriever.extract.pdf.lines import Run

SPACE = 0.13
"""A gap of this many ems parts two words."""

_LONGEST_SCRIPT = 12
_MOST_NEIGHBOURS = 12
_NUMBER_END = re.compile(r"\d[.,]?$")
_EXPONENT = re.compile(r"[-−–+]?[0-9]+")
_RAISED = str.maketrans("0123456789-−–+", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻⁺")


class Style(NamedTuple):
    baseline: float
    size: float
    bold: bool
    rise: bool
    """Whether the file itself says that the text is raised or lowered."""


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    style: Style
    face: Face
    href: str | None
    gap: float
    """The width in points of the word space before it, or 0."""


def main_style(glyphs: list[Glyph]) -> Style:
    styles = Counter([glyph.style for glyph in glyphs])
    largest = 2 * glyphs[-1].style.size  # A drop cap counts for no more than this.
    return max(styles, key=lambda style: (not style.rise, styles[style] * min(style.size, largest) ** 3))


def script_tag(style: Style, main: Style) -> str:
    """The HTML element for text in this style within a line: `sup`, `sub` or none."""
    if style.size > 0.92 * main.size and not style.rise:
        return ""
    shift = (style.baseline - main.baseline) / main.size
    return "sup" if shift > 0.18 else "sub" if shift < -0.07 else ""


def protect_numbers(runs: list[Run]) -> list[Run]:
    """Raised digits after a number become Unicode's own, or plain text would read 10⁷ as 107."""
    return runs[:1] + [
        Run(run.text.translate(_RAISED), run.href)
        if run.script == "sup" and _NUMBER_END.search(before.text) and _EXPONENT.fullmatch(run.text)
        else run
        for before, run in pairwise(runs)
    ]


def place_scripts(lines: list[list[Glyph]]) -> list[tuple[list[Glyph], Style]]:
    """Each line with its main style. Scripts that were drawn apart, as browsers may do, go back into their lines."""
    styled = [(glyphs, main_style(glyphs)) for glyphs in lines]
    by_height = sorted(styled, key=lambda line: line[1].baseline)
    baselines = [style.baseline for _, style in by_height]
    for glyphs, style in styled:
        if len(glyphs) > _LONGEST_SCRIPT:
            continue
        at = bisect(baselines, style.baseline)
        for host, main in by_height[max(at - _MOST_NEIGHBOURS, 0) : at + _MOST_NEIGHBOURS]:
            near = -0.45 < (style.baseline - main.baseline) / main.size < 0.65
            if near and host and host is not glyphs and script_tag(style, main) and _insert(glyphs, host, main.size):
                glyphs.clear()
                break
    return [line for line in styled if line[0]]


def _insert(script: list[Glyph], host: list[Glyph], em: float) -> bool:
    """Only where it directly follows a glyph of the host, and there is room for it."""
    at = bisect(host, script[0].left, key=lambda glyph: glyph.left)
    if not at or abs(script[0].left - host[at - 1].right) > SPACE * em:
        return False
    if at < len(host):
        gap = host[at].left - script[-1].right
        if gap < -SPACE * em:
            return False
        host[at] = host[at]._replace(gap=gap if gap > SPACE * em else 0)
    host[at:at] = script
    return True
