"""What an extractor process is asked to do. The serving process imports this, so the extractors load late.

A task gives the finished entry where it can, so that a usual page costs one trip. A draft asks for another fetch.
"""

from datetime import UTC, datetime

from pagetext_common import entry
from pagetext_common.errors import Code, PageError
from pagetext_retriever.document import Document, Kind
from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.site_rules import Rule


def read(document: Document, kind: Kind, rule: Rule, key: str, hosts: set[str]) -> bytes | Draft:
    from pagetext_retriever.extract import pipeline

    draft = pipeline.draft(document, kind, rule)
    return draft if draft.moved_to or draft.single_page or draft.next_page else pack(draft, key, hosts)


def read_alone(document: Document, kind: Kind, rule: Rule) -> bytes:
    from pagetext_retriever.extract import pipeline

    draft = pipeline.draft(document, kind, rule)
    if draft.moved_to:
        raise PageError(Code.NO_CONTENT, f"The document only forwards to {draft.moved_to}. Ask for that address.")
    return pack(draft, document.url, set())


def read_post(answer: bytes, url: str, key: str, hosts: set[str]) -> bytes:
    from pagetext_retriever.extract import post

    return pack(post.read_post(answer, url), key, hosts)


def read_instead(document: Document, kind: Kind, rule: Rule, first: Draft) -> Draft:
    from pagetext_retriever.extract import pipeline
    from pagetext_retriever.extract.html import joining

    return joining.prefer_whole(first, pipeline.draft(document, kind, rule))


def read_on(document: Document, kind: Kind, rule: Rule, so_far: Draft) -> Draft:
    from pagetext_retriever.extract import pipeline
    from pagetext_retriever.extract.html import joining

    number = so_far.next_page.number if so_far.next_page else None
    return joining.join(so_far, pipeline.draft(document, kind, rule, number))


def pack(draft: Draft, key: str, hosts: set[str]) -> bytes:
    from pagetext_retriever.extract.finish.article import finish

    draft.metadata.incomplete |= draft.next_page is not None
    article = finish(draft)
    article.metadata.fetched_at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return entry.pack(key, article, hosts)
