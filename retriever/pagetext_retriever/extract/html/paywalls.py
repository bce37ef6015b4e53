"""Whether the text is only the free opening of a paid article."""

from bisect import bisect_left
from itertools import accumulate, islice
from typing import Any

from lxml import etree
from lxml.html import HtmlElement, tostring

from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.declared import Declared
from pagetext_retriever.extract.html.metadata.text import text_of
from pagetext_retriever.extract.html.notices import GATE, PITCH
from pagetext_retriever.extract.html.parse import parse

# A paid article longer than the first is taken to be whole, unless something shows a cut. No teaser passes the second.
_USUAL_TEASER = 1500
_LONGEST_TEASER = 6000
_PITCH_CHARACTERS = 500
_PITCH_LINES = 4
_GATE_NAMES = ("paywall", "regwall", "subscriber-only", "subscribers-only", "upgrade-cta", "content-gate")
_NAMED = etree.XPath("/descendant::*[contains(@class, $name) or contains(@id, $name)]")
_PIECES = etree.XPath("/html/body/descendant::text()[normalize-space()][not(parent::script)]")
_LISTS = {"li", "aside", "h2", "h3", "h4"}


def is_teaser(root: HtmlElement, source: str, declared: Declared, text: str) -> bool:
    if len(text) > _LONGEST_TEASER or declared.is_free:
        return False
    lines = text.split("\n")
    text = "\n".join(lines[: _pitch_start(lines) or None])
    paid = declared.is_free is False
    if paid and (len(text) <= _USUAL_TEASER or len(declared.article_body) > 2 * len(text)):
        return True
    if not text:
        return False
    sequel = _sequel(root, text)
    if GATE.said_in(sequel):
        return True
    # Sites leave an unused gate in free articles too, so a name alone is not enough.
    may_be_paid = paid or (declared.is_free is None and len(text) <= _USUAL_TEASER)
    return may_be_paid and GATE.touches(sequel) and _has_gate(root, source, sequel)


def without_pitch(teaser: Body) -> Body:
    blocks = parse(f"<body>{teaser.html}").findall("body/*")
    lines = [text_of(block, " ") for block in blocks]
    end = _pitch_start(lines)
    if end == len(lines):
        return teaser
    if end and blocks[end - 1].tag in ("h2", "h3", "h4"):
        end -= 1
    html = "".join(tostring(block, encoding="unicode") for block in blocks[:end])
    return Body(html, "\n".join(filter(None, lines[:end])), teaser.has_media, teaser.standfirst if end else None)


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


def _has_gate(root: HtmlElement, source: str, sequel: str) -> bool:
    gates = (gate for name in _GATE_NAMES if name in source for gate in islice(_NAMED(root, name=name), 10))
    return any(GATE.touches(pitch) and pitch[:20] in sequel for pitch in map(text_of, gates))
