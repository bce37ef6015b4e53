"""What an operator can set on a frontend."""

import re
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator, ByteSize, Field
from pydantic_settings import NoDecode

from pagetext_common.settings import MIB, CommaSeparated, Networks, Secret, SharedSettings, Size, host_name
from pagetext_common.urls import resolve


def _origin(typed: str) -> str:
    if re.fullmatch(r"(?:chrome|moz|safari-web|ms-browser)-extension://[\w-]+/?", typed.lower()):
        return typed.lower().removesuffix("/")
    url = resolve("about:blank", typed) or ""
    if typed != "*" and not (url.count("/") == 3 and url.endswith("/")):
        raise ValueError(f"{typed!r} is not an origin such as https://reader.example or chrome-extension://ID")
    return url.removesuffix("/") or typed


def _allowed_host(typed: str) -> str:
    return f"*.{host_name(typed)}" if typed.startswith(("*.", ".")) else host_name(typed)


def _public_url(typed: str) -> str:
    """Spelled so that it needs no escaping in HTML or Markdown."""
    parts = re.fullmatch(r"(https?://[\w.:\[\]-]+)(/[^?#]*)", resolve("about:blank", typed) or "")
    if not parts:
        raise ValueError("must be an address such as https://read.example or https://example.com/pagetext")
    return parts[1] + quote(parts[2].rstrip("/"), safe="/%")


_AllowedHost = Annotated[str, AfterValidator(_allowed_host)]


class FrontendSettings(SharedSettings):
    clients_file: Annotated[Path, AfterValidator(Path.expanduser)] | None = None
    trusted_proxies: Networks = ()
    cors_origins: Annotated[frozenset[Annotated[str, AfterValidator(_origin)]], NoDecode, CommaSeparated] = frozenset()
    allowed_hosts: Annotated[frozenset[_AllowedHost], NoDecode, CommaSeparated] = frozenset()
    memory_cache_bytes: Size = Field(ByteSize(64 * MIB), ge=16 * MIB)
    signing_secret: Secret | None = None
    public_url: Annotated[str, AfterValidator(_public_url)] | None = None

    @property
    def memory_cache_seconds(self) -> int:
        """A frontend cannot tell how long a copy stays fresh, so it keeps one for a small part of that time."""
        return min(max(self.fresh_seconds // 10, 1), 600)
