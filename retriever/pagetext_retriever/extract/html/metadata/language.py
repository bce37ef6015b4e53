"""A page's language and direction."""

import re
from itertools import chain
from typing import Literal

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata.head import Head
from pagetext_retriever.extract.html.metadata.linked import LinkedData

_TAG = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?(?:[-,;.@ ]|$)", re.ASCII)
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_NO_LANGUAGE = ("und", "zxx", "mul", "mis", "xx")


def find_language(root: HtmlElement, head: Head, linked: LinkedData) -> str | None:
    for declared in chain(
        (element.get(name, "") for element in (root, *root.findall("body")) for name in ("lang", "xml:lang")),
        head.meta("content-language og:locale dc.language language"),
        linked.said("inLanguage", "alternateName"),
    ):
        if tag := language_tag(declared):
            return tag
    return None


def language_tag(declared: str) -> str | None:
    tag = _TAG.match(declared[:100].strip().lower().replace("_", "-"))
    if tag and tag[1] not in _NO_LANGUAGE:
        return "-".join(filter(None, (tag[1], (tag[2] or "").title(), (tag[3] or "").upper())))
    return None


def find_direction(index: Index, headline: HtmlElement | None, title: str | None) -> Literal["ltr", "rtl"]:
    """The direction of most letters, since many pages set theirs in CSS; else the one declared at the headline."""
    sample = "".join([title or "", *((paragraph.text or "")[:200] for paragraph in index.tagged("p")[:12])])
    if _RIGHT_TO_LEFT.search(sample) and 2 * len(_RIGHT_TO_LEFT.findall(sample)) > sum(map(str.isalpha, sample)):
        return "rtl"
    holders = (*index.tagged("body"), index.root) if headline is None else (headline, *headline.iterancestors())
    declared = (holder.get("dir", "").strip().lower() for holder in holders)
    return "rtl" if next((value for value in declared if value in ("ltr", "rtl")), None) == "rtl" else "ltr"
