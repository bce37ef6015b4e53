"""Where a URL's fragment leads in an article's Markdown.

An article keeps only the ids that its own links lead to. Most others were made from a heading or a signature, and are
found by it.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from html import escape, unescape
from itertools import accumulate
from urllib.parse import unquote

from pagetext_frontend.api.markdown_lines import Line

_PDF_PAGE = re.compile(r"(?:^|&)page=0*(\d+)", re.IGNORECASE)
_QUOTED_TEXT = re.compile(r"text=(?:[^,&]*-,)?([^,&]+)")
_NUMBER = re.compile(r"(?:(?:section|chapter|appendix) )?((?:\d+|[A-Z](?=\.))(?:\.\d+)*)[.):]?\s+", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:section|sec|s|chapter|appendix)?[-_.]?((?:\d+|[a-z])(?:[.-]\d+)*)", re.IGNORECASE)
_REPEATED = re.compile(r"(.+)([-_])(\d{1,4})")
_PREFIX = re.compile(r"^(?:user-content-|term-|name-|sec(?:tion)?[-_:]|h-|(?:c|cpp|method|fn)\.)")
_DECLARED = re.compile(r"([\w.$-]++)\s*+(?:[(\[<=:]|$)")
_TAG = re.compile(r'<math(?:\s[\w-]+="[^"]*")*?\salttext="([^"]+)".*?</math>|<(?>[^>"]++|"[^"]*+")*+>', re.DOTALL)
_ALT = re.compile(r'\salt="([^"]*)"')
_NO_LETTERS = re.compile(r"[\W_]+")


def place_of(fragment: str, title: str, html: str, lines: Sequence[Line]) -> int | None:
    """The offset of the line that the fragment names."""
    name, _, directive = fragment.partition(":~:")
    name = unquote(name).strip()
    if page := _PDF_PAGE.search(name):
        name = f"page-{page[1]}"
    bare = _PREFIX.sub("", name)
    line = (
        _by_quotation(directive, lines)
        or _by_id(name, html, lines)
        or _by_heading(name, lines)
        or _by_signature(bare, lines)
        or _by_heading(bare, lines)
        or _by_number(name, lines)
    )
    if line:
        return line.start
    # The title is not in the body. Sphinx names a module's page by its first word.
    tops = {"top", _letters(title), _letters(f"module {title.partition(' ')[0]}")}
    return 0 if _letters(name) in tops - {""} else None


def _letters(text: str) -> str:
    """Generators differ in what a slug makes of spaces, punctuation and accents, so none of them counts."""
    return _NO_LETTERS.sub("", unicodedata.normalize("NFKD", text).casefold())


def _by_quotation(directive: str, lines: Sequence[Line]) -> Line | None:
    quoted = _letters(unquote(match[1])) if (match := _QUOTED_TEXT.search(directive)) else ""
    return next((line for line in lines if quoted in _letters(line.text)), None) if quoted else None


def _by_id(name: str, html: str, lines: Sequence[Line]) -> Line | None:
    """Markdown has no ids, so the letters that follow the id in the HTML are looked for."""
    attribute = ' id="{}"'.format(escape("_".join(name.split()), quote=False).replace('"', "&quot;"))
    tags = _TAG.finditer(html) if attribute in html else ()
    if not lines or (at := next((tag.start() for tag in tags if attribute in tag[0]), None)) is None:
        return None
    before, after = (_letters(unescape(_TAG.sub(_words_of_tag, part))) for part in (html[:at], html[at:]))
    texts = [_letters(line.text) for line in lines]
    in_html, in_markdown, starts = before + after, "".join(texts), list(accumulate(map(len, texts[:-1]), initial=0))
    # The two differ in places, as in a list's labels, so shorter openings are tried too.
    for opening in filter(None, (after[:200], after[:40], after[:10])):
        if places := _places(opening, in_markdown):
            same = _places(opening, in_html)
            expected = len(before) * len(in_markdown) / len(in_html)
            nearest = min(places, key=lambda place: abs(place - expected))
            return lines[
                bisect_right(starts, places[same.index(len(before))] if len(same) == len(places) else nearest) - 1
            ]
    return None


def _words_of_tag(tag: re.Match[str]) -> str:
    return tag[1] or (alt[1] if (alt := _ALT.search(tag[0])) else "")


def _places(part: str, whole: str) -> list[int]:
    return [match.start() for match in re.finditer(f"(?={re.escape(part)})", whole)]


def _by_heading(name: str, lines: Sequence[Line]) -> Line | None:
    def named(slug: str) -> list[Line]:
        headings = [line for line in lines if line.level] if (letters := _letters(slug)) else []
        whole = [line for line in headings if _letters(line.text) == letters]
        return whole or [line for line in headings if _letters(_unnumbered(line.text)) == letters]

    if found := named(name):
        return found[0]
    if repeated := _REPEATED.fullmatch(name):
        # The second "Notes" is notes-1 to GitHub, notes_1 to MkDocs and Notes_2 to MediaWiki.
        index = int(repeated[3]) - (repeated[2] == "_" and not name.islower())
        return next(iter(named(repeated[1])[max(index, 1) :]), None)
    return None


def _unnumbered(heading: str) -> str:
    return heading[number.end() :] if (number := _NUMBER.match(heading)) else heading


def _by_number(name: str, lines: Sequence[Line]) -> Line | None:
    wanted = match[1].replace("-", ".").lower() if (match := _NUMBERED.fullmatch(name)) else None
    numbered = ((line, _NUMBER.match(line.text)) for line in lines if line.level)
    return next((line for line, number in numbered if number and number[1].lower() == wanted), None)


def _by_signature(name: str, lines: Sequence[Line]) -> Line | None:
    """A method's signature may lack its module's name, or its class's too. It is then the first after that class."""
    declared = [
        (line, match[1])
        for line in lines
        if (line.opens_with_code or line.level) and (match := _DECLARED.search(line.text[:300]))
    ]
    qualified = [pair for pair in declared if "." in pair[1] and f".{name}".endswith(f".{pair[1]}")]
    if qualified:
        return max(qualified, key=lambda pair: len(pair[1]))[0]
    found = None
    while name:
        # The longest start of the name that is declared: a class, or all of it.
        known = [pair for pair in declared if f"{name}.".startswith(f"{pair[1]}.")]
        if not known:
            return None
        found, part = max(known, key=lambda pair: len(pair[1]))
        name, declared = name[len(part) + 1 :], [pair for pair in declared if pair[0].start > found.start]
    return found
