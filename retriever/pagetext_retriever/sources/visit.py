"""One job's requests: each hop waits for its host's turn, and all share their cookies."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import pycurl

from pagetext_common.errors import Code, PageError
from pagetext_common.urls import host_of, normalise, refuse_denied, resolve
from pagetext_retriever.jobs.gates import Gate, HostGates, Ticket
from pagetext_retriever.jobs.metrics import FETCH_SECONDS
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.posts import oembed_request
from pagetext_retriever.sources.statuses import retry_after
from pagetext_retriever.sources.transfer import Response, Transfers

_REDIRECTS = {301, 302, 303, 307, 308}

HeadersFor = Callable[[str], Sequence[str]]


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
        self._fetcher, self.ticket, self._curl = fetcher, ticket, curl
        self._holds_slot = False
        self._hops_left, self._seconds_left = 0, 0.0
        self.hosts: set[str] = set()
        self.addresses: set[str] = set()

    async def get(self, url: str, headers_for: HeadersFor) -> Response:
        """Follow redirects to a response. Its fetch slot stays taken until `release`, which bounds the bodies held."""
        self._hops_left = self._fetcher.settings.max_redirects + 1
        self._seconds_left = self._fetcher.settings.fetch_seconds
        return await self._follow(url, headers_for)

    async def forward(self, response: Response, location: str, headers_for: HeadersFor) -> Response:
        """Go on from a page that stands for a redirect, within what is left of the last `get`'s limits."""
        return await self._follow(self.next_hop(response.url, location), headers_for)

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

    def release(self) -> None:
        if self._holds_slot:
            self._holds_slot = False
            self._fetcher.slots.leave()

    async def _follow(self, url: str, headers_for: HeadersFor) -> Response:
        settings = self._fetcher.settings
        post = None
        while self._hops_left:
            self._hops_left -= 1
            if request := oembed_request(url, settings.x_oembed_url):
                self._enter(url)
                post, url = url, request
            response = await self._hop(url, headers_for(url), self._seconds_left)
            self._seconds_left -= response.seconds
            location = response.address_header("location")
            if response.status not in _REDIRECTS or location is None:
                response.post = post
                return response
            url = self.next_hop(url, location)
        limit = settings.max_redirects
        raise PageError(Code.TOO_MANY_REDIRECTS, f"The page redirects more than {limit} times, perhaps in a loop.")

    def _enter(self, url: str) -> str:
        host = host_of(url)
        refuse_denied(host, self._fetcher.settings.deny_hosts)
        self.hosts.add(host)
        self.addresses.add(url)
        return host

    async def _hop(self, url: str, headers: Sequence[str], seconds: float) -> Response:
        host = self._enter(url)
        while True:
            # The host's slot comes first, so that a crowded host's jobs hold no fetch slots while they wait.
            self.release()
            gate = self._fetcher.hosts[host]
            async with gate.slot(self.ticket):
                await self._fetcher.slots.enter(self.ticket)
                self._holds_slot = True
                if gate.paused:
                    continue
                self.ticket.activity = "fetching"
                with FETCH_SECONDS.time():
                    response = await self._fetcher.transfers.get(self._curl, url, headers, seconds)
                if pause := retry_after(response):
                    gate.pause(pause)
                return response
