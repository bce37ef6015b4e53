"""The one task of an extractor process. The serving process imports this file, so it imports extraction late."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

from pagetext_common import entry, envelope
from pagetext_common.errors import PageError
from pagetext_common.markup import listing_of
from pagetext_common.segments import as_plain
from pagetext_common.urls import host_of
from pagetext_retriever.extract import pipeline
from pagetext_retriever.extract.draft import Draft, Reading, Shell
from pagetext_retriever.model.document import Document, Redirect, Rendering
from pagetext_retriever.model.kinds import HTML, KINDS, Kind
from pagetext_retriever.model.reader_settings import ReaderSettings
from pagetext_retriever.site_rules import Rule

_MOST_PAGES = 10


@dataclass(frozen=True, slots=True)
class Finished:
    payload: bytes
    kind: str
    revision: str
    tag_ids: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Thin:
    """A page that should go to the browser, and how much text it gives without."""

    characters: int


Extracted = Finished | Draft | Redirect | Thin


@dataclass(frozen=True, slots=True)
class Task:
    key: str
    document: Document | None
    """None if the page that `so_far` asked for could not be had."""
    rule: Rule
    so_far: Draft | None = None
    visited: Sequence[str] = ()
    """The addresses of this visit. With none, the document is a client's own, and no link of it is followed."""
    rendering: Rendering | Literal["measure"] = "never"
    """With `measure`, any document comes back as Thin."""
    previous: bytes = b""
    """The envelope that the new one will replace."""
    tags: bytes = b""
    """The vocabulary, from `Tagger.packed`. With none, no tags are chosen."""
    settings: ReaderSettings = field(default_factory=ReaderSettings)

    @property
    def kind(self) -> Kind:
        return KINDS[self.document.kind] if self.document and self.document.kind else HTML

    def with_body(self, body: bytes) -> "Task":
        return replace(self, document=self.document and replace(self.document, body=body, spool=None))

    def __call__(self) -> Extracted:
        """A usual page is finished in this one call. Any other result asks for another fetch, or for a render."""
        page = self._read()
        hosts = set(map(host_of, [*self.visited, *(self.document.via if self.document else ())]))
        if isinstance(page, bytes):
            packed = envelope.pack(self.key, page, hosts)
            return Finished(packed, self.kind.name, "" if self.kind.is_polled else envelope.revision(packed))
        if isinstance(page, Thin | Redirect):
            return page
        draft = self._joined(page)
        cut_short = self.document is not None and self.document.cut_short
        draft.metadata.incomplete |= cut_short or (self.so_far is not None and self.so_far.metadata.incomplete)
        if draft.moved_to:
            return Redirect(draft.moved_to)
        if draft.next_page and draft.next_page.url in self.visited and self.document:
            draft.next_page = None
        if self.visited and (draft.single_page or (draft.next_page and draft.metadata.page_count < _MOST_PAGES)):
            return draft
        draft.metadata.incomplete |= draft.next_page is not None
        return self._finished(draft, hosts)

    def _read(self) -> Draft | bytes | Redirect | Thin | None:
        if self.document is None:
            return None
        follows = self.so_far.next_page if self.so_far and not self.so_far.single_page else None
        number = follows.number if follows else None
        previous = as_plain([envelope.unpack(self.key, self.previous)[0]]) if self.previous else b""
        way = () if self.so_far else self.visited
        reading = Reading(self.document, self.rule, number, way, previous, self.key, self.settings)
        try:
            page = pipeline.read(reading)
        except PageError as error:
            if self.rendering == "measure" or (isinstance(error, Shell) and self.rendering != "never"):
                return Thin(0)
            raise
        if isinstance(page, Draft):
            wanted = self.rendering == "always" or (self.rendering == "if_thin" and page.is_thin)
            if self.rendering == "measure" or (wanted and self.kind is HTML and not page.moved_to):
                return Thin(page.characters)
        if isinstance(page, bytes) and self.rendering == "measure":
            return Thin(len(page))
        return page

    def _joined(self, page: Draft | None) -> Draft:
        from pagetext_retriever.extract.html.reader import continued

        draft = continued(self.so_far, page) if self.so_far else page
        assert draft
        return draft

    def _finished(self, draft: Draft, hosts: set[str]) -> Finished:
        from pagetext_retriever.extract.finish.article import finish
        from pagetext_retriever.tags.votes import choose

        article = finish(draft)
        article.metadata.fetched_at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        choices = choose(self.tags, article.metadata, article.text) if self.tags else []
        listing = listing_of(article.metadata.url, article.metadata.image, article.html, article.markdown)
        shown = {"", listing.image, *listing.urls}
        policies = {url: name for url, name in draft.referrer_policies.items() if url in shown}
        packed = entry.pack(self.key, article, hosts, listing._replace(referrer_policies=policies).pack())
        return Finished(packed, draft.kind, article.metadata.revision, [choice.id for choice in choices])
