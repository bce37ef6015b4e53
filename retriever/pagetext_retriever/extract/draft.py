"""An article on its way through extraction."""

from dataclasses import dataclass

from pagetext_common.article import Metadata


@dataclass(slots=True)
class Draft:
    metadata: Metadata
    html: str
    """Not sanitised yet."""
    next_page: str | None = None
