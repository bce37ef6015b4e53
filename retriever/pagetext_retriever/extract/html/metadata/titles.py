"""The headline and the site's name, told apart."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, chain, islice
from typing import NamedTuple

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata.head import Head
from pagetext_retriever.extract.html.metadata.linked import LinkedData, kind_of
from pagetext_retriever.extract.html.metadata.text import decoded, key, text_of, words

_SEPARATOR = re.compile(r"(\s+(?:[-–—·•»«›~/]|--|::|//|>>?)\s+|\s*[|｜]+\s*|:\s+|(?<=[\u3001-\u9fff！？）])[_-])")
_QUOTED = re.compile(r'[“„«"「](.{20,})[”“»"」]')
_HIDDEN = "ancestor-or-self::*[@hidden or contains(translate(@style, ' ', ''), 'display:none')]"


class Titles(NamedTuple):
    title: str | None
    site_name: str | None
    headline: HtmlElement | None


def find_titles(index: Index, head: Head, linked: LinkedData, host: str) -> Titles:
    names = _site_names(head, linked)
    spellings = (*names, *_masthead(index, host), host.removeprefix("www."), *host.split(".")[:-1])
    sites = {key(name) for name in spellings} - {"", "www"}
    raw = [*islice(linked.said("headline"), 1), *islice(head.meta("citation_title og:title twitter:title"), 2)]
    raw.append(head.title or next(head.meta("dc.title title"), ""))
    declared = [_without_site(title, sites) for title in dict.fromkeys(title[:500] for title in raw) if key(title)]
    own = [title for title in declared if key(title) not in sites]
    # A title that opens with the site's name is often the same on every page.
    is_slogan = all(key(_SEPARATOR.split(title[:500])[0]) in sites for title in raw if title)
    headline, shown = _headline(index, own, sites, is_slogan)
    title = shown or next(map(_main_part, own + declared), "")
    return Titles(title or None, next(iter(names), None) or _rest_of(head.title, title), headline)


def _site_names(head: Head, linked: LinkedData) -> list[str]:
    sites = (node for node in linked.nodes if "website" in kind_of(node))
    names = chain(
        head.meta("og:site_name"),
        linked.said("publisher", "name"),
        (name for node in sites for name in linked.texts(node.get("name"))),
        head.meta("application-name citation_journal_title"),
    )
    return [name for name in islice(names, 10) if len(name) <= 150 and "://" not in name]


def _masthead(index: Index, host: str) -> list[str]:
    """The text of the first links to the front page, which is often the site's name."""
    homes = {"/", *(f"{scheme}://{host}{path}" for scheme in ("http", "https") for path in ("", "/"))}
    links = (link for link in index.tagged("a")[:15] if link.get("href") in homes)
    return [text_of(link) for link in islice(links, 2)]


def _without_site(title: str, sites: set[str]) -> str:
    """The title less a leading or trailing part that names the site."""
    parts = _SEPARATOR.split(title, maxsplit=12)
    if len(parts) > 2 and key(parts[0]) in sites:
        parts = parts[2:]
    for at in range(2, len(parts), 2):
        # After a colon comes the rest of the headline, even when that mentions the site.
        if key("".join(parts[at:])) in sites or (":" not in parts[at - 1] and _names_site(parts[at], sites)):
            parts = parts[: at - 1]
            break
    return "".join(parts).strip("| ") or title


def _names_site(part: str, sites: set[str]) -> bool:
    name = key(part)
    return name in sites or any(len(site) > 3 and site in name and len(name) <= len(site) + 10 for site in sites)


def _main_part(title: str) -> str:
    """Of parts between bars, the first, unless that is a short label before a sentence."""
    parts = title.split(" | ")
    longest = max(parts, key=len)
    return longest if len(longest) > 3 * len(parts[0]) else parts[0]


def _headline(index: Index, declared: list[str], sites: set[str], is_slogan: bool) -> tuple[HtmlElement | None, str]:
    """The page's heading, and its text if that is a better title than the declared ones."""
    wanted = [Counter(words(title)) for title in declared]
    parts = {key(_SEPARATOR.split(title)[0]) for title in declared}
    whole = set(map(key, declared))
    best: tuple[float, HtmlElement | None, str] = (0, None, "")
    tops: list[tuple[HtmlElement, str]] = []
    for tag, enough in (("h1", 0.3), ("h2", 0.8), ("h3", 0.9)):
        for heading in index.tagged(tag)[:10]:
            text = _heading_text(heading, declared)
            if not 0 < len(text) <= 300 or (name := key(text)) in sites or not name:
                continue
            # The heading of the comments quotes the title: 15 replies to “The mill turns again”.
            if (quoted := _QUOTED.search(text)) and key(quoted[1]) in whole and name not in whole:
                continue
            said = Counter(words(text))
            likeness = max((_likeness(said, title) for title in wanted), default=0)
            if tag == "h1":
                tops.append((heading, text))
                likeness = max(likeness, 0.5 * (name in parts))
            if likeness >= enough and likeness > best[0]:
                best = (likeness, heading, text)
        if best[0] >= 0.6:
            break
    if best[1] is not None:
        return best[1], _without_site(best[2], sites) if " | " in best[2] else best[2]
    top, text = tops[0] if tops else (None, "")
    # Outside an article, a heading that is like no title is mostly a slogan.
    in_article = top is not None and next(top.iterancestors("article"), None) is not None
    if not declared or (len(tops) == 1 and (in_article or (is_slogan and len(text.encode()) > 20))):
        return top, text
    return next(_styled_as_heading(index, declared), (top, ""))


def _styled_as_heading(index: Index, declared: list[str]) -> Iterator[tuple[HtmlElement, str]]:
    """The elements whose text is a declared title, or its start up to the longest part or beyond."""
    starts: set[str] = set()
    for parts in map(_SEPARATOR.split, declared):
        longest = max(parts, key=len)
        starts.update(start for start in accumulate(parts) if longest in start)
    blocks = index.tagged("p", "div", "h2", "h3", "h4", "legend", "td", "b", "strong")[:600]
    blocks += [] if "h1" in index.tags else index.tagged("a")[:60]
    found = ((block, text) for block in blocks if (text := (block.text or "").strip()) in starts)
    return (pair for pair in islice(found, 5) if not pair[0].xpath(_HIDDEN))


def _heading_text(heading: HtmlElement, declared: list[str]) -> str:
    """A heading less its anchor mark, and less a kicker, date or button that the declared title leaves out."""
    text = text_of(heading).rstrip("¶🔗 ").removesuffix(" #")
    if "&" in text and heading.find(".//code") is None:
        text = decoded(text)
    for button in islice(heading.iter("button"), 1):
        text = text.removesuffix(text_of(button)).strip() or text
    if len(heading) and text not in declared:
        pieces = {key(piece[:500]) for piece in islice(heading.itertext(), 20)}
        return next((title for title in declared if key(title) in pieces), text)
    return text


def _likeness(one: Counter[str], other: Counter[str]) -> float:
    return 2 * (one & other).total() / (one.total() + other.total() or 1)


def _rest_of(window_title: str, title: str) -> str | None:
    """The last part of the window's title, when the headline is what comes before it."""
    parts = _SEPARATOR.split(window_title)
    follows = len(parts) > 2 and window_title.startswith(title) and parts[-1] not in title and ":" not in parts[-2]
    return parts[-1] if follows and 0 < len(parts[-1]) <= 50 else None
