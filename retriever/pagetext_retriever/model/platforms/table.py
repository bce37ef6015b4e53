"""The table of platforms. A new platform is one row here, and at most one reader in `extract/`."""

import re

from pagetext_retriever.model.platforms.row import Platform
from pagetext_retriever.model.platforms.x import X

PLATFORMS: tuple[Platform, ...] = (X,)


def platform_of(url: str) -> tuple[Platform, re.Match[str]] | None:
    """The first row that takes a normalised URL."""
    return next(((row, link) for row in PLATFORMS if (link := re.match(row.link, url, re.ASCII))), None)
