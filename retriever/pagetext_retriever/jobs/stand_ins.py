"""The rest of a dead link's read step: gathers what policy needs to choose its stand-in, and reads that."""

from collections.abc import Callable
from contextlib import AsyncExitStack

from pagetext_common.urls import key_of
from pagetext_retriever.extract.html.judge.addresses import lost_story
from pagetext_retriever.jobs.job import Job, Notify
from pagetext_retriever.jobs.sharing import Find
from pagetext_retriever.model.kinds import kind_of_key
from pagetext_retriever.model.results import Failed, NewCopy
from pagetext_retriever.policy.dead_links import DeadLink, StandIn, Stored, stand_in_for
from pagetext_retriever.policy.decision import Decision
from pagetext_retriever.reading.reader import Reader
from pagetext_retriever.store.access import Store, StoreFault


class StandIns:
    def __init__(self, reader: Reader, store: Store, find: Find, is_unseen: Callable[[str], bool]) -> None:
        self._reader, self._store, self._find, self._is_unseen = reader, store, find, is_unseen

    async def read(self, job: Job, failed: Failed, until_committed: AsyncExitStack, notify: Notify) -> NewCopy | Failed:
        link = await self._gather(job, failed)
        stand_in, target = stand_in_for(link), link.target.record
        if stand_in is StandIn.TARGETS_COPY and target:
            try:
                stored = NewCopy(target, await self._store.snapshot(target))
            except StoreFault:
                return failed
            return self._reader.from_dead_target(job.assignment, failed, stored)
        if stand_in is not StandIn.ARCHIVE:
            return failed
        del link, target  # Thousands of jobs may wait for the archive, and must not each hold an article.
        notify(job, Decision(None, failure=failed.failure))
        return await self._reader.from_archive(job.assignment, failed, until_committed, refresh=job.claim.refresh)

    async def _gather(self, job: Job, failed: Failed) -> DeadLink:
        own = target = Stored()
        if kind_of_key(job.url).is_article:
            own = await self._stored(job.url)
            if (key := key_of(job.visited[-1])) != job.url and not lost_story(job.visited):
                target = await self._stored(key)
        # It takes a DNS lookup, which few links need.
        is_private = failed.met_private_address and await self._reader.has_private_archive()
        return DeadLink(failed, job.claim, tuple(job.visited), own, target, is_private)

    async def _stored(self, key: str) -> Stored:
        try:
            return Stored(await self._find(key), self._is_unseen(key))
        except StoreFault:
            return Stored(is_unseen=True)
