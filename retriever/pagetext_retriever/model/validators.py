"""What lets a site answer 304 to the next visit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from pagetext_common.urls import digest


@dataclass(frozen=True, slots=True)
class Validators:
    request: str = ""
    """Names the URL and headers that they belong to: a redirect or a site rule may since have changed."""
    etag: str = ""
    last_modified: str = ""

    @classmethod
    def of(cls, url: str, sent: Sequence[str], received: Mapping[str, str]) -> Self:
        return cls(_name(url, sent), received.get("etag", ""), received.get("last-modified", ""))

    def headers_for(self, url: str, sent: Sequence[str]) -> list[str]:
        if not self.request or _name(url, sent) != self.request:
            return []
        pairs = (("If-None-Match", self.etag), ("If-Modified-Since", self.last_modified))
        return [f"{name}: {value}" for name, value in pairs if value and value.isprintable()]


def _name(url: str, headers: Sequence[str]) -> str:
    return digest("\n".join([url, *headers]))
