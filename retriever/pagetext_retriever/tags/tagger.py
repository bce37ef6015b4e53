"""Keeps an article's `auto_tags` true to the vocabulary. A record holds the ids, and its entry their names."""

from dataclasses import replace
from pathlib import Path
from zlib import crc32

from pagetext_common import entry
from pagetext_common.article import Metadata
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Record
from pagetext_retriever.tags import words
from pagetext_retriever.tags.vocabulary import Vocabulary
from pagetext_retriever.tags.votes import CHARACTERS, Ballot, Choice

_FEWEST_WORDS = 50


class Tagger:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self._ballot = vocabulary, Ballot(vocabulary.entries)
        files = (words.FILE, Path(words.__file__), Path(__file__).with_name("votes.py"))
        self._version = digest(repr([vocabulary.entries, *(crc32(file.read_bytes()) for file in files)]))[:16]
        self._naming = self._version + vocabulary.digest[:16]

    def choose(self, metadata: Metadata, text: str) -> list[Choice]:
        return (
            self._ballot.choose(metadata.title or "", text, metadata.tags)
            if metadata.word_count >= _FEWEST_WORDS
            else []
        )

    def tagged(self, key: str, record: Record, moved: bool = False) -> Record:
        """The same object if nothing has changed. The text is read only if the entries' words have.

        A record that has `moved` to other addresses is named again, since `remove_from` goes by them.
        """
        if (record.tagged_by == self._naming and not moved) or record.is_feed or not record.payload:
            return record
        opened, ids = entry.unpack(record.payload), record.tag_ids
        if not record.tagged_by.startswith(self._version):
            ids = [choice.id for choice in self.choose(opened.metadata, opened.text_start(CHARACTERS))]
        opened.metadata.auto_tags = self.vocabulary.names(ids, {digest(key), *record.addresses})
        return replace(record, payload=opened.pack(key), tag_ids=ids, tagged_by=self._naming)
