"""Deleting the objects that a purge covers."""

import asyncio
from contextlib import suppress

from pagetext_common.exchange import Purge
from pagetext_common.urls import digest, host_of, is_within
from pagetext_retriever.objects import layout
from pagetext_retriever.objects.bucket import Bucket
from pagetext_retriever.store.rows import BAD_ROW, peek_record

_AT_ONCE = 16


async def delete_objects(bucket: Bucket, purge: Purge) -> int:
    """Gives the number of pages. Raises ObjectFault."""
    keys: set[str] = set()

    async def delete(pages: list[str]) -> None:
        await bucket.delete(pages)
        keys.update(map(layout.key_at, pages))

    if purge.url:
        await delete(await _covered(bucket, purge, [layout.page_path(host_of(purge.url), digest(purge.url))]))
    else:
        async for paths in bucket.list(layout.pages_of(purge.host)):
            await delete(list(paths))
    async for links in bucket.list(layout.links_of(purge.host or digest(purge.url))):
        for start in range(0, len(links), _AT_ONCE):
            await delete(await _covered(bucket, purge, list(map(layout.linked_page, links[start : start + _AT_ONCE]))))
        await bucket.delete(links)
    return len(keys)


async def _covered(bucket: Bucket, purge: Purge, paths: list[str]) -> list[str]:
    """A link may be older than its page, which no longer leads that way."""
    covered = []
    for path, found in zip(paths, await asyncio.gather(*map(bucket.get, paths)), strict=True):
        if found:
            key, is_covered = layout.key_at(path), True
            with suppress(*BAD_ROW):
                record = peek_record(key, layout.unpack(key, found.content).value)[1]
                by_host = any(is_within(host, [purge.host]) for host in record.hosts)
                is_covered = by_host or digest(purge.url) in (key, *record.addresses)
            covered += [path] * is_covered
    return covered
