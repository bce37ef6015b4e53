"""What an operator can set on a retriever."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ByteSize, Field

from pagetext_common.errors import PageError
from pagetext_common.settings import MIB, Networks, Seconds, SharedSettings, Size
from pagetext_common.urls import normalise
from pagetext_retriever.site_rules import SiteRules


def _endpoint(typed: str) -> str:
    try:
        return normalise(typed, 2000)
    except PageError as error:
        raise ValueError(error.failure.message) from None


def _rules_folder(typed: Path) -> Path:
    """Read here too, so that a folder that cannot be read stops the start before any program runs."""
    folder = typed.expanduser().absolute()
    SiteRules.load(folder)
    return folder


class RetrieverSettings(SharedSettings):
    fetch_allow_networks: Networks = ()
    user_agent: str = Field(
        f"Mozilla/5.0 (compatible; pagetext/{version('pagetext')}; fetches articles for reader apps)",
        pattern=r"^[ -~]+$",
    )
    connect_seconds: Seconds = 5
    fetch_seconds: Seconds = 15
    max_redirects: int = Field(10, ge=0)
    host_concurrency: int = Field(4, ge=1)
    fetch_concurrency: int = Field(256, ge=1)
    queue_size: int = Field(10_000, ge=1)
    x_oembed_url: Annotated[str, AfterValidator(_endpoint)] = "https://publish.x.com/oembed"
    site_rules: Annotated[Path, AfterValidator(_rules_folder)] | None = None

    extractors: int = Field(max(2, min(os.cpu_count() or 2, 4)), ge=1)
    extract_html_seconds: Seconds = 10
    extract_pdf_seconds: Seconds = 60
    extractor_memory_bytes: Size = ByteSize(1024 * MIB)

    failure_seconds: int = Field(600, ge=1)
    retry_seconds: int = Field(30, ge=1)
    cache_bytes: Size = Field(ByteSize(10 * 1024 * MIB), ge=MIB)
