"""The native answers as types, for the OpenAPI document and the commands. The server splices them from bytes."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from pagetext_common.article import ArticleKind
from pagetext_common.exchange import CacheName, JobStatus


class Failure(TypedDict):
    """Clients must accept codes that they do not know."""

    code: str
    message: str
    retryable: bool
    origin_status: NotRequired[int]
    retry_after: NotRequired[int]


class Article(TypedDict):
    """Only the formats that were asked for are present."""

    url: str
    canonical_url: str | None
    kind: ArticleKind
    title: str | None
    authors: list[str]
    published: str | None
    site_name: str | None
    language: str | None
    direction: Literal["ltr", "rtl"]
    excerpt: str | None
    standfirst: str | None
    image: str | None
    favicon: str | None
    tags: list[str]
    auto_tags: list[str]
    word_count: int
    page_count: int
    confidence: float | None
    paywalled: bool
    incomplete: bool
    rendered: bool
    ocr: bool
    archived_at: str | None
    fetched_at: str
    revision: str
    last_error: Failure | None
    html: NotRequired[str]
    text: NotRequired[str]
    markdown: NotRequired[str]


class _Asked(TypedDict):
    url: str
    index: NotRequired[int]


class Found(_Asked):
    status: Literal["ok"]
    cache: CacheName
    article: Article


class Failed(_Asked):
    status: Literal["error"]
    cache: CacheName
    error: Failure


class Pending(_Asked):
    status: Literal["pending"]
    last_error: NotRequired[Failure]


Result = Found | Failed | Pending


class Results(TypedDict):
    results: list[Result]


class Revision(TypedDict):
    revision: str
    fetched_at: str
    title: str | None
    word_count: int
    current: bool


class Revisions(TypedDict):
    """Newest first."""

    revisions: list[Revision]


class EventData(TypedDict):
    url: str
    error: NotRequired[Failure]


class Event(TypedDict):
    """What a batch's callback is sent."""

    type: Literal["article.ready", "article.failed"]
    timestamp: str
    data: EventData


class FeedAddress(TypedDict):
    url: str
    path: NotRequired[str]
    """Relative to the server's own address."""
    error: NotRequired[Failure]


class FeedAddresses(TypedDict):
    results: list[FeedAddress]


class Purged(TypedDict):
    purged: int


class Health(TypedDict):
    status: str


class Queue(TypedDict):
    name: str
    up: bool
    jobs: list[JobStatus]


class Queues(TypedDict):
    retrievers: list[Queue]
