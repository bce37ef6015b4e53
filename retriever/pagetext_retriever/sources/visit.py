"""One job's requests: each waits for its host's turn, and all share their cookies."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import pycurl

from pagetext_common import spool
from pagetext_common.urls import host_of, is_within, refuse_denied
from pagetext_retriever.metrics import FETCH_SECONDS
from pagetext_retriever.scheduling.gates import HostGates, SharedGate, Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.cookies import Cookie, add_cookies, cookies_of
from pagetext_retriever.sources.issuers import ChainCompleter
from pagetext_retriever.sources.messages import Request, Response
from pagetext_retriever.sources.statuses import pause_failure, retry_after


class Fetcher:
    def __init__(self, settings: RetrieverSettings) -> None:
        self.settings = settings
        self.transfers = ChainCompleter(settings)
        self.hosts = HostGates(settings.host_concurrency)
        self.slots = SharedGate(settings.fetch_concurrency, "fetch_slot", spool.is_crowded)

    @cached_property
    def public_transfers(self) -> ChainCompleter:
        """With connections of their own, since one that is reused passes no guard."""
        return ChainCompleter(self.settings.model_copy(update={"fetch_allow_networks": ()}))

    @contextmanager
    def visit(self, ticket: Ticket, *, public_only: bool = False) -> Iterator["Visit"]:
        transfers = self.public_transfers if public_only and self.settings.fetch_allow_networks else self.transfers
        with transfers.session() as curl:
            visit = Visit(self, ticket, transfers, curl)
            try:
                yield visit
            finally:
                visit.release()
                for body in visit.bodies:
                    body.close()


class Visit:
    def __init__(self, fetcher: Fetcher, ticket: Ticket, transfers: ChainCompleter, curl: pycurl.Curl) -> None:
        self.settings, self.fetcher, self._ticket = fetcher.settings, fetcher, ticket
        self._transfers, self._curl = transfers, curl
        self.met_private_address = False
        self.bodies: list[spool.Spool] = []
        self._seconds_left = self.settings.fetch_seconds

    def turn_page(self) -> None:
        """Each page of an article has its own time, which its redirects share."""
        self._seconds_left = self.settings.fetch_seconds

    async def request(self, url: str, headers: Sequence[str] = (), request: Request | None = None) -> Response:
        """Its fetch slot stays taken until `release`, so that fetching does not run far ahead of extraction."""
        host = host_of(url)
        refuse_denied(host, self.settings.deny_hosts)
        while True:
            # The host's slot comes first, so that a crowded host's jobs hold no fetch slots while they wait.
            self.release()
            gate = self.fetcher.hosts[host]
            async with gate.slot(self._ticket):
                await self.fetcher.slots.enter(self._ticket)
                if gate.paused_by:
                    continue
                self._ticket.activity = "fetching"
                with FETCH_SECONDS.time():
                    response = await self._transfers.get(self._curl, url, headers, self._seconds_left, request)
                self.bodies.append(response.body)
                self.met_private_address |= not response.is_public
                self._seconds_left -= response.seconds
                if pause := retry_after(response):
                    gate.pause(pause, pause_failure(response))
                return response

    def cookies(self) -> list[Cookie]:
        return cookies_of(self._curl)

    def add_cookies(self, cookies: Sequence[Cookie]) -> None:
        add_cookies(self._curl, cookies)

    def has_cookie_for(self, url: str) -> bool:
        return is_within(host_of(url).strip("[]"), {cookie.domain.strip(".") for cookie in self.cookies()})

    def release(self) -> None:
        self.fetcher.slots.leave(self._ticket)
