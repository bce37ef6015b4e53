"""Whether an address looks like a story's, a list's or a front page's. It needs no page, so jobs can use it too."""

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, unquote, urlsplit

from pagetext_common.urls import host_of, route_of
from pagetext_retriever.extract.html.judge.notices import PATH_WORDS

_INDEX = re.compile(
    r"/(?:index|default|home|homepage|main|start|welcome|startseite|accueil|inicio)(?:\.\w+)?/?$|/page/\d+/?$"
)
_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?|jsp|cfm|ece|stm|pdf)$")
_LOCALE = re.compile(r"/([a-z]{2})(?:[-_/]([a-z]{2}|han[st]))?")
_SEPARATOR = re.compile(r"[-_+.,~ ]+")
_DATE = re.compile(r"/(?:19|20)\d\d(?:[/-]?[01]\d(?:[/-]?[0-3]\d)?)?(?=[/-]|$)")
_ID = re.compile(r"(?:^|[-_,.])[a-z]{0,2}\d{4,}(?:$|[-_,.])|[0-9a-f]{8}-[0-9a-f]{4}-")
_ID_NAME = re.compile(r"p|t|topic|(?:article|story|post|news|item|entry|page|content|[ans])?_?id|article|story|post")
_SENTENCE_WORDS = 5


class Address:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.host, self.query = host_of(url).removeprefix("www."), unquote(parts.query)
        self.path = _EXTENSION.sub("", _INDEX.sub("", unquote(parts.path + route_of(url)[1:]).lower()))
        self.is_file = _EXTENSION.search(parts.path.lower()) is not None and not _INDEX.search(parts.path.lower())
        *self.folders, self.name = [each for each in _DATE.sub("", self.path).split("/") if each] or [""]
        self.slug = max(map(_words, [self.name, *self.folders[-1:]]), key=len)
        """The words of its last segments."""
        # Beneath a path, a small "p" numbers the pages of a list.
        ids = (pair for pair in parse_qsl(parts.query[:2000].lower()) if _ID_NAME.fullmatch(pair[0]))
        self.id = next((value for name, value in ids if name != "p" or len(value) > 2 or not self.name), "")

    @property
    def is_front(self) -> bool:
        locale = _LOCALE.fullmatch(path := self.path.rstrip("/"))
        return not self.id and (not path or bool(locale and PATH_WORDS["languages"].intersection(locale.groups())))

    @property
    def is_list(self) -> bool:
        if self.id or len(self.slug) >= _SENTENCE_WORDS or (_DATE.search(self.path) and self.name.isdecimal()):
            return False
        is_labelled = not PATH_WORDS["labels"].isdisjoint(self.folders[-2:]) and not _ID.search(self.name)
        *qualifiers, noun = _SEPARATOR.split(self.name)
        is_named = noun in PATH_WORDS["lists"] and len(set(qualifiers) - PATH_WORDS["lists"]) <= 1
        return is_labelled or is_named or self.is_front or not self.name

    @property
    def is_surely_story(self) -> bool:
        is_numbered = self.id or _DATE.search(self.path) or _ID.search(self.name)
        is_filed = not PATH_WORDS["stories"].isdisjoint(self.folders)
        return not self.is_list and bool(is_numbered or is_filed or len(self.slug) >= _SENTENCE_WORDS)

    def names_story(self, *, on_own_site: bool) -> bool:
        """Short links and trackers have ids too, so an id counts only on the site that the address leads to."""
        if self.is_list or not PATH_WORDS["links"].isdisjoint([*self.folders[:1], self.name]):
            return False
        if len(self.slug) > 2 or _DATE.search(self.path):
            return True
        is_listed = not PATH_WORDS["lists"].isdisjoint(self.folders)
        is_page = len(self.slug) > 1 or self.is_file or (is_listed and any(map(str.isdigit, self.name)))
        return (is_page or self.is_surely_story) and (on_own_site or bool(self.folders))


def lost_story(way: Sequence[str]) -> Address | None:
    """A story's address on this way of redirects, if the last address may not be that story's. Its page will tell."""
    if len(way) < 2:
        return None
    *earlier, last = map(Address, way[-10:])
    if last.is_surely_story:
        return None
    for each in earlier:
        on_own_site = f".{each.host}".endswith(f".{last.host}") or last.host.endswith(f".{each.host}")
        has_moved = not each.id and each.name == last.name
        is_wrapper = f"//{last.host}" in each.query.replace("//www.", "//") and not on_own_site
        if each.names_story(on_own_site=on_own_site) and not (has_moved or is_wrapper):
            return each
    return None


def _words(segment: str) -> list[str]:
    """A script with no spaces has a word for every two characters."""
    words = [word for word in _SEPARATOR.split(segment) if word.isalpha()]
    return [part for word in words for part in (re.findall("..?", word) if max(word) >= "\u2e80" else [word])]
