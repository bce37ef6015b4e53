"""Both tiers as one app, for `serve` and for the commands that need no server."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from falcon.asgi import App, Request, Response

from pagetext.embedded.cache import CachedRetriever
from pagetext_frontend.access.clients import Client
from pagetext_frontend.app import create_app
from pagetext_frontend.lookup.memory import InProcess
from pagetext_frontend.lookup.ring import Ring
from pagetext_frontend.settings import FrontendSettings
from pagetext_retriever.settings import RetrieverSettings


@contextmanager
def embedded_app(
    frontend: FrontendSettings,
    retriever: RetrieverSettings,
    clients: Mapping[str, Client],
    data_dir: Path,
    *,
    on_loopback: bool,
) -> Iterator[App[Request, Response]]:
    with closing(CachedRetriever(retriever, data_dir)) as cached:
        memory = InProcess(frontend.memory_cache_bytes, frontend.memory_cache_seconds)
        yield create_app(frontend, clients, Ring({"retriever-1": cached}), memory, on_loopback=on_loopback)
