"""Looks for a copy of a failed or archived page on the retrievers that stand in while its owner is down."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

import orjson

from pagetext_common import entry
from pagetext_common.article import Format, Metadata
from pagetext_common.errors import Code
from pagetext_common.exchange import Unreachable
from pagetext_common.segments import as_plain
from pagetext_frontend.lookup.ring import Ring
from pagetext_frontend.model.outcomes import Found, Outcome, Pending

_NEIGHBOURS = 2
_TIMEOUT_SECONDS = 1
_ARCHIVED = entry.ARCHIVED_MARK.encode()
_DEAD_LINK = {Code.NOT_FOUND, Code.UNREACHABLE}
_NOT_ABOUT_THE_PAGE = {Code.UNAVAILABLE, Code.INTERNAL, Code.INVALID_URL, Code.FORBIDDEN_ADDRESS}


def may_have_copy(ring: Ring, outcome: Outcome) -> bool:
    """Whether a neighbour may hold something better: than a failure, a web archive's copy or a wait for one."""
    if len(ring.members) == 1:
        return False
    if isinstance(outcome, Found):
        return _ARCHIVED in outcome.hosts
    if isinstance(outcome, Pending):
        return outcome.last_error is not None and outcome.last_error.code in _DEAD_LINK
    return outcome.code not in _NOT_ABOUT_THE_PAGE


async def find_copies(ring: Ring, outcomes: Mapping[str, Outcome], wanted: tuple[Format, ...]) -> dict[str, Found]:
    """The newest copy of each page that has one, with its failure as `last_error`. One call to each retriever."""
    keys_by_member: defaultdict[str, list[str]] = defaultdict(list)
    for key in outcomes:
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
        newest = max(candidates, key=lambda copy: (not copy.metadata.archived_at, copy.metadata.fetched_at or ""))
        if isinstance(outcomes[key], Found) and newest.metadata.archived_at:
            continue
        newest.metadata.last_error = _failure_in(outcomes[key])
        found[key] = Found("stale", *entry.render(key, newest.pack(key), wanted), provisional=True)
    return found


def _failure_in(outcome: Outcome) -> dict[str, object] | None:
    if isinstance(outcome, Found):
        return Metadata.of(orjson.loads(as_plain([outcome.article]))).last_error
    failure = outcome.last_error if isinstance(outcome, Pending) else outcome
    return failure.to_fields() if failure else None
