"""The one way through a job: read, decide, commit, notify."""

import time
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial

from pagetext_common.urls import key_of
from pagetext_retriever.jobs.callbacks import Callbacks
from pagetext_retriever.jobs.entries import Entries
from pagetext_retriever.jobs.job import Job
from pagetext_retriever.jobs.sharing import Find, Sharing
from pagetext_retriever.model.kinds import kind_of_key
from pagetext_retriever.model.records import Record
from pagetext_retriever.model.results import Failed, NewCopy, Reextracted, Result
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.policy.decision import Attempt, Decision, decide, replaces_target
from pagetext_retriever.policy.freshness import Freshness
from pagetext_retriever.reading.assignment import Assignment
from pagetext_retriever.reading.reader import Reader
from pagetext_retriever.scheduling.gates import Gate
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store.access import Store, StoreFault, Write

_MOST_CONFLICTS = 5


class Steps:
    def __init__(
        self,
        settings: RetrieverSettings,
        reader: Reader,
        store: Store,
        freshness: Freshness,
        entries: Entries,
        running: Mapping[str, Job],
        find: Find,
        is_unseen: Callable[[str], bool],
        callbacks: Callbacks,
    ) -> None:
        """`is_unseen` tells whether the object store was passed by for a key."""
        self._settings, self._reader, self._store, self._freshness = settings, reader, store, freshness
        self._entries, self._running, self._sharing = entries, running, Sharing(store, find, freshness, running)
        self._find, self._is_unseen, self._callbacks = find, is_unseen, callbacks
        # A snapshot is in memory while it is read, so only a few are at once.
        self._replays = Gate(settings.extractors, "extractor")

    async def run(self, job: Job, notify: Callable[[Job, Decision], None]) -> None:
        """A job goes round again when a snapshot, a 304 or another page's copy turns out not to be enough."""
        first_round = True
        while not job.ended.done():
            started, job.visited = time.time(), []
            async with AsyncExitStack() as until_committed:
                result = await self._read(job, first_round, until_committed)
                if isinstance(result, NewCopy) and result.target:
                    await self._commit_target(*result.target, started)
                async with job.committing:
                    if (decision := await self._decide_and_commit(job, result)).outcome:
                        notify(job, decision)
            first_round = False

    async def _read(self, job: Job, first_round: bool, until_committed: AsyncExitStack) -> Result:
        kind, asked, old = kind_of_key(job.url), Assignment(job.url, job.ticket, job.visited), None
        with suppress(StoreFault):
            old = await self._find(job.url)
            if old and old.has_snapshot and self._freshness.is_outdated(old) and first_round and not job.claim.refresh:
                async with self._replays.slot(job.ticket):
                    if snapshot := await self._store.snapshot(job.url):
                        return await self._reader.from_snapshot(asked, snapshot, old)
        # A conditional request could answer 304, and leave in place what older code extracted.
        is_conditional = old and not job.claim.refresh and not self._freshness.is_outdated(old)
        asked = replace(
            asked,
            pages=job.claim.pages,
            validators=old.validators if old and is_conditional else Validators(),
            previous=old.payload if old and kind.is_polled else b"",
        )
        if kind.is_article and first_round and not (job.claim.refresh or job.is_for_edit):
            asked = replace(asked, find_stored=partial(self._sharing.find_stored, job))
        del old  # Thousands of jobs may wait at the gates, and must not each hold an article.
        result = await self._reader.from_site(asked, until_committed)
        if isinstance(result, Failed) and result.is_dead_link and self._settings.web_archive:
            with suppress(StoreFault):  # A store that cannot be read may hold a copy.
                return await self._read_dead_link(job, asked, result, until_committed)
        return result

    async def _read_dead_link(
        self, job: Job, asked: Assignment, failed: Failed, until_committed: AsyncExitStack
    ) -> Result:
        """The archive is asked only if neither the link nor the page that it leads to has a stored copy."""
        for key in dict.fromkeys([job.url, key_of(job.visited[-1])]):
            old = await self._find(key)
            if not (old and old.payload):
                if self._is_unseen(key):
                    return failed
            elif not (old.archived_at and job.claim.refresh):
                if key == job.url:
                    return failed
                stored = NewCopy(old, await self._store.snapshot(key), source=(key, old.revision))
                return self._reader.from_dead_target(asked, failed, stored)
        if not job.site_failure.done():
            job.site_failure.set_result(failed.failure)
        return await self._reader.from_archive(asked, failed, until_committed, refresh=job.claim.refresh)

    async def _decide_and_commit(self, job: Job, result: Result) -> Decision:
        """Decides again if the record has changed before the commit."""
        source = result.source if isinstance(result, NewCopy) else None
        for _ in range(_MOST_CONFLICTS):
            old, attempt = None, Attempt(job.claim, job.is_promised, time.time(), self._settings)
            try:
                old = await self._store.get(job.url)
            except StoreFault:
                attempt = replace(attempt, store_failed=True)
            decision = decide(old, result, attempt)
            if decision.record is None:
                return decision
            record = replace(self._entries.written(job.url, decision.record), revision=0)
            ends_claim = job.is_promised and decision.outcome is not None
            write = Write(job.url, _revision(old), record, decision.snapshot, decision.retry, ends_claim, source)
            write = write._replace(deliveries=self._callbacks.due(job.claim, decision))
            is_new = isinstance(result, NewCopy | Reextracted) and not decision.failure
            if stored := await self._store.commit(write._replace(copy="new") if is_new else write):
                return replace(decision, record=stored, snapshot=None, deliveries=write.deliveries)
            if source:
                return Decision(None)
        return replace(decision, record=record, snapshot=None)

    async def _commit_target(self, key: str, copy: NewCopy, started: float) -> None:
        """It is only a saving, so it gives way to the target's own job, to a conflict and to a fault."""
        with suppress(StoreFault):
            old = await self._store.get(key)
            if key not in self._running and replaces_target(old, copy.record, started):
                record = self._entries.written(key, replace(copy.record, accepted_at=time.time()))
                await self._store.commit(Write(key, _revision(old), record, copy.snapshot, copy="new"))


def _revision(record: Record | None) -> int:
    return record.revision if record else 0
