"""The lines of the Markdown that pagetext writes, with their offsets and the text that a reader sees."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_CONTAINERS = re.compile(r"(?>[ >]|[-*] (?:\[[ x]\] )?|\d+[.)] )*+")
_FENCE = re.compile(r"(`{3,}+)[^`]*+")
_HEADING = re.compile(r"(#{1,6}) ")
_INLINE = re.compile(
    r"""\\(?P<escaped>[!-/:-@\[-`{-~])
    | (?P<ticks>`++)(?P<code>.{1,2000}?)(?P=ticks)
    | \]\((?>[^\s()]++|\([^\s()]*+\))*+(?:\ "(?>\\.|[^\\"])*+")?\)
    | (?P<space><br>) | </?(?:su[bp]|ruby|r[tp]|code|strong|em|del)> | !?\[ | \] | \*+ | ~~ | \\$""",
    re.VERBOSE,
)


class Line(NamedTuple):
    start: int
    end: int
    text: str
    level: int = 0
    """Of a heading."""
    opens_with_code: bool = False
    """As the signature of a function does in a manual."""


def lines_of(markdown: str) -> Iterator[Line]:
    """Those with text. A listing's first line starts at its fence."""
    start = end = 0
    fence = ""
    for written in markdown.split("\n"):
        end += len(written)
        content = written[_CONTAINERS.match(written).end() :]  # type: ignore[union-attr]
        if fence and content == fence:
            fence = ""
        elif fence:
            if written.strip(" >"):
                yield Line(start, end, written)
        elif opening := _FENCE.fullmatch(content):
            fence, end = opening[1], end + 1
            continue
        elif content:
            level = len(heading[1]) if (heading := _HEADING.match(content)) else 0
            yield Line(start, end, _INLINE.sub(_shown, content[level:]).strip(), level, content[0] == "`")
        start = end = end + 1


def _shown(markup: re.Match[str]) -> str:
    return markup["escaped"] or markup["code"] or (" " if markup["space"] else "")
