"""The link to an article's next page. Sites mark the next story `rel=next` too, so the address must agree."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from urllib.parse import parse_qsl, urlsplit

from lxml import etree
from lxml.html import HtmlElement

from pagetext_common.urls import resolve
from pagetext_retriever.extract.draft import NextPage
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata.text import text_of

_PAGE = r"(?:page|seite|pagina|página|strona|sida|sayfa|страница|стр)"
_NEXT_PAGE = re.compile(
    rf"(?:next|nächste|volgende|siguiente|próxima|następna|nästa|следующая) {_PAGE}"
    rf"|{_PAGE} (?:suivante|siguiente|successiva|seguinte)|下一页|下一頁|次のページ|다음 페이지"
)
_NEXT = re.compile(r"(?:next|continued?|weiter|suivante?|siguiente|avanti|volgende|dalej|далее|次へ|다음)\b|[›»>→]+$")
_ELSEWHERE = re.compile(r"\b(?:story|post|article|chapter|episode|comments?|older|newer|artikel|beitrag|kommentare)")
_NUMBER = re.compile(rf"\W*(?:(?:(?:go|continue|continued) (?:to|on) )?{_PAGE} ?)?(\d{{1,3}})\W*")
_COUNT = re.compile(rf"{_PAGE} (\d{{1,3}}) ?(?:of|von|sur|de|di|van|z|av|из|/) ?(\d{{1,3}})", re.IGNORECASE)
_EXTENSION = re.compile(r"(?:/index)?\.(?:s?html?|php|aspx?|jsp|cfm)$")
_PAGE_PARAMETER = re.compile(rf"{_PAGE}(?:_?(?:no|num|number))?|pg|pn|cp")
_NAMED_SUFFIX = re.compile(rf"(.*)[/_,.-](?:{_PAGE}|pg)[/_=-]?(\d{{1,3}})")
_BARE_SUFFIX = re.compile(r"(.*)([/_,.-]p?)(\d{1,2})")
_NOT_AN_ARTICLE = re.compile(
    r"/(?:categor(?:y|ies)|tags?|topics?|authors?|search|collections?|threads?|forums?|t)/|viewtopic|showthread"
    r"|(?:^|/(?:blog|news|archives?|articles|posts|stories|latest|search|shop|products|\d{4}(?:/\d\d){0,2}))$"
)
_COMMENTS = re.compile(r"comment(?!ary)|kommentar[el]|cpage|disqus|replies|reviews-", re.IGNORECASE)
_PAGER = re.compile(r"pagina|pager|paging|page-?(?:links|nav|numbers)|pages\b", re.IGNORECASE)


class _Address:
    """A URL as the article that it names and its page number. `named` is whether it calls that number a page."""

    def __init__(self, url: str, expected: int | None = None) -> None:
        parts = urlsplit(url)
        self.host, self.path = parts.netloc, _EXTENSION.sub("", parts.path).rstrip("/")
        self.query = {name: value for name, value in parse_qsl(parts.query[:2000]) if not name.startswith("utm_")}
        self.number, self.named = 1, False
        for name, value in self.query.items():
            # "p" is also what WordPress calls a post.
            is_page = _PAGE_PARAMETER.fullmatch(name.lower()) or (name == "p" and self.path)
            if is_page and re.fullmatch(r"\d{1,3}", value):
                self.number, self.named = int(self.query.pop(name)), name != "p"
                return
        if suffix := _NAMED_SUFFIX.fullmatch(self.path):
            self.path, self.number, self.named = suffix[1], int(suffix[2]), True
        elif (suffix := _BARE_SUFFIX.fullmatch(self.path)) and int(suffix[3]) == expected:
            self.path, self.number, self.named = suffix[1], expected, False


def find_next_page(index: Index, url: str, base: str, number: int | None) -> NextPage | None:
    """`number` is this page's, if it was reached from the one before."""
    here = _Address(url, number)
    number = number or max(here.number, 1)
    if _NOT_AN_ARTICLE.search(here.path) and (here.path or not here.query):
        return None
    found = []
    for link, by_name in islice(_onward_links(index, number + 1), 20):
        target = (resolve(base, link.get("href")) or "").partition("#")[0]
        if not target or target == url or len(_COMMENTS.findall(target)) > len(_COMMENTS.findall(url)):
            continue
        there = _Address(target, number + 1)
        around = " ".join(f"{up.get('class', '')} {up.get('id', '')}" for up in _lineage(link))
        if (
            there.host != here.host
            or _COMMENTS.search(around)
            or _COMMENTS.search(link.get("href", "").partition("#")[2])
        ):
            continue
        same = here.query.items() >= there.query.items() and there.number == number + 1
        in_pager, sure = _PAGER.search(around), there.named or by_name
        if same and there.path == here.path and (sure or in_pager or _is_subpage(target, number + 1)):
            return NextPage(target, number + 1, sure)
        if (by_name and in_pager and _is_akin(here, there, number)) or _is_counted(link, number):
            found.append(NextPage(target, number + 1, sure=False))
    return next(iter(found), None)


def _onward_links(index: Index, number: int) -> Iterator[tuple[HtmlElement, bool]]:
    """Each link that may lead on, and whether its label says that it leads to a page."""
    marked = []
    for link in index.tagged("a", "link"):
        text = (
            etree.tostring(link, method="text", encoding="unicode", with_tail=False) if len(link) else link.text
        ) or ""
        label = text.strip().lower()
        if len(label) < 3:
            label = link.get("aria-label", "").lower() or label
        if len(label) <= 40 and (
            _NEXT_PAGE.search(label) or ((said := _NUMBER.fullmatch(label)) and int(said[1]) == number)
        ):
            yield link, True
        elif ("next" in link.get("rel", "").lower() or _NEXT.match(label)) and not _ELSEWHERE.search(label):
            marked.append(link)
    yield from ((link, False) for link in marked)


def _lineage(element: HtmlElement) -> list[HtmlElement]:
    """Its nearest ancestors, short of those that wrap a whole post and take classes such as "has-comments"."""
    near = (element, *islice(element.iterancestors(), 4))
    return list(takewhile(lambda up: up.tag not in ("body", "main", "article"), near))


def _is_subpage(url: str, number: int) -> bool:
    """Unlike "story/2", "story-2" is also what a later post of the same name is called."""
    return _EXTENSION.sub("", url.partition("?")[0]).rstrip("/").endswith((f"/{number}", f"/p{number}", f"_{number}"))


def _is_counted(link: HtmlElement, number: int) -> bool:
    counts = (_COUNT.search(text_of(up, " ")) for up in _lineage(link)[1:])
    return any(count and int(count[1]) == number < int(count[2]) for count in counts)


def _is_akin(here: _Address, there: _Address, number: int) -> bool:
    """Whether one address is the other with something added, or with its own number raised."""
    if there.path == here.path:
        return here.query.items() < there.query.items() or str(number + 1) in there.query.values()
    if there.number == number + 1 and (suffix := _BARE_SUFFIX.fullmatch(here.path)):
        return (suffix[1], int(suffix[3])) == (there.path, number)
    raised = re.sub(rf"(?<!\d)(0?){number}(?!\d)(?=\D*$)", rf"\g<1>{number + 1}", here.path)
    return there.path == raised or (there.path.startswith(here.path) and not there.path[len(here.path)].isalnum())
