"""The article, as clients see it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self, get_args

Format = Literal["html", "text", "markdown"]
ArticleKind = Literal["html", "pdf", "text", "post", "docx", "epub", "email", "slides", "table"]
FORMATS: tuple[Format, ...] = get_args(Format)


@dataclass(slots=True, kw_only=True)
class Metadata:
    """Every field of an article but its formats."""

    url: str
    canonical_url: str | None = None
    kind: ArticleKind = "html"
    title: str | None = None
    authors: list[str] = field(default_factory=list)
    published: str | None = None
    site_name: str | None = None
    language: str | None = None
    direction: Literal["ltr", "rtl"] = "ltr"
    excerpt: str | None = None
    standfirst: str | None = None
    image: str | None = None
    favicon: str | None = None
    tags: list[str] = field(default_factory=list)
    auto_tags: list[str] = field(default_factory=list)
    word_count: int = 0
    page_count: int = 1
    confidence: float | None = None
    paywalled: bool = False
    incomplete: bool = False
    rendered: bool = False
    ocr: bool = False
    archived_at: str | None = None
    fetched_at: str | None = None
    revision: str = ""
    last_error: dict[str, object] | None = None

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> Self:
        """From the JSON of any release: it may lack fields, or have more."""
        return cls(**{name: fields[name] for name in cls.__dataclass_fields__.keys() & fields.keys()})


@dataclass(frozen=True, slots=True)
class Article:
    metadata: Metadata
    html: str
    text: str
    markdown: str
