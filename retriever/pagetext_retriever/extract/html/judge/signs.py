"""What the judge knows of a page, beside its chosen text. Most is worked out only if the text is short."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from pagetext_common.article import Metadata
from pagetext_retriever.extract.html.declared import Declared
from pagetext_retriever.extract.html.index import Index
from pagetext_retriever.extract.html.judge.framesets import main_frame
from pagetext_retriever.extract.html.metadata import Head
from pagetext_retriever.extract.html.metadata.text import key, text_of

_TITLE_PARTS = re.compile(r"\s[-–—·•»/]\s|::|[|｜‹]")
_MOUNT = re.compile(
    r"""<(?:div|main)[^<>]{0,200}\bid=["']?(?:root|app|__next|__nuxt|___gatsby|svelte|mount|main|content|application|(?:react|vue|app)[-_]\w+)\b[^<>]{0,200}>\s*</|<app-root"""
)
_SCRIPT = re.compile(r"<script\b(?![^<>]{0,200}ld\+json)", re.IGNORECASE)


@dataclass
class Signs:
    """Make it before the tree is repaired."""

    source: str
    index: Index
    base: str
    head: Head
    metadata: Metadata
    declared: Declared
    refresh_header: str | None
    visited: Sequence[str]
    """The addresses that led here, from the one that was asked for."""

    def __post_init__(self) -> None:
        headings = (heading for tag in ("h1", "h2") for heading in self.index.tagged(tag)[:3])
        # A heading that is a link is a masthead or a teaser.
        heading = next((each for each in headings if each.find("a") is None), None)
        self.headline = "" if heading is None else text_of(heading)[:300]
        self.in_article = heading is not None and next(heading.iterancestors("article"), None) is not None
        self.frame = main_frame(self.index, self.base)
        # One inside noscript is for browsers without scripts, and mostly leads to a page that complains of that.
        self.refreshes = {
            meta.get("content", ""): next(meta.iterancestors("noscript"), None) is None
            for meta in self.index.having("http-equiv")[:20]
            if meta.get("http-equiv", "").strip().lower() == "refresh"
        }

    @cached_property
    def names(self) -> list[str]:
        """Its headline and the parts of its title, but not the site's name, which may be anything."""
        parts, site = _TITLE_PARTS.split(self.head.title[:300])[:4], key(self.metadata.site_name or "")
        return [self.headline, *(parts[:1] if self.headline and key(self.headline) == key(parts[0]) != site else parts)]

    @cached_property
    def opening(self) -> str:
        """The start of all that the page shows, chosen or not."""
        body = self.index.first("body")
        pieces = () if body is None else islice(filter(str.strip, body.itertext()), 300)
        return " ".join(piece[:500] for piece in pieces)[:4000]

    @cached_property
    def has_scripts(self) -> bool:
        return _SCRIPT.search(self.source) is not None

    @cached_property
    def has_mount(self) -> bool:
        """Whether the page has an empty element for a script to draw it in."""
        return _MOUNT.search(self.source) is not None

    @property
    def is_unindexed(self) -> bool:
        return any("noindex" in rule for rule in self.head.meta("robots"))
