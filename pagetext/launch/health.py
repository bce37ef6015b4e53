"""Readiness checks, and a watchdog that kills a frozen frontend."""

import logging
import socket
import time
from contextlib import suppress

import psutil

from pagetext.launch.programs import Program
from pagetext_common.logs import fields

log = logging.getLogger(__name__)

_FROZEN_SECONDS = 5
# A frontend that is still runnable may only be starved of CPU, so it gets longer.
_BUSY_SECONDS = 30


def is_ready(program: Program) -> bool:
    if program.socket is None:
        return True
    with suppress(OSError):
        answer = _ask(program.socket, program.ready_path)
        return program.ready_path is None or (answer[9:12] == b"200" and b"degraded" not in answer)
    return False


def kill_when_frozen(program: Program) -> None:
    """nginx cannot tell a frozen frontend from one whose client waits 60 s. Once it is dead, nginx asks another."""
    assert program.socket
    silent: int | None = 0
    """None while it starts."""
    while True:
        try:
            _ask(program.socket, "/healthz")
            silent = 0
        except (TimeoutError, BlockingIOError) as error:
            time.sleep(isinstance(error, BlockingIOError))  # Its backlog is full.
            silent = None if silent is None else silent + 1
            if silent and silent >= _FROZEN_SECONDS and _kill(program, even_if_busy=silent >= _BUSY_SECONDS):
                silent = None
            continue
        except OSError:
            silent = None
        time.sleep(1)


def _ask(address: str, path: str | None) -> bytes:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(1)
        connection.connect(address)
        if path is None:
            return b""
        connection.sendall(f"GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
        with connection.makefile("rb") as stream:
            return stream.read()


def _kill(program: Program, even_if_busy: bool) -> bool:
    statuses = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.cmdline()[1:] == program.command[1:]:
                statuses[process] = process.status()
    if psutil.STATUS_RUNNING in statuses.values() and not even_if_busy:
        return False
    log.warning("a frozen frontend is killed", extra=fields(frontend=program.name))
    for process in statuses:
        with suppress(psutil.Error):
            process.kill()
    return True
