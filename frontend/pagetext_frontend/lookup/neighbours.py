"""Looks for a copy of a failed page on the retrievers that stand in while its owner is down."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

from pagetext_common import entry
from pagetext_common.article import Format
from pagetext_common.errors import Code, Failure
from pagetext_common.exchange import Unreachable
from pagetext_frontend.lookup.ring import Ring
from pagetext_frontend.model.outcomes import Found

_NEIGHBOURS = 2
_TIMEOUT_SECONDS = 1
_NOT_ABOUT_THE_PAGE = {Code.UNAVAILABLE, Code.INTERNAL, Code.INVALID_URL, Code.FORBIDDEN_ADDRESS}


def may_have_copy(ring: Ring, failure: Failure) -> bool:
    return len(ring.members) > 1 and failure.code not in _NOT_ABOUT_THE_PAGE


async def find_copies(ring: Ring, failures: Mapping[str, Failure], wanted: tuple[Format, ...]) -> dict[str, Found]:
    """The newest copy of each page that has one, with its failure as `last_error`. One call to each retriever."""
    keys_by_member: defaultdict[str, list[str]] = defaultdict(list)
    for key in failures:
        for member in ring.neighbours(key, _NEIGHBOURS):
            if member.up:
                keys_by_member[member.name].append(key)
    copies: defaultdict[str, list[entry.Opened]] = defaultdict(list)

    async def collect(name: str, keys: list[str]) -> None:
        # A neighbour is not marked down for this: it may only be of a release that lacks the route.
        with suppress(Unreachable, TimeoutError):
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                entries = await ring.members[name].retriever.stored(keys)
            for key, stored in zip(keys, entries, strict=True):
                if stored and entry.is_whole(key, stored):
                    copies[key].append(entry.unpack(stored))

    await asyncio.gather(*(collect(name, keys) for name, keys in keys_by_member.items()))
    found = {}
    for key, candidates in copies.items():
        newest = max(candidates, key=lambda copy: copy.metadata.fetched_at or "")
        newest.metadata.last_error = failures[key].to_fields()
        found[key] = Found("stale", *entry.render(key, newest.pack(key), wanted), provisional=True)
    return found
