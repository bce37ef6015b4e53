"""The Python client of pagetext."""

from pagetext_client._client import Client, PagetextError
from pagetext_client._results import Article, Failure, Format, Pictures, Result, Snapshot

__all__ = ["Article", "Client", "Failure", "Format", "PagetextError", "Pictures", "Result", "Snapshot"]
