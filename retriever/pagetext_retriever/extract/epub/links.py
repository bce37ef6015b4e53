"""Links between chapters become links within the one article."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from lxml.html import HtmlElement

from pagetext_retriever.extract.zips import member_at

_ELSEWHERE = re.compile(r"\s*(?:[a-zA-Z][\w+.-]*:|//)")


def linked_members(chapter: HtmlElement, name: str) -> Iterator[str]:
    return (member_at(address, name) for _, address in _inward(chapter))


def join_links(chapters: Mapping[str, HtmlElement]) -> None:
    """Ids repeat between chapters, so each gets its chapter's number. A link to a lost id leads to its chapter."""
    ids: dict[tuple[str, str], str] = {}
    for number, (name, chapter) in enumerate(chapters.items(), 1):
        for anchor in chapter.xpath(".//*[@id] | .//a[@name]"):
            olds = [old for key in ("id", "name") if (old := anchor.attrib.pop(key, ""))]
            for old in olds:
                anchor.set("id", new := f"c{number}-{'_'.join(olds[0].split())}")
                ids.setdefault((name, old), new)
        chapter.set("id", ids.setdefault((name, ""), f"c{number}"))
    for name, chapter in chapters.items():
        for link, address in _inward(chapter):
            member = member_at(address, name)
            if target := ids.get((member, unquote(address.strip().partition("#")[2]))) or ids.get((member, "")):
                link.set("href", "#" + quote(target))
            else:
                del link.attrib["href"]


def _inward(chapter: HtmlElement) -> Iterator[tuple[HtmlElement, str]]:
    for link in chapter.iter("a"):
        if (address := link.get("href")) is not None and not _ELSEWHERE.match(address):
            yield link, address
