"""Pages that were asked for with their pictures, and answered before their jobs had ended.

Only frontends know which retriever a picture belongs to. So each such page has a second claim, which ends when a
frontend has collected the page and handed its pictures off.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from pagetext_common.exchange import WantedPage, client_name
from pagetext_retriever.model.records import Claim
from pagetext_retriever.store.access import Store

_AT_ONCE = 20
# If its frontend has not reported back by then, a page is offered again.
_LEASE_SECONDS = 5


class WantedPictures:
    def __init__(self, store: Store, has_job: Callable[[str], bool]) -> None:
        self._store, self._has_job = store, has_job
        self._claims: dict[str, Claim] = {}
        self._due: dict[str, float] = {}
        """When each may be offered. It is 0 until a frontend takes it."""

    async def add(self, url: str) -> bool:
        """False if the disk refuses the claim."""
        claim = Claim(url, client=client_name.get(), is_for_pictures=True)
        if url not in self._claims and not await self._store.claim(claim):
            return False
        self.resume(self._claims.get(url, claim))
        return True

    def resume(self, claim: Claim) -> None:
        self._claims[claim.url] = claim
        if not self._has_job(claim.url):
            self._due[claim.url] = 0

    def job_ended(self, url: str) -> None:
        if url in self._claims:
            self._due[url] = 0

    def are_due(self) -> bool:
        return any(self._offered())

    def take(self, done: Sequence[str]) -> list[WantedPage]:
        """Ends the claims of those that are `done`, unless a job may still change the page, and gives the next ones."""
        for url in filter(self._due.get, done):
            del self._due[url]
            if not self._has_job(url):
                self._store.release(self._claims.pop(url).name)
        urls = list(islice(self._offered(), _AT_ONCE))
        self._due |= dict.fromkeys(urls, time.monotonic() + _LEASE_SECONDS)
        return [WantedPage(url, self._claims[url].client) for url in urls]

    def _offered(self) -> Iterator[str]:
        now = time.monotonic()
        return (url for url, at in self._due.items() if at <= now)
