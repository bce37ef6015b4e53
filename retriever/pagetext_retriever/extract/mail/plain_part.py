"""The plain text of a mail as HTML, with its soft line breaks joined and its quotations nested."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from pagetext_retriever.extract.plain import plain_html

_QUOTED = re.compile(r"(?>>(?: (?=>))?)*+")
_DEEPEST_QUOTE = 10
_SIGNED = re.compile(r"\A\s*-----BEGIN PGP SIGNED MESSAGE-----\n(?>.+\n)*+\n")
_SIGNATURE = re.compile(r"^-----BEGIN PGP SIGNATURE-----\n[^-]*+-----END PGP SIGNATURE-----$", re.MULTILINE)

Line = tuple[int, str]
"""How deeply it is quoted, and its text."""


def text_html(text: str, *, is_flowed: bool, deletes_space: bool) -> str:
    lines: Iterable[Line] = map(_unquoted, _unsigned(text.replace("\r\n", "\n")).split("\n"))
    html, depth = [], 0
    for level, run in groupby(_joined(lines, deletes_space) if is_flowed else lines, itemgetter(0)):
        html += ["<blockquote>" * (level - depth), "</blockquote>" * (depth - level)]
        html.append(plain_html("\n".join(line.removeprefix(" " * bool(level or is_flowed)) for _, line in run)))
        depth = level
    return "".join(html) + "</blockquote>" * depth


def _unsigned(text: str) -> str:
    text, is_signed = _SIGNED.subn("", text)
    return _SIGNATURE.sub("", text).replace("\n- -", "\n-") if is_signed else text


def _unquoted(line: str) -> Line:
    marks = found[0] if (found := _QUOTED.match(line)) else ""
    return min(marks.count(">"), _DEEPEST_QUOTE), line[len(marks) :]


def _joined(lines: Iterable[Line], deletes_space: bool) -> Iterator[Line]:
    """RFC 3676: a line that ends in a space goes on in the next. One space at a line's start is only padding."""
    for level, run in groupby(lines, itemgetter(0)):
        pieces: list[str] = []
        for _, padded in run:
            line = padded.removeprefix(" ")
            goes_on = line.endswith(" ") and line != "-- "
            if pieces and (not line or line == "-- "):
                yield level, " " + "".join(pieces)
                pieces = []
            pieces.append(line[:-1] if goes_on and deletes_space else line)
            if not goes_on:
                yield level, " " + "".join(pieces)
                pieces = []
        if pieces:
            yield level, " " + "".join(pieces)
