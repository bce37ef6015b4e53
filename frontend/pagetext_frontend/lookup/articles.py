"""From URLs to outcomes: normalise, read the memory cache, ask the retrievers for the misses, cache those."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import combinations, product, repeat, zip_longest
from typing import NamedTuple

from pagetext_common import feed
from pagetext_common.article import FORMATS, Format
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import REPORT_IT, Code, Failure, PageError
from pagetext_common.exchange import Reply, Status, Subscription, Unreachable
from pagetext_common.logs import fields
from pagetext_common.spool import Spool
from pagetext_common.tasks import spawn
from pagetext_common.urls import digest, host_of, normalise, refuse_denied
from pagetext_frontend.lookup.batch import Batch
from pagetext_frontend.lookup.memory import Memory
from pagetext_frontend.lookup.neighbours import find_copies, may_have_copy
from pagetext_frontend.lookup.replies import ask_for, found_in, outcome_of
from pagetext_frontend.lookup.ring import Member, Ring
from pagetext_frontend.model.callback import Callback
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import RECENT_URLS, USUAL_URL, Found, Outcome, Pending
from pagetext_frontend.request_log import count_urls
from pagetext_frontend.settings import FrontendSettings

log = logging.getLogger(__name__)

_SUFFIXES = {
    wanted: ":" + "".join(name[0] for name in wanted)
    for size in range(len(FORMATS) + 1)
    for wanted in combinations(FORMATS, size)
}
_NEVER_REMEMBERED = -1
# A doubtful copy that waited longer for the rest of its batch may have been refreshed meanwhile.
_REMEMBER_WITHIN_SECONDS = 1

Denied = tuple[frozenset[str], ...]


class RequestedPage(NamedTuple):
    key: str
    name: str
    """Its key in the memory cache: the URL's digest, and the formats."""
    owner: str = ""
    refusal: Failure | None = None


class Miss(NamedTuple):
    page: RequestedPage
    indexes: list[int]
    generation: int
    """The memory cache's generation at the miss. What was requested before a purge must not be cached after it."""
    edited_at: float = 0
    subscription: Subscription | None = None
    by_operator: bool = False


class Articles:
    def __init__(self, settings: FrontendSettings, ring: Ring, memory: Memory) -> None:
        self._settings, self._ring, self._memory = settings, ring, memory
        self.max_document_bytes = settings.max_document_bytes
        self._to_remember: dict[str, Found] = {}
        self._generation = 0
        self._identify_recent = lru_cache(maxsize=RECENT_URLS)(self._identify)

    def start(
        self, urls: Sequence[str], options: Options, callback: Callback | None = None, by_operator: bool = False
    ) -> Batch:
        """Starts the lookups. This is the hot path: a cached URL costs two dictionary reads."""
        count_urls(len(urls))
        suffix = _SUFFIXES[options.wanted]
        identify = self._identify_recent if max(map(len, urls)) < USUAL_URL else self._identify
        pages = list(map(identify, urls, repeat(suffix)))
        if callback:
            pages = list(map(self._unless_too_long_to_keep, urls, pages))
        names = [page.name for page in pages]
        recalled = {} if options.refresh else self._memory.get_many(list(filter(None, names)))
        known: list[Outcome | None] = list(map(recalled.get, names))
        missing: defaultdict[RequestedPage, list[int]] = defaultdict(list)
        denied = self._denied()
        for index, found in enumerate(known):
            if found is None:
                known[index] = pages[index].refusal
                if known[index] is None:
                    missing[pages[index]].append(index)
            elif denied:
                known[index] = _unless_denied(found, denied)
        recheck = None if options.refresh else partial(self._copies, options.wanted, self._generation)
        batch = Batch(known, options.wait, recheck)
        shares: defaultdict[str, list[Miss]] = defaultdict(list)
        for page, indexes in missing.items():
            subscription = Subscription(callback.url, callback.secret, [urls[i] for i in indexes]) if callback else None
            shares[page.owner].append(Miss(page, indexes, self._generation, 0, subscription, by_operator))
        for owner, misses in shares.items():
            spawn(self._look_up(batch, self._ring.members[owner], misses, options))
        return batch

    async def one(self, url: str, options: Options, by_operator: bool = False) -> Outcome:
        return (await self.start([url], options, by_operator=by_operator).complete())[0]

    async def feed(self, url: str, wait: float, selector: str) -> Outcome:
        """The memory would keep a feed for longer than it is fresh, so it is left out."""
        count_urls(1)
        if refusal := (page := self._identify(url, "")).refusal:
            return refusal
        batch, miss = (
            Batch([None], wait),
            Miss(RequestedPage(feed.key_for(page.key, selector), ""), [0], _NEVER_REMEMBERED),
        )
        spawn(self._ask(batch, miss, Options(wait=wait)))
        return (await batch.complete())[0]

    async def revalidate(self, url: str, edited_at: float, options: Options) -> Outcome:
        """Bypasses the caches. The retriever visits the page again if its copy is older than the edit."""
        batch, page = Batch([None], options.wait), self._identify(url, _SUFFIXES[options.wanted])
        spawn(self._ask(batch, Miss(page, [0], self._generation, edited_at), options))
        return (await batch.complete())[0]

    async def retry(self, urls: Sequence[str]) -> None:
        """Has these failed pages tried again in the background."""
        shares: defaultdict[Member, list[str]] = defaultdict(list)
        for key in (self._identify(url, "").key for url in urls):
            shares[next(self._ring.candidates(key))].append(key)
        for member, keys in shares.items():
            with suppress(Unreachable):
                await member.retriever.retry(keys)

    async def extract(self, url: str, content_type: str, body: Spool, wanted: tuple[Format, ...]) -> Outcome:
        count_urls(1)
        try:
            key = normalise(url, self._settings.max_url_bytes)
            reply = await self._ring.call(key, lambda retriever: retriever.extraction(key, content_type, body))
        except PageError as error:
            return error.failure
        finally:
            body.close()
        if reply.status is Status.FAILURE:
            return Failure.from_json(reply.body)
        return found_in("miss", key, reply.body, wanted)

    def forget_all(self, peers_too: bool = False) -> None:
        """Clears the whole memory cache, since it cannot be searched by host or by redirect target."""
        self._generation += 1
        self._to_remember.clear()
        self._memory.clear(peers_too)

    def denial(self, hosts: Sequence[str]) -> Failure | None:
        return _denial(" ".join(hosts).encode(), self._denied())

    def _identify(self, url: str, suffix: str) -> RequestedPage:
        try:
            key = normalise(url, self._settings.max_url_bytes)
            refuse_denied(host_of(key), self._settings.deny_hosts)
        except PageError as error:
            return RequestedPage("", "", refusal=error.failure)
        return RequestedPage(key, digest(key) + suffix, self._ring.owner(key).name)

    def _unless_too_long_to_keep(self, url: str, page: RequestedPage) -> RequestedPage:
        """A callback stores the URL as it was sent, which a fragment can make far longer than its key."""
        if page.refusal or len(url) <= (limit := self._settings.max_url_bytes):
            return page
        message = f"The URL has {len(url):,} characters; with a callback the limit is {limit:,}. Use a shorter one."
        return RequestedPage("", "", refusal=Failure(Code.INVALID_URL, message))

    async def _look_up(self, batch: Batch, owner: Member, misses: list[Miss], options: Options) -> None:
        """Reads the owner's cache in one call, and then requests each remaining page by itself."""
        replies: list[Reply | None] = []
        if owner.up and not options.refresh:
            with suppress(Unreachable):
                replies = await owner.retriever.cached([miss.page.key for miss in misses])
        denied, rest = self._denied(), []
        for miss, reply in zip_longest(misses, replies):
            try:
                if reply:
                    self._settle(batch, miss, outcome_of(miss.page.key, reply, options.wanted), denied)
                    continue
            except DamagedEntry:
                pass
            rest.append(miss)
        claimed: list[bool] = []
        if len(rest) > 1 and owner.up and not (options.wait or options.refresh or rest[0].subscription):
            with suppress(Unreachable):
                claimed = await owner.retriever.hand_off([miss.page.key for miss in rest])
        for miss, is_claimed in zip_longest(rest, claimed):
            if is_claimed:
                batch.settle(miss.indexes, Pending())
            else:
                spawn(self._ask(batch, miss, options))

    async def _ask(self, batch: Batch, miss: Miss, options: Options) -> None:
        key = miss.page.key
        try:
            ask = partial(
                ask_for,
                key,
                options,
                batch.deadline,
                edited_at=miss.edited_at,
                subscription=miss.subscription,
                by_operator=miss.by_operator,
            )
            outcome = await self._ring.call(key, ask)
            if options.refresh or (miss.edited_at and isinstance(outcome, Found) and outcome.cache == "miss"):
                self._memory.forget([digest(key) + suffix for suffix in _SUFFIXES.values()])
        except PageError as error:
            outcome = error.failure
        except Exception:
            log.exception("a page met a fault in pagetext", extra=fields(key))
            outcome = Failure(Code.INTERNAL, f"pagetext failed on this page. {REPORT_IT}", retry_after=30)
        self._settle(batch, miss, outcome, self._denied())

    def _settle(self, batch: Batch, miss: Miss, outcome: Outcome, denied: Denied) -> None:
        if isinstance(outcome, Found) and not may_have_copy(self._ring, outcome):
            self._remember(miss.page.name, outcome, miss.generation)
        outcome = _unless_denied(outcome, denied)
        awaits_callback = miss.subscription and isinstance(outcome, Pending)
        if batch.recheck and not awaits_callback and may_have_copy(self._ring, outcome):
            batch.hold(miss.page.key, miss.indexes, outcome)
        else:
            batch.settle(miss.indexes, outcome)

    async def _copies(
        self, wanted: tuple[Format, ...], generation: int, held: Mapping[str, Outcome]
    ) -> dict[str, Found]:
        copies = await find_copies(self._ring, held, wanted, self.denial)
        for key, copy in copies.items():
            if copy.doubtful and time.monotonic() < copy.doubtful.received_at + _REMEMBER_WITHIN_SECONDS:
                self._remember(digest(key) + _SUFFIXES[wanted], copy, generation)
        return copies

    def _denied(self) -> Denied:
        return tuple(filter(None, [self._settings.deny_hosts, *(m.denied for m in self._ring.members.values())]))

    def _remember(self, name: str, found: Found, generation: int) -> None:
        """What arrives in one turn of the event loop is stored in one call."""
        if found.provisional or generation != self._generation:
            return
        if not self._to_remember:
            asyncio.get_running_loop().call_soon(self._back_fill)
        self._to_remember[name] = Found("frontend", found.article, found.hosts, pictures=found.pictures)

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
