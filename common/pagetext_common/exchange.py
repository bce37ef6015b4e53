"""The protocol between the tiers: a frontend's requests, and a retriever's replies."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, Protocol, Self

import orjson

from pagetext_common.errors import Failure
from pagetext_common.spool import Spool
from pagetext_common.urls import address_of, host_of, is_within

PROTOCOL = 1
"""Each tier refuses a peer with another number. Raise it with any change that the other tier must know of."""
PROTOCOL_HEADER = "Pagetext-Protocol"
WAIT_HEADER = "Pagetext-Wait"
MODE_HEADER = "Pagetext-Mode"
EDITED_HEADER = "Pagetext-Edited"
CACHE_HEADER = "Pagetext-Cache"
PROVISIONAL_HEADER = "Pagetext-Provisional"
DOUBTFUL_HEADER = "Pagetext-Doubtful"
CLIENT_HEADER = "Pagetext-Client"
SEVERAL_CLIENTS_HEADER = "Pagetext-Several-Clients"
TOKEN_USER = "pagetext"
"""PAGETEXT_TIER_TOKEN is sent as this user's HTTP Basic password, which nginx can check against a digest."""

CacheName = Literal["frontend", "retriever", "miss", "stale"]
CACHE_WORDS: dict[CacheName, str] = {"retriever": "HIT", "stale": "STALE", "miss": "MISS"}
JobState = Literal["waiting", "fetching", "extracting", "rendering"]
WaitingFor = Literal["host_slot", "retry_after", "fetch_slot", "extractor", "browser", "web_archive"]

client_name: ContextVar[str] = ContextVar("client_name", default="")
"""The name of the client whose request is being served, for fair scheduling between clients."""
has_several_clients: ContextVar[bool] = ContextVar("has_several_clients", default=False)
"""Whether the frontend's clients file names more than one client. Each then gets only a share of the queue."""


class Mode(StrEnum):
    USUAL = "usual"
    REFRESH = "refresh"
    """Bypass the caches, and fetch with no conditional request. The reply is what the site says now."""
    FORCE = "force"
    """An operator's refresh, which makes even a worse copy the current one."""
    DIRECT = "direct"
    """Neither read nor write nginx's cache: its file is damaged or its disk is full."""


class Status(IntEnum):
    ARTICLE = 200
    PENDING = 202
    FAILURE = 422


@dataclass(frozen=True, slots=True)
class Subscription:
    """A batch's callback, for one of its pages."""

    receiver: str = field(repr=False)
    secret: str = field(repr=False)
    spellings: Sequence[str]
    """The page's URL in each way that it was sent."""


@dataclass(slots=True)
class Ask:
    url: str
    wait: float
    mode: Mode = Mode.USUAL
    edited_at: float = 0
    """When a feed says that the page was edited. An older copy is revalidated."""
    subscription: Subscription | None = None
    """It is on disk before the reply `pending`, and is dropped with any other reply."""


@dataclass(slots=True)
class Reply:
    status: Status
    body: bytes = b""
    """An entry, or a failure as JSON. A pending reply holds the last failure, if there was one."""
    max_age: int = 0
    """Seconds for which a cache may answer with this. At 0 it stores nothing."""
    cache: CacheName = "miss"
    provisional: bool = False
    """The article may change soon, so a frontend must not cache it."""
    doubtful: bool = False
    """It is from a web archive, or a first copy that is paywalled or incomplete. A neighbour may hold a better one."""


class Policy(NamedTuple):
    deny_hosts: frozenset[str]
    """The retriever's deny list. Frontends enforce it too, since its nginx may still have those pages cached."""
    epoch: str
    """Changes at a purge or a start. Frontends then clear their memory caches."""
    has_wanted: bool = False
    """Whether `take_wanted` has pages to give."""


class WantedPage(NamedTuple):
    """One whose pictures a client wants, and whose job has ended."""

    url: str
    client: str


@dataclass(frozen=True, slots=True)
class Shown:
    """The page that pictures are handed off for."""

    urls: Sequence[str]
    """As it was asked for, and after redirects. With none, it is a picture's signed address that asks."""
    is_gone: bool = False
    refresh: bool = False
    """Whether those that have failed are tried at once."""
    referrer_policies: Mapping[str, str] = field(default_factory=dict)
    """By a picture's key."""
    archived_at: str = ""


class Purge(NamedTuple):
    """One page's key, or a host with its subdomains."""

    url: str = ""
    host: str = ""
    token: str = ""
    """Random hexadecimal digits that name this purge, the same on every retriever."""

    def covers(self, key: str) -> bool:
        return address_of(key) == self.url or is_within(host_of(key), [self.host])


class PurgeCounts(NamedTuple):
    pages: int
    """Of the retriever's own store and queue."""
    objects: int
    """In the object store, where every retriever finds the same ones."""


@dataclass(frozen=True, slots=True)
class RevisionSummary:
    revision: str
    fetched_at: str | None
    title: str | None
    word_count: int
    current: bool
    hosts: Sequence[str]
    """Those that were visited for it, for the deny list."""
    doubtful: bool = False
    """Of the current one: as in the reply that serves it."""


class SavedDocument(NamedTuple):
    content_type: str
    hosts: Sequence[str]
    body: bytes

    def to_bytes(self) -> bytes:
        return b"%b\n%b" % (orjson.dumps([self.content_type, self.hosts]), self.body)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        head, _, body = data.partition(b"\n")
        content_type, hosts = orjson.loads(head)
        return cls(content_type, hosts, body)


@dataclass(frozen=True, slots=True)
class JobStatus:
    url: str
    state: JobState
    waiting_for: WaitingFor | None
    seconds: float


def join_entries(entries: Sequence[bytes | None]) -> bytes:
    """A line of JSON with their lengths, and then the entries."""
    return b"".join([orjson.dumps([len(entry or b"") for entry in entries]), b"\n", *filter(None, entries)])


def split_entries(data: bytes) -> list[bytes | None]:
    lengths, _, entries = data.partition(b"\n")
    return [entries[start:end] or None for start, end in pairwise(accumulate(orjson.loads(lengths), initial=0))]


def join_groups(groups: Sequence[Sequence[bytes]]) -> bytes:
    return join_entries(list(map(join_entries, groups)))


def split_groups(data: bytes) -> list[list[bytes]]:
    return [list(filter(None, split_entries(group))) for group in filter(None, split_entries(data))]


class Unreachable(Exception):
    """The retriever gave no answer. Says nothing about the page."""


class Rejected(Unreachable):
    """A configuration mismatch, such as a wrong token, certificate or protocol. Retrying will not help."""


class Retriever(Protocol):
    """A retriever behind its cache. Every call may raise Unreachable."""

    async def article(self, ask: Ask) -> Reply: ...

    async def cached(self, urls: Sequence[str]) -> list[Reply | None]:
        """The fresh replies that its cache holds. It starts no work, and is far cheaper than asking for each."""

    async def hand_off(self, urls: Sequence[str]) -> list[bool]:
        """Requests them all with no wait. True for each that is `pending` with no last error."""

    async def hand_off_pictures(self, page: Shown, keys: Sequence[str]) -> dict[str, Failure]:
        """Starts a lasting job for each that is not stored, and gives the refusals."""

    async def want_pictures(self, urls: Sequence[str]) -> bool:
        """Has `take_wanted` give these pages once their jobs have ended. False if the disk refuses the claims."""

    async def take_wanted(self, done: Sequence[str]) -> list[WantedPage]:
        """The next pages whose pictures are to be handed off. Each comes again until it is reported as `done`."""

    async def picture_piece(self, key: str, revision: str, left: int) -> bytes | None:
        """Some of a stored picture's envelope, from `left` bytes before its end. An ask gives only its outline."""

    async def retry(self, urls: Sequence[str]) -> None:
        """Has pages with a retryable failure tried again with back-off, as if they had been answered `pending`."""

    async def modified_at(self, subscription: str, etag: str) -> int:
        """The Last-Modified of a feed's answer. It increases whenever the subscription's ETag changes."""

    async def stored(self, urls: Sequence[str]) -> list[bytes | None]:
        """The stored entry of each, fresh or not. It starts no work."""

    async def revisions(self, url: str) -> list[RevisionSummary]:
        """Newest first. It starts no work. Raises PageError if a store that may hold a copy cannot be read."""

    async def revision(self, url: str, revision: str) -> bytes | None:
        """That revision's entry. It starts no work, and raises as `revisions` does."""

    async def choose(self, candidates: Sequence[Sequence[bytes]]) -> list[int]:
        """Takes the entries that different retrievers hold of each page, and gives the index of the one to serve."""

    async def snapshot(self, url: str) -> SavedDocument | None: ...

    async def purge(self, purge: Purge) -> PurgeCounts: ...

    async def extraction(self, url: str, content_type: str, body: Spool) -> Reply: ...

    async def jobs(self) -> list[JobStatus]: ...

    async def probe(self) -> Policy: ...
