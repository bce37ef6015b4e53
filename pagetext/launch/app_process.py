"""One frontend or one retriever, as supervisor starts it. Not for people to run.

Each extractor imports its parent's main module again, so this one imports nothing large at the top.
"""

import json
import sys
from contextlib import ExitStack, closing
from pathlib import Path


def frontend(
    _resources: ExitStack,
    programs: dict[str, str],
    memcached: str,
    peers: list[str],
    retrievers: dict[str, str],
    on_loopback: bool,
    signing_file: str | None,
    last_good_clients: str,
) -> object:
    from pagetext.launch.settings import HostSettings
    from pagetext.launch.signing_secret import with_secret
    from pagetext_common.connections import Address
    from pagetext_common.remote import RemoteRetriever
    from pagetext_common.settings import load
    from pagetext_frontend.access.reloading import ClientsFile, LastGood
    from pagetext_frontend.app import create_app
    from pagetext_frontend.lookup.memory import Memcached
    from pagetext_frontend.lookup.ring import Ring
    from pagetext_frontend.settings import FrontendSettings

    settings = with_secret(load(FrontendSettings), signing_file)
    local = {name: RemoteRetriever(Address(socket)) for name, socket in retrievers.items()}
    ring = Ring(local or load(HostSettings).remote_retrievers())
    memory = Memcached(memcached, peers, settings.memory_cache_bytes, settings.memory_cache_seconds)
    last_good = LastGood(Path(last_good_clients).open("r+b"))  # noqa: SIM115 (it is used until the process ends)
    clients = ClientsFile(settings.clients_file, last_good) if settings.clients_file else None
    return create_app(settings, clients or {}, ring, memory, on_loopback=on_loopback, programs=programs)


def retriever(
    resources: ExitStack, programs: dict[str, str], folder: str, pulse: str, retired: list[str], on_this_host: int
) -> object:
    from pagetext.launch.custodian import CustodianRetriever
    from pagetext.launch.data_dir import ANSWERS
    from pagetext_common.settings import load
    from pagetext_retriever.app import create_app
    from pagetext_retriever.nginx_cache import NginxCache, share_of
    from pagetext_retriever.pulse import serve_pulse
    from pagetext_retriever.settings import RetrieverSettings

    serve_pulse(pulse)
    settings = load(RetrieverSettings)
    settings = settings.model_copy(update={"web_archive_rate": settings.web_archive_rate / on_this_host})
    share = share_of(settings.cache_bytes)
    nginx = NginxCache(Path(folder, ANSWERS), share)
    local = CustodianRetriever(
        settings, Path(folder), settings.cache_bytes - share, [*map(Path, retired)], nginx.forget
    )
    return create_app(settings, resources.enter_context(closing(local)), nginx, programs)


def main(name: str, socket: str, metrics_socket: str, wiring: str) -> None:
    from pagetext.launch import gunicorn_worker
    from pagetext_common import logs, metrics

    def build(resources: ExitStack) -> object:
        metrics.offer(metrics_socket)
        return (frontend if name.startswith("frontend") else retriever)(resources, **json.loads(wiring))

    logs.configure(name)
    gunicorn_worker.run(f"unix:{socket}", build)


if __name__ == "__main__":
    main(*sys.argv[1:])
