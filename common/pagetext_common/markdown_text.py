"""Text in Markdown: a backslash only where CommonMark, or GitHub's tables and strikethrough, would see markup.

In a line, the writer's own markup stands as one of three control characters, so that all the rest is known to be text.
"""

import re
import string
import unicodedata
from bisect import bisect
from html.entities import html5

ATOM, OPEN, CLOSE = "\x01", "\x02", "\x03"
"""Markup such as a link or a code span; the start of emphasis; its end."""
_MARKUP = ATOM + OPEN + CLOSE
_SPECIAL = re.compile(r"[\\`*_~\[\]<&!]")
_ALWAYS = re.compile(
    rf"\\(?=[{re.escape(string.punctuation)}\n{_MARKUP}])|<(?=[A-Za-z](?!\w*+,)|[/!?]|[^\s<>]{{0,64}}@)|!(?={ATOM})"
)
_ENTITY = re.compile(r"&(?=#\d{1,8};|#[xX][0-9a-fA-F]{1,8};|(\w{2,32};))")
_RUN = re.compile(rf"\*+|_+|~+|[{OPEN}{CLOSE}]")
_BLOCK_START = re.compile(
    r"^(?:(?=#{1,6}(?: |$)|>|[-+*](?: |$)|([-*_])(?: *\1){2,} *$|```|~~~)|(?:\A\d{1,9}|0*1)(?=[.)](?: |$)))",
    re.MULTILINE,
)
_UNDERLINE = re.compile(r"(?<=\n)(?==+$|[|: ]*-[-|: ]*$)", re.MULTILINE)
_DEFINITION = re.compile(r"\[[^\[\]]*\]:")


def escape(line: str, *, in_link: bool = False, inline: bool = False, markup: str = "") -> str:
    """`inline` text never starts a line. `markup` is what the atoms stand for."""
    places: set[int] = set()
    if not inline and ("\n" in line or not line[:1].isalpha()):
        places = {match.end() for pattern in (_BLOCK_START, _UNDERLINE) for match in pattern.finditer(line)}
    if _SPECIAL.search(line):
        places.update(match.start() for match in _ALWAYS.finditer(line))
        places.update(entities(line))
        places.update(at.start() for at in re.finditer(f"<{ATOM}", line) if "![" in markup)
        places.update([len(line) - 1] * (in_link and line.endswith("\\")))
        places.update(_backticks(line, everywhere=in_link or "`" in markup))
        places.update(_brackets(line, in_link, inline))
        places.update(_delimiters(line, markup))
    if not places:
        return line
    ends = sorted(places)
    return "\\".join([line[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)])


def heading(line: str, markup: str = "") -> str:
    return re.sub(r"(?:^|(?<= ))(?=#+$)", r"\\", escape(line, inline=True, markup=markup), count=1)


def entities(text: str) -> list[int]:
    return [match.start() for match in _ENTITY.finditer(text) if match[1] is None or match[1] in html5]


def flanks(before: str, after: str) -> tuple[bool, bool]:
    """Whether a run of * between these characters can open emphasis, and whether it can close it."""
    left, right = _kind(before), _kind(after)
    return right != " " and (right != "." or left != "a"), left != " " and (left != "." or right != "a")


def _kind(character: str) -> str:
    if not character or character.isspace():
        return " "
    return "." if character in _MARKUP or unicodedata.category(character)[0] in "PS" else "a"


def _backticks(line: str, *, everywhere: bool) -> list[int]:
    """The last delimiter run has no later one to pair with."""
    runs = [range(*run.span()) for run in re.finditer("`+", line)]
    return [at for run in (runs if everywhere or line.startswith("```") else runs[:-1]) for at in run]


def _brackets(line: str, in_link: bool, inline: bool) -> list[int]:
    first = line.find("[")
    places = [match.end() for match in re.finditer(r"\](?=\()", line) if 0 <= first < match.start()]
    if not inline and _DEFINITION.match(line):
        places.append(0)
    opened = []
    for bracket in re.finditer(r"[\[\]]", line) if in_link else ():
        if bracket[0] == "[":
            opened.append(bracket.start())
        elif opened:
            opened.pop()
        else:
            places.append(bracket.start())
    return places + opened


def _delimiters(line: str, markup: str) -> list[int]:
    """Runs that would open emphasis for a later one to close, or interfere with the emphasis that we write."""
    runs = []
    closers: dict[str, list[int]] = {"*": [], "_": [len(line)] * ("$" in markup and "_" in markup), "~": []}
    for run in _RUN.finditer(line):
        mark, before, after = run[0][0], line[run.start() - 1 : run.start()], line[run.end() : run.end() + 1]
        # A line break is written with a backslash or a tag, which count as punctuation.
        opens, closes = flanks(before, after.replace("\n", "\\"))
        closes = closes or flanks(before.replace("\n", ">"), after)[1]
        if mark == "_":
            opens, closes = opens and _kind(before) != "a", closes and _kind(after) != "a"
        elif run[0] == "~":
            opens = closes = False
        runs.append(
            (run, mark, opens, closes, (before and before in OPEN + CLOSE) or (after and after in OPEN + CLOSE))
        )
        for kind in ("*~" if mark == OPEN else "" if mark == CLOSE else mark) if closes else "":
            closers[kind].append(run.start())
    closers["_"].sort()
    places: list[int] = []
    depth = 0
    for run, mark, opens, closes, touches in runs:
        depth += (mark == OPEN) - (mark == CLOSE)
        if mark in closers:
            pairs = opens and bisect(closers[mark], run.start()) < len(closers[mark])
            shared = mark == "*" or (mark == "~" and "~~" in markup)
            if pairs or (shared and (touches or (depth and (opens or closes)))):
                places += range(*run.span())
    return places
