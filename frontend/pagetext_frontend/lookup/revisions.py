"""A page's stored revisions, on its retriever and on those that may have stood in for it. Nothing is fetched."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from pagetext_common import entry
from pagetext_common.article import Format
from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import Retriever, RevisionSummary, Unreachable
from pagetext_common.urls import host_of, normalise
from pagetext_frontend.lookup.neighbours import NEIGHBOURS, Denial, choose
from pagetext_frontend.lookup.replies import found_in
from pagetext_frontend.lookup.ring import Member, Ring
from pagetext_frontend.model.outcomes import Found
from pagetext_frontend.request_log import count_urls
from pagetext_frontend.settings import FrontendSettings

T = TypeVar("T")

# Long enough for a retriever to give up on its object store, and say so.
_TIMEOUT_SECONDS = 10
_UNKNOWN = Failure(Code.NOT_FOUND, "No such revision of this page is kept. /1.0/revisions lists those that are.")
_NO_ANSWER = Failure(
    Code.UNAVAILABLE, "The retriever that keeps this page does not answer. Ask again shortly.", retry_after=5
)


class Revisions:
    def __init__(self, settings: FrontendSettings, ring: Ring, denial: Denial) -> None:
        self._settings, self._ring, self._denial = settings, ring, denial

    async def summaries(self, url: str) -> list[RevisionSummary] | Failure:
        """Newest first, less those that were read through a denied host."""
        if isinstance(key := self._key(url), Failure):
            return key
        members = self._holders(key)
        answers = await asyncio.gather(*(_ask(member, lambda each: each.revisions(key)) for member in members))
        listings = [[] if isinstance(answer, Failure) else answer for answer in answers]
        allowed = {
            summary.revision: summary
            for listing in reversed(listings)
            for summary in reversed(listing)
            if not self._denial(summary.hosts)
        }
        if not allowed and isinstance(answers[0], Failure):
            return answers[0]
        current = await self._current(key, members, listings)
        newest_first = sorted(allowed.values(), key=lambda summary: summary.fetched_at or "")[::-1]
        return [replace(summary, current=summary.revision == current) for summary in newest_first]

    async def article(self, url: str, revision: str, wanted: tuple[Format, ...]) -> Found | Failure:
        count_urls(1)
        if isinstance(key := self._key(url), Failure):
            return key
        failure = None
        for member in self._holders(key):
            stored = await _entry(member, key, revision)
            if isinstance(stored, bytes):
                found = found_in("retriever", key, stored, wanted)
                if not (failure := self._denial(found.hosts.decode().split())):
                    return found
            elif member is self._ring.owner(key):
                failure = stored
        return failure or _UNKNOWN

    async def _current(self, key: str, members: list[Member], listings: list[list[RevisionSummary]]) -> str | None:
        """The one that an ask for the page gets: the owner's, unless it has none or a doubtful one."""
        holders: dict[str, Member] = {}
        for member, listing in zip(members, listings, strict=True):
            for summary in listing:
                if summary.current and member is members[0] and not summary.doubtful:
                    return summary.revision
                if summary.current and not self._denial(summary.hosts):
                    holders.setdefault(summary.revision, member)
        if len(holders) > 1:
            read = await asyncio.gather(*(_entry(member, key, revision) for revision, member in holders.items()))
            entries = {name: each for name, each in zip(holders, read, strict=True) if isinstance(each, bytes)}
            if entries and (chosen := await choose(holders[next(iter(entries))], {key: list(entries.values())})):
                return list(entries)[chosen[key]]
        return next(iter(holders), None)

    def _holders(self, key: str) -> list[Member]:
        return [self._ring.owner(key), *self._ring.neighbours(key, NEIGHBOURS)]

    def _key(self, url: str) -> str | Failure:
        try:
            key = normalise(url, self._settings.max_url_bytes)
        except PageError as error:
            return error.failure
        return self._denial([host_of(key)]) or key


async def _entry(member: Member, key: str, revision: str) -> bytes | Failure | None:
    stored = await _ask(member, lambda retriever: retriever.revision(key, revision))
    return _NO_ANSWER if isinstance(stored, bytes) and not entry.is_whole(key, stored) else stored


async def _ask(member: Member, call: Callable[[Retriever], Awaitable[T]]) -> T | Failure:
    try:
        return await asyncio.wait_for(call(member.retriever), _TIMEOUT_SECONDS) if member.up else _NO_ANSWER
    except (Unreachable, TimeoutError):
        return _NO_ANSWER
    except PageError as error:
        return error.failure
