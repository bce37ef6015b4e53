"""What a page declares itself to be, and its parts, from its JSON-LD, microdata and Open Graph tags."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from typing import Self

from lxml.html import HtmlElement

from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.metadata.head import Head
from pagetext_retriever.extract.html.metadata.items import Items
from pagetext_retriever.extract.html.metadata.linked import LinkedData, kind_of


class PageKind(Enum):
    """A page that declares several is the first of them."""

    LIVE_BLOG = auto()
    RECIPE = auto()
    QUESTION = auto()
    THREAD = auto()
    EPISODE = auto()
    HOW_TO = auto()
    ARTICLE = auto()
    FAQ = auto()
    VIDEO = auto()
    UNKNOWN = auto()


_KINDS = {
    "liveblogposting": PageKind.LIVE_BLOG,
    "recipe": PageKind.RECIPE,
    "qapage": PageKind.QUESTION,
    "discussionforumposting": PageKind.THREAD,
    "podcastepisode": PageKind.EPISODE,
    "radioepisode": PageKind.EPISODE,
    "howto": PageKind.HOW_TO,
    "faqpage": PageKind.FAQ,
    "videoobject": PageKind.VIDEO,
}
_BESIDE = ("aside", "nav", "footer")
_EPISODES = "podcastepisode radioepisode"
_PLAYER_TAGS = "og:video:secure_url og:video:url og:video twitter:player embedurl"
_AUDIO_TAGS = "og:audio:secure_url og:audio:url og:audio"
_AUDIO_FILE = re.compile(r"[^?#\s\"]+\.(?:mp3|m4a|aac|ogg|oga|opus|wav|flac)(?:[?#].*)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Declared:
    """Each part is its plain text."""

    kind: PageKind = PageKind.UNKNOWN
    ingredients: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    """Of a list of frequent questions, each followed by its answer."""
    answers: tuple[str, ...] = ()
    updates: tuple[str, ...] = ()
    posts: tuple[str, ...] = ()
    """A thread's opening post and its replies."""
    comments: tuple[str, ...] = ()
    """Of a page that is not a thread."""
    audio: str = ""
    """The address of the page's own recording, which may be relative."""
    players: tuple[str, ...] = ()
    """Addresses at which the page's video or episode may play, if that is its subject."""
    notes: str = ""
    """The description of that video or episode."""
    article_body: str = ""
    is_article: bool = False
    """By its Open Graph type, which many pages of other kinds have too."""
    is_free: bool | None = None
    is_listing: bool | None = None
    """Whether its pages list goods, results or posts, and so are not one text."""

    @classmethod
    def of(cls, index: Index, source: str, head: Head, linked: LinkedData) -> Self:
        items = Items(index, linked)
        shared_as = next(head.meta("og:type"), "").lower()
        kinds = {_kind(name) for name in items.types}
        if "question" in items.types and PageKind.FAQ not in kinds:
            kinds.add(PageKind.QUESTION)
        if shared_as == "article":
            kinds.discard(PageKind.VIDEO)
        if shared_as.startswith("video") or "player" in head.meta("twitter:card"):
            kinds.add(PageKind.VIDEO)
        kind = next((kind for kind in PageKind if kind in kinds), PageKind.UNKNOWN)
        replies = items.texts("discussionforumposting article newsarticle blogposting", "comment")
        opening = items.texts("discussionforumposting", "articleBody text")
        is_thread = kind in (PageKind.THREAD, PageKind.QUESTION)
        plays = not kinds.isdisjoint((PageKind.VIDEO, PageKind.EPISODE))
        return cls(
            kind,
            ingredients=items.texts("recipe", "recipeIngredient ingredients"),
            steps=items.texts("recipe", "recipeInstructions") or items.texts("howto", "step"),
            questions=items.texts("faqpage", "mainEntity"),
            answers=items.texts("question", "acceptedAnswer suggestedAnswer") if kind is PageKind.QUESTION else (),
            updates=items.texts("liveblogposting", "liveBlogUpdate"),
            posts=opening + replies if is_thread else (),
            comments=() if is_thread else replies,
            audio=_audio(index, source, items, head, kind),
            players=(*head.addresses(_PLAYER_TAGS), *items.addresses("videoobject", "embedUrl contentUrl")) * plays,
            notes=next(iter(items.texts(f"{_EPISODES} videoobject", "description")), "") if plays else "",
            article_body=linked.article_body or "",
            is_listing=_is_listing(linked),
            is_article=shared_as == "article",
            is_free=False
            if linked.is_free is None and "locked" in head.meta("article:content_tier")
            else linked.is_free,
        )


def _kind(name: str) -> PageKind:
    return _KINDS.get(name, PageKind.ARTICLE if name.endswith(("article", "blogposting")) else PageKind.UNKNOWN)


def _is_listing(linked: LinkedData) -> bool | None:
    subjects = " ".join(map(kind_of, linked.subjects))
    if re.search(r"collectionpage|searchresults|forum|qapage", subjects):
        return True
    if re.search(r"article|posting|review", subjects):
        return False
    return any(re.search(r"itemlist|product|offer", kind_of(node)) for node in linked.nodes) or None


def _audio(index: Index, source: str, items: Items, head: Head, kind: PageKind) -> str:
    """What the head declares, or else the only recording that the page plays or links to."""
    stated = [*items.addresses(_EPISODES, "associatedMedia audio contentUrl"), *head.addresses(_AUDIO_TAGS)]
    likely = [*items.addresses("audioobject", "contentUrl"), *head.addresses("twitter:player:stream")]
    if file := next(filter(_AUDIO_FILE.fullmatch, [*stated, *likely, *head.links("enclosure")]), None):
        return file
    found = [(each, _first_source(each)) for each in index.tagged("audio")[:20]]
    if not found and kind in (PageKind.EPISODE, PageKind.UNKNOWN) and ".mp3" in source:
        found = [(each, value) for each in index.elements for value in each.values() if ".mp3" in value][:20]
    own = (file for each, file in found if next(each.iterancestors(*_BESIDE), None) is None)
    files = list(filter(_AUDIO_FILE.fullmatch, own))
    is_only = len({file.partition("?")[0] for file in files}) == 1
    return next(iter(files if files and (is_only or kind is PageKind.EPISODE) else stated), "")


def _first_source(player: HtmlElement) -> str:
    return next(filter(None, (part.get("src") for part in islice(player.iter("audio", "source"), 5))), "")
