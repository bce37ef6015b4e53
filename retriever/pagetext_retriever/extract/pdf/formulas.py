"""Displayed formulas that cannot be set in a line: those with fractions, limits, cases or matrices."""

import re
from collections import Counter
from itertools import pairwise

from pagetext_retriever.extract.pdf.lines import PdfLine, PdfPage, Run
from pagetext_retriever.extract.pdf.regions import WORD, Region, area_of, running_text, touching, with_margin
from pagetext_retriever.extract.pdf.shapes import Area, around

_SIGN = re.compile("[=≠≈≡≤≥∝∼≃≅⇒⇔↦∑∏∫]")
_TALL_BRACKET = re.compile("[⎛-⎭\uf8eb-\uf8fe]")
_NUMBER = re.compile(r"\((?:[A-Z]\.?)?\d{1,3}(?:\.\d{1,3})*[a-z]?\)")
_MOST_LINES, _MOST_STROKES = 600, 300
_TALLEST = 24
"""In ems."""


def take_formulas(page: PdfPage, size: float) -> list[Region]:
    """Takes their lines out of the page."""
    if len(page.lines) > _MOST_LINES or not any(_SIGN.search(line.text) for line in page.lines if not line.advance):
        return []
    strokes = [Area(*stroke[:4]) for stroke in page.strokes[:_MOST_STROKES]]
    bars = _fraction_bars(strokes, page.lines, size)
    text = running_text(page.lines, 0)  # Footnotes are running text too.
    everything = page.lines
    text -= {
        id(line) for bar in bars for line in page.lines if bar.grown(1, 1.3 * size).within(at := area_of(line)) == at
    }
    parts: list[tuple[Area, PdfLine | None]] = [(bar.grown(size, size / 2), None) for bar in bars]
    parts += [
        (area_of(line).grown(1.3 * size, (0.2 if line.size > 0.85 * size else 0.4) * size), line)
        for line in page.lines
        if not (id(line) in text or _NUMBER.fullmatch(line.text) or (line.advance and len(line.text) > 8))
    ]
    regions = []
    for _, members in touching(parts):
        lines = sorted(filter(None, members), key=lambda line: line.drawn)
        if len(lines) < 2 or not any(_SIGN.search(line.text) for line in lines):
            continue
        area, taken = around(map(area_of, lines)), set(map(id, lines))
        has_bar = len(lines) < len(members)
        if area.height > _TALLEST * size or not (has_bar or (_is_stacked(lines) and _is_symbolic(lines))):
            continue
        others = [line for line in everything if id(line) not in taken]
        beside = [line for line in others if area.gap_down(area_of(line)) < -0.4 * size]
        if any(area.gap_across(area_of(line)) < 0.8 * size and id(line) in text for line in beside):
            continue  # It is part of a sentence.
        if any(_rules(stroke, area, size) for stroke in strokes if stroke not in bars):
            continue
        numbers = _numbers(area, beside)
        taken.update(map(id, numbers))
        page.lines = [line for line in page.lines if id(line) not in taken]
        page.strokes = [stroke for stroke in page.strokes if not area.holds_middle(Area(*stroke[:4]))]
        regions.append(
            Region(
                [Run("[Formula]")],
                area.left,
                area.right,
                (area.bottom + area.top) / 2,
                size,
                False,
                lines[0].page,
                lines[0].drawn,
                tabular=True,
                area=with_margin(area, 2.5 * size, size, [area_of(line).grown(0, 0.3) for line in others]),
                turn=page.turn,
                words=" ".join(line.text for line in lines),
                caption=[Run(" ".join(line.text for line in numbers))] if numbers else [],
                is_formula=True,
            )
        )
    _level_inline(page.lines, text, size)
    return regions


def _level_inline(lines: list[PdfLine], text: set[int], size: float) -> None:
    """The parts of a formula within a sentence join its line, or each would be a paragraph."""
    host, right = None, 0.0
    for line in lines:
        if host and right - 4 * size < line.left < right + 2 * size and abs(line.baseline - host.baseline) < size:
            if id(line) not in text:
                line.baseline = host.baseline
            right = max(right, line.right)
        else:
            host, right = line if id(line) in text else None, line.right


def _fraction_bars(strokes: list[Area], lines: list[PdfLine], size: float) -> list[Area]:
    """A bar has text on both sides and is as long as one of them. A table's rules come in sets, or meet others."""
    level = [stroke for stroke in strokes if stroke.height < 1.5]
    uprights = [stroke for stroke in strokes if stroke.height >= 1.5]
    alike = Counter((round(stroke.left), round(stroke.right)) for stroke in level if stroke.width > 6 * size)
    bars = []
    for bar in level:
        if alike[round(bar.left), round(bar.right)] > 1 or any(bar.gap(other) < 1 for other in uprights):
            continue
        near = [
            x for x in lines if -1.25 * size < x.baseline - bar.top < size and x.left < bar.right and bar.left < x.right
        ]
        # A numerator often ends the line before the fraction, and a denominator starts the one after it.
        has_under = any(x.baseline < bar.top and x.left > bar.left - 1 for x in near)
        has_over = any(x.baseline > bar.top - 0.4 * size and x.right < bar.right + 1 for x in near)
        fits = any(min(abs(x.left - bar.left), abs(x.right - bar.right)) < 0.3 * size for x in near)
        if len(near) > 1 and has_under and has_over and fits:
            bars.append(bar)
    return bars


def _is_stacked(lines: list[PdfLine]) -> bool:
    """Whether something lies between the lines of text: a limit, or the left side of a matrix."""
    size = max(line.size for line in lines)
    levels = sorted({line.baseline for line in lines if line.size > 0.85 * size})
    return (
        any(0.35 * size < upper - lower < 0.95 * size for lower, upper in pairwise(levels))
        or any(min(abs(line.baseline - level) for level in levels) > 0.55 * line.size for line in lines)
        or any(_TALL_BRACKET.search(line.text) for line in lines)
    )


def _is_symbolic(lines: list[PdfLine]) -> bool:
    """A table with a sign in it is mostly words or numbers."""
    text = " ".join(line.text for line in lines)
    return sum(map(len, WORD.findall(text) + re.findall(r"[\d.,]{3,}", text))) < 0.5 * len(text.replace(" ", ""))


def _rules(stroke: Area, area: Area, size: float) -> bool:
    """Whether it is a table's, which runs along all of the text. A root's bar covers only a part."""
    return stroke.gap(area) < size / 2 and stroke.height < 1.5 and stroke.width > area.width


def _numbers(area: Area, beside: list[PdfLine]) -> list[PdfLine]:
    """They stay text: with them a picture would be as wide as the page, and too small on a phone."""
    after = [line for line in beside if line.left > area.right]
    edge = min(after, key=lambda line: line.left).right if after else 0
    return [line for line in after if line.right < edge + 2 and _NUMBER.fullmatch(line.text)]
