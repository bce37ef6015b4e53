"""The headline and the site's name, told apart."""

import re
from collections import Counter
from itertools import chain, islice
from typing import NamedTuple

from lxml.html import HtmlElement

from pagetext_retriever.extract.metadata.head import Head
from pagetext_retriever.extract.metadata.linked import LinkedData, kind_of
from pagetext_retriever.extract.metadata.text import key, text_of, words

_SEPARATOR = re.compile(r"(\s+(?:[-–—·•»«›~/]|--|::|//|>>?)\s+|\s*[|｜]+\s*|:\s+|(?<=[\u3040-\u9fff])[_-])")


class Titles(NamedTuple):
    title: str | None
    site_name: str | None
    headline: HtmlElement | None


def find_titles(root: HtmlElement, head: Head, linked: LinkedData, host: str) -> Titles:
    names = _site_names(head, linked)
    sites = {key(name) for name in (*names, host.removeprefix("www."), *host.split(".")[:-1])} - {"", "www"}
    raw = [*islice(linked.said("headline"), 1), *islice(head.meta("citation_title og:title twitter:title"), 2)]
    raw = [title[:500] for title in (*raw, head.title or next(head.meta("dc.title title"), "")) if title]
    declared = [_without_site(title, sites) for title in raw]
    declared = [title for title in declared if key(title) not in sites] or declared
    headline, title = _headline(root, declared, sites)
    title = title or next(iter(declared), "")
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


def _without_site(title: str, sites: set[str]) -> str:
    """The title less a leading or trailing part that names the site."""
    parts = _SEPARATOR.split(title)
    for at in range(2, len(parts), 2):
        if _names_site(parts[at], sites) or key("".join(parts[at:])) in sites:
            parts = parts[: at - 1]
            break
    if len(parts) > 2 and key(parts[0]) in sites:
        parts = parts[2:]
    return max("".join(parts).split(" | "), key=len).strip() or title


def _names_site(part: str, sites: set[str]) -> bool:
    name = key(part)
    return name in sites or any(len(site) > 3 and site in name and len(name) <= len(site) + 10 for site in sites)


def _headline(root: HtmlElement, declared: list[str], sites: set[str]) -> tuple[HtmlElement | None, str]:
    """The heading that is most like a declared title, and its text."""
    wanted = [Counter(words(title)) for title in declared]
    best: tuple[float, HtmlElement | None, str] = (0, None, "")
    first: tuple[HtmlElement | None, str] = (None, "")
    for tag, enough in (("h1", 0.3), ("h2", 0.8), ("h3", 0.9)):
        for heading in islice(root.iter(tag), 12):
            text = (
                text_of(heading).strip("¶#🔗 ") if tag != "h1" else text_of(heading).rstrip("¶🔗 ").removesuffix(" #")
            )
            if not 0 < len(text) <= 300 or key(text) in sites:
                continue
            likeness = max((_likeness(Counter(words(text)), title) for title in wanted), default=0)
            if likeness >= enough and likeness > best[0]:
                best = (likeness, heading, text)
            if tag == "h1" and first[0] is None:
                first = (heading, text)
        if best[0] >= 0.6:
            break
    if best[1] is not None:
        return best[1], best[2]
    return first[0], first[1] if not declared or key(declared[0]) in sites else ""


def _likeness(one: Counter[str], other: Counter[str]) -> float:
    return 2 * (one & other).total() / (one.total() + other.total() or 1)


def _rest_of(window_title: str, title: str) -> str | None:
    """The last part of the window's title, when the headline is what comes before it."""
    parts = _SEPARATOR.split(window_title)
    follows = len(parts) > 2 and window_title.startswith(title) and parts[-1] not in title and ":" not in parts[-2]
    return parts[-1] if follows and len(parts[-1]) <= 50 else None
