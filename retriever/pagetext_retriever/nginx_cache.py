"""The answers that nginx may repeat. The retriever knows each of their files, and removes one that is out of date."""

import asyncio
import hashlib
import os
import time
from collections import OrderedDict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pagetext_common.remote import quote_key
from pagetext_common.urls import digest

LONGEST_SECONDS = 600
"""After this long an ask reaches the store again, which so learns what is in use."""

_BLOCK = 4096
# An answer that was on its way to nginx can land after its file was removed.
_REMOVE_AGAIN_AFTER = (0.25, 1.5, 10)


def share_of(budget: int) -> int:
    return min(budget // 8, 1 << 30)


class _CacheFile(NamedTuple):
    path: str
    size: int
    written: float


class NginxCache:
    def __init__(self, folder: Path, size: int) -> None:
        self._folder, self._room = folder, size
        self._files: OrderedDict[str, _CacheFile] = OrderedDict()
        for leftover in folder.glob("*"):
            _remove(str(leftover))

    def admit(self, url: str, length: int) -> bool:
        """Whether nginx may store this answer."""
        now, key, quoted = time.monotonic(), digest(url), quote_key(url)
        while self._files and next(iter(self._files.values())).written < now - LONGEST_SECONDS:
            self.forget([next(iter(self._files))])
        size = (len(quoted) + length + 1024) // _BLOCK * _BLOCK + _BLOCK
        room = self._room + (self._files[key].size if key in self._files else 0)
        if size > room:
            return False
        name = hashlib.md5(quoted.encode(), usedforsecurity=False).hexdigest()
        self._room, self._files[key] = room - size, _CacheFile(f"{self._folder}/{name}", size, now)
        self._files.move_to_end(key)
        return True

    def forget(self, keys: Collection[str] | None) -> None:
        """Takes pages' digests. None is every page."""
        for key in list(self._files) if keys is None else keys:
            if file := self._files.pop(key, None):
                self._room += file.size
                _remove(file.path)
                if time.monotonic() < file.written + _REMOVE_AGAIN_AFTER[-1]:
                    for delay in _REMOVE_AGAIN_AFTER:
                        asyncio.get_running_loop().call_later(delay, _remove, file.path)


def _remove(path: str) -> None:
    with suppress(OSError):
        os.unlink(path)  # noqa: PTH108
