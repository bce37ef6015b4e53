"""What a frontend asks of a retriever, and what it hears back through the retriever's cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Literal, Protocol

WAIT_HEADER = "Pagetext-Wait"
MODE_HEADER = "Pagetext-Mode"
CACHE_HEADER = "Pagetext-Cache"
TOKEN_USER = "pagetext"
"""The tiers' token travels as this user's password, which nginx can check against a digest."""

KEEP_SECONDS = 30 * 24 * 3600
"""How long a copy stays after it was last asked for."""

CacheName = Literal["frontend", "retriever", "miss", "stale"]
JobState = Literal["waiting", "fetching", "extracting"]


class Mode(StrEnum):
    USUAL = "usual"
    REFRESH = "refresh"
    """Pass the cache, fetch in full, and store a success."""
    DIRECT = "direct"
    """Neither read nor write the cache: its entry is damaged or its disk is full."""
    REPLACE = "replace"
    """Pass the cache and store a finished job's article. Starts no job."""
    FILL = "fill"
    """Store a finished job's failure, unless the cache has a copy. Starts no job."""

    @property
    def reads_cache(self) -> bool:
        return self in (Mode.USUAL, Mode.FILL)


class Status(IntEnum):
    ARTICLE = 200
    PENDING = 202
    KEEP_COPY = 304
    FAILURE = 422


@dataclass(slots=True)
class Ask:
    url: str
    wait: float
    mode: Mode = Mode.USUAL
    etag: str | None = None
    """Set by a cache that holds a stale copy."""


@dataclass(slots=True)
class Reply:
    status: Status
    body: bytes = b""
    """An entry, or a failure as JSON. A pending reply holds the last failure, if there was one."""
    max_age: int = 0
    """Seconds for which a cache may answer with this. At 0 it stores nothing."""
    etag: str | None = None
    cache: CacheName = "miss"


@dataclass(frozen=True, slots=True)
class JobStatus:
    url: str
    state: JobState
    waiting_for: Literal["host_slot", "retry_after", "fetch_slot", "extractor"] | None
    seconds: float


class Unreachable(Exception):
    """The retriever gave no answer. Says nothing about the page."""


class Rejected(Unreachable):
    """Waiting will not help: the two ends are not set up for each other."""


class Retriever(Protocol):
    """A retriever behind its cache. Every call may raise Unreachable."""

    async def article(self, ask: Ask) -> Reply: ...

    async def cached(self, urls: Sequence[str]) -> list[Reply | None]:
        """The fresh replies that its cache holds. It starts no work, and is far cheaper than asking for each."""

    async def extraction(self, url: str, content_type: str, body: bytes) -> Reply: ...

    async def jobs(self) -> list[JobStatus]: ...

    async def probe(self) -> frozenset[str]:
        """Gives the hosts that it denies, since its cache cannot tell their pages from others."""

    def abort(self) -> None:
        """Fail every call in flight."""
