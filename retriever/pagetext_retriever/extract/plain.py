"""Plain text as HTML: paragraphs where lines merely wrap, and the writer's layout where it carries meaning."""

import re
import textwrap
from html import escape
from itertools import groupby, pairwise

from pagetext_common.article import Metadata
from pagetext_retriever.extract.draft import Draft

_LINE_END = re.compile("\r\n?|[\f\v\x85\u2028\u2029]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufeff\ufffe\uffff]")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_COLUMNS = re.compile(r"[^\s.?!:]  +\S|\S   +\S|\S\t|^ *[|+].*[|+]$|[─-╿]")
_ITEM = re.compile(r"\s*(?:[-*+•>]|\d{1,3}[.)])\s")
_UNDERLINE = re.compile(r"([=~*-])\1{2,}")
_HASHES = re.compile(r"(#{1,6}) +(\S.*)")
_NARROWEST_WRAP = 50
_LONGEST_TITLE = 120

Lines = list[str]


def read_plain(text: str, url: str) -> Draft:
    groups, title = _groups(text), None
    if len(groups) > 1 and (heading := _heading(groups[0])):
        title, groups = heading[1], groups[1:]
    elif len(groups) > 1 and len(groups[0]) == 1 and len(first := groups[0][0].strip()) <= _LONGEST_TITLE:
        # Only a guess, so the line also stays in the text.
        title = None if first.endswith((".", ",", ":", ";", "。")) else first
    return Draft(Metadata(url=url, kind="text", title=title), _html(groups))


def plain_html(text: str) -> str:
    """For text whose title is known from elsewhere."""
    return _html(_groups(text))


def code_html(source: str, language: str) -> str:
    code = _UNPRINTABLE.sub("", _LINE_END.sub("\n", source)).strip("\n")
    return f'<pre><code class="language-{language}">{escape(code)}</code></pre>'


def _html(groups: list[Lines]) -> str:
    runs = ((laid_out, list(run)) for laid_out, run in groupby(groups, _is_laid_out))
    return "".join(_listing(run) if laid_out else "".join(map(_prose, run)) for laid_out, run in runs)


def _groups(text: str) -> list[Lines]:
    """The runs of lines between blank ones. A fenced listing is one run, blank lines and all."""
    lines = _UNPRINTABLE.sub("", _LINE_END.sub("\n", text)).split("\n")
    groups: list[Lines] = [[]]
    fenced = False
    for line in textwrap.dedent("\n".join(line.rstrip() for line in lines)).split("\n"):
        fence = _FENCE.match(line) is not None and (fenced or line.lstrip()[0] == "`" or not groups[-1])
        if fence and not fenced:
            groups.append([])
        if line or fenced:
            groups[-1].append(line)
        fenced ^= fence
        if not fenced and (fence or not line):
            groups.append([])
    return [group for group in groups if group]


def _heading(lines: Lines) -> tuple[int, str] | None:
    if len(lines) == 1 and (marked := _HASHES.fullmatch(lines[0])):
        return max(2, len(marked[1])), marked[2]
    return (2, lines[0].strip()) if len(lines) == 2 and _UNDERLINE.fullmatch(lines[1].strip()) else None


def _is_laid_out(lines: Lines) -> bool:
    if _FENCE.match(lines[0]):
        return True
    if _heading(lines):
        return False
    if any(_COLUMNS.search(line) for line in lines):
        return True
    indents = [len(line) - len(line.lstrip()) for line in lines]
    # Prose may indent its first line, or all its lines alike.
    if len(lines) > 1 and _wraps(lines) and len(set(indents[1:])) == 1 and not any(map(_ITEM.match, lines)):
        return False
    return any(indents) and (len(lines) > 1 or not lines[0].endswith((".", "?", "!", '"', "”")))


def _wraps(lines: Lines) -> bool:
    """Whether each line ends only because the next word would not have fitted."""
    width = max(map(len, lines))
    full = (len(line) + len(after.lstrip().partition(" ")[0]) >= 0.8 * width for line, after in pairwise(lines))
    return _NARROWEST_WRAP <= width <= 100 and all(full)


def _listing(groups: list[Lines]) -> str:
    text = "\n\n".join("\n".join(line for line in lines if not _FENCE.match(line)) for lines in groups)
    return f"<pre>{escape(text, quote=False)}</pre>"


def _prose(lines: Lines) -> str:
    if heading := _heading(lines):
        return f"<h{heading[0]}>{escape(heading[1], quote=False)}</h{heading[0]}>"
    joint = " " if _wraps(lines) and not any(map(_ITEM.match, lines[1:])) else "<br>"
    return f"<p>{joint.join(escape(line.strip(), quote=False) for line in lines)}</p>"
