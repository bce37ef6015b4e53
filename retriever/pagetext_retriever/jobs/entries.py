"""Copies into an article's entry what its record says, since a frontend gets the entry alone."""

from dataclasses import fields, replace

from pagetext_common import entry
from pagetext_common.article import Metadata
from pagetext_common.listing import Listing, PageFlag, with_flags
from pagetext_common.markup import listing_of
from pagetext_common.urls import digest
from pagetext_retriever.model.kinds import KINDS
from pagetext_retriever.model.records import Record
from pagetext_retriever.store.usage import is_gone
from pagetext_retriever.tags.tagger import Tagger


class Entries:
    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        names = [*(each.name for each in fields(Metadata)), *Listing._fields]
        self._version = digest(repr([tagger.vocabulary.digest, names]))[:16]

    def written(self, key: str, record: Record) -> Record:
        """With an entry that has this key's checksum, today's fields, its pictures and tags, and the last error."""
        if not _has_entry(record):
            return record
        opened = entry.unpack(record.payload)
        flags = PageFlag.PRIVATE * record.is_private | PageFlag.GONE * is_gone(record)
        opened = opened._replace(hosts=record.hosts, pictures=with_flags(_pictures(opened, record), flags))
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


def _pictures(opened: entry.Opened, record: Record) -> bytes:
    """An entry from before 0.4 has no list, so that is derived from its markup."""
    about = opened.metadata
    packed = opened.pictures or listing_of(about.url, about.image, opened.body("html"), opened.body("markdown")).pack()
    return Listing.unpack(packed)._replace(archived_at=record.archived_at).pack() if record.archived_at else packed


def _has_entry(record: Record) -> bool:
    return bool(record.payload) and KINDS[record.kind].is_article
