"""The work on one page, and how it ends."""

import asyncio
import time
from typing import NamedTuple

from pagetext_common import feed
from pagetext_common.errors import Failure
from pagetext_common.exchange import JobState, JobStatus
from pagetext_common.urls import host_of
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.scheduling.gates import Ticket


class Outcome(NamedTuple):
    word: str
    """For the log and the metrics."""
    record: Record | None = None
    failure: Failure | None = None
    """Why the visit gave no article."""
    interruption: Failure | None = None
    """Why the article lacks later pages, if it should be tried again."""


class Job:
    task: asyncio.Task[None]

    def __init__(self, url: str, refresh: bool = False, claim: Claim | None = None) -> None:
        self.url, self.refresh, self.claim = url, refresh, claim
        self.address, self.is_feed = url.removeprefix(feed.KEY_PREFIX), url.startswith(feed.KEY_PREFIX)
        self.stored_feed = b""
        self.claim_written: asyncio.Future[bool] | None = None
        self.ticket = Ticket(host_of(url))
        self.visited: list[str] = []
        self.follows: Job | None = None
        self.started = time.monotonic()
        self.outcome: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()

    @property
    def retries(self) -> int:
        return self.claim.retries if self.claim else 0

    @property
    def state(self) -> JobState:
        return "waiting" if self.ticket.gate else self.ticket.activity

    @property
    def paused_by(self) -> Failure | None:
        """The answer of a host that it may not visit yet."""
        gate = (self.follows or self).ticket.gate
        return gate.paused_by if gate else None

    def status(self) -> JobStatus:
        gate, seconds = self.ticket.gate, round(time.monotonic() - self.started, 3)
        return JobStatus(self.address, self.state, gate.reason if gate else None, seconds)
