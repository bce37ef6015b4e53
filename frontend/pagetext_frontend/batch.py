"""From URLs to outcomes: normalise, recall, ask the retrievers for the rest, remember."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from functools import lru_cache, partial
from itertools import combinations
from typing import NamedTuple

from prometheus_client import Counter

from pagetext_common import entry
from pagetext_common.article import FORMATS, Format
from pagetext_common.entry import DamagedEntry, Rendition
from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import Ask, Mode, Reply, Retriever, Status, Tier, Unreachable
from pagetext_common.logs import fields
from pagetext_common.tasks import spawn
from pagetext_common.urls import digest, host_of, normalise, refuse_denied
from pagetext_frontend.memory import IN_FLUX, Memory
from pagetext_frontend.records import count_results
from pagetext_frontend.requests import Options
from pagetext_frontend.results import Found, Outcome, Pending
from pagetext_frontend.ring import Ring
from pagetext_frontend.settings import FrontendSettings

log = logging.getLogger(__name__)

# The time that the caches have to answer, on top of the client's wait.
_GRACE = 1.0
_SUFFIXES = {
    wanted: ":" + "".join(name[0] for name in wanted)
    for size in range(1, len(FORMATS) + 1)
    for wanted in combinations(FORMATS, size)
}
_PASSED = Counter(
    "pagetext_cache_faults", "Answers that had to pass a retriever's cache: a damaged entry or a full disk."
)

Heard = Rendition | Failure | Pending


class Page(NamedTuple):
    key: str
    name: str
    """The key's digest."""


class Batch:
    """The outcomes of one request's URLs, as they come in. The asks behind it go on if the client leaves."""

    def __init__(self, size: int, wait: float) -> None:
        self.outcomes: list[Outcome] = [Pending()] * size
        self.deadline = time.monotonic() + wait
        self._open = set(range(size))
        self._ready: list[int] = []
        self._progress = asyncio.Event()

    def settle(self, indexes: list[int], outcome: Outcome) -> None:
        for index in indexes:
            self.outcomes[index] = outcome
        self._open.difference_update(indexes)
        self._ready += indexes
        self._progress.set()

    async def as_ready(self) -> AsyncIterator[list[int]]:
        """Yields every index once, in groups."""
        while self._open or self._ready:
            if not self._ready:
                self._progress.clear()
                try:
                    await asyncio.wait_for(self._progress.wait(), self.deadline + _GRACE - time.monotonic())
                except TimeoutError:
                    yield sorted(self._open.union(self._ready))
                    break
            ready, self._ready = self._ready, []
            yield ready
        count_results(self.outcomes)

    async def complete(self) -> list[Outcome]:
        async for _ in self.as_ready():
            pass
        return self.outcomes


class Articles:
    def __init__(self, settings: FrontendSettings, ring: Ring, memory: Memory) -> None:
        self._settings, self._ring, self._memory = settings, ring, memory
        self.max_document_bytes = settings.max_document_bytes
        self._denied = settings.deny_hosts
        self._to_remember: dict[str, Rendition] = {}
        self._identify_short = lru_cache(maxsize=20_000)(self._identify)

    def start(self, urls: Sequence[str], options: Options) -> Batch:
        batch = Batch(len(urls), options.wait)
        pages: defaultdict[Page, list[int]] = defaultdict(list)
        for index, url in enumerate(urls):
            try:
                pages[self._identify_short(url) if len(url) < 500 else self._identify(url)].append(index)
            except PageError as error:
                batch.settle([index], error.failure)
        suffix = _SUFFIXES[options.wanted]
        self._denied = self._settings.deny_hosts | self._ring.denied()
        recalled = {} if options.refresh else self._memory.get_many([page.name + suffix for page in pages])
        for page, indexes in pages.items():
            rendition = recalled.get(page.name + suffix)
            if rendition is None or rendition == IN_FLUX:
                spawn(self._settle(batch, indexes, page, options, remember=rendition is None))
            else:
                batch.settle(indexes, self._found("frontend", rendition))
        return batch

    async def one(self, url: str, options: Options) -> Outcome:
        return (await self.start([url], options).complete())[0]

    async def extract(self, url: str, content_type: str, body: bytes, wanted: tuple[Format, ...]) -> Outcome:
        try:
            key = normalise(url, self._settings.max_url_bytes)
            reply = await self._ring.call(key, lambda retriever: retriever.extraction(key, content_type, body))
        except PageError as error:
            return error.failure
        if reply.status is Status.FAILURE:
            return Failure.from_json(reply.body)
        return Found("miss", entry.render(key, reply.body, wanted).json)

    def _identify(self, url: str) -> Page:
        key = normalise(url, self._settings.max_url_bytes)
        refuse_denied(host_of(key), self._settings.deny_hosts)
        return Page(key, digest(key))

    async def _settle(self, batch: Batch, indexes: list[int], page: Page, options: Options, remember: bool) -> None:
        outcome: Outcome
        try:
            ask = partial(_ask, page.key, options, batch.deadline)
            tier, heard = await self._ring.call(page.key, ask)
            if options.refresh and not isinstance(heard, Failure):
                names = [page.name + suffix for suffix in _SUFFIXES.values()]
                self._memory.forget(names, in_flux=isinstance(heard, Pending))
            if isinstance(heard, Rendition) and remember and tier != "stale":
                self._remember(page.name + _SUFFIXES[options.wanted], heard)
            outcome = self._found(tier, heard) if isinstance(heard, Rendition) else heard
        except PageError as error:
            outcome = error.failure
        except Exception:
            log.exception("a page met a fault in pagetext", extra=fields(page.key))
            outcome = Failure(Code.INTERNAL, "pagetext failed on this page. Its log has the details.", retry_after=30)
        batch.settle(indexes, outcome)

    def _found(self, tier: Tier, rendition: Rendition) -> Outcome:
        """A host may have been denied since a redirect led there, or by a retriever alone."""
        if self._denied:
            try:
                for host in rendition.hosts.decode().split():
                    refuse_denied(host, self._denied)
            except PageError as error:
                return error.failure
        return Found(tier, rendition.json)

    def _remember(self, name: str, rendition: Rendition) -> None:
        """What arrives in one turn of the event loop is stored in one call."""
        if not self._to_remember:
            asyncio.get_running_loop().call_soon(self._back_fill)
        self._to_remember[name] = rendition

    def _back_fill(self) -> None:
        items, self._to_remember = self._to_remember, {}
        self._memory.set_many(items)


async def _ask(key: str, options: Options, deadline: float, retriever: Retriever) -> tuple[Tier, Heard]:
    for mode in (Mode.REFRESH if options.refresh else Mode.USUAL, Mode.DIRECT):
        try:
            reply = await retriever.article(Ask(key, max(0, deadline - time.monotonic()), mode))
            heard = _read(key, reply, options.wanted)
        except DamagedEntry:
            continue
        if mode is Mode.DIRECT:
            _PASSED.inc()
            log.warning("a cache entry is damaged or cannot be written", extra=fields(key))
        return reply.tier, heard
    raise Unreachable("its answers break off or are damaged")


def _read(key: str, reply: Reply, wanted: tuple[Format, ...]) -> Heard:
    if reply.status is Status.ARTICLE:
        return entry.render(key, reply.body, wanted)
    try:
        if reply.status is Status.PENDING and reply.tier == "miss":
            return Pending(Failure.from_json(reply.body) if reply.body else None)
        return Failure.from_json(reply.body)
    except (ValueError, LookupError, TypeError):
        raise DamagedEntry from None
