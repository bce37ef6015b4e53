"""The encoding inside a Compact Font Format program. pdfminer's own reader of these fails on most fonts."""

import struct
from collections.abc import Iterator
from itertools import count, islice, pairwise

from pdfminer.pdffont import CFFFont

_CHARSET, _ENCODING = 15, 16


def glyph_names(font: bytes) -> dict[int, str]:
    """Glyph names by code; empty if the font uses a predefined encoding, or is wrapped as OpenType."""
    if font[0] != 1:
        return {}
    _, at = _index(font, font[2])
    tops, at = _index(font, at)
    own_strings, _ = _index(font, at)
    strings = [*CFFFont.STANDARD_STRINGS, *(string.decode("latin-1") for string in own_strings)]
    offsets = _integers(tops[0])
    if offsets.get(_ENCODING, 0) < 2:
        return {}
    codes = _codes(font, offsets[_ENCODING])
    charset = _charset(font, offsets[_CHARSET]) if offsets.get(_CHARSET, 0) > 2 else count(1)
    return {code: strings[number] for code, number in zip(codes, charset, strict=False)}


def _index(font: bytes, at: int) -> tuple[list[bytes], int]:
    """The items of a table, and where it ends."""
    (items,) = struct.unpack_from(">H", font, at)
    if not items:
        return [], at + 2
    width, at = font[at + 2], at + 3
    base = at + width * (items + 1) - 1
    ends = [base + int.from_bytes(font[start : start + width]) for start in range(at, base + 1, width)]
    if ends != sorted(ends):
        raise ValueError("items overlap")
    return [font[start:end] for start, end in pairwise(ends)], ends[-1]


def _integers(table: bytes) -> dict[int, int]:
    """The last whole-number operand of each one-byte operator."""
    found, value, stream = {}, 0, iter(table)
    for byte in stream:
        if byte == 12:
            next(stream, None)
        elif byte < 22:
            found[byte] = value
        elif byte in (28, 29):
            value = int.from_bytes(islice(stream, 2 if byte == 28 else 4), signed=True)
        elif byte == 30:
            next((digits for digits in stream if digits & 15 == 15), None)  # A real number, up to its end mark.
        elif byte < 247:
            value = byte - 139
        else:
            value = ((byte - 247) % 4 * 256 + next(stream, 0) + 108) * (1 if byte < 251 else -1)
    return found


def _codes(font: bytes, at: int) -> list[int]:
    entries, start = font[at + 1], at + 2
    if font[at] & 127 == 0:
        return list(font[start : start + entries])
    ranges = struct.iter_unpack("BB", font[start : start + 2 * entries])
    return [code for first, more in ranges for code in range(first, first + more + 1)]


def _charset(font: bytes, at: int) -> Iterator[int]:
    entry = struct.Struct((">H", ">HB", ">HH")[font[at]])
    for start in count(at + 1, entry.size):
        first, *more = entry.unpack_from(font, start)
        yield from range(first, first + sum(more) + 1)
