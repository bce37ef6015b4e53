"""From a URL to an entry: fetch, branch on the bytes, extract."""

from dataclasses import dataclass
from importlib.metadata import version

from pagetext_retriever import work
from pagetext_retriever.document import Document, admit
from pagetext_retriever.fetch.refusals import refusal
from pagetext_retriever.fetch.visit import Fetcher, Visit
from pagetext_retriever.gates import Ticket
from pagetext_retriever.pool import Extractors
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.validators import Validators


@dataclass(frozen=True, slots=True)
class Copy:
    entry: bytes
    validators: Validators


class Reader:
    def __init__(self, settings: RetrieverSettings) -> None:
        self._settings = settings
        self._fetcher = Fetcher(settings)
        self._extractors = Extractors(settings)
        self.version = version("pagetext")

    async def read(self, url: str, validators: Validators, ticket: Ticket) -> Copy | None:
        """None when the origin says that the page has not changed."""
        with self._fetcher.visit(ticket) as visit:
            response = await visit.get(url, validators.headers_for)
            if response.status == 304 and validators.headers_for(response.url):
                return None
            if not response.succeeded:
                raise refusal(response)
            document = Document(response.url, response.content_type, bytes(response.body))
            return Copy(await self.extract(url, document, ticket, visit), Validators.of(response.url, response.headers))

    async def extract(self, key: str, document: Document, ticket: Ticket, visit: Visit | None = None) -> bytes:
        kind = admit(document, self._settings)
        seconds = self._settings.extract_pdf_seconds if kind == "pdf" else self._settings.extract_html_seconds
        async with self._extractors.gate.slot(ticket):
            ticket.activity = "extracting"
            if visit:
                visit.release()
            return await self._extractors.run(seconds, work.read, key, document, kind, visit.hosts if visit else set())

    def close(self) -> None:
        self._extractors.close()
