"""Copies into an article's entry what its record says, since a frontend gets the entry alone."""

from dataclasses import fields, replace

from pagetext_common import entry
from pagetext_common.article import Metadata
from pagetext_common.picture import PRIVATE_MARK
from pagetext_common.urls import digest
from pagetext_retriever.model.kinds import KINDS
from pagetext_retriever.model.records import Record
from pagetext_retriever.tags.tagger import Tagger


class Entries:
    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._version = digest(repr([tagger.vocabulary.digest, [each.name for each in fields(Metadata)]]))[:16]

    def written(self, key: str, record: Record) -> Record:
        """With an entry that has this key's checksum, today's fields, its tags' names and the last error."""
        if not _has_entry(record):
            return record
        marks = [PRIVATE_MARK] * record.is_private
        opened = entry.unpack(record.payload)._replace(hosts=[*record.hosts, *marks])
        opened.metadata.revision = record.revision
        opened.metadata.archived_at = record.archived_at
        opened.metadata.last_error = record.last_error.to_fields() if record.last_error else None
        opened.metadata.auto_tags = self._tagger.vocabulary.names(record.tag_ids, {digest(key), *record.addresses})
        return replace(record, payload=opened.pack(key), written_by=self._version)

    def is_current(self, record: Record) -> bool:
        """False for an article that was stored under another vocabulary, or by a release with other fields."""
        return (record.tagged_by, record.written_by) == (self._tagger.version, self._version) or not _has_entry(record)

    async def updated(self, key: str, record: Record) -> Record:
        return self.written(key, await self._tagger.retagged(record))


def _has_entry(record: Record) -> bool:
    return bool(record.payload) and KINDS[record.kind].is_article
