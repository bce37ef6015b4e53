"""From a URL to an entry, in one loop: get a document from a source, extract, then finish or go on."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.urls import host_of
from pagetext_retriever.extract.draft import Draft, Shell
from pagetext_retriever.jobs.job import Job
from pagetext_retriever.model.document import Document, Redirect, admit
from pagetext_retriever.reading.thin_pages import fuller
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import Rule, SiteRules
from pagetext_retriever.sources.browser.rendering import Browsers
from pagetext_retriever.sources.source import Source
from pagetext_retriever.sources.visit import next_address, too_many_redirects
from pagetext_retriever.sources.web import Web
from pagetext_retriever.workers.pool import Extractors
from pagetext_retriever.workers.task import Task, Thin

_DREW_NOTHING = "They ran, and drew no article. Open it in your browser."
_NO_BROWSER = "Open it in your browser, or ask the operator to set PAGETEXT_BROWSER."


@dataclass(frozen=True, slots=True)
class Copy:
    entry: bytes
    first: str
    """The address of its first page."""
    interruption: Failure | None = None
    """The failure of a later page, if another try might get past it."""


class Reader:
    def __init__(self, settings: RetrieverSettings, rules: SiteRules) -> None:
        self._settings, self._rules = settings, rules
        self._extractors, self._browsers = Extractors(settings), Browsers(settings)

    async def read(self, job: Job, source: Source, on_redirect: Callable[[str], Awaitable[None]] | None = None) -> Copy:
        """`on_redirect` is told where a redirect leads before the first page, and may end the reading by raising."""
        url = first = job.address
        link: str | None = None
        so_far: Draft | None = None
        interruption, redirects = None, 0
        while True:
            try:
                url = url if link is None else next_address(url, link, self._settings)
                if redirects > self._settings.max_redirects:
                    raise too_many_redirects(self._settings)
                job.visited.append(url)
                if redirects and on_redirect and not so_far:
                    source.release()
                    await on_redirect(url)
                step: Document | Redirect | Draft | bytes = await source.get(url)
                if isinstance(step, Document):
                    first = first if so_far else url
                    step = await (
                        self._feed(job, source, step) if job.is_feed else self._extract(job, source, step, so_far)
                    )
            except PageError as error:
                if so_far is None:
                    raise
                # A later page that fails leaves the article as far as it has come.
                interruption = error.failure if error.failure.retryable and not so_far.single_page else None
                step = await self._extract(job, source, None, so_far)
            if isinstance(step, bytes):
                return Copy(step, first, interruption)
            if isinstance(step, Redirect):
                link, redirects = step.location, redirects + 1
            else:
                so_far, link, redirects = step, step.wanted, 0
                source.turn_page()

    async def extract(self, document: Document, ticket: Ticket) -> bytes:
        """A client's own document, for which nothing is fetched."""
        document = admit(document, self._settings)
        try:
            result = await self._extractors.run(Task(document.url, document, self._rule(document.url)), ticket)
        except Shell as shell:
            raise _with_advice(
                shell, "Send it as a browser shows it, or ask a server with PAGETEXT_BROWSER for its URL."
            ) from None
        if isinstance(result, Redirect):
            raise PageError(Code.NO_CONTENT, f"The document only forwards to {result.location}. Ask for that address.")
        assert isinstance(result, bytes)
        return result

    def close(self) -> None:
        self._extractors.close()

    async def _feed(self, job: Job, source: Source, document: Document) -> bytes | Redirect:
        task = Task(job.url, replace(document, kind="feed"), Rule(), visited=job.visited, stored_feed=job.stored_feed)
        result = await self._extractors.run(task, job.ticket, source.release)
        assert isinstance(result, bytes | Redirect)
        if isinstance(result, Redirect) and result.location in job.visited:
            raise PageError(Code.UNSUPPORTED_TYPE, "The feed that this page names is a web page. Tell its publisher.")
        return result

    async def _extract(
        self, job: Job, source: Source, document: Document | None, so_far: Draft | None
    ) -> bytes | Draft | Redirect:
        document = document and admit(document, self._settings)
        rule = self._rule(document.url if document else job.url)
        task = Task(job.url, document, rule, so_far, job.visited)
        rendering = (
            self._settings.rendering_of(host_of(document.url)) if document and isinstance(source, Web) else "never"
        )
        try:
            result = await self._extractors.run(replace(task, rendering=rendering), job.ticket, source.release)
            if isinstance(result, Thin):
                assert isinstance(source, Web)
                return await self._extract_thin(task, result, source, job.ticket)
        except Shell as shell:
            raise _with_advice(shell, _DREW_NOTHING if self._settings.browser else _NO_BROWSER) from None
        return result

    async def _extract_thin(self, task: Task, thin: Thin, web: Web, ticket: Ticket) -> bytes | Draft | Redirect:
        async def measure(copy: Document) -> int:
            measured = await self._extractors.run(replace(task, document=copy, rendering="measure"), ticket)
            assert isinstance(measured, Thin)
            ticket.activity = "rendering"
            return measured.characters

        assert task.document
        chosen = await fuller(task.document, thin.characters, self._browsers, web, ticket, measure)
        result = (
            chosen
            if isinstance(chosen, Redirect)
            else await self._extractors.run(replace(task, document=chosen), ticket)
        )
        assert not isinstance(result, Thin)
        return result

    def _rule(self, url: str) -> Rule:
        return self._rules.for_host(host_of(url))


def _with_advice(shell: Shell, advice: str) -> PageError:
    return PageError(shell.failure.code, f"{shell.failure.message} {advice}")
