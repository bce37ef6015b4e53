"""From an address to a finished payload: get a document from a source, extract it, and go on to any later pages."""

from dataclasses import dataclass, replace
from functools import partial

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.urls import address_of, host_of
from pagetext_retriever.extract.draft import Draft, Shell
from pagetext_retriever.extract.html.judge.addresses import lost_story
from pagetext_retriever.model.admission import admit
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.results import NewCopy
from pagetext_retriever.reading.assignment import Assignment
from pagetext_retriever.reading.thin_pages import fuller
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.sources.browser.rendering import Browsers
from pagetext_retriever.sources.redirects import follow, next_address
from pagetext_retriever.sources.source import Source
from pagetext_retriever.sources.web import Web
from pagetext_retriever.workers.pool import Extractors
from pagetext_retriever.workers.task import Finished, Task, Thin

_DREW_NOTHING = "They ran, and drew no article. Open it in your browser."
_NO_BROWSER = "Open it in your browser, or ask the operator to set PAGETEXT_BROWSER."
_NOT_FOR_UPLOADS = "Send it as a browser shows it, or ask a server with PAGETEXT_BROWSER for its URL."


@dataclass(frozen=True, slots=True)
class Whole:
    finished: Finished
    first: str
    """The address of its first page."""
    interruption: Failure | None
    """The failure of a later page, if another try might get past it."""


class Pages:
    def __init__(self, settings: RetrieverSettings, rules: SiteRules, tags: bytes) -> None:
        self._settings, self._rules, self._tags = settings, rules, tags
        self._extractors, self._browsers = Extractors(settings), Browsers(settings)

    async def read(self, asked: Assignment, source: Source) -> Whole | NewCopy:
        """The second is what `find_stored` gave."""

        async def get(so_far: Draft | None, url: str) -> Finished | Draft | NewCopy | Redirect:
            asked.visited.append(url)
            # A stored copy cannot tell whether it only stands in for a story that is gone.
            if asked.find_stored and not so_far and len(asked.visited) > 1 and not lost_story(asked.visited):
                source.release()
                if stored := await asked.find_stored(url):
                    return stored
            found = await source.get(url)
            # This ends, since a link has only its page and one platform, and each is read once.
            while isinstance(found, Document):
                try:
                    return await self._extract(asked, source, admit(found, self._settings), so_far)
                except PageError as error:
                    if not isinstance(source, Web):
                        raise
                    found = await source.get_instead(url, error)
            return found

        step: Finished | Draft | NewCopy | Redirect
        step = await follow(address_of(asked.key), partial(get, None), self._settings)
        if isinstance(step, NewCopy):
            return step
        first, interruption = asked.visited[-1], None
        while isinstance(so_far := step, Draft):
            source.turn_page()
            try:
                link = next_address(asked.visited[-1], so_far.wanted, self._settings)
                step = await follow(link, partial(get, so_far), self._settings)
            except PageError as error:
                # A later page that fails leaves the article as far as it has come.
                interruption = error.failure if error.failure.retryable and not so_far.single_page else None
                step = await self._extract(asked, source, None, so_far)
        assert isinstance(step, Finished)
        return Whole(step, first, interruption)

    async def read_upload(self, document: Document, ticket: Ticket) -> Finished:
        """A client's own document, for which nothing is fetched."""
        try:
            result = await self._extractors.run(self._task(document.url, admit(document, self._settings)), ticket)
        except Shell as shell:
            raise _with_advice(shell, _NOT_FOR_UPLOADS) from None
        if isinstance(result, Redirect):
            raise PageError(Code.NO_CONTENT, f"The document only forwards to {result.location}. Ask for that address.")
        assert isinstance(result, Finished)
        return result

    def close(self) -> None:
        self._extractors.close()

    def _task(self, key: str, document: Document | None) -> Task:
        rule = self._rules.for_host(host_of(document.url if document else key))
        return Task(key, document, rule, tags=self._tags, settings=self._settings.for_readers)

    async def _extract(
        self, asked: Assignment, source: Source, document: Document | None, so_far: Draft | None
    ) -> Finished | Draft | Redirect:
        task = replace(self._task(asked.key, document), so_far=so_far, visited=asked.visited, previous=asked.previous)
        asked.kinds.append(task.kind.name)
        web = source if isinstance(source, Web) else None
        rendering = self._settings.rendering_of(host_of(document.url)) if document and web else "never"
        try:
            result = await self._extractors.run(replace(task, rendering=rendering), asked.ticket, source.release)
            if isinstance(result, Thin):
                assert web
                return await self._extract_thin(task, result, web, asked.ticket)
        except Shell as shell:
            raise _with_advice(shell, _DREW_NOTHING if self._settings.browser else _NO_BROWSER) from None
        return result

    async def _extract_thin(self, task: Task, thin: Thin, web: Web, ticket: Ticket) -> Finished | Draft | Redirect:
        def task_for(copy: Document) -> Task:
            return replace(task, document=replace(copy, kind=task.kind.name))

        async def measure(copy: Document) -> int:
            measured = await self._extractors.run(replace(task_for(copy), rendering="measure"), ticket)
            assert isinstance(measured, Thin)
            ticket.activity = "rendering"
            return measured.characters

        assert task.document
        chosen = await fuller(task.document, thin.characters, self._browsers, web, ticket, measure)
        if isinstance(chosen, Redirect):
            return chosen
        result = await self._extractors.run(task_for(chosen), ticket)
        assert not isinstance(result, Thin)
        return result


def _with_advice(shell: Shell, advice: str) -> PageError:
    return PageError(shell.failure.code, f"{shell.failure.message} {advice}")
