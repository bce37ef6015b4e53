"""From a URL to an entry: fetch, branch on the bytes, extract, and fetch on where the article leads."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Concatenate, ParamSpec, TypeVar

from pagetext_common.errors import PageError
from pagetext_common.urls import host_of
from pagetext_retriever.document import Document, Kind, admit
from pagetext_retriever.extract.draft import Draft
from pagetext_retriever.jobs.gates import Ticket
from pagetext_retriever.jobs.metrics import EXTRACT_SECONDS
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import Rule, SiteRules
from pagetext_retriever.sources.posts import post_refusal
from pagetext_retriever.sources.statuses import challenge, refusal
from pagetext_retriever.sources.transfer import Response
from pagetext_retriever.sources.visit import Fetcher, Visit
from pagetext_retriever.validators import Validators
from pagetext_retriever.workers import task
from pagetext_retriever.workers.pool import Extractors

log = logging.getLogger(__name__)

_MOST_PAGES = 10

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Copy:
    entry: bytes
    validators: Validators


class Reader:
    def __init__(self, settings: RetrieverSettings) -> None:
        self._settings = settings
        self._rules = SiteRules.load(settings.site_rules)
        for warning in self._rules.warnings:
            log.warning("site rule %s", warning)
        self._fetcher = Fetcher(settings)
        self._extractors = Extractors(settings)
        self.version = "+".join(filter(None, (version("pagetext"), self._rules.version)))

    async def read(self, url: str, validators: Validators, ticket: Ticket) -> Copy | None:
        """None when the origin says that the page has not changed."""

        def headers_for(hop: str) -> list[str]:
            return [*self._rule_headers(hop), *validators.headers_for(hop)]

        with self._fetcher.visit(ticket) as visit:
            response = await visit.get(url, headers_for)
            while not (response.status == 304 and validators.headers_for(response.url)):
                if response.post:
                    return Copy(await self._read_post(url, response, response.post, visit), Validators())
                outcome = await self._extract(visit, task.read, _document(response), url, visit.hosts)
                if isinstance(outcome, bytes):
                    return Copy(outcome, Validators.of(response.url, response.headers))
                if not outcome.moved_to:
                    # One page's validators say nothing about the others.
                    return Copy(await self._read_rest(url, outcome, visit), Validators())
                response = await visit.forward(response, outcome.moved_to, headers_for)
            return None

    async def extract(self, document: Document, ticket: Ticket) -> bytes:
        """A client's own document, for which nothing is fetched."""
        kind = admit(document, self._settings)
        bound = partial(task.read_alone, document, kind, self._rule(document.url))
        return await self._run(bound, kind, ticket)

    def close(self) -> None:
        self._extractors.close()

    async def _read_post(self, key: str, response: Response, post: str, visit: Visit) -> bytes:
        if not response.succeeded:
            raise challenge(response) or post_refusal(response.status) or refusal(response)
        bound = partial(task.read_post, response.body, post, key, visit.hosts)
        return await self._run(bound, "html", visit.ticket, visit)

    async def _read_rest(self, key: str, draft: Draft, visit: Visit) -> bytes:
        """A page that fails here leaves the article as far as it has come."""
        if draft.single_page:
            with suppress(PageError):
                draft = await self._read_more(task.read_instead, draft.single_page, draft, visit)
        with suppress(PageError):
            while draft.next_page and draft.metadata.page_count < _MOST_PAGES:
                if draft.next_page.url in visit.addresses:
                    draft.next_page = None
                else:
                    draft = await self._read_more(task.read_on, draft.next_page.url, draft, visit)
        return await self._run(partial(task.pack, draft, key, visit.hosts), "html", visit.ticket, visit)

    async def _read_more(
        self, task: Callable[[Document, Kind, Rule, Draft], Draft], link: str, draft: Draft, visit: Visit
    ) -> Draft:
        response = await visit.get(visit.next_hop(draft.metadata.url, link), self._rule_headers)
        return await self._extract(visit, task, _document(response), draft)

    async def _extract(
        self,
        visit: Visit,
        task: Callable[Concatenate[Document, Kind, Rule, P], T],
        document: Document,
        *rest: P.args,
        **named: P.kwargs,
    ) -> T:
        kind = admit(document, self._settings)
        bound = partial(task, document, kind, self._rule(document.url), *rest, **named)
        return await self._run(bound, kind, visit.ticket, visit)

    async def _run(self, task: Callable[[], T], kind: Kind, ticket: Ticket, visit: Visit | None = None) -> T:
        seconds = self._settings.extract_pdf_seconds if kind == "pdf" else self._settings.extract_html_seconds
        async with self._extractors.gate.slot(ticket):
            ticket.activity = "extracting"
            if visit:
                visit.release()
            with EXTRACT_SECONDS.labels(kind).time():
                return await self._extractors.run(seconds, task)

    def _rule(self, url: str) -> Rule:
        return self._rules.for_host(host_of(url))

    def _rule_headers(self, url: str) -> tuple[str, ...]:
        return self._rule(url).headers


def _document(response: Response) -> Document:
    if error := challenge(response):
        raise error
    if not response.succeeded:
        raise refusal(response)
    return Document(response.url, response.content_type, response.body, response.address_header("refresh"))
