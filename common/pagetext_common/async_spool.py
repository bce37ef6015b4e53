"""Writing a spool from the event loop. It is apart from `spool` because extractors must not import asyncio."""

import asyncio
from typing import Self

from pagetext_common.spool import Spool


class AsyncSpool(Spool):
    @classmethod
    async def of(cls, content: bytes) -> Self:
        await (spool := cls()).append(content)
        return spool

    async def append(self, chunk: bytes) -> None:
        self.enqueue(chunk)
        await self.flush()

    async def flush(self) -> None:
        """Waits until all that was enqueued can be read."""
        if self._last_write:
            await asyncio.shield(asyncio.wrap_future(self._last_write))
        self._raise_if_failed()
