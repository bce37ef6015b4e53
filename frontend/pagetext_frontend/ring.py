"""Which retriever a URL belongs to, and which comes next when that one is down."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from uhashring import HashRing

from pagetext_common.errors import Code, PageError
from pagetext_common.exchange import Retriever, Unreachable

log = logging.getLogger(__name__)

T = TypeVar("T")

_PROBE_EVERY = 0.5
_PROBE_SECONDS = 3


@dataclass(slots=True)
class Member:
    name: str
    retriever: Retriever
    up: bool = True
    seen: bool = False
    """Whether it has answered a probe yet."""

    def mark_down(self, reason: object) -> None:
        if self.up and self.seen:
            log.warning("retriever %s is down: %s", self.name, reason)
        self.up = False

    async def watch(self) -> None:
        """Only a probe tells a frozen retriever from a slow page."""
        while True:
            try:
                async with asyncio.timeout(_PROBE_SECONDS):
                    await self.retriever.probe()
            except TimeoutError:
                self.mark_down(f"no answer in {_PROBE_SECONDS} s")
                self.retriever.abort()
            except Unreachable as error:
                self.mark_down(error)
            else:
                if self.seen and not self.up:
                    log.info("retriever %s is back", self.name)
                self.up = self.seen = True
            await asyncio.sleep(_PROBE_EVERY)


class Ring:
    """Members are placed by name, so a change of address moves no key."""

    def __init__(self, retrievers: Mapping[str, Retriever]) -> None:
        self.members = {name: Member(name, retriever) for name, retriever in retrievers.items()}
        self._ring = HashRing(list(retrievers), vnodes=1000)

    def owner(self, key: str) -> Member:
        return self.members[self._ring.get_node(key)]

    async def call(self, key: str, ask: Callable[[Retriever], Awaitable[T]]) -> T:
        """Moves on only from a retriever that gives no answer, never from a failed or slow page."""
        for member in self._candidates(key):
            try:
                return await ask(member.retriever)
            except Unreachable as error:
                member.mark_down(error)
        raise PageError(Code.UNAVAILABLE, "No retriever can be reached. Ask again shortly.", retry_after=2)

    def _candidates(self, key: str) -> Iterator[Member]:
        owner = self.owner(key)
        if asked_owner := owner.up:
            yield owner
        # Walking the ring is slow, so it waits for a failure.
        for name in self._ring.iterate_nodes(key):
            if name != owner.name and self.members[name].up:
                yield self.members[name]
        if not asked_owner:
            yield owner  # Its nginx may still answer from the cache.
