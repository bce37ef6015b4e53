"""Links that redirect to one page share a visit to it."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext

from pagetext_common.urls import normalise
from pagetext_retriever.jobs.job import Job
from pagetext_retriever.model.records import Record
from pagetext_retriever.policy.freshness import Freshness
from pagetext_retriever.store.access import Store


class Stored(Exception):
    """A redirect has reached a page whose fresh article is in the store."""

    def __init__(self, key: str, record: Record) -> None:
        super().__init__()
        self.key, self.record = key, record


def key_of(address: str) -> str:
    """Of an address that has passed the checks on a redirect."""
    return normalise(address, len(address))


class Sharing:
    def __init__(self, store: Store, freshness: Freshness, job_of: Callable[[str], Job | None]) -> None:
        self._store, self._freshness, self._job_of = store, freshness, job_of
        self._first_there: dict[str, Job] = {}

    async def on_redirect(self, job: Job, address: str) -> None:
        """Raises Stored if the visit can end here."""
        key = key_of(address)
        if key == job.url:
            return
        leader = self._job_of(key) or self._first_there.get(key)
        if leader is None:
            self._first_there[key] = job
            job.outcome.add_done_callback(lambda _: self._first_there.pop(key, None))
        # Nobody waits for a job that is itself waiting, so there can be no circle.
        elif leader is not job and not leader.follows:
            job.follows = leader
            try:
                with leader.ticket.awaited() if job.ticket.clients else nullcontext():
                    await asyncio.wait([leader.outcome])
            finally:
                job.follows = None
        record = await self._store.get(key)
        if record and record.payload and not record.retry_at and self._freshness.seconds_left(record) > 0:
            raise Stored(key, record)
