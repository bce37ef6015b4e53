"""Last-Modified for a feed's answers. The feed's retriever assigns the dates, so that all frontends agree."""

import asyncio
import time
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache

from pagetext_common.exchange import Unreachable
from pagetext_common.urls import digest
from pagetext_frontend.lookup.ring import Ring

_TIMEOUT_SECONDS = 0.5


class Modified(NamedTuple):
    at: int
    is_reliable: bool
    """False if the retriever is down. The date must then not lead to a 304."""


class ModifiedDates:
    def __init__(self, ring: Ring) -> None:
        self._ring = ring
        self._known: LRUCache[str, tuple[str, int]] = LRUCache(10_000)

    async def of(self, subscription: str, etag: str, readers_date: float) -> Modified:
        """`subscription` is the feed's URL with its options, and `readers_date` is If-Modified-Since, or 0."""
        name = digest(subscription)
        known_etag, date = self._known.get(name, ("", 0))
        # A reader with a later date may have had another answer from another frontend since.
        if known_etag == etag and readers_date <= date:
            return Modified(date, True)
        with suppress(Unreachable, TimeoutError):
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                date = await next(self._ring.candidates(name)).retriever.modified_at(name, etag)
            self._known[name] = etag, date
            return Modified(date, True)
        return Modified(int(time.time()), False)
