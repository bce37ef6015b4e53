"""One job's requests: each waits for its host's turn, and all share their cookies."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pycurl

from pagetext_common import spool
from pagetext_common.errors import Code, PageError
from pagetext_common.urls import host_of, is_within, normalise, refuse_denied, resolve
from pagetext_retriever.jobs.gates import HostGates, SharedGate, Ticket
from pagetext_retriever.jobs.metrics import FETCH_SECONDS
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.statuses import pause_failure, retry_after
from pagetext_retriever.sources.transfer import Response, Transfers


class Fetcher:
    def __init__(self, settings: RetrieverSettings) -> None:
        self.settings = settings
        self.transfers = Transfers(settings)
        self.hosts = HostGates(settings.host_concurrency)
        self.slots = SharedGate(settings.fetch_concurrency, "fetch_slot", spool.is_crowded)

    @contextmanager
    def visit(self, ticket: Ticket) -> Iterator["Visit"]:
        with self.transfers.session() as curl:
            visit = Visit(self, ticket, curl)
            try:
                yield visit
            finally:
                visit.release()
                for body in visit.bodies:
                    body.close()


class Visit:
    def __init__(self, fetcher: Fetcher, ticket: Ticket, curl: pycurl.Curl) -> None:
        self.settings, self._fetcher, self._ticket, self._curl = fetcher.settings, fetcher, ticket, curl
        self.bodies: list[spool.Spool] = []
        self._seconds_left = self.settings.fetch_seconds

    def turn_page(self) -> None:
        """Each page of an article has its own time, which its redirects share."""
        self._seconds_left = self.settings.fetch_seconds

    async def request(self, url: str, headers: Sequence[str] = ()) -> Response:
        """Its fetch slot stays taken until `release`, so that fetching does not run far ahead of extraction."""
        host = host_of(url)
        refuse_denied(host, self.settings.deny_hosts)
        while True:
            # The host's slot comes first, so that a crowded host's jobs hold no fetch slots while they wait.
            self.release()
            gate = self._fetcher.hosts[host]
            async with gate.slot(self._ticket):
                await self._fetcher.slots.enter(self._ticket)
                if gate.paused_by:
                    continue
                self._ticket.activity = "fetching"
                with FETCH_SECONDS.time():
                    response = await self._fetcher.transfers.get(self._curl, url, headers, self._seconds_left)
                self.bodies.append(response.body)
                self._seconds_left -= response.seconds
                if pause := retry_after(response):
                    gate.pause(pause, pause_failure(response))
                return response

    def has_cookie_for(self, url: str) -> bool:
        domains = (line.partition("\t")[0] for line in self._curl.getinfo(pycurl.INFO_COOKIELIST))
        return is_within(host_of(url).strip("[]"), {name.removeprefix("#HttpOnly_").strip(".") for name in domains})

    def release(self) -> None:
        self._fetcher.slots.leave(self._ticket)


def next_address(url: str, location: str, settings: RetrieverSettings) -> str:
    target = resolve(url, location)
    if target is None:
        raise PageError(Code.INVALID_URL, "The page redirects to an address that is not an http or https URL.")
    try:
        normalise(target, settings.max_url_bytes)
    except PageError as error:
        raise PageError(Code.INVALID_URL, f"The page redirects to a bad address. {error.failure.message}") from None
    # A site that adds tracking parameters itself would loop if they were dropped.
    return target.partition("#")[0]


def too_many_redirects(settings: RetrieverSettings) -> PageError:
    limit = settings.max_redirects
    return PageError(Code.TOO_MANY_REDIRECTS, f"The page redirects more than {limit} times, perhaps in a loop.")
