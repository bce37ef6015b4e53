"""Holds a document until it is processed: in memory while there is room, and otherwise in an unnamed temporary file."""

import io
import os
import tempfile
import weakref
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO

from pagetext_common.errors import Code, PageError

_LARGEST_IN_MEMORY = 2 << 20
_ALL_IN_MEMORY = 64 << 20
_ALL_ON_DISK = 4 << 30
_CHUNK = 256 << 10


@dataclass
class _Usage:
    memory: int = 0
    disk: int = 0


_all = _Usage()
# A single thread, so that writes stay in order.
_writer = ThreadPoolExecutor(1, "spool")


def is_crowded() -> bool:
    """Whether so much is spooled that background work should stop fetching for now."""
    return _all.disk > _ALL_ON_DISK // 4


class Spool:
    """Written once, then read any number of times. Closing it, or dropping it, frees its space.

    `Spool(content)` and `write` wait for the disk. On the event loop, use AsyncSpool.
    """

    def __init__(self, content: bytes = b"") -> None:
        self.largest_in_memory = _LARGEST_IN_MEMORY
        self._memory = io.BytesIO()
        self._file: IO[bytes] | None = None
        self._own = _Usage()
        self._release = weakref.finalize(self, _release, self._own)
        self._queue: deque[bytes] = deque()
        self._last_write: Future[None] | None = None
        self._written, self._failed = 0, False
        self.write(content)

    def __len__(self) -> int:
        return self._own.memory + self._own.disk

    @property
    def backlog(self) -> int:
        """Bytes that wait in memory for the writer thread."""
        return self._own.disk - self._written

    def enqueue(self, chunk: bytes) -> None:
        """Never blocks. The caller must bound the `backlog`, and wait for the writer before it reads."""
        own, length = self._own, len(chunk)
        if not own.disk and own.memory + length <= self.largest_in_memory and _all.memory + length <= _ALL_IN_MEMORY:
            own.memory += self._memory.write(chunk)
            _all.memory += length
        elif chunk:
            length += own.memory
            if self._failed or _all.disk + length > _ALL_ON_DISK:
                raise _no_room()
            self._queue.append(self._memory.getvalue() + chunk)
            self._memory = io.BytesIO()
            _all.memory, _all.disk = _all.memory - own.memory, _all.disk + length
            own.memory, own.disk = 0, own.disk + length
            self._last_write = _writer.submit(self._write_queue)

    def write(self, chunk: bytes) -> None:
        self.enqueue(chunk)
        if self._last_write:
            self._last_write.result()
        self._raise_if_failed()

    def read(self, length: int | None = None, start: int = 0) -> bytes:
        length = len(self) if length is None else length
        if self._file is None:
            return self._memory.getvalue()[start : start + length]
        return os.pread(self._file.fileno(), length, start)

    def chunks(self) -> Iterator[bytes]:
        return (self.read(_CHUNK, start) for start in range(0, len(self), _CHUNK))

    def close(self) -> None:
        self._memory.close()
        self._release()
        if last_write := self._last_write:
            self._last_write = None
            last_write.add_done_callback(lambda _: self._file and self._file.close())

    def _raise_if_failed(self) -> None:
        if self._failed:
            raise _no_room()

    def _write_queue(self) -> None:
        """Runs in the writer thread, and takes all that has gathered."""
        if not (content := b"".join([self._queue.popleft() for _ in range(len(self._queue))])):
            return
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._failed = self._failed or self._file.write(content) != len(content)
        except OSError:
            self._failed = True
        self._written += len(content)


def _no_room() -> PageError:
    message = "The server has no room for another large document just now. Ask again shortly."
    return PageError(Code.UNAVAILABLE, message, retry_after=5)


def _release(usage: _Usage) -> None:
    _all.memory -= usage.memory
    _all.disk -= usage.disk
