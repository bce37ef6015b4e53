"""Makes the requests of a row in the table of platforms."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.urls import host_of, refuse_denied, resolve
from pagetext_retriever.model.admission import size_limit, sniff
from pagetext_retriever.model.answers import joined
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.kinds import HTML, KINDS
from pagetext_retriever.model.platforms.row import Answer, Platform, Requests, Unexpected, deleted, private
from pagetext_retriever.sources.messages import Allowance, Request, Response
from pagetext_retriever.sources.redirects import follow
from pagetext_retriever.sources.statuses import LONGEST_PAUSE, challenge, refusal
from pagetext_retriever.sources.visit import Visit

# The first form is percent-encoded, and wins where a server sends both.
_FILE_NAME = re.compile(r""".*filename\*=utf-8'[\w-]*'([^;\s]+)|.*filename="?([^";]+)""", re.IGNORECASE)


class PlatformVisit:
    """One link's requests to its platform."""

    def __init__(self, visit: Visit, row: Platform, link: re.Match[str], headers: Callable[[str], Sequence[str]]):
        self._visit, self.row, self.link, self._headers = visit, row, link, headers
        self._url, self._answers = link.string, list[Document]()
        self.addresses: list[str] = []
        """All that were asked."""
        self.is_public = True
        self.obstacle: PageError | None = None
        """Why it gave nothing, if that says more than its page's wall would."""

    async def read(self) -> Document | None:
        """None if the page is to decide. Raises PageError for what is deleted or private, and for a rate limit."""
        refuse_denied(host_of(self._url), self._visit.settings.deny_hosts)
        requests = self.row.requests
        try:
            found = await (self._file(requests) if isinstance(requests, str) else self._all(requests(self.link)))
        except Unexpected:
            return None
        return replace(found, via=tuple(self.addresses))

    def note(self, error: PageError) -> None:
        if error.failure.retryable or error.failure.code is Code.TOO_LARGE:
            self.obstacle = error

    async def _file(self, template: str) -> Document:
        response = await self._ask(self.link.expand(template).removesuffix("&"))
        document = Document.spooled(self._url, response.content_type, response.body)
        # A web page in a file's place is a notice, or else source code that the link's own page shows as such.
        if not response.succeeded or sniff(document.content_type, document.body) in (HTML, None):
            raise Unexpected
        if self.row.placeholder and document.body.startswith(self.row.placeholder):
            raise Unexpected
        return replace(document, cut_short=response.cut_short, file_name=_file_name(response))

    async def _all(self, requests: Requests) -> Document:
        with suppress(StopIteration):
            address = next(requests)
            while True:
                response = await self._ask(self._configured(address))
                answer = Answer(response.status, response.content_type, response.body.read())
                if response.succeeded:
                    self._answers.append(Document(address, answer.content_type, answer.body))
                if self.row.pause and (seconds := self.row.pause(answer)) > 0:
                    self._pause(response.url, min(seconds, LONGEST_PAUSE))
                try:
                    address = requests.send(answer)
                except (LookupError, TypeError, AttributeError, ValueError):
                    raise Unexpected from None  # The answer's shape has changed.
        if not self._answers:
            raise Unexpected
        return replace(joined(self._url, self._answers), kind=self.row.reader)

    def _configured(self, address: str) -> str:
        if not self.row.endpoint:
            return address
        default, setting = self.row.endpoint
        endpoint, rest = getattr(self._visit.settings, setting), address.removeprefix(default)
        return f"{endpoint}{rest.replace('?', '&', 1) if '?' in endpoint else rest}"

    def _pause(self, url: str, seconds: float) -> None:
        failure = Failure(Code.HTTP_ERROR, f"{self.row.name} asked to be left alone for a while. Try again later.", 429)
        self._visit.fetcher.hosts[host_of(url)].pause(seconds, failure)

    async def _ask(self, address: str) -> Response:
        row = self.row
        try:
            response = await follow(address, self._request, self._visit.settings)
        except PageError as error:
            if error.failure.origin_status == 429 or error.failure.code is Code.BLOCKED:
                raise
            self.note(error)
            raise Unexpected from None
        if response.status == 429:
            raise refusal(response)
        if challenge(response):
            raise Unexpected
        if response.status in row.deleted:
            raise deleted(row.name, row.noun, response.status)
        if response.status in row.private:
            raise private(row.name, row.noun, response.status)
        self.note(refusal(response))
        return response

    async def _request(self, address: str) -> Response | Redirect:
        site, settings = host_of(self._url), self._visit.settings
        is_at_site = host_of(address) == site
        # A page that only looks like a post costs its site one further request, however that is redirected.
        may_ask_again = self._answers or self.row.only_if_walled or self.row.redirects_within_site
        if is_at_site and site in map(host_of, self.addresses) and not may_ask_again:
            raise Unexpected
        refuse_denied(host_of(address), settings.deny_hosts)
        self.addresses.append(address)
        headers, request = self._headers(address), None
        if kind := KINDS.get(self.row.reader):
            headers = ["Accept: application/json,*/*;q=0.8", *headers]
            request = Request("GET", b"", Allowance(size_limit(kind, settings), kind))
        response = await self._visit.request(address, headers, request)
        # An operator's own endpoint does not make a public link's pictures private.
        self.is_public = response.is_public or not is_at_site
        if response.location is None:
            return response
        if self.row.sign_in and re.match(self.row.sign_in, resolve(address, response.location) or ""):
            raise private(self.row.name, self.row.noun)
        return Redirect(response.location)


def _file_name(response: Response) -> str:
    named = _FILE_NAME.match(response.headers.get("content-disposition", ""))
    if not named:
        return ""
    return unquote(named[1]) if named[1] else named[2].encode("latin-1").decode(errors="replace")
