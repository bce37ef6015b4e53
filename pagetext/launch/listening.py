"""The port and the data dir that a server claims before it starts."""

import fcntl
import os
import resource
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

from pagetext.launch.settings import HostSettings
from pagetext_common.errors import SetupError
from pagetext_frontend.access.clients import Client, load_clients

_MOST_OPEN_FILES, _MOST_OPEN_FILES_ON_MACOS = 32768, 10240
# A server that was killed takes a moment to release its lock.
_RELEASE_SECONDS = 5


@dataclass(frozen=True)
class Listen:
    host: str
    port: int
    open: bool = False
    """Whether the operator allows unauthenticated access beyond loopback."""
    tls: tuple[Path, Path] | None = None
    """A certificate and its key."""

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self}"

    @property
    def on_loopback(self) -> bool:
        return ip_address(self.host).is_loopback

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def admit_clients(listen: Listen, clients_file: Path | None) -> Mapping[str, Client]:
    clients = load_clients(clients_file)
    if not (clients or listen.on_loopback or listen.open):
        raise SetupError(
            f"With no clients file, anybody who reaches {listen} could use this server. "
            "Set PAGETEXT_CLIENTS_FILE, or pass --open."
        )
    return clients


def refuse_other_hosts(wiring: HostSettings) -> None:
    if wiring.retrievers:
        raise SetupError("This command runs its own retrievers. Unset PAGETEXT_RETRIEVERS, or run `pagetext frontend`.")


def claim(listen: Listen, data_dir: Path) -> None:
    """The data dir stays locked for as long as this process lives."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(data_dir / "lock", os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise SetupError(
            f"The data dir {data_dir} cannot be used: {error.strerror}. Choose another --data-dir."
        ) from None
    deadline = time.monotonic() + _RELEASE_SECONDS
    while problem := _lock_problem(lock, data_dir) or port_problem(listen):
        if time.monotonic() > deadline:
            raise SetupError(problem)
        time.sleep(0.1)


def _lock_problem(lock: int, data_dir: Path) -> str | None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return f"Another pagetext is using the data dir {data_dir}. Stop it, or choose another --data-dir."
    return None


def port_problem(listen: Listen) -> str | None:
    family = socket.AF_INET6 if ":" in listen.host else socket.AF_INET
    try:
        socket.create_server((listen.host, listen.port), family=family).close()
    except OSError as error:
        return f"Cannot listen on {listen}: {os.strerror(error.errno or 0)}. Choose another --host or --port."
    return None


def raise_open_files() -> int:
    """Raises the open-file limit, since each page that a client waits for holds a connection between the tiers."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (_MOST_OPEN_FILES, _MOST_OPEN_FILES_ON_MACOS):
        limit = wanted if hard == resource.RLIM_INFINITY else min(hard, wanted)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
            return limit
    return soft
