"""An article's pages as one."""

from dataclasses import replace
from html import escape
from statistics import fmean

from lxml.html import HtmlElement, tostring

from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.extract.html.metadata.text import key, words
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.word_count import count_words

# A shorter block may recur by right in the middle of a page, as "Ingredients" does.
_UNIQUE_CHARACTERS = 80


def join(so_far: Draft, page: Draft) -> Draft:
    """The draft with its next page added. It ends where that page proves to be another story, or the same page."""
    link, metadata = so_far.next_page, so_far.metadata
    redirected = link is None or _stem(page.metadata.url) != _stem(link.url)
    if page.moved_to or page.metadata.kind != "html" or not page.html:
        return replace(so_far, metadata=replace(metadata, incomplete=True), next_page=None)
    if not ((link and link.sure and not redirected) or _is_same_story(so_far, page)):
        return replace(so_far, metadata=replace(metadata, incomplete=redirected), next_page=None)
    if not (fresh := _without_repeats(page.html, so_far.html)):
        return replace(so_far, metadata=replace(metadata, incomplete=redirected), next_page=None)
    heading = "" if _is_same_story(so_far, page) else f"<h2>{escape(page.metadata.title or '')}</h2>"
    joined = replace(metadata, page_count=metadata.page_count + 1, paywalled=page.metadata.paywalled)
    joined.confidence = _mean_confidence([(metadata.confidence, so_far.html), (page.metadata.confidence, fresh)])
    policies = {**page.referrer_policies, **so_far.referrer_policies}
    return Draft(joined, so_far.html + heading + fresh, page.next_page, referrer_policies=policies)


def prefer_whole(first: Draft, whole: Draft) -> Draft:
    """The one-page view's text, unless it has less. Such views are often bare, so the first page's metadata stays."""
    if _length(whole.html) < _length(first.html) or not whole.html:
        return first
    own = whole.metadata
    metadata = replace(first.metadata, kind=own.kind, page_count=own.page_count, paywalled=own.paywalled)
    return Draft(replace(metadata, confidence=own.confidence), whole.html, referrer_policies=whole.referrer_policies)


def _mean_confidence(pages: list[tuple[float | None, str]]) -> float | None:
    """Each page's counts by the words of its HTML."""
    known = [(share, count_words(_text(html)) or 1) for share, html in pages if share is not None]
    return round(fmean(*zip(*known, strict=True)), 2) if known else None


def _stem(url: str) -> str:
    return url.partition("://")[2].rstrip("/")


def _is_same_story(first: Draft, later: Draft) -> bool:
    one, other = first.metadata, later.metadata
    if not other.title or (other.canonical_url and other.canonical_url in (one.url, one.canonical_url)):
        return True
    # A later page adds its number or its own heading to the headline. The next story changes words in it.
    return set(words(one.title or "")) - {"1", "page"} <= set(words(other.title)) or (
        len(key(one.title or "")) > 5 and key(one.title or "") in key(other.title)
    )


def _without_repeats(html: str, earlier: str) -> str:
    seen = set(map(_identity, _blocks(earlier)))
    blocks = _blocks(html)
    identities = list(map(_identity, blocks))
    new = [at for at, identity in enumerate(identities) if identity not in seen]
    if not new:
        return ""
    kept = (
        block
        for block, identity in list(zip(blocks, identities, strict=True))[new[0] : new[-1] + 1]
        if identity not in seen or block.tag == "pre" or (len(identity[0]) < _UNIQUE_CHARACTERS and not identity[1])
    )
    return "".join(tostring(block, encoding="unicode") for block in kept)


def _blocks(html: str) -> list[HtmlElement]:
    return parse(f"<body>{html}").findall("body/*")


def _identity(block: HtmlElement) -> tuple[str, tuple[str | None, ...]]:
    sources = tuple(media.get("src") for media in block.iter("img", "iframe", "video", "audio", "source"))
    return " ".join(block.text_content().split()), sources


def _text(html: str) -> str:
    return "\n".join(block.text_content() for block in _blocks(html))


def _length(html: str) -> int:
    return sum(len(_identity(block)[0]) for block in _blocks(html))
