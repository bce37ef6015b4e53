"""A stored picture as a frontend gets it: first its outline, and then its bytes piece by piece."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from cachetools import TTLCache

from pagetext_common import envelope
from pagetext_common.entry import DamagedEntry
from pagetext_common.picture import PIECE_BYTES, Outline
from pagetext_common.tasks import spawn
from pagetext_common.urls import digest
from pagetext_retriever.jobs.sharing import Find
from pagetext_retriever.model.records import Record
from pagetext_retriever.store.access import Store, StoreFault

# They expire, so that the store still sees which pictures are in use.
_MOST_KEPT, _KEPT_SECONDS = 2000, 60


class Outlines:
    def __init__(self, store: Store, find: Find) -> None:
        self._store, self._find = store, find
        self._reading: dict[str, asyncio.Task[Record | StoreFault | None]] = {}
        self._kept: TTLCache[str, Record] = TTLCache(_MOST_KEPT, _KEPT_SECONDS)
        self._changes = 0

    async def find(self, key: str) -> Record | None:
        """The payload is an envelope that holds the outline, so the record must not be stored. Raises StoreFault."""
        return await self._from_start(key) or _outlined(key, await self._whole(key))

    async def stored(self, key: str) -> Record | None:
        """As `find`, but not from the object store."""
        return await self._from_start(key) or _outlined(key, await self._store.get(key))

    async def piece(self, key: str, revision: str, left: int) -> bytes | None:
        with suppress(StoreFault):
            if piece := await self._store.piece(key, revision, left, PIECE_BYTES):
                return piece
        with suppress(StoreFault):
            if (record := await self._whole(key)) and envelope.revision(record.payload) == revision:
                return bytes(memoryview(record.payload)[-left:][:PIECE_BYTES])
        return None

    def forget(self, digests: Collection[str] | None) -> None:
        """Is told which rows have changed or gone. None is all."""
        self._changes += 1
        for name in list(self._kept) if digests is None else digests:
            self._kept.pop(name, None)

    async def _from_start(self, key: str) -> Record | None:
        record, changes = self._kept.get(name := digest(key)), self._changes
        with suppress(StoreFault, DamagedEntry):
            if not record and (start := await self._store.start(key)):
                record = _outlined(key, start.record, start.length)
                if record and changes == self._changes:
                    self._kept[name] = record
        return record

    async def _whole(self, key: str) -> Record | None:
        """From the object store, a damaged file, or what a full disk left in memory. Readers share one copy."""

        async def read() -> Record | StoreFault | None:
            try:
                return await self._find(key)
            except StoreFault as fault:
                return fault
            finally:
                del self._reading[key]

        if key not in self._reading:
            self._reading[key] = spawn(read())
        if isinstance(found := await asyncio.shield(self._reading[key]), StoreFault):
            raise found
        return found


def _outlined(key: str, record: Record | None, length: int = 0) -> Record | None:
    if not (record and record.payload):
        return record
    return replace(record, payload=Outline.packed(key, record.payload, length or len(record.payload)))
