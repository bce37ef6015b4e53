"""Documents that wait: in memory while there is room, and otherwise in a temporary file that has no name."""

import io
import os
import tempfile
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from pagetext_common.errors import Code, PageError

_LARGEST_IN_MEMORY = 2 << 20
_ALL_IN_MEMORY = 64 << 20
_ALL_ON_DISK = 4 << 30
_CHUNK = 256 << 10


@dataclass
class _Use:
    memory: int = 0
    disk: int = 0


_all = _Use()


def is_crowded() -> bool:
    """Whether work that can wait should fetch no more for now."""
    return _all.disk > _ALL_ON_DISK // 4


class Spool:
    """Written once, then read any number of times. Closing it, or dropping it, gives its room back."""

    def __init__(self, content: bytes = b"") -> None:
        self._file: IO[bytes] = io.BytesIO()
        self._own = _Use()
        self._give_back = weakref.finalize(self, _give_back, self._own)
        self.write(content)

    def __len__(self) -> int:
        return self._own.memory + self._own.disk

    def write(self, chunk: bytes) -> None:
        own, length = self._own, len(chunk)
        if not own.disk and own.memory + length <= _LARGEST_IN_MEMORY and _all.memory + length <= _ALL_IN_MEMORY:
            own.memory += self._file.write(chunk)
            _all.memory += length
        elif chunk:
            self._write_to_disk(chunk if own.disk else self.read() + chunk)

    def read(self, length: int | None = None, start: int = 0) -> bytes:
        length = len(self) if length is None else length
        if isinstance(self._file, io.BytesIO):
            return self._file.getvalue()[start : start + length]
        return os.pread(self._file.fileno(), length, start)

    def chunks(self) -> Iterator[bytes]:
        return (self.read(_CHUNK, start) for start in range(0, len(self), _CHUNK))

    def close(self) -> None:
        self._file.close()
        self._give_back()

    def _write_to_disk(self, content: bytes) -> None:
        try:
            if isinstance(self._file, io.BytesIO):
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            written = _all.disk + len(content) <= _ALL_ON_DISK and self._file.write(content) == len(content)
        except OSError:
            written = False
        if not written:
            message = "The server has no room for another large document just now. Ask again shortly."
            raise PageError(Code.UNAVAILABLE, message, retry_after=5)
        _all.memory, _all.disk = _all.memory - self._own.memory, _all.disk + len(content)
        self._own.memory, self._own.disk = 0, self._own.disk + len(content)


def _give_back(use: _Use) -> None:
    _all.memory -= use.memory
    _all.disk -= use.disk
