"""One job for each page, however many ask, and what each asker is told."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import get_args

from cachetools import TTLCache

from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import Ask, JobState, JobStatus, Mode, Reply, Status, Unreachable
from pagetext_common.logs import fields
from pagetext_common.tasks import spawn
from pagetext_retriever.document import Document
from pagetext_retriever.jobs.gates import Ticket
from pagetext_retriever.jobs.metrics import QUEUE_DEPTH, job_ended
from pagetext_retriever.jobs.reader import Copy, Reader
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.validators import Validators

log = logging.getLogger(__name__)

# An ask can miss the cache just before a job's answer lands there, so a finished job stays a moment.
_LINGER_SECONDS = 3
# Each of these holds a connection or a document in memory.
_MOST_REVALIDATIONS = 1000
_MOST_DOCUMENTS = 64
_DEPOSIT_DELAYS = (0.5, 1, 2, 4, 8, 16)

Key = tuple[str, Validators]
Outcome = Copy | Failure | None
"""None: the origin says that the stored copy is still right."""


class Job:
    def __init__(self, url: str) -> None:
        self.url = url
        self.ticket = Ticket()
        self.listeners = 0
        self.started = self.ended = time.monotonic()
        self.outcome: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()

    @property
    def state(self) -> JobState:
        return "waiting" if self.ticket.gate else self.ticket.activity

    def status(self) -> JobStatus:
        gate, seconds = self.ticket.gate, round(time.monotonic() - self.started, 3)
        return JobStatus(self.url, self.state, gate.reason if gate else None, seconds)


class Jobs:
    def __init__(self, settings: RetrieverSettings, own_cache: Callable[[Ask], Awaitable[Reply]]) -> None:
        self._settings = settings
        self._own_cache = own_cache
        self._reader = Reader(settings)
        self._running: dict[Key, Job] = {}
        self._finished: dict[Key, Job] = {}
        self._last_errors: TTLCache[str, Failure] = TTLCache(settings.queue_size, ttl=24 * 3600)
        self._revalidations = self._documents = 0
        for state in get_args(JobState):
            QUEUE_DEPTH.labels(state).set_function(partial(self._depth, state))

    async def answer(self, ask: Ask) -> Reply:
        if ask.mode in (Mode.REPLACE, Mode.FILL):
            finished = self._finished.get((ask.url, Validators()))
            return self._reply(ask, finished.outcome.result()) if finished else Reply(Status.PENDING)
        job = self._claim(ask)
        if job is None:
            message = f"The queue is full ({self._settings.queue_size:,} pages). Ask again shortly."
            return self._reply(ask, Failure(Code.UNAVAILABLE, message, retry_after=self._settings.retry_seconds))
        await self._wait(job, ask)
        if not job.outcome.done():
            last_error = self._last_errors.get(ask.url)
            return Reply(Status.PENDING, last_error.to_json() if last_error else b"")
        if ask.mode is Mode.DIRECT:
            spawn(self._deposit(job))
        return self._reply(ask, job.outcome.result())

    async def extract(self, document: Document) -> Reply:
        """A client's own document. It waits for an extractor like any job, but is not one."""
        if self._documents >= _MOST_DOCUMENTS:
            message = f"{_MOST_DOCUMENTS} documents already wait for an extractor. Send it again shortly."
            return Reply(Status.FAILURE, Failure(Code.UNAVAILABLE, message, retry_after=1).to_json())
        ticket = Ticket()
        self._documents += 1
        try:
            with ticket.awaited():
                return Reply(Status.ARTICLE, await self._reader.extract(document, ticket))
        except Exception as error:
            return Reply(Status.FAILURE, self._failure(error).to_json())
        finally:
            self._documents -= 1

    def statuses(self) -> list[JobStatus]:
        return [job.status() for job in self._running.values()]

    def close(self) -> None:
        self._reader.close()

    def _depth(self, state: str) -> int:
        """Called from the metrics thread, hence the copy."""
        return sum(job.state == state for job in list(self._running.values()))

    def _claim(self, ask: Ask) -> Job | None:
        key = (ask.url, Validators.unwrap(ask.etag, self._reader.version))
        if ask.etag and self._revalidations >= _MOST_REVALIDATIONS:
            return None
        if key in self._running:
            return self._running[key]
        finished = self._finished.get(key) if ask.mode is not Mode.REFRESH else None
        if finished and time.monotonic() - finished.ended < self._lifetime(finished.outcome.result()):
            return finished
        if len(self._running) >= self._settings.queue_size:
            return None
        job = self._running[key] = Job(ask.url)
        spawn(self._run(key, job))
        return job

    async def _wait(self, job: Job, ask: Ask) -> None:
        """A cache that revalidates waits to the end, but has no client behind it."""
        revalidating = ask.etag is not None
        if job.outcome.done() or not (revalidating or ask.wait):
            return
        job.listeners += 1
        self._revalidations += revalidating
        try:
            with nullcontext() if revalidating else job.ticket.awaited():
                await asyncio.wait([job.outcome], timeout=None if revalidating else ask.wait)
        finally:
            job.listeners -= 1
            self._revalidations -= revalidating

    async def _run(self, key: Key, job: Job) -> None:
        outcome: Outcome
        try:
            outcome = await self._reader.read(*key, job.ticket)
            self._last_errors.pop(job.url, None)
        except Exception as error:
            outcome = self._last_errors[job.url] = self._failure(error)
        job.ended = time.monotonic()
        job.outcome.set_result(outcome)
        word = outcome.code if isinstance(outcome, Failure) else "ok" if outcome else "unchanged"
        job_ended(job.url, word, job.ended - job.started)
        self._finished[key] = self._running.pop(key)
        if not job.listeners or (isinstance(outcome, Copy) and not await self._was_stored(job)):
            await self._deposit(job)
        await asyncio.sleep(_LINGER_SECONDS)
        if self._finished.get(key) is job:
            del self._finished[key]

    async def _was_stored(self, job: Job) -> bool:
        """An entry with a damaged header can keep nginx from storing its successor, time after time."""
        await asyncio.sleep(_DEPOSIT_DELAYS[0])
        with suppress(DamagedEntry, Unreachable):
            return (await self._own_cache(Ask(job.url, 0, Mode.FILL))).cache != "miss"
        return False

    async def _deposit(self, job: Job) -> None:
        """A cache keeps only what passes through it, so ask it for the page that nobody waited for."""
        ask = Ask(job.url, 0, Mode.REPLACE if isinstance(job.outcome.result(), Copy) else Mode.FILL)
        for delay in _DEPOSIT_DELAYS:
            try:
                await self._own_cache(ask)
                return
            except DamagedEntry:
                break
            except Unreachable:
                await asyncio.sleep(delay)
        log.warning("the cache did not take a finished page", extra=fields(job.url))

    def _failure(self, error: Exception) -> Failure:
        if isinstance(error, PageError):
            failure = error.failure
        else:
            log.error("a page met a fault in pagetext", exc_info=error)
            failure = Failure(Code.INTERNAL, "pagetext failed on this page. The server's log has the details.")
        if failure.retryable and failure.retry_after is None:
            return replace(failure, retry_after=self._settings.retry_seconds)
        return failure

    def _lifetime(self, outcome: Outcome) -> int:
        if isinstance(outcome, Failure):
            return outcome.retry_after or self._settings.failure_seconds
        return self._settings.fresh_seconds

    def _reply(self, ask: Ask, outcome: Outcome) -> Reply:
        lifetime = self._lifetime(outcome)
        if isinstance(outcome, Copy):
            return Reply(Status.ARTICLE, outcome.entry, lifetime, outcome.validators.wrap(self._reader.version))
        if outcome is None or ask.etag:
            return Reply(Status.KEEP_COPY, b"", min(lifetime, self._settings.fresh_seconds), ask.etag)
        # An ask that passed the cache may have passed a good copy, which a stored failure would replace.
        storable = ask.mode.reads_cache and outcome.code is not Code.UNAVAILABLE
        return Reply(Status.FAILURE, outcome.to_json(), lifetime if storable else 0)
