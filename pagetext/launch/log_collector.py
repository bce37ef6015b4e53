"""Gathers what the programs write into one log: whole lines of JSON, with no request quoted."""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pagetext_common import logs

# The request details that nginx appends to a message start with one of these.
_REQUEST = re.compile(r",\s(?:client|server|request|subrequest|upstream|host|referrer): .*", re.DOTALL)
# nginx says the first for every request while a program starts; if one has died, supervisor says so once.
# It says the second of each cache file that the retriever has removed.
_EXPECTED = re.compile(rb'\.sock failed \(2: |unlink\(\) ".*" failed \(2: ')
_PIPE_BYTES = 64 * 1024
_writing = threading.Lock()


@contextmanager
def collected(program: str, pipe: Path) -> Iterator[int]:
    """Makes a named pipe that outlasts the program's restarts, and gives a descriptor that writes to it."""
    os.mkfifo(pipe)
    reading = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    writing = os.open(pipe, os.O_WRONLY)
    os.set_blocking(reading, True)
    thread = threading.Thread(target=_collect, args=(program, reading), daemon=True)
    thread.start()
    try:
        yield writing
    finally:
        os.close(writing)
        thread.join(1)


def _collect(program: str, descriptor: int) -> None:
    rest = b""
    while chunk := os.read(descriptor, _PIPE_BYTES):
        *lines, rest = (rest + chunk).split(b"\n")
        text = b"".join(_as_json(program, line) + b"\n" for line in lines if not _EXPECTED.search(line))
        with _writing, suppress(OSError):  # A log that cannot be written must not stop the programs.
            sys.stderr.buffer.write(text)
            sys.stderr.buffer.flush()
        if len(chunk) < _PIPE_BYTES // 2:
            time.sleep(0.02)  # Waking for each line would slow a busy frontend's host by a tenth.
    os.close(descriptor)


def _as_json(program: str, line: bytes) -> bytes:
    if line.startswith(b'{"time":'):
        return line
    return logs.line(program, "warning", _REQUEST.sub("", line.decode(errors="replace")).strip())
