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
            if not line.startswith(b'{"time":'):
                line = logs.line(program, "warning", _REQUEST.sub("", line.decode(errors="replace")).strip()) + b"\n"  # noqa: PLW2901
            with _writing, suppress(OSError):  # A log that cannot be written must not stop the programs.
                os.write(sys.stderr.fileno(), line)
