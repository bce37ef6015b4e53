"""The work on one page."""

import asyncio
import time
from collections.abc import Callable

from pagetext_common.errors import Failure
from pagetext_common.exchange import JobState, JobStatus
from pagetext_common.urls import address_of, host_of
from pagetext_retriever.model.records import Claim
from pagetext_retriever.policy.decision import Decision
from pagetext_retriever.reading.assignment import Assignment
from pagetext_retriever.scheduling.gates import Ticket

Notify = Callable[["Job", Decision], None]
"""Tells those who wait for a job of a decision. One with an outcome ends the job."""


class Job:
    task: asyncio.Task[None]

    def __init__(self, claim: Claim, is_promised: bool) -> None:
        self.url, self.claim = claim.url, claim
        self.is_promised = is_promised
        """Whether the claim is on disk, or on its way there."""
        self.is_for_edit = False
        """Whether a feed says that the page has changed, so that a redirect must not end at a stored copy."""
        self.claim_written: asyncio.Future[bool] | None = None
        self.committing = asyncio.Lock()
        """Held from the decision to the job's end. A promise made in between would be ignored by the decision."""
        self.ticket = Ticket(host_of(claim.url), claim.client)
        self.visited: list[str] = []
        self.follows: Job | None = None
        """The job that it waits for, since both were redirected to one page."""
        self.started = time.monotonic()
        self.first_decision: asyncio.Future[Decision] = asyncio.get_running_loop().create_future()
        """Comes when the job is done with the site. It has no outcome if the job goes on to the web archive."""
        self.ended: asyncio.Future[Decision] = asyncio.get_running_loop().create_future()

    @property
    def assignment(self) -> Assignment:
        claim = self.claim
        return Assignment(
            self.url,
            self.ticket,
            self.visited,
            pages=claim.pages,
            referrer_policy=claim.referrer_policy,
            archived_at=claim.page_archived_at,
        )

    @property
    def state(self) -> JobState:
        return "waiting" if self.ticket.gate else self.ticket.activity

    @property
    def paused_by(self) -> Failure | None:
        """The Retry-After answer of a host that it may not visit yet."""
        gate = (self.follows or self).ticket.gate
        return gate.paused_by if gate else None

    @property
    def last_error(self) -> Failure | None:
        return self.first_decision.result().failure if self.first_decision.done() else self.paused_by

    def status(self) -> JobStatus:
        gate, seconds = self.ticket.gate, round(time.monotonic() - self.started, 3)
        return JobStatus(address_of(self.url), self.state, gate.reason if gate else None, seconds)
