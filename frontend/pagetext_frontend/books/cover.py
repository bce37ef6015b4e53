"""A cover drawn from the title. It is an SVG, so the reader's own fonts set the title, in any script."""

import unicodedata
from collections.abc import Iterator
from zlib import crc32

from lxml.builder import E
from lxml.etree import _Element as Element

_WIDTH, _HEIGHT, _MARGIN = 1200, 1800, 110
_TITLE_TOP, _TITLE_HEIGHT, _LINE_HEIGHT = 260, 1120, 1.3
_TITLE_SIZES, _BYLINE_SIZE = range(140, 19, -6), 52
# Under this size, a word that is wider than the cover is broken, and the title is shrunk no further for it.
_LEAST_SIZE_FOR_WHOLE_WORDS = 70
_COLOURS = "#17504b", "#233d63", "#6b2737", "#4a3766", "#5c4318", "#2f4858"
_CLOSING_MARKS = "、。，．！？：；）」』】》ー"


def drawn_cover(title: str, byline: str) -> Element:
    for size in _TITLE_SIZES:
        room, most_lines = (_WIDTH - 2 * _MARGIN) / size, int(_TITLE_HEIGHT / _LINE_HEIGHT / size)
        lines = _wrapped(title[:2000], room)
        breaks_a_word = any(_ems(word) > room for word in _words(title[:2000]))
        if len(lines) <= most_lines and not (breaks_a_word and size > _LEAST_SIZE_FOR_WHOLE_WORDS):
            break
    top = _TITLE_TOP + (_TITLE_HEIGHT - min(len(lines), most_lines) * size * _LINE_HEIGHT) / 2
    return E.svg(
        E.title(title),
        E.rect(width=str(_WIDTH), height=str(_HEIGHT), fill=_COLOURS[crc32(title.encode()) % len(_COLOURS)]),
        E.path(d=f"M{_MARGIN} 200H{_WIDTH - _MARGIN}M{_MARGIN} 1440H{_WIDTH - _MARGIN}", stroke="#fff"),
        _block(lines, most_lines, size, top),
        _block(_wrapped(byline[:500], (_WIDTH - 2 * _MARGIN) / _BYLINE_SIZE), 3, _BYLINE_SIZE, 1490),
        {"stroke-width": "4", "font-family": "serif", "text-anchor": "middle"},
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        width=str(_WIDTH),
        height=str(_HEIGHT),
    )


def _block(lines: list[str], most_lines: int, size: int, top: float) -> Element:
    if len(lines) > most_lines:
        lines = [*lines[: most_lines - 1], lines[most_lines - 1].rstrip() + "…"]
    strong = (kind for kind in map(unicodedata.bidirectional, "".join(lines)) if kind in ("L", "R", "AL"))
    style = {"fill": "#fff", "font-size": str(size), "direction": "ltr" if next(strong, "L") == "L" else "rtl"}
    heights = (f"{top + size * (1 + _LINE_HEIGHT * number):.0f}" for number in range(len(lines)))
    return E.g(style, *(E.text(line, x=str(_WIDTH // 2), y=y) for line, y in zip(lines, heights, strict=True)))


def _wrapped(text: str, room: float) -> list[str]:
    """SVG does not wrap text. `room` is a line's width in ems."""
    lines = [""]
    for word in _words(text):
        for piece in _letters(word) if _ems(word) > room else [word]:
            if lines[-1] and _ems(lines[-1] + piece) > room:
                lines.append("")
            lines[-1] += piece
    return list(filter(None, lines))


def _words(text: str) -> Iterator[str]:
    """A line may end after a space or a hyphen, and between the letters of Chinese and Japanese."""
    word = last = ""
    for letter in _letters(text):
        may_break = last in (" ", "-") or _is_ideographic(letter) or _is_ideographic(last)
        if word and may_break and letter not in f" {_CLOSING_MARKS}":
            yield word
            word = ""
        word, last = word + letter, letter
    yield word


def _letters(text: str) -> list[str]:
    """Each with its combining marks, and with what a joiner or a virama ties to it."""
    letters: list[str] = []
    for character in text:
        is_tied = letters and (letters[-1][-1] == "\u200d" or unicodedata.combining(letters[-1][-1]) == 9)
        if letters and character != " " and (is_tied or unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")):
            letters[-1] += character
        else:
            letters.append(character)
    return letters


def _is_ideographic(letter: str) -> bool:
    return bool(letter) and unicodedata.east_asian_width(letter[0]) in "WF" and not "가" <= letter[0] <= "힣"


def _ems(text: str) -> float:
    """A generous guess at the width, since the font is not known."""
    return sum(map(_em, text.rstrip()))


def _em(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    if character in " .,:;'!ijlft":
        return 0.38
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%—…ЖШЩЮМжшщюмф":
        return 1.08
    # The scripts of southern India, and Myanmar's, have broad letters.
    if "\u0b80" <= character <= "\u0dff" or "\u1000" <= character <= "\u109f":
        return 1
    return 0.82 if character.isupper() else 0.66
