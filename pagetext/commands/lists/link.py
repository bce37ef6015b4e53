"""One link of a list, with what an export says of it."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Link:
    """Only `url` is ever sent to a site."""

    url: str
    title: str = ""
    tags: tuple[str, ...] = ()
    saved: str | None = None  # ISO 8601.
    # The body that the export kept, as HTML, read when it is needed. It gives "" if there is none.
    kept_html: Callable[[], str] = str
    authors: tuple[str, ...] = ()
    published: str | None = None  # ISO 8601.
    # Why `url` is not sent anywhere, with its place in the list, such as "line 7 holds no web link".
    refusal: str = ""
