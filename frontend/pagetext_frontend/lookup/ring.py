"""Which retriever a URL belongs to, and which comes next when that one is down."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

from prometheus_client import Gauge
from uhashring import HashRing

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import Rejected, Retriever, Unreachable
from pagetext_common.logs import fields

log = logging.getLogger(__name__)

T = TypeVar("T")

_PROBE_EVERY = 0.5
# A retriever that starts along with this frontend is not reported as down meanwhile.
_START_SECONDS = 10
NO_RETRIEVER = Failure(Code.UNAVAILABLE, "No retriever can be reached. Ask again shortly.", retry_after=2)
_UP = Gauge("pagetext_retriever_up", "Whether the retriever answers this frontend.", ["retriever"])


@dataclass(slots=True)
class Member:
    name: str
    retriever: Retriever
    up: bool = True
    seen: bool = False
    """Whether it has answered a probe yet."""
    denied: frozenset[str] = frozenset()
    epoch: str | None = None
    has_wanted: bool = False
    _reported: bool = False
    _quiet_until: float = field(default_factory=lambda: time.monotonic() + _START_SECONDS)

    @property
    def answers(self) -> bool:
        return self.up and self.seen

    def mark_down(self, reason: Unreachable) -> None:
        self.up = False
        if not self._reported and (self.seen or isinstance(reason, Rejected) or time.monotonic() > self._quiet_until):
            log.warning("retriever is down", extra=fields(retriever=self.name, reason=reason))
            self._reported = True

    async def probe(self) -> None:
        """A health check. A slow page says nothing about whether its retriever is frozen."""
        denied, self.epoch, self.has_wanted = await self.retriever.probe()
        if denied != self.denied:  # Keeping the same object keeps the cached deny checks fast.
            self.denied = denied

    async def watch(self, on_new_epoch: Callable[[], object], on_wanted: Callable[["Member"], object] = id) -> None:
        _UP.labels(self.name).set_function(lambda: self.answers)
        while True:
            epoch = self.epoch
            try:
                await self.probe()
            except Unreachable as error:
                self.mark_down(error)
            else:
                if epoch != self.epoch:
                    on_new_epoch()
                if self.has_wanted:
                    on_wanted(self)
                if self._reported:
                    log.info("retriever is back", extra=fields(retriever=self.name))
                self.up, self.seen, self._reported = True, True, False
            await asyncio.sleep(_PROBE_EVERY)


def placement(names: Iterable[str]) -> HashRing:
    return HashRing(list(names), vnodes=1000)


class Ring:
    """Members are placed by name, so a change of address moves no key."""

    def __init__(self, retrievers: Mapping[str, Retriever]) -> None:
        self.members = {name: Member(name, retriever) for name, retriever in retrievers.items()}
        self._ring = placement(retrievers)

    def owner(self, key: str) -> Member:
        return self.members[self._ring.get_node(key)]

    def neighbours(self, key: str, count: int) -> list[Member]:
        """The members after the key's owner, in failover order."""
        return [self.members[name] for name in islice(self._ring.iterate_nodes(key), 1, 1 + count)]

    async def call(self, key: str, ask: Callable[[Retriever], Awaitable[T]]) -> T:
        """Fails over only when a retriever is unreachable, never because a page failed or is slow."""
        for member in self.candidates(key):
            try:
                return await ask(member.retriever)
            except Unreachable as error:
                member.mark_down(error)
        raise PageError(NO_RETRIEVER.code, NO_RETRIEVER.message, retry_after=NO_RETRIEVER.retry_after)

    def candidates(self, key: str) -> Iterator[Member]:
        owner = self.owner(key)
        if asked_owner := owner.up:
            yield owner
        # Walking the ring is slow, so it is done only once the owner has failed.
        for name in self._ring.iterate_nodes(key):
            if name != owner.name and self.members[name].up:
                yield self.members[name]
        if not asked_owner:
            yield owner  # Its nginx may still answer from the cache.
