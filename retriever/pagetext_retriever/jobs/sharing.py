"""Links that redirect to one page share a visit to it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext, suppress

from pagetext_common.urls import key_of
from pagetext_retriever.jobs.job import Job
from pagetext_retriever.model.records import Record
from pagetext_retriever.model.results import NewCopy
from pagetext_retriever.policy.freshness import Freshness
from pagetext_retriever.store.access import Store, StoreFault

Find = Callable[[str], Awaitable[Record | None]]
"""Gives a key's record from the store, or else from the object store. Raises StoreFault."""


class Sharing:
    def __init__(self, store: Store, find: Find, freshness: Freshness, running: Mapping[str, Job]) -> None:
        self._store, self._find, self._freshness, self._running = store, find, freshness, running
        self._first_there: dict[str, Job] = {}

    async def find_stored(self, job: Job, address: str) -> NewCopy | None:
        """The fresh article at the address that a redirect leads to, once any job that is reading it has ended."""
        key = key_of(address)
        if key == job.url:
            return None
        leader = self._running.get(key) or self._first_there.get(key)
        if leader is None:
            self._first_there[key] = job
            job.ended.add_done_callback(lambda _: self._first_there.pop(key, None))
        elif leader is not job and not leader.follows:  # Waiting for a job that waits could deadlock.
            await _follow(job, leader)
        with suppress(StoreFault):
            record = await self._find(key)
            if record and record.payload and not record.retry_at and self._freshness.seconds_left(record) > 0:
                return NewCopy(record, await self._store.snapshot(record))
        return None


async def _follow(job: Job, leader: Job) -> None:
    """The leader inherits the job's priority, and the job's clients hear of a pause that holds up the leader."""
    job.follows = leader
    try:
        with leader.ticket.awaited() if job.ticket.clients else nullcontext(), leader.ticket.on_pause(job.ticket.tell):
            # A leader may wait at the web archive for long, and is done with the site by then.
            await asyncio.wait([leader.first_decision])
    finally:
        job.follows = None
