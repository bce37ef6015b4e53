"""The vocabulary as the serving process uses it. Extractors choose the tags of new articles."""

import asyncio
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from zlib import crc32

from pagetext_common import entry
from pagetext_common.urls import digest
from pagetext_retriever.model.records import Record
from pagetext_retriever.tags.vocabulary import Vocabulary

_VOTING_FILES = ("words.npz", "words.py", "votes.py")


class Tagger:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.packed = pickle.dumps(vocabulary.tags)
        """For `votes.choose`. As bytes, it is cheap to send along with every task."""
        checksums = [crc32(Path(__file__).with_name(name).read_bytes()) for name in _VOTING_FILES]
        self.version = digest(repr([vocabulary.tags, checksums]))[:16]
        """Changes with anything that could make an article get other ids."""
        self._thread = ThreadPoolExecutor(1)

    async def retagged(self, record: Record) -> Record:
        """A stored article, with ids chosen again if their version is old. It never waits for an extractor."""
        if record.tagged_by == self.version:
            return record
        ids = await asyncio.get_running_loop().run_in_executor(self._thread, self._choose, record.payload)
        return replace(record, tag_ids=ids, tagged_by=self.version)

    def _choose(self, payload: bytes) -> list[str]:
        from pagetext_retriever.tags.votes import CHARACTERS, choose  # 28 MB that only a changed vocabulary needs.

        opened = entry.unpack(payload)
        return [choice.id for choice in choose(self.packed, opened.metadata, opened.text_start(CHARACTERS))]
