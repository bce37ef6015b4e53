"""The Python client of pagetext."""

from pagetext_client._async_client import AsyncClient
from pagetext_client._callbacks import Callback, verify_callback
from pagetext_client._client import Client
from pagetext_client._errors import PagetextError
from pagetext_client._results import Article, Event, Failure, Format, Pictures, Result, Revision, Snapshot

__all__ = [
    "Article",
    "AsyncClient",
    "Callback",
    "Client",
    "Event",
    "Failure",
    "Format",
    "PagetextError",
    "Pictures",
    "Result",
    "Revision",
    "Snapshot",
    "verify_callback",
]
