"""A picture's job starts by a hand-off, for its page or for its own signed address. An ask for it starts nothing."""

import asyncio
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from cachetools import TTLCache

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import Reply, Shown, Status
from pagetext_common.picture import Referrer, address_page
from pagetext_common.tasks import spawn
from pagetext_common.urls import address_of, digest, host_of
from pagetext_retriever.jobs.job import Job
from pagetext_retriever.jobs.queue import Jobs
from pagetext_retriever.jobs.sharing import Find
from pagetext_retriever.model.records import Claim, Record, Showing
from pagetext_retriever.policy.freshness import Freshness
from pagetext_retriever.policy.showing import with_showing
from pagetext_retriever.store.access import Store, StoreFault, Write
from pagetext_retriever.store.purges import Mark

_NOT_STORED = Failure(Code.NOT_FOUND, "This picture is not stored. Ask for its article again, with pictures=stored.")
_NO_STORE = Failure(Code.UNAVAILABLE, "The server cannot read its store. Ask again shortly.", retry_after=5)
_MOST_TRACKED, _TRACKED_SECONDS = 50_000, 600
_READS_AT_ONCE = 32
_MOST_JOINED = 100


def _claim(page: Shown, key: str, failed: Record | None) -> Claim:
    if page.urls:
        pages, policy, archived_at = tuple(page.urls), page.referrer_policies.get(key, ""), page.archived_at
    else:
        failed = failed or Record()
        pages, policy, archived_at = (address_page(key),), failed.referrer_policy, failed.page_archived_at
    return Claim(key, pages=pages, referrer_policy=policy, page_archived_at=archived_at)


class PictureJobs:
    """A stored picture is never fetched again, so no failure or hotlink notice can replace it."""

    def __init__(self, jobs: Jobs, store: Store, running: Mapping[str, Job], find: Find, freshness: Freshness) -> None:
        self._jobs, self._running, self._find, self._freshness = jobs, running, find, freshness
        self._store, self._purges, self._noting = store, store.purges, asyncio.Lock()
        self._joined: dict[str, dict[tuple[str, ...], tuple[Shown, list[str]]]] = {}
        """The pages that have asked for a picture during its job, with the purges that were known then."""
        self.following: set[asyncio.Task[object]] = set()
        """Their hand-offs, which follow the job."""
        # Both by digest. The first has the pages that a stored picture's record is known to name.
        self._stored: TTLCache[str, list[Showing]] = TTLCache(_MOST_TRACKED, _TRACKED_SECONDS)
        self._refused: TTLCache[str, Failure] = TTLCache(_MOST_TRACKED, _TRACKED_SECONDS)
        self._reads = asyncio.Semaphore(_READS_AT_ONCE)

    async def hand_off(self, page: Shown, keys: Sequence[str]) -> dict[str, Failure]:
        """Gives the keys that were refused, as by a full queue."""
        if page.urls:
            showing, names = self._showing(page), list(map(digest, keys))
            with suppress(StoreFault):
                if lifted := list(filter(None, map(self._unlifted, keys))):
                    await self._store.keep_marks(lifted)
                await self._store.note_uses([name for name in names if name in self._stored])
            keys = [key for key, name in zip(keys, names, strict=True) if showing not in self._stored.get(name, ())]
        else:
            keys = [key for key in keys if self._store.trusted is None and not self._unlifted(key)]
        refusals = await asyncio.gather(*(self._hand_off(page, key) for key in keys))
        return {key: refusal for key, refusal in zip(keys, refusals, strict=True) if refusal}

    def job_ended(self, key: str) -> None:
        if not self._jobs.has(key):
            for page, known in self._joined.pop(key, {}).values():
                if known == self._purges_of(key, page):
                    self.following.add(task := spawn(self.hand_off(page, [key])))
                    task.add_done_callback(self.following.discard)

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

    async def _hand_off(self, page: Shown, key: str) -> Failure | None:
        self._refused.pop(digest(key), None)
        record = None
        if key not in self._running:
            async with self._reads:
                try:
                    record = await self._find(key)
                except StoreFault:
                    if not page.urls:
                        return _NO_STORE
                if record and record.payload:
                    if page.urls:
                        await self._note(page, key, record)
                    return None
        is_due = not record or (self._freshness.seconds_left(record) <= 0 and time.time() >= record.retry_at)
        try:
            job = self._jobs.join(key, like=_claim(page, key, record)) if is_due or page.refresh else None
            is_new = page.is_gone or not job or job.claim.pages != tuple(page.urls)
            if page.urls and is_new and self._jobs.has(key) and len(self._joined.setdefault(key, {})) < _MOST_JOINED:
                self._joined[key][*page.urls,] = replace(page, refresh=False), self._purges_of(key, page)
            if job:
                await self._jobs.hand_off(job)
        except PageError as error:
            self._refused[digest(key)] = error.failure
            return error.failure
        return None

    async def _note(self, page: Shown, key: str, record: Record) -> None:
        """Writes into a stored picture's record that this page shows it. If that fails, the next hand-off does."""
        if with_showing(key, record, showing := self._showing(page)):
            async with self._noting:
                with suppress(StoreFault):
                    old = await self._store.page(key)
                    if old and old[0].payload and (noted := with_showing(key, old[0], showing)):
                        await self._store.commit(Write(key, old, [noted]))
        else:
            self._stored[digest(key)] = [showing, *self._stored.get(digest(key), [])[:9]]

    def _showing(self, page: Shown) -> Showing:
        addresses = sorted(map(digest, page.urls))
        return Showing(addresses, self._purges.tokens(addresses), page.is_gone)

    def _purges_of(self, key: str, page: Shown) -> list[str]:
        urls = [address_of(key), *page.urls]
        return self._purges.tokens(map(digest, urls), [host_of(Referrer.of_key(key).origin), *map(host_of, urls)])

    def _unlifted(self, key: str) -> Mark | None:
        """After a purge, a picture's address fetches nothing until a page's hand-off has left this mark."""
        if not (self._purges.count and (tokens := self._purges_of(key, Shown([address_page(key)])))):
            return None
        mark = Mark(digest(f"shown again {key}"), digest(" ".join(tokens)))
        return None if mark.token in self._purges.tokens([mark.name]) else mark
