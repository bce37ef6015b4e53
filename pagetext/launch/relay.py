"""Gathers what the programs write into one log: whole lines of JSON, with no request quoted."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pagetext_common import logs

# nginx's account of the request starts with one of these.
_REQUEST = re.compile(r",\s(?:client|server|request|subrequest|upstream|host|referrer): .*", re.DOTALL)
# nginx says this for every request while a program starts. If one has died, supervisor says so once.
_NOT_UP = b".sock failed (2: "
_writing = threading.Lock()


@contextmanager
def relayed(program: str, pipe: Path) -> Iterator[int]:
    """Makes a named pipe that outlasts the program's restarts, and gives a descriptor that writes to it."""
    os.mkfifo(pipe)
    reading = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    writing = os.open(pipe, os.O_WRONLY)
    os.set_blocking(reading, True)
    thread = threading.Thread(target=_relay, args=(program, reading), daemon=True)
    thread.start()
    try:
        yield writing
    finally:
        os.close(writing)
        thread.join(1)


def _relay(program: str, descriptor: int) -> None:
    with open(descriptor, "rb") as pipe:
        for line in pipe:
            ours = line.startswith(b'{"time":')
            if ours or _NOT_UP not in line:
                with _writing, suppress(OSError):  # A log that cannot be written must not stop the programs.
                    os.write(sys.stderr.fileno(), line if ours else _wrapped(program, line))


def _wrapped(program: str, line: bytes) -> bytes:
    return logs.line(program, "warning", _REQUEST.sub("", line.decode(errors="replace")).strip()) + b"\n"
