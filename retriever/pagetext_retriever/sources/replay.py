"""Documents from a snapshot, with no visit."""

import asyncio

from pagetext_common.errors import Code, PageError
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.snapshot import Snapshot


class Replay:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    async def get(self, url: str) -> Document | Redirect:
        if url not in self._snapshot.steps:
            raise PageError(Code.UNAVAILABLE, "The snapshot does not hold this page.")
        if step := await asyncio.to_thread(self._snapshot.open, url):
            return step
        raise PageError(Code.NOT_FOUND, "The site did not give this page.")

    def turn_page(self) -> None:
        """Every page is at hand."""

    def release(self) -> None:
        """The snapshot is held until the end."""
