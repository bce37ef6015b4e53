"""Calls to the operator's web archive: within its rates, with no cookie or site rule, and repeated after an outage."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_network

from pagetext_common.errors import Code, PageError
from pagetext_common.guard import may_dial, may_name
from pagetext_common.urls import host_of
from pagetext_retriever.metrics import WEB_ARCHIVE_CALLS
from pagetext_retriever.model.admission import size_limit
from pagetext_retriever.model.kinds import Kind
from pagetext_retriever.scheduling.gates import Gate, Ticket
from pagetext_retriever.scheduling.pace import Pace
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.messages import Allowance, Request, Response
from pagetext_retriever.sources.names import Names
from pagetext_retriever.sources.statuses import retry_after
from pagetext_retriever.sources.suffixes import PublicSuffixes
from pagetext_retriever.sources.transfer import Transfers

log = logging.getLogger(__name__)

_PLAYBACKS_PER_SEARCH = 20
_PAUSE_SECONDS = 60
_LONGEST_OUTAGE_SECONDS = 24 * 3600
_MOST_OWN_FAULTS = 2
_OWN_FAULT_SECONDS = 1
_LINKS_IN_AN_OUTAGE = 3
# The Wayback Machine often takes over half a minute to list a page's captures.
_SEARCH_SECONDS = 60
_LINKS_AT_ONCE = 16
_LARGEST_LIST = 2 << 20
_NO_ANSWER = {Code.UNREACHABLE, Code.TIMEOUT, Code.TLS_ERROR, Code.FORBIDDEN_ADDRESS}
_ANYWHERE = ip_network("0.0.0.0/0"), ip_network("::/0")


class Unanswered(PageError):
    """The archive may well hold the page, but could not be made to say."""

    def __init__(self) -> None:
        super().__init__(Code.UNAVAILABLE, "The web archive gave no answer for it.")


class Unplayable(Unanswered):
    """The archive fails at this one call, so another capture may still be read."""


@dataclass(slots=True)
class _Api:
    name: str
    pace: Pace
    seconds: float
    answers: int = 0
    failing_since: float | None = None
    links_with_500: set[Ticket] = field(default_factory=set)
    """Since the last answer that was more than a redirect, which an archive gives from its index alone."""

    def is_isolated(self, response: Response | None, ticket: Ticket) -> bool:
        """Notes a 500. That is what a damaged capture gives, so it means an outage only if several links get it."""
        if not response or response.status != 500:
            return False
        if len(self.links_with_500) < _LINKS_IN_AN_OUTAGE:
            self.links_with_500.add(ticket)
        return len(self.links_with_500) < _LINKS_IN_AN_OUTAGE

    @property
    def seems_gone(self) -> bool:
        return time.monotonic() - (self.failing_since or time.monotonic()) > _LONGEST_OUTAGE_SECONDS


class WebArchive:
    """Its connections and slots are its own, so it opens no network to other fetches and takes no room from them."""

    def __init__(self, settings: RetrieverSettings) -> None:
        self.settings, self.address = settings, settings.web_archive
        self.links = Gate(_LINKS_AT_ONCE, "web_archive")
        """Only a few links are played back at once, so that a link's second call is not behind thousands of firsts."""
        rate, seconds = settings.web_archive_rate, settings.fetch_seconds
        self._playback = _Api("playback", Pace(rate, "web_archive"), seconds)
        self._cdx = _Api("cdx", Pace(rate / _PLAYBACKS_PER_SEARCH, "web_archive"), max(seconds, _SEARCH_SECONDS))
        self._direct = Transfers(settings.model_copy(update={"fetch_allow_networks": _ANYWHERE, "fetch_proxy": None}))
        self._proxied = Transfers(settings) if settings.fetch_proxy else None
        self._names, self._suffixes = Names(settings.connect_seconds), PublicSuffixes()

    async def is_private(self) -> bool:
        if not may_name(host := host_of(self.address + "/"), ()):
            return True
        with suppress(PageError):
            return not any(may_dial(each.strip("[]"), ()) for each in await self._names.look_up(host))
        return False

    async def may_be_told(self, url: str) -> bool:
        return self._suffixes.is_public(host_of(url)) or await self.is_private()

    async def play(self, url: str, ticket: Ticket, kind: Kind | None = None) -> Response:
        """With no `kind`, it must be an article."""
        return await self._call(self._playback, url, ticket, kind)

    async def search(self, query: str, ticket: Ticket) -> Response:
        return await self._call(self._cdx, f"{self.address}/cdx/search/cdx?{query}", ticket)

    async def _call(self, api: _Api, url: str, ticket: Ticket, kind: Kind | None = None) -> Response:
        """Waits out a 429 and an outage. Raises PageError. The caller closes the body."""
        own_faults, answers_at_fault = 0, None
        while not (api.seems_gone and api.pace.is_paused):
            await api.pace.turn(ticket)
            response = await self._transfer(api, url, kind)
            outcome = _outcome(response)
            WEB_ARCHIVE_CALLS.labels(api.name, outcome).inc()
            if response and outcome == "answered":
                api.answers, api.failing_since = api.answers + 1, None
                if response.location is None:
                    api.links_with_500.clear()
                return response
            if response:
                response.body.close()
            if api.is_isolated(response, ticket):
                if (own_faults := own_faults + 1) >= _MOST_OWN_FAULTS:
                    raise Unplayable
                await asyncio.sleep(_OWN_FAULT_SECONDS)
            # If others were answered since this call last failed, the fault is its own and must not hold them up.
            elif outcome == "failed" and answers_at_fault not in (None, api.answers):
                if (own_faults := own_faults + 1) >= _MOST_OWN_FAULTS:
                    break
            else:
                self._pause(api, response)
            answers_at_fault = api.answers
        raise Unanswered

    async def _transfer(self, api: _Api, url: str, kind: Kind | None) -> Response | None:
        # A proxy refuses private addresses.
        transfers = self._proxied if self._proxied and not await self.is_private() else self._direct
        limit = size_limit(kind, self.settings) if kind else _LARGEST_LIST
        request = Request("GET", b"", Allowance(limit, kind)) if kind or api is self._cdx else None
        try:
            with transfers.session() as curl:
                return await transfers.get(curl, url, (), api.seconds, request)
        except PageError as error:
            if error.failure.code in _NO_ANSWER:
                return None
            WEB_ARCHIVE_CALLS.labels(api.name, "answered").inc()
            raise

    def _pause(self, api: _Api, response: Response | None) -> None:
        seconds = (response and retry_after(response)) or _PAUSE_SECONDS
        if not api.pace.is_paused:
            cause = f"answered {response.status}" if response else "gave no answer"
            log.warning("the web archive is left alone for %d s: it %s", seconds, cause)
        api.failing_since = api.failing_since or time.monotonic()
        # The CDX API is often down while playback works.
        is_only_cdx = api is self._cdx and _outcome(response) == "failed"
        for each in [api] if is_only_cdx else [self._playback, self._cdx]:
            each.pace.pause(seconds)


def _outcome(response: Response | None) -> str:
    """A captured 429 or 503 is what the site once said, and no fault of the archive."""
    if response is None:
        return "failed"
    if "memento-datetime" in response.headers:
        return "answered"
    return "rate_limited" if response.status == 429 else "failed" if response.status >= 500 else "answered"
