"""Deleting the objects that a purge covers."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from pagetext_common.exchange import Purge
from pagetext_common.urls import digest, host_of
from pagetext_retriever.objects import layout
from pagetext_retriever.objects.bucket import Bucket
from pagetext_retriever.store.purges import Purges
from pagetext_retriever.store.rows import BAD_ROW, peek_record

_AT_ONCE = 16


async def delete_objects(bucket: Bucket, purge: Purge, purges: Purges) -> int:
    """Gives the number of pages. Raises ObjectFault."""
    keys: set[str] = set()

    async def delete(paths: Sequence[str]) -> None:
        await bucket.delete(paths)
        keys.update(map(layout.key_at, paths))

    async def delete_covered(paths: Sequence[str]) -> bool:
        """Says whether a copy is left that was read after the purge."""
        has_later = False
        for start in range(0, len(paths), _AT_ONCE):
            covered, some = [], paths[start : start + _AT_ONCE]
            for path, found in zip(some, await asyncio.gather(*map(bucket.get, some)), strict=True):
                key, is_covered = layout.key_at(path), found is not None
                with suppress(*BAD_ROW):
                    record = peek_record(key, layout.unpack(key, found.content if found else b"").value)[1]
                    is_covered = purges.covers(key, record)
                    has_later |= purge.token in record.purges
                covered += [path] * is_covered
            await delete(covered)
        return has_later

    async def delete_from_page(page: str) -> bool:
        return await delete_covered(
            [page, *[path async for some in bucket.list(layout.copies_of(page)) for path in some]]
        )

    if purge.url:
        await delete_from_page(layout.page_path(host_of(purge.url), digest(purge.url)))
    else:
        async for paths in bucket.list(layout.pages_of(purge.host)):
            await delete([path for path in paths if not layout.may_outlast_a_purge(path)])
            await delete_covered(list(filter(layout.may_outlast_a_purge, paths)))
    async for links in bucket.list(layout.links_of(purge.host or digest(purge.url))):
        for start in range(0, len(links), _AT_ONCE):
            some = links[start : start + _AT_ONCE]
            are_needed = await asyncio.gather(*(delete_from_page(layout.linked_page(link)) for link in some))
            await bucket.delete([link for link, is_needed in zip(some, are_needed, strict=True) if not is_needed])
    return len(keys)
