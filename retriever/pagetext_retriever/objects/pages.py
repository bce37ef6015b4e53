"""One page's objects: writing a copy, and bringing the store and the object store to the same revisions."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pagetext_common.logs import fields
from pagetext_common.urls import digest, host_of
from pagetext_retriever.model.records import Page, Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.objects import layout
from pagetext_retriever.objects.bucket import ANSWER_SECONDS, Bucket
from pagetext_retriever.policy.revisions import merged
from pagetext_retriever.store.access import Store, Write
from pagetext_retriever.store.copies import RawRow
from pagetext_retriever.store.rows import BAD_ROW, decode_record, decode_snapshot, page_of, peek_record

log = logging.getLogger(__name__)

_MOST_CONFLICTS = 3


class _Object(NamedTuple):
    path: str
    record: Record
    snapshot: Snapshot | None


class PageObjects:
    """Each call may raise ObjectFault or StoreFault."""

    def __init__(self, bucket: Bucket, store: Store, keep_snapshots: bool) -> None:
        self._bucket, self._store, self._keep_snapshots = bucket, store, keep_snapshots

    async def write(self, row: RawRow) -> str | None:
        """Gives its URL. Only the same text can be at its path already, so the write needs no condition."""
        url, key = peek_record(row.key, row.value)[0], page_of(row.key)
        record = decode_record(row.key, row.value, url)
        # A row of 0.2 does not say which of its hosts is its own, so it is written under each.
        homes = [host_of(url)] if url else record.hosts
        names = {*record.hosts, *record.all_addresses, key} - ({*homes, key} if len(homes) == 1 else set())
        content = layout.pack(row if self._keep_snapshots else row._replace(snapshot=b""))
        for page in (layout.page_path(host, key) for host in homes):
            for name in names:  # First, so that a purge can find every object.
                await self._bucket.put(layout.link_path(name, page))
            await self._bucket.put(layout.copy_path(page, record), content)
        return url

    async def restore(self, url: str, tidy: bool = False) -> bool:
        """Adds the copies that the store lacks, and says whether the page has any objects.

        With `tidy`, it deletes those that are purged, extracted again or past the limit on revisions.
        """
        page = _path(url)
        paths, old_object = await asyncio.gather(self._list(page), self._read(url, page))
        if not (paths or old_object):
            return False
        own = {layout.copy_path(page, record) for record in await self._store.page(url) if record.payload}
        found = [old_object, *await asyncio.gather(*(self._read(url, path) for path in paths if path not in own))]
        purged = [each.path for each in found if each and self._store.purges.covers(digest(url), each.record)]
        whole = [each for each in found if each and each.path not in purged]
        kept = await self._merge(url, whole, paths)
        if tidy and kept is not None:
            wanted = {layout.copy_path(page, record) for record in kept if record.payload}
            known = {*own, *(each.path for each in whole)}
            # An object goes only once those that take its place are there.
            spare = [path for path in paths if path in known - wanted] if wanted <= set(paths) else []
            await self._bucket.delete([*purged, *spare])
        return True

    async def snapshot(self, url: str, record: Record) -> Snapshot | None:
        for path in (layout.copy_path(_path(url), record), _path(url)):
            found = await self._read(url, path)
            if found and found.snapshot and found.record.copy_id == record.copy_id:
                return found.snapshot
        return None

    async def _merge(self, url: str, objects: list[_Object], paths: Collection[str]) -> Page | None:
        """Gives the page as it is then stored, or None if it kept changing."""
        for _ in range(_MOST_CONFLICTS):
            old = await self._store.page(url)
            page = merged([*old, *(each.record for each in objects)])
            added = [each for each in objects if any(each.record is record for record in page)]
            if not added:
                return old
            snapshots = {
                each.record.copy_id: each.snapshot for each in added if each.snapshot and each.record is page[0]
            }
            # An object of 0.3 is written again as a copy, where that release cannot overwrite it.
            restored = [each.record.copy_id for each in added if layout.copy_path(_path(url), each.record) in paths]
            if stored := await self._store.commit(Write(url, old, page, snapshots, restored=restored)):
                return stored
        return None

    async def _list(self, page: str) -> list[str]:
        return [
            path async for paths in self._bucket.list(layout.copies_of(page), None, ANSWER_SECONDS) for path in paths
        ]

    async def _read(self, url: str, path: str) -> _Object | None:
        if not (found := await self._bucket.get(path, ANSWER_SECONDS)):
            return None
        try:
            row = layout.unpack(digest(url), found.content)
            record, snapshot = replace(decode_record(row.key, row.value, url), row=""), None
        except BAD_ROW:
            log.warning("an object in the object store is damaged, and is skipped", extra=fields(url, object=path))
            return None
        with suppress(*BAD_ROW):
            snapshot = decode_snapshot(row.key, row.snapshot) if self._keep_snapshots else None
        return _Object(path, record, snapshot)


def _path(url: str) -> str:
    return layout.page_path(host_of(url), digest(url))
