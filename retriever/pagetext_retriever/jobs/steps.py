"""The one way through a job: read, decide, commit, notify."""

import time
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pagetext_common.urls import digest
from pagetext_retriever.jobs.callbacks import Callbacks
from pagetext_retriever.jobs.entries import Entries
from pagetext_retriever.jobs.job import Job, Notify
from pagetext_retriever.jobs.sharing import Sharing
from pagetext_retriever.jobs.stand_ins import StandIns
from pagetext_retriever.model.kinds import kind_of_key
from pagetext_retriever.model.records import Claim, Page
from pagetext_retriever.model.results import Failed, NewCopy, Result, Unchanged
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.objects.bucket import ObjectFault
from pagetext_retriever.objects.object_store import ObjectStore
from pagetext_retriever.policy.decision import Attempt, Decision, decide
from pagetext_retriever.policy.freshness import Freshness
from pagetext_retriever.reading.reader import Reader
from pagetext_retriever.scheduling.gates import Gate
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store.access import Store, StoreFault, Write

_MOST_CONFLICTS = 5
R = TypeVar("R", NewCopy, Result)


class Steps:
    def __init__(
        self,
        settings: RetrieverSettings,
        reader: Reader,
        store: Store,
        freshness: Freshness,
        entries: Entries,
        running: Mapping[str, Job],
        objects: ObjectStore | None,
        callbacks: Callbacks,
    ) -> None:
        self._settings, self._reader, self._store, self._freshness = settings, reader, store, freshness
        self._objects, self._find, self._callbacks = objects, (objects or store).get, callbacks
        self._entries, self._running, self._sharing = entries, running, Sharing(store, self._find, freshness, running)
        self._stand_ins = StandIns(reader, store, self._find, self._is_unseen)
        # A snapshot is in memory while it is read, so only a few are at once.
        self._replays = Gate(settings.extractors, "extractor")

    async def run(self, job: Job, notify: Notify) -> None:
        """A job goes round again when a snapshot, a 304 or another page's copy turns out not to be enough."""
        first_round = True
        while not job.ended.done():
            if self._objects:
                await self._objects.catch_up()
            started, purges, job.visited = time.time(), self._store.purges.count, []
            async with AsyncExitStack() as until_committed:
                result = await self._read(job, first_round, until_committed)
                if isinstance(result, Failed) and result.loss and self._settings.web_archive:
                    result = await self._stand_ins.read(job, result, until_committed, notify)
                result = self._stamped(job.url, result, purges)
                if isinstance(result, NewCopy) and result.target:
                    key, copy = result.target
                    await self._commit_target(key, self._stamped(key, copy, purges), started)
                async with job.committing:
                    if (decision := await self._decide_and_commit(job, result)).outcome:
                        notify(job, decision)
            first_round = False

    async def _read(self, job: Job, first_round: bool, until_committed: AsyncExitStack) -> Result:
        kind, asked, old = kind_of_key(job.url), job.assignment, None
        with suppress(StoreFault, ObjectFault):
            old = await self._find(job.url)
            is_outdated = old and self._freshness.is_outdated(old) and self._freshness.may_have_snapshot(old)
            if old and is_outdated and first_round and not job.claim.refresh:
                async with self._replays.slot(job.ticket):
                    snapshot = await self._store.snapshot(old)
                    if self._objects and not snapshot:
                        snapshot = await self._objects.snapshot(job.url, old)
                    return await self._reader.from_snapshot(asked, snapshot, old)
        # A conditional request could answer 304, and leave in place what older code extracted.
        is_conditional = old and not job.claim.refresh and not self._freshness.is_outdated(old)
        asked = replace(
            asked,
            validators=old.validators if old and is_conditional else Validators(),
            previous=old.payload if old and kind.is_polled else b"",
        )
        if kind.is_article and first_round and not (job.claim.refresh or job.is_for_edit):
            asked = replace(asked, find_stored=partial(self._sharing.find_stored, job))
        unchanged = Unchanged(old.copy_id if old else "")
        del old  # Thousands of jobs may wait at the gates, and must not each hold an article.
        result = await self._reader.from_site(asked, until_committed)
        return unchanged if isinstance(result, Unchanged) else result

    def _is_unseen(self, key: str) -> bool:
        return bool(self._objects and self._objects.is_unseen(key))

    def _stamped(self, key: str, result: R, purges: int) -> R:
        """With the purges that were known when its visit began. A borrowed copy keeps its own too."""
        if not isinstance(result, NewCopy | Failed):
            return result
        known = self._store.purges.known(digest(key), result.record, purges)
        return replace(result, record=replace(result.record, purges=known))

    async def _decide_and_commit(self, job: Job, result: Result) -> Decision:
        """Decides again if the page has changed before the commit."""
        for _ in range(_MOST_CONFLICTS):
            if isinstance(result, NewCopy | Failed) and self._store.purges.covers(digest(job.url), result.record):
                return Decision(None)
            old: Page = ()
            attempt = Attempt(job.claim, job.is_promised, time.time(), self._settings, self._is_unseen(job.url))
            try:
                old = await self._store.page(job.url)
            except StoreFault:
                attempt = replace(attempt, store_failed=True)
            decision = decide(old, result, attempt)
            if not decision.page:
                return decision
            write = self._write(job.url, old, decision)._replace(
                claim=decision.retry,
                ends_claim=job.is_promised and decision.outcome is not None,
                deliveries=self._callbacks.due(job.claim, decision),
            )
            if stored := await self._store.commit(write):
                return replace(decision, page=stored[:1], snapshot=None, deliveries=write.deliveries)
        return Decision(None)

    async def _commit_target(self, key: str, copy: NewCopy, started: float) -> None:
        """It is only a saving, so it gives way to the target's own job, to a later visit, to a conflict and a fault."""
        with suppress(StoreFault):
            old = await self._store.page(key)
            if key not in self._running and all(max(each.checked_at, each.failed_at) <= started for each in old):
                decision = decide(old, copy, Attempt(Claim(key), False, time.time(), self._settings))
                if not decision.failure:
                    await self._store.commit(self._write(key, old, decision))

    def _write(self, key: str, old: Page, decision: Decision) -> Write:
        page = [record if record in old else self._entries.written(key, record) for record in decision.page]
        snapshots = {decision.visited.copy_id: decision.snapshot} if decision.visited and decision.snapshot else {}
        return Write(key, old, page, snapshots)
