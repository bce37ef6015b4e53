"""The one task of an extractor process. The serving process imports this, so the extractors load late."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from pagetext_common import entry
from pagetext_common.urls import host_of
from pagetext_retriever.document import Document, Kind, Redirect
from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.site_rules import Rule

_MOST_PAGES = 10


@dataclass(frozen=True, slots=True)
class Task:
    key: str
    document: Document | None
    """None if the page that `so_far` asked for could not be had."""
    rule: Rule
    so_far: Draft | None = None
    visited: Collection[str] = ()
    """The addresses of this visit. With none the document is a client's own, and leads nowhere."""

    @property
    def kind(self) -> Kind:
        return (self.document and self.document.kind) or "html"

    def __call__(self) -> bytes | Draft | Redirect:
        """The finished entry where it can, so that a usual page costs one trip. The others ask for another fetch."""
        from pagetext_retriever.extract.finish.article import finish

        draft = self._draft()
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

    def _draft(self) -> Draft:
        from pagetext_retriever.extract import pipeline
        from pagetext_retriever.extract.html import joining

        so_far, document = self.so_far, self.document
        if so_far is None:
            assert document
            return pipeline.draft(document, self.rule)
        if so_far.single_page:
            so_far = replace(so_far, single_page=None)
            return joining.prefer_whole(so_far, pipeline.draft(document, self.rule)) if document else so_far
        if document and so_far.next_page:
            return joining.join(so_far, pipeline.draft(document, self.rule, so_far.next_page.number))
        return replace(so_far, metadata=replace(so_far.metadata, incomplete=True), next_page=None)
