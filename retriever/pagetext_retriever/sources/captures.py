"""Documents from a web archive's captures, under their own addresses. What each gives is noted, for the snapshot."""

import re
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import urlencode

from pagetext_common.errors import Code, PageError
from pagetext_common.spool import Spool
from pagetext_common.urls import host_of, refuse_denied, resolve
from pagetext_retriever.extract.html.judge.addresses import Address
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.kinds import Kind
from pagetext_retriever.model.snapshot import Step
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.sources.archive import Unplayable, WebArchive
from pagetext_retriever.sources.messages import Response
from pagetext_retriever.sources.redirects import follow

_TIMESTAMP = "%Y%m%d%H%M%S"
_PLAYBACK = re.compile(r"/web/(\d{1,14})(?:[a-z]{2}_)?/(.+)")
# A line of the CDX API: key, timestamp, URL, media type, status and more.
_GOOD_CAPTURE = re.compile(r"^\S+ (\d{14}) \S+ \S+ 200\b", re.MULTILINE)
_MOST_LISTED = 1000


class Captures:
    def __init__(
        self,
        archive: WebArchive,
        ticket: Ticket,
        link: str,
        address: str,
        timestamp: str = "",
        kind: Kind | None = None,
    ) -> None:
        """Reads `address`, to which `link` leads, as it was nearest to `timestamp`. With none, that is now.

        `kind` is given for a picture.
        """
        self._kind = kind
        self._archive, self._ticket, self._link, self._address = archive, ticket, link, address
        self._timestamp, self._first_page = timestamp or datetime.now(UTC).strftime(_TIMESTAMP), True
        self._bodies: list[Spool] = []
        self.steps: dict[str, Step] = {}
        self.nearest = ""
        """The timestamp of the capture of `address`, whatever that holds. Empty if there is none."""
        self.archived_at = ""
        """When the first page was captured."""

    async def get(self, url: str) -> Document | Redirect:
        is_on_the_way = not self.steps and self._link != self._address
        self.steps[url] = None
        found = self.steps[url] = Redirect(self._address) if is_on_the_way else await self._capture(url)
        return found

    def turn_page(self) -> None:
        self._first_page = False

    def release(self) -> None:
        self._archive.links.leave(self._ticket)

    def close(self) -> None:
        self.release()
        for body in self._bodies:
            body.close()

    async def _capture(self, url: str) -> Document | Redirect:
        await self._check(url)
        if self._first_page and not self._archive.links.is_held_by(self._ticket):
            await self._archive.links.enter(self._ticket)
        playback = f"{self._archive.address}/web/{self._timestamp}{'im' if self._kind else 'id'}_/{url}"
        response = await follow(playback, self._play, self._archive.settings)
        # An excluded site's notice comes with status 200, so only this header tells a capture.
        if not (date := _date_of(response)):
            raise _no_capture()
        if self._first_page:
            self._timestamp, self.archived_at = date.strftime(_TIMESTAMP), date.strftime("%Y-%m-%dT%H:%M:%SZ")
            self.nearest = self.nearest or self._timestamp
        if response.location is not None:
            return self._captured_redirect(url, response)
        if not response.succeeded:
            raise _no_capture()
        document = Document.spooled(url, response.content_type, response.body)
        return replace(document, cut_short=response.cut_short, kind=self._kind.name if self._kind else None)

    async def _play(self, playback: str) -> Response | Redirect:
        """The archive's own redirects lead to the nearest capture. They are followed only on the archive."""
        try:
            response = await self._archive.play(playback, self._ticket, self._kind)
        except Unplayable:
            if self._first_page and (parts := _PLAYBACK.search(playback)):
                self.nearest = self.nearest or parts[1]
            raise
        self._bodies.append(response.body)
        if response.location is None or "memento-datetime" in response.headers:
            return response
        location = resolve(playback, response.location) or ""
        if not (page := self._page_of(location)):
            raise _no_capture()
        await self._check(page)
        return Redirect(location)

    def _captured_redirect(self, url: str, response: Response) -> Redirect:
        """The archive points it at itself. Either way, its target is read from the archive too."""
        target = self._page_of(resolve(response.url, response.location) or "") or resolve(url, response.location)
        # Sites send their removed pages to the front page.
        if not target or (_is_front(target) and not _is_front(url)):
            raise _no_capture()
        return Redirect(target)

    def _page_of(self, playback: str) -> str | None:
        """The page's own address, if this is one of the archive's playback addresses."""
        for base in (self._archive.address, self._archive.address.replace("http:", "https:", 1)):
            if playback.startswith(base) and (parts := _PLAYBACK.fullmatch(playback, len(base))):
                return resolve(playback, parts[2] if "://" in parts[2][:8] else f"http://{parts[2]}")
        return None

    async def _check(self, url: str) -> None:
        refuse_denied(host_of(url), self._archive.settings.deny_hosts)
        if not await self._archive.may_be_told(url):
            raise _no_capture()


async def earlier_captures(archive: WebArchive, ticket: Ticket, address: str, before: str) -> list[str]:
    """The timestamps of those that had status 200, oldest first. Raises PageError."""
    query = {"url": address, "matchType": "exact", "to": before, "filter": "statuscode:200", "limit": -_MOST_LISTED}
    response = await archive.search(urlencode(query), ticket)
    with closing(response.body) as body:
        listed = _GOOD_CAPTURE.findall(body.read().decode("latin-1")) if response.succeeded else []
    return sorted({timestamp for timestamp in listed if timestamp < before})


def _is_front(url: str) -> bool:
    """A query may name an article, as a wiki's does, so such a page is left to the judge."""
    return (address := Address(url)).is_front and not address.query


def _date_of(response: Response) -> datetime | None:
    try:
        date = parsedate_to_datetime(response.headers.get("memento-datetime", ""))
        return date.astimezone(UTC) if date.tzinfo else date
    except (ValueError, OverflowError):
        return None


def _no_capture() -> PageError:
    return PageError(Code.NOT_FOUND, "The web archive has no usable capture of this page.")
