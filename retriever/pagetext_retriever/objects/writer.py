"""Writes one row to the object store, unless the object that is there is the better copy."""

from contextlib import suppress

from pagetext_common.urls import host_of
from pagetext_retriever.model.records import Record
from pagetext_retriever.objects import layout
from pagetext_retriever.objects.bucket import Bucket, Conflict, StoredObject
from pagetext_retriever.policy.decision import replaces_object
from pagetext_retriever.store.copies import RawRow
from pagetext_retriever.store.purges import DatedPurges
from pagetext_retriever.store.rows import BAD_ROW, peek_record

_MOST_CONFLICTS = 3


class Writer:
    def __init__(self, bucket: Bucket, purges: DatedPurges, keep_snapshots: bool) -> None:
        self._bucket, self._purges, self._keep_snapshots = bucket, purges, keep_snapshots

    async def write(self, row: RawRow, is_new: bool) -> bool:
        """False if the object is better. `is_new`: there was none a moment ago. Raises ObjectFault or Conflict."""
        url, record = peek_record(row.key, row.value)
        # A row of 0.2 does not say which of its hosts is its own, so it is written under each.
        homes = [host_of(url)] if url else record.hosts
        names = {*record.hosts, *record.addresses, row.key} - ({*homes, row.key} if len(homes) == 1 else set())
        is_kept = True
        for path in (layout.page_path(host, row.key) for host in homes):
            for name in names:  # First, so that a purge can find every object.
                await self._bucket.put(layout.link_path(name, path))
            is_kept &= await self._write_at(path, row, url, record, is_new)
        return is_kept

    async def _write_at(self, path: str, row: RawRow, url: str | None, record: Record, is_new: bool) -> bool:
        for _ in range(_MOST_CONFLICTS):
            old, content = None if is_new else await self._bucket.get(path), row
            if other := old and self._read(row.key, url, old):
                if other[1].payload != record.payload and not replaces_object(other[1], record):
                    return False
                content = row._replace(snapshot=row.snapshot or other[0].snapshot)
            packed = layout.pack(content if self._keep_snapshots else row._replace(snapshot=b""))
            try:
                if not old or old.content != packed:
                    await self._bucket.replace(path, packed, old)
                return True
            except Conflict:
                is_new = False
        raise Conflict

    def _read(self, key: str, url: str | None, old: StoredObject) -> tuple[RawRow, Record] | None:
        """None if it is damaged or purged."""
        with suppress(*BAD_ROW):
            row = layout.unpack(key, old.content)
            record = peek_record(key, row.value, url)[1]
            return None if self._purges.covers(key, record) else (row, record)
        return None
