"""One job for each page, however many ask. A claim keeps a job through restarts and retryable failures."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import get_args

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import JobState, JobStatus, Purge
from pagetext_common.tasks import spawn
from pagetext_common.urls import host_of
from pagetext_retriever.jobs.job import Job, Outcome
from pagetext_retriever.jobs.sharing import key_of
from pagetext_retriever.metrics import QUEUE_DEPTH, RETRIES_WAITING, job_ended
from pagetext_retriever.model.records import Claim
from pagetext_retriever.policy.freshness import MOST_RETRIES, Freshness
from pagetext_retriever.reading.failures import failure_of
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store.access import Store

_FEW_JOBS = 100
_PURGED = Failure(Code.UNAVAILABLE, "An operator purged this page while it was being read. Ask again.", retry_after=1)


class Jobs:
    def __init__(
        self, settings: RetrieverSettings, store: Store, freshness: Freshness, work: Callable[[Job], Awaitable[Outcome]]
    ) -> None:
        self._settings, self._store, self._freshness, self._work = settings, store, freshness, work
        self._running: dict[str, Job] = {}
        self._backing_off: dict[str, tuple[Claim, asyncio.TimerHandle]] = {}
        self._of_host: Counter[str] = Counter()
        self.get = self._running.get
        for state in get_args(JobState):
            QUEUE_DEPTH.labels(state).set_function(partial(self._depth, state))
        RETRIES_WAITING.set_function(self._backing_off.__len__)

    def join(self, url: str, refresh: bool = False, awaited: bool = False) -> Job:
        """The page's job, which is started if there is none. Raises PageError if the queue is full."""
        if job := self._running.get(url):
            if refresh and not job.refresh:
                # The visit that starts last wins, so the earlier one need not end.
                job.task.cancel()
                job.refresh, job.visited, job.claim_written = True, [], None
                job.task = spawn(self._run(job, after=job.task))
            return job
        if url not in self._backing_off and not self._has_room(host_of(url), awaited):
            message = f"The queue of {self._settings.queue_size:,} pages has no room for this one. Ask again shortly."
            raise PageError(Code.UNAVAILABLE, message, retry_after=self._settings.retry_seconds)
        return self._start(url, refresh)

    async def hand_off(self, job: Job) -> None:
        """Returns once the job's claim is on disk. Raises PageError if the disk will not take it."""
        if job.claim_written is None:
            job.claim = Claim(job.url, job.refresh, job.retries)
            job.claim_written = self._store.claim(job.claim)
        if not await asyncio.shield(job.claim_written):
            job.claim_written = None
            message = "The server cannot write to its disk, so it cannot promise to read this page. Ask again and wait."
            raise PageError(Code.UNAVAILABLE, message, retry_after=self._settings.retry_seconds)

    def resume(self, claim: Claim) -> None:
        if claim.url not in self._running:
            delay = max(0, claim.not_before - time.time())
            self._backing_off[claim.url] = claim, asyncio.get_running_loop().call_later(delay, self._start, claim.url)
            self._count(claim.url, +1)

    def cancel(self, purge: Purge) -> list[str]:
        """Ends the jobs that a purge covers, and gives their URLs."""
        urls = [url for url in self._backing_off if purge.covers(url)]
        for url in urls:
            self._end_back_off(url)
        for url, job in list(self._running.items()):
            if any(purge.covers(key_of(address)) for address in (job.address, *job.visited)):
                job.task.cancel()
                self._end(job, Outcome("purged", failure=_PURGED))
                urls.append(url)
        for url in urls:
            self._store.release(url)
        return urls

    def stop(self) -> None:
        """The claims stay, for the next start."""
        for _, timer in self._backing_off.values():
            timer.cancel()
        for job in self._running.values():
            job.task.cancel()

    def statuses(self) -> list[JobStatus]:
        return [job.status() for job in self._running.values()]

    def _depth(self, state: str) -> int:
        """Called from the metrics thread, hence the copy."""
        return sum(job.state == state for job in list(self._running.values()))

    def _has_room(self, host: str, awaited: bool) -> bool:
        """A tenth of the queue is kept for hosts with few jobs, and another for clients who wait."""
        size = self._settings.queue_size
        has_many = self._of_host[host] >= min(_FEW_JOBS, size // 10)
        return len(self._running) + len(self._backing_off) < size - size // 10 * (has_many + (not awaited))

    def _count(self, url: str, change: int) -> None:
        self._of_host[host := host_of(url)] += change
        if not self._of_host[host]:
            del self._of_host[host]

    def _end_back_off(self, url: str) -> Claim:
        claim, timer = self._backing_off.pop(url)
        timer.cancel()
        self._count(url, -1)
        return claim

    def _start(self, url: str, refresh: bool = False) -> Job:
        claim = self._end_back_off(url) if url in self._backing_off else None
        self._count(url, +1)
        job = self._running[url] = Job(url, refresh or bool(claim and claim.refresh), claim)
        job.task = spawn(self._run(job))
        return job

    async def _run(self, job: Job, after: asyncio.Task[None] | None = None) -> None:
        if after:
            await asyncio.wait([after])  # It must have left its gates.
        try:
            outcome = await self._work(job)
        except Exception as error:
            outcome = Outcome(Code.INTERNAL, failure=failure_of(error, self._settings))
        self._end(job, outcome)
        cause = outcome.interruption or (outcome.failure if job.claim else None)
        if cause and cause.retryable and job.retries < MOST_RETRIES:
            # An article that lacks pages is mended by the usual rule, which cannot make it worse.
            refresh = job.refresh and outcome.failure is not None
            claim = Claim(job.url, refresh, job.retries + 1, self._freshness.next_try(cause, job.retries))
            self._store.claim(claim)
            self.resume(claim)
        elif job.claim and self._store.is_saved(job.url):
            self._store.release(job.url)

    def _end(self, job: Job, outcome: Outcome) -> None:
        del self._running[job.url]
        self._count(job.url, -1)
        job.outcome.set_result(outcome)
        job_ended(job.url, outcome.word, time.monotonic() - job.started)
