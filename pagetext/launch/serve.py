"""Embedded mode: both tiers in one process, with no system packages."""

import ctypes
import logging
import platform
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from pagetext.launch import gunicorn_worker
from pagetext.launch.data_dir import FIRST_RETRIEVER, upgrade
from pagetext.launch.listening import Listen, admit_clients, claim, raise_open_files, refuse_other_hosts
from pagetext.launch.resizing import resize
from pagetext.launch.settings import HostSettings
from pagetext.launch.signing_secret import secret_file, with_secret
from pagetext_common.settings import load
from pagetext_frontend.access.clients import Client
from pagetext_frontend.access.reloading import ClientsFile, LastGood
from pagetext_frontend.settings import FrontendSettings
from pagetext_retriever.settings import RetrieverSettings

log = logging.getLogger(__name__)

_M_MMAP_THRESHOLD = -3


def serve(listen: Listen, wiring: HostSettings, data_dir: Path) -> None:
    frontend, retriever = load(FrontendSettings), load(RetrieverSettings)
    clients = _clients(listen, frontend.clients_file)
    refuse_other_hosts(wiring)
    claim(listen, data_dir)
    frontend = with_secret(frontend, secret_file(frontend, data_dir))
    resize(data_dir, [FIRST_RETRIEVER], retriever)
    upgrade(data_dir, FIRST_RETRIEVER, retriever.cache_bytes, retriever)
    raise_open_files()
    # Embedded mode keeps its memory use low, on any number of cores.
    if "extractors" not in retriever.model_fields_set:
        retriever = retriever.model_copy(update={"extractors": 2})
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 128 * 1024)  # Fetched pages then do not fragment the heap.

    def build(resources: ExitStack) -> object:
        from pagetext.embedded import embedded_app

        app = resources.enter_context(
            embedded_app(frontend, retriever, clients, data_dir, on_loopback=listen.on_loopback)
        )
        log.info("listening on %s", listen.url)
        return app

    gunicorn_worker.run(str(listen), build, listen.tls)


def _clients(listen: Listen, path: Path | None) -> ClientsFile | Mapping[str, Client]:
    clients = admit_clients(listen, path)
    if not (path and path.is_file()):  # A pipe, as from the shell's <(…), can be read only once.
        return clients
    # Every worker that gunicorn starts inherits the nameless file, so no key is left behind by a kill.
    file = ClientsFile(path, LastGood(tempfile.TemporaryFile()))  # noqa: SIM115
    file.load()
    return file
