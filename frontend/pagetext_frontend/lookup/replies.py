"""Requests one page from one retriever, and bypasses its nginx cache if that is damaged."""

import logging
import time

from prometheus_client import Counter

from pagetext_common import entry, envelope
from pagetext_common.article import Format
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Failure
from pagetext_common.exchange import Ask, CacheName, Mode, Reply, Retriever, Status, Subscription, Unreachable
from pagetext_common.logs import fields
from pagetext_common.urls import address_of
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import Doubtful, Found, Outcome, Pending, RememberedFailure

log = logging.getLogger(__name__)

_PASSED = Counter(
    "pagetext_cache_faults", "Answers that had to pass a retriever's cache: a damaged entry or a full disk."
)


async def ask_for(
    key: str,
    options: Options,
    deadline: float,
    retriever: Retriever,
    edited_at: float = 0,
    subscription: Subscription | None = None,
    by_operator: bool = False,
) -> Outcome:
    # A refresh bypasses the cache as it is. Repeated as DIRECT, it would get the stored copy and no visit.
    refresh = Mode.FORCE if by_operator else Mode.REFRESH
    for mode in (refresh, refresh) if options.refresh else (Mode.USUAL, Mode.DIRECT):
        try:
            reply = await retriever.article(
                Ask(key, max(0, deadline - time.monotonic()), mode, edited_at, subscription)
            )
            heard = outcome_of(key, reply, options.wanted)
        except DamagedEntry:
            continue
        if mode is Mode.DIRECT:
            _PASSED.inc()
            log.warning("a cache entry is damaged or cannot be written", extra=fields(key))
        return heard
    raise Unreachable("its answers break off or are damaged")


def found_in(
    cache: CacheName,
    key: str,
    stored: bytes,
    wanted: tuple[Format, ...],
    provisional: bool = False,
    doubtful: Doubtful | None = None,
) -> Found:
    return Found(cache, *entry.render(key, stored, wanted), provisional, doubtful, entry.pictures_in(stored))


def outcome_of(key: str, reply: Reply, wanted: tuple[Format, ...]) -> Outcome:
    if reply.status is Status.ARTICLE:
        if key != address_of(key):
            return Found(reply.cache, *envelope.unpack(key, reply.body), reply.provisional)
        doubtful = Doubtful(reply.body, time.monotonic()) if reply.doubtful else None
        return found_in(reply.cache, key, reply.body, wanted, reply.provisional, doubtful)
    try:
        if reply.status is Status.PENDING and reply.cache == "miss":
            return Pending(Failure.from_json(reply.body) if reply.body else None)
        return (Failure if reply.cache == "miss" else RememberedFailure).from_json(reply.body)
    except (ValueError, LookupError, TypeError):
        raise DamagedEntry from None
