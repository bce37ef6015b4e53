"""The frame that may be all there is to a page: the one with the most room."""

import re
from collections.abc import Iterator
from itertools import islice

from lxml.html import HtmlElement

from pagetext_common.urls import resolve
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.repair.embeds import is_player

_WIDTH, _HEIGHT = 1200.0, 800.0
_LENGTH = re.compile(r"\s*(\d{1,6}(?:\.\d+)?)?\s*(%|\*|v[wh])?")
_STYLED = re.compile(r"(?<![\w-])(width|height)\s*:([^;]*)")
_UNSEEN = re.compile(r"hidden=|display:\s*none|visibility:\s*hidden|(?<!-)(?:width|height)[=:]\s*\d{1,2}(?:px)?;")
_MAIN = re.compile(r"main|content|body|article", re.IGNORECASE)
_MOST_FRAMES = 10


def main_frame(index: Index, base: str) -> str | None:
    """Its address. Read this before repairs, which drop frames."""
    frameset = index.first("frameset")
    rooms = _inline_frames(index) if frameset is None else _divide(frameset, _WIDTH, _HEIGHT, _MOST_FRAMES)
    ranked = sorted(
        (area, bool(_MAIN.search(f"{frame.get('name')} {frame.get('id')}")), order, target)
        for order, (frame, area) in enumerate(islice(rooms, _MOST_FRAMES))
        if area and not is_player(frame.get("src", "")) and (target := resolve(base, frame.get("src")))
    )
    # Inline frames of one size are a row of adverts or widgets.
    if not ranked or (frameset is None and len(ranked) > 1 and ranked[-1][:2] == ranked[-2][:2]):
        return None
    return ranked[-1][3]


def _inline_frames(index: Index) -> Iterator[tuple[HtmlElement, float]]:
    for frame in index.tagged("iframe")[:_MOST_FRAMES]:
        unseen = _UNSEEN.search(" ".join(f"{name}={value};" for name, value in frame.items()))
        if not unseen and next(frame.iterancestors("noscript"), None) is None:
            sizes = dict(frame.items()) | dict(_STYLED.findall(frame.get("style", "").lower()))
            # With no size of its own, a style sheet probably makes it fill the window.
            yield frame, _shares(sizes.get("width", ""), _WIDTH)[0] * _shares(sizes.get("height", ""), _HEIGHT)[0]


def _divide(frameset: HtmlElement, width: float, height: float, levels: int) -> Iterator[tuple[HtmlElement, float]]:
    rows, columns = _shares(frameset.get("rows", ""), height), _shares(frameset.get("cols", ""), width)
    cells = ((column, row) for row in rows for column in columns)
    for child, (column, row) in zip(frameset.iterchildren("frame", "frameset"), cells, strict=False):
        if child.tag == "frame":
            yield child, column * row
        elif levels:
            yield from _divide(child, column, row, levels - 1)


def _shares(lengths: str, whole: float) -> list[float]:
    """The pixels of each in a list such as "80, 25%, 2*, *". Stars share what the others leave."""
    parsed = [match.groups() for length in lengths.split(",")[:50] if (match := _LENGTH.match(length))]
    stars = [float(number or 1) if unit == "*" or not number else 0 for number, unit in parsed]
    fixed = [0 if unit == "*" else float(number or 0) * (whole / 100 if unit else 1) for number, unit in parsed]
    star = max(whole - sum(fixed), 0) / (sum(stars) or 1)
    return [pixels + count * star for pixels, count in zip(fixed, stars, strict=True)]
