"""The port and the data dir that a server claims before it starts."""

import fcntl
import os
import resource
import socket
import time
from dataclasses import dataclass
from pathlib import Path

from pagetext_common.settings import SetupError

_MOST_OPEN_FILES = 32768
# A server that was killed takes a moment to let go.
_PATIENCE = 5


@dataclass(frozen=True)
class Listen:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def claim(listen: Listen, data_dir: Path) -> None:
    """The data dir stays locked for as long as this process lives."""
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = os.open(data_dir / "lock", os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise SetupError(
            f"The data dir {data_dir} cannot be used: {error.strerror}. Choose another --data-dir."
        ) from None
    deadline = time.monotonic() + _PATIENCE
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
        return f"Cannot listen on {listen}: {os.strerror(error.errno or 0)}. Choose another --port."
    return None


def raise_open_files() -> int:
    """Every page that a client waits for is a connection between the tiers."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    limit = _MOST_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_OPEN_FILES)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit, hard))
    return limit
