"""What a row in the table of platforms can say."""

import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import orjson

from pagetext_common.errors import OPEN_IT, Code, PageError


class Unexpected(Exception):
    """The other address did not give what the row expects, so the link is read as a page."""


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    content_type: str
    body: bytes

    def json(self) -> dict[str, Any]:
        """Empty unless the body is a JSON object."""
        try:
            value = orjson.loads(self.body)
        except orjson.JSONDecodeError:
            return {}
        return value if isinstance(value, dict) else {}


Requests = Generator[str, Answer]
"""Yields each address, and is sent its answer, of any status but 429. The successful ones go to the reader.

It raises PageError for what the platform says clearly, such as "deleted", and Unexpected for anything else.
"""


@dataclass(frozen=True, slots=True, kw_only=True)
class Platform:
    name: str
    """As messages give it."""
    link: str
    """A regular expression for the start of a normalised URL."""
    requests: str | Callable[[re.Match[str]], Requests]
    """A string is the address of the file itself, with the link's groups as in `re.Match.expand`."""
    reader: str = ""
    """The module in `extract/` that takes the answers. It is also their kind's name. A file needs none."""
    only_if_walled: bool = False
    """Whether the page is tried first."""
    deleted: tuple[int, ...] = ()
    private: tuple[int, ...] = ()
    """The statuses that clearly mean so."""
    sign_in: str = ""
    """A regular expression for the address that something private redirects to."""
    placeholder: bytes | None = None
    """The start of a file that only stands in for the real one."""
    redirects_within_site: bool = False
    """Whether the link's own host may be asked again before it has given anything. Only if its page never works."""
    noun: str = "post"
    pause: Callable[[Answer], float] | None = None
    """The seconds for which an answer's body asks that its host be left alone."""
    endpoint: tuple[str, str] | None = None
    """The start of its requests' addresses, and the setting that replaces it."""


def deleted(platform: str, noun: str, status: int | None = None) -> PageError:
    message = f"{platform} has no such {noun}: it was deleted, or never existed. Check the link."
    return PageError(Code.NOT_FOUND, message, status)


def private(platform: str, noun: str, status: int | None = None) -> PageError:
    message = f"{platform} withholds this {noun}: it is private, or its account is protected or suspended. {OPEN_IT}"
    return PageError(Code.BLOCKED, message, status)
