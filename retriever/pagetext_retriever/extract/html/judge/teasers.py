"""Whether the text is only the free opening of a paid article, or a journal's abstract."""

import re
from bisect import bisect_left
from dataclasses import replace
from itertools import accumulate, islice, takewhile
from typing import Any

from lxml import etree
from lxml.html import HtmlElement, tostring

from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.judge.notices import ABSTRACT, GATE, PITCH
from pagetext_retriever.extract.html.judge.signs import Signs
from pagetext_retriever.extract.html.metadata.text import text_of
from pagetext_retriever.extract.html.parse import parse

# A paid article longer than the first is taken to be whole, unless something shows a cut. No teaser passes the second.
_USUAL_TEASER = 1500
_LONGEST_TEASER = 6000
_PITCH_CHARACTERS = 500
_PITCH_LINES = 4
_GATE_NAMES = ("paywall", "regwall", "subscriber-only", "subscribers-only", "upgrade-cta", "content-gate")
_PIECES = etree.XPath("/html/body/descendant::text()[normalize-space()][not(parent::script)]")
_LISTS = {"li", "aside", "h2", "h3", "h4"}
# Of prose. A publisher's preview adds the introduction and a snippet of each section.
_LONGEST_ABSTRACT, _LONGEST_PREVIEW = 3500, 9000
_BACK_MATTER = {"references", "bibliography", "literature cited", "notes", "cited by", "author information"}
_OPEN = re.compile(r"creativecommons\.org/licenses|fulltext_world_readable|[Tt]his (?:article is a )?preprint")


def is_teaser(signs: Signs, text: str) -> bool:
    declared = signs.declared
    if not declared.is_free and _is_abstract(signs, text):
        return True
    if len(text) > _LONGEST_TEASER or declared.is_free:
        return False
    lines = text.split("\n")
    text = "\n".join(lines[: _pitch_start(lines) or None])
    paid = declared.is_free is False
    if paid and (len(text) <= _USUAL_TEASER or len(declared.article_body) > 2 * len(text)):
        return True
    if not text:
        return False
    sequel = _sequel(signs.index.root, text)
    if GATE.said_in(sequel):
        return True
    # Sites leave an unused gate in free articles too, so a name alone is not enough.
    may_be_paid = paid or (declared.is_free is None and len(text) <= _USUAL_TEASER)
    return may_be_paid and GATE.touches(sequel) and _has_gate(signs, sequel)


def _is_abstract(signs: Signs, text: str) -> bool:
    """Of a journal's paper. A repository such as arXiv names no journal, and an open paper offers no way to buy it."""
    if not any(signs.head.meta("citation_journal_title citation_conference_title citation_inbook_title prism.issn")):
        return False
    lines = takewhile(lambda line: line.lower().partition(" (")[0] not in _BACK_MATTER, text.split("\n"))
    prose = sum(len(line) for line in lines if len(line) > 200)
    headings = map(text_of, signs.index.tagged("h2", "h3", "h4", "strong", "b")[:60])
    has_abstract = any(signs.head.meta("citation_abstract")) or signs.index.classed_like("abstract")
    if prose > _LONGEST_PREVIEW or not (has_abstract or any(map(ABSTRACT.names, headings))):
        return False
    labels = "\n".join(map(text_of, signs.index.tagged("a", "button", "h2", "h3", "h4", "p")[:1000]))
    is_short, offers = prose <= _LONGEST_ABSTRACT, ABSTRACT.said_in(labels)
    return offers + is_short > bool(_OPEN.search(signs.source))


def without_pitch(teaser: Body) -> Body:
    blocks = parse(f"<body>{teaser.html}").findall("body/*")
    lines = [text_of(block, " ") for block in blocks]
    end = _pitch_start(lines)
    if end == len(lines):
        return teaser
    if end and blocks[end - 1].tag in ("h2", "h3", "h4"):
        end -= 1
    html = "".join(tostring(block, encoding="unicode") for block in blocks[:end])
    text = "\n".join(filter(None, lines[:end]))
    text = "\n".join(filter(None, lines[:end]))
    return replace(teaser, html=html, text=text, standfirst=teaser.standfirst if end else None)


def _pitch_start(lines: list[str]) -> int:
    """Where the closing offer of a subscription begins, or the end if there is none."""
    tail = range(len(lines))[-_PITCH_LINES:]
    short = (at for at in tail if sum(map(len, lines[at:])) <= _PITCH_CHARACTERS)
    return next((at for at in short if GATE.said_in(lines[at]) or PITCH.said_in(lines[at])), len(lines))


def _sequel(root: HtmlElement, text: str) -> str:
    """What the page shows just after the text, and its last line if that is short enough to be a pitch."""
    last = text.rpartition("\n")[2]
    pieces = _PIECES(root)
    # Markup may split the line anywhere, so it is sought without its spaces.
    squeezed = ["".join(piece.split()) for piece in pieces]
    ending = "".join(last.split())[-60:]
    if (at := "".join(squeezed).find(ending)) < 0:
        return ""
    after = bisect_left(list(accumulate(map(len, squeezed))), at + len(ending)) + 1
    near = pieces[after : after + 30]
    following = " ".join(" ".join(piece for piece in near if not _is_in_menu(piece)).split())
    return f"{last if len(last) < 100 else ''} {following[:_PITCH_CHARACTERS]}"


def _is_in_menu(piece: Any) -> bool:
    """A menu or a list of other stories may say "members only" on any page."""
    lineage = [piece.getparent(), *islice(piece.getparent().iterancestors(), 8)][piece.is_tail :]
    tags = [element.tag for element in lineage]
    return (
        "nav" in tags or ("footer" in tags and "article" not in tags) or ("a" in tags and not _LISTS.isdisjoint(tags))
    )


def _has_gate(signs: Signs, sequel: str) -> bool:
    by_id = [each for each in signs.index.having("id") if any(name in each.get("id", "") for name in _GATE_NAMES)]
    gates = [*signs.index.classed_like(*_GATE_NAMES)[:20], *by_id[:10]]
    return any(GATE.touches(pitch) and pitch[:20] in sequel for pitch in map(text_of, gates))
