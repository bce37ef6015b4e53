"""The purges' marks in the object store. Each has a higher number than all that its writer could see."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pagetext_retriever.objects import layout
from pagetext_retriever.objects.bucket import ANSWER_SECONDS, Bucket
from pagetext_retriever.store.access import Store
from pagetext_retriever.store.purges import Mark
from pagetext_retriever.store.tables import FILE_NAME

EVERY_SECONDS = 60
BEFORE_WORK_SECONDS = 1
"""A visit or a write reads the marks first, if the last reading began longer ago than this."""
_LONGEST_STOP_SECONDS = 300
# 0.3 numbers its marks by its own clock, which may be behind.
_OLD_MARKS_SLACK = 3600 * 1000


class Marks:
    def __init__(self, bucket: Bucket, folder: Path, store: Store, on_purge: Callable[[], object]) -> None:
        """`on_purge` is called when another retriever's mark has removed pages here."""
        self._bucket, self._folder, self._store, self._on_purge = bucket, folder, store, on_purge
        self._reading, self._read_at = asyncio.Lock(), float("-inf")
        self._highest = 0
        # A mark that is on its way has a higher number than any from a minute before, so listings start there.
        self._floor, self._next_floor, self._raised_at = 0, 0, float("-inf")
        self._has_rows = (folder / FILE_NAME).exists()

    def distrust_if_away(self) -> None:
        """At the start. After a long stop, the store's rows are unreadable until the marks have been read."""
        stopped = float("inf")
        with suppress(OSError, ValueError):
            stopped = abs(time.time() - float((self._folder / "last-running").read_text()))
        if self._has_rows and stopped > _LONGEST_STOP_SECONDS:
            self._store.trusted = set()

    def note_running(self) -> None:
        if self._store.trusted is None:
            with suppress(OSError):
                (new := self._folder / "last-running.new").write_text(f"{time.time():.0f}\n")
                new.replace(self._folder / "last-running")

    async def read(self, unless_within: float = 0) -> None:
        """Raises ObjectFault. Callers that wait together share one reading."""
        if self._read_at > (wanted := time.monotonic() - unless_within):
            return
        async with self._reading:
            if self._read_at > wanted:
                return
            began, after = time.monotonic(), layout.marks_from(self._floor - _OLD_MARKS_SLACK)
            async for paths in self._bucket.list(layout.PURGES, after, ANSWER_SECONDS):
                found = list(filter(None, map(layout.read_mark, paths)))
                self._highest = max([self._highest, *(number for number, _ in found)])
                if await self._store.learn([mark for _, mark in found]):
                    self._on_purge()
            if began > self._raised_at + EVERY_SECONDS:
                self._floor, self._next_floor, self._raised_at = self._next_floor, self._highest, time.monotonic()
            self._read_at, self._store.trusted = began, None

    async def write(self, mark: Mark) -> None:
        await self.read()
        await self._bucket.put(layout.mark_path(max(int(time.time() * 1000), self._highest + 1), mark))
