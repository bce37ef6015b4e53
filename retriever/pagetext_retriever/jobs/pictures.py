"""A picture's job starts only by a hand-off that names its page. An ask for it starts nothing."""

import asyncio
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from cachetools import TTLCache

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import Reply, Status
from pagetext_common.urls import digest
from pagetext_retriever.jobs.job import Job
from pagetext_retriever.jobs.queue import Jobs
from pagetext_retriever.jobs.sharing import Find
from pagetext_retriever.policy.freshness import Freshness
from pagetext_retriever.store.access import StoreFault

_NOT_STORED = Failure(Code.NOT_FOUND, "This picture is not stored. Ask for its article again, with pictures=stored.")
_NO_STORE = Failure(Code.UNAVAILABLE, "The server cannot read its store. Ask again shortly.", retry_after=5)
_MOST_TRACKED, _TRACKED_SECONDS = 50_000, 600
_READS_AT_ONCE = 32


class PictureJobs:
    """A stored picture is never fetched again, so no failure or hotlink notice can replace it."""

    def __init__(self, jobs: Jobs, running: Mapping[str, Job], find: Find, freshness: Freshness) -> None:
        self._jobs, self._running, self._find, self._freshness = jobs, running, find, freshness
        # Both by digest. They expire, so that the store still sees which pictures are in use.
        self._stored: TTLCache[str, bool] = TTLCache(_MOST_TRACKED, _TRACKED_SECONDS)
        self._refused: TTLCache[str, Failure] = TTLCache(_MOST_TRACKED, _TRACKED_SECONDS)
        self._reads = asyncio.Semaphore(_READS_AT_ONCE)

    async def hand_off(self, pages: Sequence[str], keys: Sequence[str]) -> dict[str, Failure]:
        """Gives the keys that were refused, as by a full queue."""
        keys = [key for key in keys if digest(key) not in self._stored]
        refusals = await asyncio.gather(*(self._hand_off(pages, key) for key in keys))
        return {key: refusal for key, refusal in zip(keys, refusals, strict=True) if refusal}

    async def answer(self, key: str, wait: float) -> Reply:
        """The job stays handed-off work while it is waited for, so that pages go before it at every gate."""
        job = self._running.get(key)
        if job and not job.claim.retries:
            await asyncio.wait([job.ended], timeout=0 if job.paused_by else wait)
            if not job.ended.done():
                return Reply(Status.PENDING, job.paused_by.to_json() if job.paused_by else b"")
        try:
            record = await self._find(key)
        except StoreFault:
            return Reply(Status.FAILURE, _NO_STORE.to_json())
        if record and record.payload:
            return Reply(Status.ARTICLE, record.payload, cache="retriever")
        self._stored.pop(digest(key), None)
        failure = self._refused.get(digest(key)) or (record and record.last_error) or _NOT_STORED
        return Reply(Status.FAILURE, failure.to_json())

    def forget(self, digests: Collection[str] | None) -> None:
        """Is told which rows have changed or gone. None is all."""
        for name in list(self._stored) if digests is None else digests:
            self._stored.pop(name, None)

    async def _hand_off(self, pages: Sequence[str], key: str) -> Failure | None:
        self._refused.pop(digest(key), None)
        job = self._running.get(key)
        try:
            if job or await self._needs_fetch(key):
                await self._jobs.hand_off(job or self._jobs.join(key, pages=pages))
        except PageError as error:
            self._refused[digest(key)] = error.failure
            return error.failure
        return None

    async def _needs_fetch(self, key: str) -> bool:
        record = None
        async with self._reads:
            with suppress(StoreFault):
                record = await self._find(key)
        if record and record.payload:
            self._stored[digest(key)] = True
            return False
        return not record or (self._freshness.seconds_left(record) <= 0 and time.time() >= record.retry_at)
