"""Reloads the clients file when it changes. A broken one changes nothing."""

import logging
import os
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

from pagetext_common.errors import SetupError
from pagetext_common.files import read_bytes
from pagetext_common.logs import fields
from pagetext_frontend.access.clients import Client, load_clients, parse_clients

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
# Half of a file can be valid, so a change must stand for some polls. A file that never rests is taken all the same.
_QUIET_POLLS, _MOST_POLLS = 4, 7


class LastGood:
    """The last valid text, in a file that a host's frontends share and that outlasts their restarts.

    zlib marks its end and has a checksum, so a torn write is noticed without a lock.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self) -> bytes | None:
        with suppress(OSError, zlib.error):
            return zlib.decompress(os.pread(self._file.fileno(), os.fstat(self._file.fileno()).st_size, 0))
        return None

    def write(self, text: bytes) -> None:
        try:
            os.pwrite(self._file.fileno(), zlib.compress(text), 0)
        except OSError:
            with suppress(OSError):
                self._file.truncate(0)  # An older text would bring back keys that were removed.


class ClientsFile:
    """Compares the file's bytes, since its size, times and inode can all stay the same."""

    def __init__(self, path: Path, last_good: LastGood) -> None:
        self._path, self._last_good = path, last_good
        self._taken: bytes | str = b""
        self._seen: bytes | str = b""
        self._polls = self._quiet_polls = 0

    def load(self) -> Mapping[str, Client]:
        """The clients for a frontend that starts. With no valid text, now or earlier, it must not start."""
        return self._take(self._read()) or load_clients(self._path)

    def watch(self, on_change: Callable[[Mapping[str, Client]], object]) -> None:
        """Never returns. It needs a thread of its own, so that neither a slow disk nor other work holds it up."""
        while True:
            time.sleep(_POLL_SECONDS)
            if clients := self.poll():
                on_change(clients)

    def poll(self) -> Mapping[str, Client] | None:
        """The clients to use from now on, once a change has settled."""
        text = self._read()
        self._polls = 0 if text == self._taken else self._polls + 1
        self._quiet_polls = self._quiet_polls + 1 if text == self._seen else 0
        self._seen = text
        if not self._polls or (self._quiet_polls < _QUIET_POLLS and self._polls < _MOST_POLLS):
            return None
        return self._take(text, is_change=True)

    def _read(self) -> bytes | str:
        """The file's bytes, or the reason why there are none."""
        try:
            return read_bytes(self._path)
        except SetupError as error:
            return str(error)

    def _take(self, text: bytes | str, is_change: bool = False) -> Mapping[str, Client] | None:
        self._taken, self._polls = text, 0
        try:
            if isinstance(text, str):
                raise SetupError(text)
            clients = parse_clients(text, self._path)
        except Exception as error:  # Nothing may end the watch. Another error's text may quote a secret.
            reason = (
                str(error)
                if isinstance(error, SetupError)
                else f"{self._path} cannot be parsed: {type(error).__name__}."
            )
            log.error("the clients file is broken, and changes nothing", extra=fields(reason=reason))
            # Another frontend may have taken a valid text that this one missed.
            return parse_clients(last, self._path) if (last := self._last_good.read()) else None
        self._last_good.write(text)
        if is_change:
            log.info("the clients file was reloaded", extra=fields(clients=len(clients)))
        return clients
