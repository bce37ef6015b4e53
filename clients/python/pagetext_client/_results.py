"""What a server answers. Fields that a newer server adds are passed over."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeVar

Format = Literal["html", "text", "markdown"]
Pictures = Literal["original", "stored", "none"]


@dataclass(frozen=True, kw_only=True)
class Article:
    """A format that was not asked for is None."""

    url: str
    canonical_url: str | None
    kind: str
    title: str | None
    authors: list[str]
    published: str | None
    site_name: str | None
    language: str | None
    direction: str
    excerpt: str | None
    image: str | None
    favicon: str | None
    tags: list[str]
    word_count: int
    page_count: int
    paywalled: bool
    incomplete: bool
    fetched_at: str
    html: str | None = None
    text: str | None = None
    markdown: str | None = None
    last_error: "Failure | None" = None
    standfirst: str | None = None
    rendered: bool = False
    auto_tags: list[str] = field(default_factory=list)
    ocr: bool = False
    archived_at: str | None = None
    revision: str | None = None
    """Changes when, and only when, the title or the body does. None from a server before 0.4."""
    confidence: float | None = None
    """From 0 to 1: how well the body is expected to match the page's article. None where nothing was chosen."""


@dataclass(frozen=True, kw_only=True)
class Failure:
    code: str
    message: str
    retryable: bool
    origin_status: int | None = None
    retry_after: int | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    index: int
    """The URL's place in the list that was asked for."""
    url: str
    status: Literal["ok", "error", "pending"]
    cache: str | None = None
    article: Article | None = None
    error: Failure | None = None
    last_error: Failure | None = None


@dataclass(frozen=True, kw_only=True)
class Revision:
    """One stored copy of a page."""

    revision: str
    fetched_at: str
    title: str | None
    word_count: int
    current: bool


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    content_type: str
    body: bytes


@dataclass(frozen=True, kw_only=True)
class Event:
    """What a callback reports."""

    id: str
    """The same each time that this event is sent."""
    type: Literal["article.ready", "article.failed"]
    timestamp: str
    url: str
    """As it was handed off."""
    error: Failure | None = None


T = TypeVar("T", Article, Failure, Result, Revision)


def _build(kind: type[T], json: dict[str, Any]) -> T:
    return kind(**{each.name: json[each.name] for each in fields(kind) if each.name in json})


def read_result(json: dict[str, Any], index: int = 0) -> Result:
    inner: dict[str, object] = {name: _build(Failure, json[name]) for name in ("error", "last_error") if name in json}
    if "article" in json:
        failure = json["article"].get("last_error")
        inner["article"] = _build(Article, json["article"] | {"last_error": failure and _build(Failure, failure)})
    return _build(Result, json | inner | {"index": index})


def read_revisions(json: dict[str, Any]) -> list[Revision]:
    return [_build(Revision, each) for each in json["revisions"]]


def read_event(json: dict[str, Any], message_id: str) -> Event:
    data = json["data"]
    error = _build(Failure, data["error"]) if "error" in data else None
    return Event(id=message_id, type=json["type"], timestamp=json["timestamp"], url=data["url"], error=error)
