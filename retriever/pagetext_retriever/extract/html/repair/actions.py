"""Links that only offer a service: to look a reference up, to enlarge or download a figure, or to edit a section."""

import re
from itertools import islice

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.repair.page import Page, ancestors, holds, short_text, text_before

_INDEXES = r"google ?scholar|cross ?ref|pubmed(?: central| abstract)?|pubmed/ncbi|medline|web of science®?|scopus"
_THING = r"(?:figure|fig\.?|image|table|slide)(?: \d+)?"
_LARGE = r"(?:full[- ]?(?:size|screen)d?|larger?|hi(?:gh)?[- ]res(?:olution)?)"
_ACTION = re.compile(
    rf"\W*(?:(?P<index>(?:(?:search|view|find)(?: in| on)? )?(?:{_INDEXES}))|export citation|"
    rf"(?:download|export)(?: {_THING})?(?: as| to| in)?:? (?:(?:ms )?powerpoint|ppt)(?: slide)?|"
    rf"(?:view|open|see|show|download)(?: {_THING})?(?: in)?:? {_LARGE}(?: {_THING}| version)?(?: \(.{{1,12}}\))?|"
    rf"{_LARGE} image|download {_THING}|(?:open|view)(?: {_THING})? in (?:a )?(?:new|separate) (?:tab|window)|"
    rf"open in (?:figure )?viewer|click to (?:enlarge|zoom)|toggle display.*|(?P<edit>edit(?: source)?))\W*",
    re.IGNORECASE,
)
# Alone these could be anything, so they go only beside one of the above.
_COMPANION = re.compile(
    r"\W*(?:(?:view )?(?:article|abstract|pdf)|(?:free |publisher |crossref )?full[- ]text|cas|ads|isi|doi|math|"
    r"mathscinet|chapter|book|pmc(?: free article)?|openurl|powerpoint|ppt)\W*",
    re.IGNORECASE,
)
_OF_ONE_WORK = re.compile(r"^#|^javascript:|\d{4}|[?&](?!user=|hl=|oi=)\w+=")
_LONGEST_ROW = 8
_LETTER = re.compile(r"[^\W\d]")


def drop_action_links(page: Page) -> None:
    for link in page.tagged("a"):
        text = link.text or ""
        if len(link) and not text.strip():
            text = link[-1].text or link[-1].tail or ""
        if len(text := text.strip()) > 50 or not (action := _ACTION.fullmatch(text)):
            continue
        if link.tag != "a" or holds(link, "img") or short_text(link, 60) is None or _is_in_sentence(link):
            continue
        if action["index"] and not _OF_ONE_WORK.search(link.get("href", "#")):
            continue  # The service itself, or somebody's profile there.
        if action["edit"] and "[" not in text + text_before(link):
            continue
        _drop_row(page, link)


def _is_in_sentence(link: HtmlElement) -> bool:
    first = link
    for before in islice(link.itersiblings(preceding=True), _LONGEST_ROW):
        if before.tag != "a" or (before.tail or "").strip() != ",":
            break
        first = before
    lead = text_before(first)
    follows_word = lead.endswith(" ") and lead.rstrip()[-1:].islower() and not _is_label(lead.strip())
    return follows_word or _LETTER.search(link.tail or "") is not None


def _is_label(text: str) -> bool:
    return bool(_ACTION.fullmatch(text) or _COMPANION.fullmatch(text) or not any(map(str.isalnum, text)))


def _drop_row(page: Page, link: HtmlElement) -> None:
    """With the box that holds only such links; or else with its like beside it, and the brackets around each."""
    row = link
    for box in ancestors(link, 3):
        if box.tag in ("td", "th") or holds(box, "img") or short_text(box, 300) is None:
            break
        if not all(_is_label(" ".join(text.split())) for text in box.itertext()):
            break
        row = box
    beside = [other for back in (True, False) for other in islice(link.itersiblings(preceding=back), _LONGEST_ROW)]
    for part in [row] if row is not link else [link, *(other for other in beside if other.tag == "a")]:
        if part is not row and (_is_in_sentence(part) or not _COMPANION.fullmatch(short_text(part, 40) or "")):
            continue
        before, parent = part.getprevious(), part.getparent()
        if parent is not None and not (part.tail or "").strip(" \n\t[]|"):
            part.tail = " "
            holder, place = (parent, "text") if before is None else (before, "tail")
            setattr(holder, place, (getattr(holder, place) or "").removesuffix("["))
        page.drop(part)
