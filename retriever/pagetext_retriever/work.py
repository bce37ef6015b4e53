"""What an extractor process is asked to do. The serving process imports this, so the extractors load late."""

from datetime import UTC, datetime

from pagetext_common import entry
from pagetext_retriever.document import Document, Kind


def read(key: str, document: Document, kind: Kind, hosts: set[str]) -> bytes:
    from pagetext_retriever.extract import pipeline

    article = pipeline.finish(pipeline.draft(document, kind))
    article.metadata.fetched_at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return entry.pack(key, article, hosts)
