"""One frontend or one retriever, as supervisor starts it. Not for people to run."""

import json
import sys
from contextlib import ExitStack, closing
from functools import partial

from pagetext.launch import worker
from pagetext_common.connections import Address
from pagetext_common.remote import RemoteRetriever
from pagetext_common.settings import load


def frontend(
    _resources: ExitStack, memcached: str, peers: list[str], retrievers: dict[str, str], on_loopback: bool
) -> object:
    from pagetext_frontend.app import create_app
    from pagetext_frontend.clients import load_clients
    from pagetext_frontend.memory import Memcached
    from pagetext_frontend.ring import Ring
    from pagetext_frontend.settings import FrontendSettings

    settings = load(FrontendSettings)
    ring = Ring({name: RemoteRetriever(Address(socket)) for name, socket in retrievers.items()})
    memory = Memcached(memcached, peers, settings.memory_cache_seconds)
    return create_app(settings, load_clients(settings.clients_file), ring, memory, on_loopback=on_loopback)


def retriever(resources: ExitStack, cache: str) -> object:
    from pagetext_retriever.app import create_app
    from pagetext_retriever.jobs import Jobs
    from pagetext_retriever.settings import RetrieverSettings

    settings = load(RetrieverSettings)
    jobs = resources.enter_context(closing(Jobs(settings, RemoteRetriever(Address(cache)).article)))
    return create_app(jobs, settings.max_url_bytes)


if __name__ == "__main__":
    name, socket, wiring = sys.argv[1:]
    build = partial(frontend if name.startswith("frontend") else retriever, **json.loads(wiring))
    worker.run(name, f"unix:{socket}", build)
