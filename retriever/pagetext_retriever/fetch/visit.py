"""One job's requests: each hop waits for its host's turn, and all share their cookies."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from urllib.parse import quote

import pycurl

from pagetext_common.errors import Code, PageError
from pagetext_common.urls import host_of, normalise, refuse_denied, resolve
from pagetext_retriever.fetch.refusals import retry_after
from pagetext_retriever.fetch.transfer import Response, Transfers
from pagetext_retriever.gates import Gate, HostGates, Ticket
from pagetext_retriever.settings import RetrieverSettings

_REDIRECTS = {301, 302, 303, 307, 308}
_ASCII = bytes(range(33, 127))


class Fetcher:
    def __init__(self, settings: RetrieverSettings) -> None:
        self.settings = settings
        self.transfers = Transfers(settings)
        self.hosts = HostGates(settings.host_concurrency)
        self.slots = Gate(settings.fetch_concurrency, "fetch_slot", reserve=settings.fetch_concurrency // 4)

    @contextmanager
    def visit(self, ticket: Ticket) -> Iterator["Visit"]:
        with self.transfers.session() as curl:
            visit = Visit(self, ticket, curl)
            try:
                yield visit
            finally:
                visit.release()


class Visit:
    def __init__(self, fetcher: Fetcher, ticket: Ticket, curl: pycurl.Curl) -> None:
        self._fetcher, self._ticket, self._curl = fetcher, ticket, curl
        self._holds_slot = False
        self.hosts: set[str] = set()

    async def get(self, url: str, headers_for: Callable[[str], Sequence[str]]) -> Response:
        """Follow redirects to a response. Its fetch slot stays taken until `release`, which bounds the bodies held."""
        settings = self._fetcher.settings
        seconds = settings.fetch_seconds
        for _ in range(settings.max_redirects + 1):
            response = await self._hop(url, headers_for(url), seconds)
            if response.status not in _REDIRECTS or "location" not in response.headers:
                return response
            seconds -= response.seconds
            url = self.next_hop(url, quote(response.headers["location"], _ASCII, "latin-1"))
        raise self.too_many_redirects()

    def next_hop(self, url: str, location: str) -> str:
        target = resolve(url, location)
        if target is None:
            raise PageError(Code.INVALID_URL, "The page redirects to an address that is not an http or https URL.")
        try:
            normalise(target, self._fetcher.settings.max_url_bytes)
        except PageError as error:
            raise PageError(Code.INVALID_URL, f"The page redirects to a bad address. {error.failure.message}") from None
        # A site that adds tracking parameters itself would loop if they were dropped.
        return target.partition("#")[0]

    def too_many_redirects(self) -> PageError:
        limit = self._fetcher.settings.max_redirects
        return PageError(Code.TOO_MANY_REDIRECTS, f"The page redirects more than {limit} times, perhaps in a loop.")

    def release(self) -> None:
        if self._holds_slot:
            self._holds_slot = False
            self._fetcher.slots.leave()

    async def _hop(self, url: str, headers: Sequence[str], seconds: float) -> Response:
        host = host_of(url)
        refuse_denied(host, self._fetcher.settings.deny_hosts)
        self.hosts.add(host)
        while True:
            # The host's slot comes first, so that a crowded host's jobs hold no fetch slots while they wait.
            self.release()
            gate = self._fetcher.hosts[host]
            async with gate.slot(self._ticket):
                await self._fetcher.slots.enter(self._ticket)
                self._holds_slot = True
                if gate.paused:
                    continue
                self._ticket.activity = "fetching"
                response = await self._fetcher.transfers.get(self._curl, url, headers, seconds)
                if pause := retry_after(response):
                    gate.pause(pause)
                return response
