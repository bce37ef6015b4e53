"""What the reader needs of a place that documents come from."""

from typing import Protocol

from pagetext_retriever.model.document import Document, Redirect


class Source(Protocol):
    async def get(self, url: str) -> Document | Redirect:
        """Raises PageError."""

    def turn_page(self) -> None:
        """What is asked for next is a further page of the article."""

    def release(self) -> None:
        """The last document no longer waits in memory."""
