"""Stored pictures: handing an article's pictures to their retrievers, and reading one back."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from pagetext_common import envelope
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Failure, PageError
from pagetext_common.exchange import Shown, Unreachable
from pagetext_common.listing import Listing, PageFlag
from pagetext_common.picture import Outline, Referrer
from pagetext_common.segments import as_plain
from pagetext_common.urls import host_of, normalise
from pagetext_frontend.lookup.neighbours import NEIGHBOURS, Denial
from pagetext_frontend.lookup.picture_pieces import StoredPicture
from pagetext_frontend.lookup.replies import ask_for
from pagetext_frontend.lookup.ring import NO_RETRIEVER, Member, Ring
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import Found, Pending
from pagetext_frontend.settings import FrontendSettings

_NEIGHBOUR_SECONDS = 1


class Pictures:
    def __init__(self, settings: FrontendSettings, ring: Ring, denial: Denial) -> None:
        self._settings, self._ring, self._denial = settings, ring, denial

    async def hand_off(
        self, page_url: str, found: Found, keys: Iterable[str], refresh: bool = False
    ) -> dict[str, Failure]:
        """Starts a lasting job for each that is not stored. Gives those that were refused, as by a full queue.

        `get` then gives the same failure.
        """
        pages, listing = set(), Listing.unpack(found.pictures)
        for url in (page_url, listing.page):
            with suppress(PageError):
                pages.add(normalise(url, self._settings.max_url_bytes))
        allowed = [key for key in dict.fromkeys(keys) if not self._denial([host_of(key)])]
        stated = listing.referrer_policies
        policies = {key: stated.get(url, stated.get("", "")) for url, key in listing.keys().items()} if stated else {}
        page = Shown(sorted(pages), bool(listing.flags & PageFlag.GONE), refresh, policies, listing.archived_at)
        return await self._send(page, allowed, len(self._ring.members))

    async def heal(self, key: str) -> bool:
        """Starts a job for one that is not stored, unless its back-off or a purge forbids. False if it is denied."""
        if self._denial([host_of(key), host_of(Referrer.of_key(key).origin)]):
            return False
        await self._send(Shown([]), [key], len(self._ring.members))
        return True

    async def want(self, urls: Iterable[str]) -> bool:
        """Has these pages' pictures handed off when their jobs end. False if that cannot be promised."""

        async def send(keys: list[str]) -> bool:
            with suppress(PageError):
                return await self._ring.call(keys[0], lambda retriever: retriever.want_pictures(keys))
            return False

        shares: defaultdict[str, list[str]] = defaultdict(list)
        for key in {normalise(url, self._settings.max_url_bytes) for url in urls}:
            shares[next(self._ring.candidates(key)).name].append(key)
        return all(await asyncio.gather(*map(send, shares.values())))

    async def get(self, key: str, wait: float, for_book: bool = False) -> StoredPicture | Failure | Pending:
        """Never starts a fetch: it gives what is stored, waits for a running job, or fails with `not_found`.

        A picture is JPEG, PNG, GIF, WebP or SVG. With `for_book` it is a JPEG, PNG or GIF that is still and has no
        transparency, or else an SVG. Both forms are stored, so neither costs more.
        """
        if denial := self._denial([host_of(key), host_of(Referrer.of_key(key).origin)]):
            return denial
        try:
            outcome = await self._ring.call(key, partial(ask_for, key, Options(), time.monotonic() + wait))
        except PageError as error:
            return error.failure
        if isinstance(outcome, Failure):
            outcome = await self._neighbours_copy(key) or outcome
        if not isinstance(outcome, Found):
            return outcome
        if denial := self._denial(outcome.hosts.decode().split()):
            return denial
        return StoredPicture(self._ring, key, Outline.of(as_plain([outcome.article])), for_book)

    async def _send(self, page: Shown, keys: Sequence[str], failovers: int) -> dict[str, Failure]:
        """One call to each retriever. The share of one that gives no answer goes to the next on the ring."""

        async def send(member: Member, share: list[str]) -> dict[str, Failure]:
            try:
                return await member.retriever.hand_off_pictures(page, share)
            except Unreachable as error:
                member.mark_down(error)
            return await self._send(page, share, failovers - 1) if failovers else dict.fromkeys(share, NO_RETRIEVER)

        shares: defaultdict[str, list[str]] = defaultdict(list)
        for key in keys:
            shares[next(self._ring.candidates(key)).name].append(key)
        answers = await asyncio.gather(*(send(self._ring.members[name], share) for name, share in shares.items()))
        return {key: failure for refused in answers for key, failure in refused.items()}

    async def _neighbours_copy(self, key: str) -> Found | None:
        """A picture that was fetched while its retriever was down stays with the one that stood in."""
        for member in self._ring.neighbours(key, NEIGHBOURS):
            with suppress(Unreachable, TimeoutError, DamagedEntry):
                async with asyncio.timeout(_NEIGHBOUR_SECONDS):
                    if member.up and (stored := (await member.retriever.stored([key]))[0]):
                        return Found("stale", *envelope.unpack(key, stored))
        return None
