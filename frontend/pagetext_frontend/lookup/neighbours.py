"""Looks for a better copy of a failed or doubtful page on the retrievers that stand in while its owner is down."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from pagetext_common import entry
from pagetext_common.article import Format
from pagetext_common.errors import Code, Failure
from pagetext_common.exchange import Unreachable
from pagetext_frontend.lookup.replies import found_in
from pagetext_frontend.lookup.ring import Member, Ring
from pagetext_frontend.model.outcomes import Found, Outcome, Pending

NEIGHBOURS = 2
_TIMEOUT_SECONDS = 1
_DEAD_LINK = {Code.NOT_FOUND, Code.UNREACHABLE}
_NOT_ABOUT_THE_PAGE = {Code.UNAVAILABLE, Code.INTERNAL, Code.INVALID_URL, Code.FORBIDDEN_ADDRESS}

Denial = Callable[[Sequence[str]], Failure | None]
"""Takes hosts, and gives the refusal if one of them is denied."""


def may_have_copy(ring: Ring, outcome: Outcome) -> bool:
    """Whether a neighbour may hold something better: than a failure, a doubtful copy or a wait for a web archive's."""
    if len(ring.members) == 1:
        return False
    if isinstance(outcome, Found):
        return outcome.doubtful is not None
    if isinstance(outcome, Pending):
        return outcome.last_error is not None and outcome.last_error.code in _DEAD_LINK
    return outcome.code not in _NOT_ABOUT_THE_PAGE


async def find_copies(
    ring: Ring, outcomes: Mapping[str, Outcome], wanted: tuple[Format, ...], denial: Denial
) -> dict[str, Found]:
    """The copy to serve, for each page that has one. It is provisional unless it is the owner's and beat all others.

    It takes one call to each neighbour, and one more if any page has several copies.
    """
    shares: defaultdict[str, list[str]] = defaultdict(list)
    for key in outcomes:
        for member in ring.neighbours(key, NEIGHBOURS):
            if member.up:
                shares[member.name].append(key)
    own = {key: each for key, each in outcomes.items() if isinstance(each, Found)}
    candidates = defaultdict(list, {key: [each.doubtful.entry] for key, each in own.items() if each.doubtful})
    unsure: set[str] = set()
    judge = None
    members = [ring.members[name] for name in shares]
    for member, entries in zip(members, await asyncio.gather(*map(_stored, members, shares.values())), strict=True):
        if entries is None:
            unsure.update(shares[member.name])
            continue
        judge = member
        for key, stored in zip(shares[member.name], entries, strict=True):
            if stored and entry.is_whole(key, stored) and not denial(entry.unpack(stored).hosts):
                candidates[key].append(stored)
    contested = {key: entries for key, entries in candidates.items() if len(entries) > 1}
    chosen = await choose(judge, contested) if judge and contested else {}
    unsure.update(contested.keys() - chosen.keys())
    found = {}
    for key, copies in candidates.items():
        if key in own and not chosen.get(key):
            found[key] = own[key]._replace(provisional=own[key].provisional or key in unsure)
        else:
            copy = entry.unpack(copies[chosen.get(key, 0)])
            copy.metadata.last_error = _failure_in(outcomes[key])
            found[key] = found_in("stale", key, copy.pack(key), wanted, provisional=True)
    return found


async def choose(judge: Member, candidates: Mapping[str, Sequence[bytes]]) -> dict[str, int]:
    """The index of the entry to serve for each key, by the retrievers' rule. Empty if `judge` gives no answer."""
    with suppress(Unreachable, TimeoutError):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            return dict(zip(candidates, await judge.retriever.choose(list(candidates.values())), strict=True))
    return {}


async def _stored(member: Member, keys: Sequence[str]) -> list[bytes | None] | None:
    """A neighbour that gives no answer is not marked down for it: it may only be busy."""
    with suppress(Unreachable, TimeoutError):
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            return await member.retriever.stored(keys)
    return None


def _failure_in(outcome: Outcome) -> dict[str, object] | None:
    if isinstance(outcome, Found):
        return entry.unpack(outcome.doubtful.entry).metadata.last_error if outcome.doubtful else None
    failure = outcome.last_error if isinstance(outcome, Pending) else outcome
    return failure.to_fields() if failure else None
