"""One job for each page, however many ask. A claim keeps a job through restarts and retryable failures."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import get_args

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import JobState, JobStatus, Purge, Subscription, client_name
from pagetext_common.tasks import spawn
from pagetext_common.urls import key_of
from pagetext_retriever.jobs.callbacks import Callbacks
from pagetext_retriever.jobs.capacity import Capacity
from pagetext_retriever.jobs.job import Job, Notify
from pagetext_retriever.metrics import QUEUE_DEPTH, RETRIES_WAITING, job_ended
from pagetext_retriever.model.records import Claim
from pagetext_retriever.policy.decision import Decision
from pagetext_retriever.reading.failures import failure_of
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store.access import Store

_PURGED = Failure(Code.UNAVAILABLE, "An operator purged this page while it was being read. Ask again.", retry_after=1)

Work = Callable[[Job, Notify], Awaitable[None]]
"""Does a job, and tells its second argument of the end."""


class Jobs:
    def __init__(
        self,
        settings: RetrieverSettings,
        store: Store,
        running: dict[str, Job],
        work: Work,
        capacity: Capacity,
        callbacks: Callbacks,
        on_end: Callable[[str], None],
    ) -> None:
        """`on_end` is given the key of each job that has ended, even if a retry is to follow."""
        self._on_end = on_end
        self._settings, self._store, self._running, self._work = settings, store, running, work
        self._backing_off: dict[str, tuple[Claim, asyncio.TimerHandle]] = {}
        self._capacity, self._callbacks = capacity, callbacks
        for state in get_args(JobState):
            QUEUE_DEPTH.labels(state).set_function(partial(self._depth, state))
        RETRIES_WAITING.set_function(self._backing_off.__len__)

    def has(self, url: str) -> bool:
        """Whether the page has a job, or waits for a retry."""
        return url in self._running or url in self._backing_off

    def join(
        self, url: str, refresh: bool = False, awaited: bool = False, like: Claim | None = None, force: bool = False
    ) -> Job:
        """The page's job, which is started if there is none. Raises PageError if the queue has no room.

        A new job's claim is `like` the given one.
        """
        if job := self._running.get(url):
            if (refresh, force) > (job.claim.refresh, job.claim.force):
                # The visit that starts last wins, so the earlier one need not finish.
                job.task.cancel()
                job.claim, job.claim_written = replace(job.claim, refresh=True, force=force), None
                job.task = spawn(self._run(job, after=job.task))
            return job
        if url in self._backing_off:
            return self._retry(url, refresh, force)
        claim = replace(like or Claim(url), refresh=refresh, client=client_name.get(), force=force)
        self._capacity.check(claim, awaited)
        return self._start(Job(claim, is_promised=False))

    async def hand_off(self, job: Job, subscription: Subscription | None = None) -> bool:
        """True once its claim and callbacks are on disk, or False if it has ended.

        Raises PageError if the disk refuses them, or the callbacks have no room.
        """
        async with job.committing:
            if job.ended.done():
                return False
            added = self._callbacks.add(job.claim, subscription) if subscription else []
            job.is_promised = True
            if added or not job.claim_written:
                job.claim_written = self._store.claim(job.claim, added)
            written = job.claim_written
        if not await asyncio.shield(written):
            self._callbacks.withdraw(added)
            job.claim_written = None
            message = "The server cannot write to its disk, so it cannot promise to read this page. Ask again and wait."
            raise PageError(Code.UNAVAILABLE, message, retry_after=self._settings.retry_seconds)
        return True

    def promise(self, claim: Claim) -> None:
        """Stores and schedules the claim, unless its page has one. Raises PageError if the queue has no room."""
        if claim.url not in self._backing_off:
            self._capacity.check(claim, awaited=False)
            self._store.claim(claim)
            self.schedule(claim)

    def schedule(self, claim: Claim) -> None:
        """Starts a job for the claim when its back-off ends, unless its page has one."""
        if claim.url not in self._running and claim.url not in self._backing_off:
            delay = max(0, claim.not_before - time.time())
            self._backing_off[claim.url] = claim, asyncio.get_running_loop().call_later(delay, self._retry, claim.url)
            self._capacity.count(claim, +1)

    def cancel(self, purge: Purge) -> list[str]:
        """Ends the jobs that a purge covers, and gives their URLs."""
        urls = [url for url, (claim, _) in self._backing_off.items() if any(map(purge.covers, [url, *claim.pages]))]
        purged = Decision("purged", failure=_PURGED)
        for url in urls:
            self._callbacks.notify(self._end_back_off(url), purged)
            self._on_end(url)
        for url, job in list(self._running.items()):
            if any(map(purge.covers, [url, *job.claim.pages, *map(key_of, job.visited)])):
                job.task.cancel()
                self._notify(job, purged)
                urls.append(url)
        for url in urls:
            self._store.release(url)
        return urls

    def stop(self) -> None:
        """The claims stay on disk, for the next start."""
        for _, timer in self._backing_off.values():
            timer.cancel()
        for job in self._running.values():
            job.task.cancel()

    def statuses(self) -> list[JobStatus]:
        return [job.status() for job in self._running.values()]

    def _depth(self, state: str) -> int:
        """Called from the metrics thread, hence the copy."""
        return sum(job.state == state for job in list(self._running.values()))

    def _end_back_off(self, url: str) -> Claim:
        claim, timer = self._backing_off.pop(url)
        timer.cancel()
        self._capacity.count(claim, -1)
        return claim

    def _retry(self, url: str, refresh: bool = False, force: bool = False) -> Job:
        claim = self._end_back_off(url)
        claim = replace(claim, refresh=refresh or claim.refresh, force=force or claim.force, not_before=0)
        return self._start(Job(claim, is_promised=True))

    def _start(self, job: Job) -> Job:
        self._capacity.count(job.claim, +1)
        self._running[job.url], job.task = job, spawn(self._run(job))
        return job

    async def _run(self, job: Job, after: asyncio.Task[None] | None = None) -> None:
        if after:
            await asyncio.wait([after])  # The cancelled visit must first leave its gates.
        try:
            await self._work(job, self._notify)
        except Exception as error:  # A claim stays on disk, so the next start tries again.
            self._notify(job, Decision(Code.INTERNAL, failure=failure_of(error, self._settings)))

    def _notify(self, job: Job, decision: Decision) -> None:
        """The last step of every job: tells waiting asks, callbacks, the log and metrics, and sets up any retry."""
        if not job.first_decision.done():
            job.first_decision.set_result(decision)
        if not decision.outcome:
            return
        del self._running[job.url]
        self._capacity.count(job.claim, -1)
        job.ended.set_result(decision)
        job_ended(job.url, decision.outcome, time.monotonic() - job.started)
        self._callbacks.notify(job.claim, decision)
        if decision.retry:
            self.schedule(decision.retry)
        self._on_end(job.url)
