"""What stands at a dead link that still answers 200: a parked domain, a notice of deletion, or other stories."""

import re

from pagetext_common.urls import host_of
from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.declared import PageKind
from pagetext_retriever.extract.html.judge.addresses import Address, lost_story
from pagetext_retriever.extract.html.judge.listings import count_teasers
from pagetext_retriever.extract.html.judge.notices import BROKER, DELETED, MISSING, PARKED
from pagetext_retriever.extract.html.judge.signs import Signs
from pagetext_retriever.extract.html.metadata.text import key, words

_DOMAIN = re.compile(r"(?<![\w.@-])(?:[a-z0-9-]{1,63}\.){1,4}[a-z]{2,24}(?![a-z0-9-])", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|nicht|pas|no|non|niet|não|nie|не) (?=\w)", re.IGNORECASE)
_LONGEST_PARKED, _LONGEST_DELETED, _SHORT = 8000, 600, 1000


def is_parked(signs: Signs, text: str) -> bool:
    """A report on a domain's sale has the same words. But it speaks of another domain, under a headline of its own."""
    if len(text) > _LONGEST_PARKED:
        return False
    names = [name.strip() for name in signs.names if name.strip()]
    if len(text) > _SHORT and not any(_DOMAIN.search(name) or PARKED.touches(name) for name in (*names, text[:200])):
        return False
    bare = [name for name in names if _DOMAIN.fullmatch(name)]
    own = {name.lower().removeprefix("www.") for name in (*bare, host_of(signs.metadata.url))}
    shown = _as_own(f"{text[:3000]}\n{text[3000:][-1000:]}\n{signs.opening}", own)
    is_named = any(PARKED.names(_DOMAIN.sub(" this domain ", name)) and not _DENIAL.search(name) for name in names)
    offers, is_marked = PARKED.said_in(shown), PARKED.marks(signs.source)
    if not (is_named or offers or is_marked):
        return False
    lines = [line for line in text.split("\n") if line != signs.headline]
    points = 2.0 * is_named + min(offers + 1, 3) * bool(offers) + min(BROKER.said_in(shown), 3) + 3 * is_marked
    points += 1.5 * any(PARKED.said_in(_as_own(line[:70], own)) for line in lines[:3])
    headline = signs.headline
    if len(key(headline)) > 12 and " " in headline and not (_DOMAIN.search(headline) or PARKED.names(headline)):
        points -= 0 if BROKER.said_in(headline) else 3 if key(headline) in key(signs.head.title) else 1
    elif bare or not names or len(text) < 200:
        points += 1.5
    off_topic = sum(len(line) for line in lines if not PARKED.touches(line))
    is_story = signs.declared.is_article or signs.declared.is_listing is False
    return points - min(off_topic / 500, 1.5) - signs.in_article - 1.5 * is_story >= 3


def _as_own(text: str, own: set[str]) -> str:
    """With "this domain" for the site's name. A denial is drawn out, so that no phrase reaches across it."""
    text = _DOMAIN.sub(lambda name: " this domain " if name[0].lower().removeprefix("www.") in own else name[0], text)
    return _DENIAL.sub("not " * 5, text)


def is_deleted(signs: Signs, body: Body) -> bool:
    """The story's headline, byline and date may still stand above the notice."""
    if len(body.text) > _LONGEST_DELETED:
        return False
    lines = [] if body.is_outskirts else [line for line in body.text.splitlines() if line != signs.headline]
    said = [line for line in lines if len(line) < 250 and DELETED.said_in(line[:80])]
    others = (line for line in lines if line not in said and not (DELETED.touches(line) or MISSING.touches(line)))
    if sum(map(len, others)) > 60:
        return False
    heading = signs.headline if lines or body.has_media else signs.opening[:500]
    return bool(said or DELETED.said_in(heading) or any(map(DELETED.names, signs.names)))


def replaces_story(signs: Signs, text: str) -> bool:
    """Whether a story's address led here, and this is a front page or a list of other stories."""
    url = signs.metadata.url
    if not (story := lost_story([*signs.visited, url])):
        return False
    # A story may move to a site of its own.
    if len(story.slug) > 1 and len(set(story.slug) & set(words(signs.metadata.title or ""))) >= 0.75 * len(story.slug):
        return False
    here = Address(url)
    if here.is_front or (here.is_list and not text):
        return True
    declared = signs.declared
    if not here.is_list and (declared.is_listing is False or declared.kind is not PageKind.UNKNOWN):
        return False
    # A blog's list may hold whole posts.
    teasers, own = count_teasers(signs, text, 20_000) if here.is_list else count_teasers(signs, text)
    if own > (300 if signs.in_article else max(len(text) * 2 / 3, 1500)):
        return False
    if here.is_list:
        return teasers > 1 or bool(declared.is_listing) or (len(text) < 300 and not signs.in_article)
    return teasers > 2 and own < (1 if signs.in_article else max(len(text) / 3, 150))
