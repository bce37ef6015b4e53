"""Both tiers as one app, for `serve` and for the commands that need no server."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from falcon.asgi import App, Request, Response

from pagetext.launch.custodian import CustodianRetriever
from pagetext.launch.data_dir import FIRST_RETRIEVER, retired_folders
from pagetext_frontend.access.clients import Client
from pagetext_frontend.access.reloading import ClientsFile
from pagetext_frontend.app import create_app
from pagetext_frontend.lookup.memory import InProcess
from pagetext_frontend.lookup.ring import Ring
from pagetext_frontend.settings import FrontendSettings
from pagetext_retriever.settings import RetrieverSettings


@contextmanager
def embedded_app(
    frontend: FrontendSettings,
    retriever: RetrieverSettings,
    clients: ClientsFile | Mapping[str, Client],
    data_dir: Path,
    *,
    on_loopback: bool,
) -> Iterator[App[Request, Response]]:
    retired = retired_folders(data_dir, [FIRST_RETRIEVER])
    with closing(CustodianRetriever(retriever, data_dir / FIRST_RETRIEVER, retriever.cache_bytes, retired)) as local:
        memory = InProcess(frontend.memory_cache_bytes, frontend.memory_cache_seconds)
        app = create_app(frontend, clients, Ring({FIRST_RETRIEVER: local}), memory, on_loopback=on_loopback)
        app.add_middleware(local)
        yield app
