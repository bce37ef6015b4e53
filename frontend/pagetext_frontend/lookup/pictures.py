"""Stored pictures: handing an article's pictures to their retrievers, and reading one back."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial

import orjson
from zlib_ng import zlib_ng

from pagetext_common import envelope
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Failure, PageError
from pagetext_common.exchange import Unreachable
from pagetext_common.picture import PRIVATE_MARK, Outline, Referrer
from pagetext_common.segments import as_plain
from pagetext_common.urls import host_of, normalise, refuse_denied
from pagetext_frontend.lookup.neighbours import NEIGHBOURS
from pagetext_frontend.lookup.picture_pieces import StoredPicture
from pagetext_frontend.lookup.replies import ask_for
from pagetext_frontend.lookup.ring import NO_RETRIEVER, Member, Ring
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import Found, Pending
from pagetext_frontend.settings import FrontendSettings

# The key travels in a signed address, which must fit in a request line.
_LONGEST_URL = 4000
_URL_FIELD = re.compile(rb'\{"url":("(?:[^"\\]|\\.)*+")')
_NEIGHBOUR_SECONDS = 1


def picture_key(url: str, found: Found) -> str | None:
    """None unless the URL is http(s) and within the limit. One on a denied host has a key, and fails in `get`."""
    if not url[:8].lower().startswith(("http://", "https://")):
        return None
    try:
        origin = "/".join(_page_url(found.article.deflated).split("/", 3)[:3]) + "/"
        return Referrer(origin, PRIVATE_MARK.encode() in found.hosts.split()).key_for(normalise(url, _LONGEST_URL))
    except PageError:
        return None


@lru_cache(maxsize=1)
def _page_url(deflated: bytes) -> str:
    """Where the article was fetched from, after redirects. It is the first field, so little is decompressed."""
    inflater = zlib_ng.decompressobj(-15)
    start = inflater.decompress(deflated, 512)
    field = _URL_FIELD.match(start) or _URL_FIELD.match(start + inflater.decompress(inflater.unconsumed_tail, 1 << 16))
    assert field
    return str(orjson.loads(field[1]))


class Pictures:
    def __init__(self, settings: FrontendSettings, ring: Ring) -> None:
        self._settings, self._ring = settings, ring

    async def hand_off(self, page_url: str, found: Found, keys: Iterable[str]) -> dict[str, Failure]:
        """Starts a lasting job for each that is not stored. Gives those that were refused, as by a full queue.

        `get` then gives the same failure.
        """
        pages = set()
        for url in (page_url, _page_url(found.article.deflated)):
            with suppress(PageError):
                pages.add(normalise(url, self._settings.max_url_bytes))
        allowed = [key for key in dict.fromkeys(keys) if not self._denial([host_of(key)])]
        return await self._send(sorted(pages), allowed, len(self._ring.members))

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

    async def _send(self, pages: Sequence[str], keys: Sequence[str], failovers: int) -> dict[str, Failure]:
        """One call to each retriever. The share of one that gives no answer goes to the next on the ring."""

        async def send(member: Member, share: list[str]) -> dict[str, Failure]:
            try:
                return await member.retriever.hand_off_pictures(pages, share)
            except Unreachable as error:
                member.mark_down(error)
            return await self._send(pages, share, failovers - 1) if failovers else dict.fromkeys(share, NO_RETRIEVER)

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

    def _denial(self, hosts: Sequence[str]) -> Failure | None:
        try:
            for denied in filter(None, [self._settings.deny_hosts, *(m.denied for m in self._ring.members.values())]):
                for host in hosts:
                    refuse_denied(host, denied)
        except PageError as error:
            return error.failure
        return None
