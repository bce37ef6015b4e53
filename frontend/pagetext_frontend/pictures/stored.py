"""Points articles at their stored pictures, and hands those pictures off."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import orjson

from pagetext_common.errors import Code, Failure
from pagetext_common.listing import Listing
from pagetext_common.segments import as_plain, deflate
from pagetext_frontend.lookup.picture_pieces import StoredPicture
from pagetext_frontend.lookup.pictures import Pictures
from pagetext_frontend.model.outcomes import Found, Outcome, Pending
from pagetext_frontend.pictures.signing import key_of, path_of

_CACHE_BYTES = 32 << 20
# A hand-off tells the retrievers that the pictures are in use, so that of a remembered article is repeated.
_REPEAT_SECONDS = 60
_MOST_MISSING = 1000
_NEVER = float("-inf")
_NO_PROMISE = Failure(Code.UNAVAILABLE, "The server cannot promise to store its pictures. Ask again.", retry_after=5)


class _Request(NamedTuple):
    """All that a rewritten article depends on. The hot path looks it up as a plain tuple, which is quicker to make."""

    url: str
    crc: int
    size: int
    flags: int
    base: str | None


@dataclass(slots=True)
class Rewritten:
    """An article whose pictures have addresses on this server."""

    found: Found
    keys: list[str]
    addresses: dict[str, str]
    """By the picture's own URL."""
    handed_off_at: float = _NEVER

    @property
    def size(self) -> int:
        return len(self.found.article.deflated) + 1000 + sum(300 + 4 * len(key) for key in self.keys)


class StoredPictures:
    def __init__(self, secret: str, pictures: Pictures) -> None:
        self._secret, self._pictures = secret, pictures
        self._cache: dict[tuple[object, ...], Rewritten] = {}
        self._cached_bytes = 0
        self._rewriting = asyncio.Lock()
        self._missing: set[str] = set()
        """Keys that were asked for in vain. The next request for their article hands them off at once."""

    async def rewrite(
        self, urls: Sequence[str], outcomes: Sequence[Outcome], base: str | None, refresh: bool = False
    ) -> list[Rewritten | Pending | Failure]:
        """`base` begins the addresses. With None, the pictures are left out. This is a hot path."""
        results = cast(list[Rewritten | Pending | Failure], list(outcomes))
        due, missing, cached = time.monotonic() - _REPEAT_SECONDS, self._missing, self._cache.get
        rest, unfinished = {}, []
        for index, found in enumerate(outcomes):
            if type(found) is Found:
                cache, (_, crc, size), _, _, _, pictures = found
                known = cached(key := (urls[index], crc, size, pictures[0], base))
                # An article that is not from the memory cache may follow a purge, which took its pictures.
                is_warm = known and cache == "frontend" and known.handed_off_at > due
                if known and is_warm and (not missing or missing.isdisjoint(known.keys)):
                    results[index] = known
                    continue
                rest[index] = self._hand_off(_Request(*key), found, refresh)
            if type(found) is Pending or (type(found) is Found and found.cache == "stale"):
                unfinished.append(index)
        if rest:
            for index, result in zip(rest, await asyncio.gather(*rest.values()), strict=True):
                results[index] = result
        if base and unfinished and not await self._pictures.want(urls[index] for index in unfinished):
            return [_NO_PROMISE if type(each) is Pending else each for each in results]
        return results

    async def open(
        self, signature: str, name: str, wait: float, for_book: bool
    ) -> StoredPicture | Failure | Pending | None:
        """None if the address is not one that was signed here."""
        if (key := key_of(self._secret, signature, name)) is None:
            return None
        picture = await self._pictures.get(key, wait, for_book)
        if isinstance(picture, Failure) and await self._pictures.heal(key):
            picture = await self._pictures.get(key, wait, for_book)
        if isinstance(picture, Failure):
            if len(self._missing) >= _MOST_MISSING:
                self._missing.pop()
            self._missing.add(key)
        return picture

    async def _hand_off(self, key: _Request, found: Found, refresh: bool) -> Rewritten | Failure:
        if not (known := self._cache.get(key)):
            async with self._rewriting:
                known = self._cache.get(key) or self._remember(
                    key, await asyncio.to_thread(self._rewritten, found, key.base)
                )
        if known.handed_off_at != _NEVER:
            known.handed_off_at = time.monotonic()  # One repeat serves the requests that come meanwhile.
        refused = await self._pictures.hand_off(key.url, found, known.keys, refresh) if known.keys else {}
        # With no claim on disk, the addresses would open nothing, so the client must ask again.
        if failure := next((each for each in refused.values() if each.code is Code.UNAVAILABLE), None):
            known.handed_off_at = _NEVER
            return failure
        self._missing.difference_update(known.keys)
        known.handed_off_at = time.monotonic()
        return Rewritten(found._replace(article=known.found.article), known.keys, known.addresses)

    def _rewritten(self, found: Found, base: str | None) -> Rewritten:
        article, listing = orjson.loads(as_plain([found.article])), Listing.unpack(found.pictures)
        keys = listing.keys() if base else {}
        addresses = {url: f"{base}{path_of(self._secret, key)}" for url, key in keys.items()}
        article = listing.with_addresses(article, addresses) if base else listing.without_pictures(article)
        segment, unique = deflate(orjson.dumps(article)), list(dict.fromkeys(keys.values()))
        return Rewritten(Found("frontend", segment, found.hosts), unique, addresses)

    def _remember(self, key: _Request, rewritten: Rewritten) -> Rewritten:
        """The oldest go first. A plain dict is several times as fast to read as a library's cache."""
        self._cache[key] = rewritten
        self._cached_bytes += rewritten.size
        while self._cached_bytes > _CACHE_BYTES:
            self._cached_bytes -= self._cache.pop(next(iter(self._cache))).size
        return rewritten
