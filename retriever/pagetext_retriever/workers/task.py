"""The one task of an extractor process. The serving process imports this, so the extractors load late."""

import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

import orjson

from pagetext_common import entry
from pagetext_common.article import Article, Metadata
from pagetext_common.errors import PageError
from pagetext_common.feed import Feed
from pagetext_common.urls import host_of
from pagetext_retriever.extract.draft import Draft, Shell
from pagetext_retriever.model.document import Document, Kind, Redirect, Rendering
from pagetext_retriever.site_rules import Rule

_MOST_PAGES = 10


@dataclass(frozen=True, slots=True)
class Thin:
    """A page that should go to the browser, and how much text it gives without."""

    characters: int


@dataclass(frozen=True, slots=True)
class Task:
    key: str
    document: Document | None
    """None if the page that `so_far` asked for could not be had."""
    rule: Rule
    so_far: Draft | None = None
    visited: Collection[str] = ()
    """The addresses of this visit. With none the document is a client's own, and leads nowhere."""
    rendering: Rendering | Literal["measure"] = "never"
    """With `measure`, any document comes back as Thin."""
    stored_feed: bytes = b""
    """The entry that a feed's new copy will replace."""

    @property
    def kind(self) -> Kind:
        return (self.document and self.document.kind) or "html"

    def __call__(self) -> bytes | Draft | Redirect | Thin:
        """The finished entry where it can, so that a usual page costs one trip. The others ask for another fetch."""
        from pagetext_retriever.extract.finish.article import finish

        if self.kind == "feed":
            return self._feed()
        page = self._page()
        if isinstance(page, Thin):
            return page
        draft = self._joined(page)
        if draft.moved_to:
            return Redirect(draft.moved_to)
        if draft.next_page and draft.next_page.url in self.visited and self.document:
            draft.next_page = None
        if self.visited and (draft.single_page or (draft.next_page and draft.metadata.page_count < _MOST_PAGES)):
            return draft
        draft.metadata.incomplete |= draft.next_page is not None
        article = finish(draft)
        article.metadata.fetched_at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return entry.pack(self.key, article, set(map(host_of, self.visited)))

    def _feed(self) -> bytes | Redirect:
        from pagetext_retriever.extract.feeds import read_feed

        assert self.document
        known = (
            Feed.from_article(entry.render(self.key, self.stored_feed, ["text"])[0]).entries if self.stored_feed else []
        )
        feed = read_feed(self.document, {each.link: each.first_seen for each in known}, time.time())
        if isinstance(feed, Redirect):
            return feed
        article = Article(Metadata(url=self.document.url), "", orjson.dumps(feed).decode(), "")
        return entry.pack(self.key, article, set(map(host_of, self.visited)))

    def _page(self) -> Draft | Thin | None:
        from pagetext_retriever.extract import pipeline

        if self.document is None:
            return None
        follows = self.so_far.next_page if self.so_far and not self.so_far.single_page else None
        try:
            page = pipeline.draft(self.document, self.rule, follows.number if follows else None)
        except PageError as error:
            if self.rendering == "measure" or (isinstance(error, Shell) and self.rendering != "never"):
                return Thin(0)
            raise
        wanted = self.rendering == "always" or (self.rendering == "if_thin" and page.is_thin)
        if self.rendering == "measure" or (wanted and self.kind == "html" and not page.moved_to):
            return Thin(page.characters)
        return page

    def _joined(self, page: Draft | None) -> Draft:
        from pagetext_retriever.extract.html import joining

        if (so_far := self.so_far) is None:
            assert page
            return page
        if so_far.single_page:
            so_far = replace(so_far, single_page=None)
            return joining.prefer_whole(so_far, page) if page else so_far
        if page and so_far.next_page:
            return joining.join(so_far, page)
        return replace(so_far, metadata=replace(so_far.metadata, incomplete=True), next_page=None)
