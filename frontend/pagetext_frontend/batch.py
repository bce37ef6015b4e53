"""From URLs to outcomes: normalise, recall, ask the retrievers for the rest, remember."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from functools import lru_cache, partial
from itertools import combinations, filterfalse, product, repeat
from typing import NamedTuple

from prometheus_client import Counter

from pagetext_common import entry
from pagetext_common.article import FORMATS, Format
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import Ask, Mode, Reply, Retriever, Status, Unreachable
from pagetext_common.logs import fields
from pagetext_common.tasks import spawn
from pagetext_common.urls import digest, host_of, normalise, refuse_denied
from pagetext_frontend.memory import IN_FLUX, Memory
from pagetext_frontend.records import count_results
from pagetext_frontend.requests import Options
from pagetext_frontend.results import RECENT_URLS, USUAL_URL, Found, Outcome, Pending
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


Denied = tuple[frozenset[str], ...]


class Page(NamedTuple):
    key: str
    name: str
    """In the memory: the key's digest, and the formats."""
    refusal: Failure | None = None


class Batch:
    """The outcomes of one request's URLs, as they come in. The asks behind it go on if the client leaves."""

    def __init__(self, known: list[Outcome | None], wait: float) -> None:
        self.outcomes = [outcome or Pending() for outcome in known]
        self.deadline = time.monotonic() + wait
        self._open = {index for index, outcome in enumerate(known) if outcome is None}
        self._ready = list(filterfalse(self._open.__contains__, range(len(known))))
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
        self._to_remember: dict[str, Found] = {}
        self._identify_recent = lru_cache(maxsize=RECENT_URLS)(self._identify)

    def start(self, urls: Sequence[str], options: Options) -> Batch:
        """The warm path: a URL that is remembered costs two lookups."""
        suffix = _SUFFIXES[options.wanted]
        identify = self._identify_recent if max(map(len, urls)) < USUAL_URL else self._identify
        pages = list(map(identify, urls, repeat(suffix)))
        names = [page.name for page in pages]
        recalled = {} if options.refresh else self._memory.get_many(list(filter(None, names)))
        known: list[Outcome | None] = list(map(recalled.get, names))
        missing: defaultdict[Page, list[int]] = defaultdict(list)
        denied = self._denied()
        for index, found in enumerate(known):
            if found is None or found is IN_FLUX:
                known[index] = pages[index].refusal
                if known[index] is None:
                    missing[pages[index]].append(index)
            elif denied:
                known[index] = _unless_denied(found, denied)
        batch = Batch(known, options.wait)
        for page, indexes in missing.items():
            spawn(self._settle(batch, indexes, page, options, remember=page.name not in recalled))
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
        return Found("miss", *entry.render(key, reply.body, wanted))

    def _identify(self, url: str, suffix: str) -> Page:
        try:
            key = normalise(url, self._settings.max_url_bytes)
            refuse_denied(host_of(key), self._settings.deny_hosts)
        except PageError as error:
            return Page("", "", error.failure)
        return Page(key, digest(key) + suffix)

    async def _settle(self, batch: Batch, indexes: list[int], page: Page, options: Options, remember: bool) -> None:
        outcome: Outcome
        try:
            ask = partial(_ask, page.key, options, batch.deadline)
            outcome = await self._ring.call(page.key, ask)
            if options.refresh and not isinstance(outcome, Failure):
                names = [digest(page.key) + suffix for suffix in _SUFFIXES.values()]
                self._memory.forget(names, in_flux=isinstance(outcome, Pending))
            if isinstance(outcome, Found) and remember and outcome.tier != "stale":
                self._remember(page.name, Found("frontend", outcome.article, outcome.hosts))
        except PageError as error:
            outcome = error.failure
        except Exception:
            log.exception("a page met a fault in pagetext", extra=fields(page.key))
            outcome = Failure(Code.INTERNAL, "pagetext failed on this page. Its log has the details.", retry_after=30)
        batch.settle(indexes, _unless_denied(outcome, self._denied()))

    def _denied(self) -> Denied:
        return tuple(filter(None, [self._settings.deny_hosts, *(m.denied for m in self._ring.members.values())]))

    def _remember(self, name: str, found: Found) -> None:
        """What arrives in one turn of the event loop is stored in one call."""
        if not self._to_remember:
            asyncio.get_running_loop().call_soon(self._back_fill)
        self._to_remember[name] = found

    def _back_fill(self) -> None:
        items, self._to_remember = self._to_remember, {}
        self._memory.set_many(items)


def _unless_denied(outcome: Outcome, denied: Denied) -> Outcome:
    """A host may have been denied since a redirect led there, or by a retriever alone."""
    return (denied and isinstance(outcome, Found) and _denial(outcome.hosts, denied)) or outcome


@lru_cache(maxsize=RECENT_URLS)
def _denial(hosts: bytes, denied: Denied) -> Failure | None:
    try:
        for host, listed in product(hosts.decode().split(), denied):
            refuse_denied(host, listed)
    except PageError as error:
        return error.failure
    return None


async def _ask(key: str, options: Options, deadline: float, retriever: Retriever) -> Outcome:
    for mode in (Mode.REFRESH if options.refresh else Mode.USUAL, Mode.DIRECT):
        try:
            reply = await retriever.article(Ask(key, max(0, deadline - time.monotonic()), mode))
            heard = _read(key, reply, options.wanted)
        except DamagedEntry:
            continue
        if mode is Mode.DIRECT:
            _PASSED.inc()
            log.warning("a cache entry is damaged or cannot be written", extra=fields(key))
        return heard
    raise Unreachable("its answers break off or are damaged")


def _read(key: str, reply: Reply, wanted: tuple[Format, ...]) -> Outcome:
    if reply.status is Status.ARTICLE:
        return Found(reply.tier, *entry.render(key, reply.body, wanted))
    try:
        if reply.status is Status.PENDING and reply.tier == "miss":
            return Pending(Failure.from_json(reply.body) if reply.body else None)
        return Failure.from_json(reply.body)
    except (ValueError, LookupError, TypeError):
        raise DamagedEntry from None
