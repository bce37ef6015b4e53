"""What a job does to its page's record: extract the snapshot again, visit the site, and keep the better copy."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial

from pagetext_common import entry
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Failure, PageError
from pagetext_common.urls import digest, host_of
from pagetext_retriever.jobs.job import Job, Outcome
from pagetext_retriever.jobs.sharing import Sharing, Stored, key_of
from pagetext_retriever.model.document import Document
from pagetext_retriever.model.records import Record
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.policy.freshness import MOST_RETRIES, Freshness
from pagetext_retriever.policy.keeping import objection
from pagetext_retriever.reading.failures import failure_of
from pagetext_retriever.reading.reader import Copy, Reader
from pagetext_retriever.scheduling.gates import Gate
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.sources.replay import Replay
from pagetext_retriever.sources.visit import Fetcher
from pagetext_retriever.sources.web import Unchanged, Web
from pagetext_retriever.store.access import Store
from pagetext_retriever.tags.tagger import Tagger

_LARGE_BYTES = 4 << 20


class Updates:
    def __init__(
        self,
        settings: RetrieverSettings,
        rules: SiteRules,
        reader: Reader,
        fetcher: Fetcher,
        store: Store,
        freshness: Freshness,
        tagger: Tagger,
        job_of: Callable[[str], Job | None],
    ) -> None:
        self._settings, self._rules, self._reader, self._tagger = settings, rules, reader, tagger
        self._store, self._freshness, self._job_of = store, freshness, job_of
        self._fetcher, self._sharing = fetcher, Sharing(store, freshness, job_of)
        # A snapshot is in memory while it is read or written, so only a few are at once.
        self._replays, self._large_snapshots = Gate(settings.extractors, "extractor"), asyncio.Lock()

    async def run(self, job: Job) -> Outcome:
        record = None if job.refresh else await self._store.get(job.url)
        if record and record.has_snapshot and self._freshness.is_outdated(record):
            record = await self._extract_again(job)
            if record and not job.claim and self._freshness.seconds_left(record) > 0:
                return Outcome("extracted_again", record)
        # A 304 would keep an older extraction for ever.
        validators = record.validators if record and not self._freshness.is_outdated(record) else Validators()
        job.stored_feed = record.payload if record and job.is_feed else b""
        del record  # Thousands of jobs may wait at the gates.
        return await self._visit(job, validators)

    async def _extract_again(self, job: Job) -> Record | None:
        """If the new version fails on the snapshot, the old article stays, and the next visit is a full one."""
        copy = None
        async with self._replays.slot(job.ticket):
            if snapshot := await self._store.snapshot(job.url):
                with suppress(PageError, DamagedEntry):
                    copy = await self._reader.read(job, Replay(snapshot))
        job.visited = []
        if not (record := await self._store.get(job.url)):
            return None
        if copy:
            fetched_at = entry.unpack(record.payload).metadata.fetched_at
            record = replace(record, payload=copy.entry, tagged_by="", retry_at=time.time() if copy.interruption else 0)
            record = rewritten(job.url, record, fetched_at=fetched_at)
        else:
            record = rewritten(job.url, replace(record, validators=Validators()))
        record = replace(record, version=self._freshness.versions.of(record.hosts), shorter_text=None)
        await self._store.save(job.url, record := self._tagger.tagged(job.url, record))
        return record

    async def _visit(self, job: Job, validators: Validators) -> Outcome:
        on_redirect = None if job.refresh or job.is_feed else partial(self._sharing.on_redirect, job)
        started = time.time()
        try:
            with self._fetcher.visit(job.ticket) as visit:
                web = Web(visit, self._rules, validators, job.is_feed)
                try:
                    copy = await self._reader.read(job, web, on_redirect)
                except Stored as stored:
                    return await self._borrow(job, web, stored)
                is_large = sum(step.size for step in web.steps.values() if isinstance(step, Document)) > _LARGE_BYTES
                async with self._large_snapshots if is_large else nullcontext():
                    return await self._keep_visit(job, web, copy, started)
        except Unchanged:
            return await self._renew(job)
        except Exception as error:
            return await self._fail(job, failure_of(error, self._settings))

    async def _keep_visit(self, job: Job, web: Web, copy: Copy, started: float) -> Outcome:
        is_kept = self._settings.snapshots and not job.is_feed
        snapshot = await asyncio.to_thread(Snapshot.of, copy.first, web.steps) if is_kept else None
        record = self._record(job.visited, entry=copy.entry, validators=web.validators, checked_at=time.time())
        record = self._tagger.tagged(job.url, replace(record, is_feed=job.is_feed))
        if not job.is_feed and web.plain and not copy.interruption and job.url != copy.first == key_of(copy.first):
            await self._keep_target(job, copy, record, snapshot, started)
        return await self._keep(job, record, snapshot, copy.interruption)

    async def _keep(
        self, job: Job, new: Record, snapshot: Snapshot | None, interruption: Failure | None = None
    ) -> Outcome:
        old = await self._store.get(job.url)
        if old and old.payload and not job.refresh:
            opened = entry.unpack(new.payload)
            if worse := objection(entry.unpack(old.payload), opened, old.shorter_text):
                return await self._fail(job, worse, opened.text_checksum, interruption)
        if interruption:
            # Once the retries have run out, each later visit is a single try.
            gave_up = bool(old and old.retry_at and not job.claim and not job.refresh)
            new = replace(
                new, retry_at=self._freshness.next_try(interruption, MOST_RETRIES if gave_up else job.retries)
            )
            interruption = None if gave_up else interruption
        await self._store.save(job.url, new, snapshot)
        return Outcome("ok", new, interruption=interruption)

    async def _keep_target(self, job: Job, copy: Copy, new: Record, snapshot: Snapshot | None, started: float) -> None:
        """The page at which a redirect ended, under its own key and with no trace of the way there."""
        key, old = copy.first, await self._store.get(copy.first)
        if self._job_of(key) or (old and max(old.checked_at, old.failed_at) > started):
            return
        if old and old.payload and objection(entry.unpack(old.payload), entry.unpack(new.payload), old.shorter_text):
            return
        visited = job.visited[len(job.visited) - 1 - job.visited[::-1].index(key) :]
        record = self._record(visited, entry=new.payload, validators=new.validators, checked_at=new.checked_at)
        own = snapshot and Snapshot(key, {url: step for url, step in snapshot.steps.items() if url in visited})
        record = rewritten(key, replace(record, tag_ids=new.tag_ids, tagged_by=new.tagged_by))
        await self._store.save(key, self._tagger.tagged(key, record, moved=True), own)

    async def _borrow(self, job: Job, web: Web, stored: Stored) -> Outcome:
        """The target's article, which turns stale when the target's does."""
        theirs, way = stored.record, self._record(job.visited)
        hosts, addresses = sorted({*theirs.hosts, *way.hosts}), sorted({*theirs.addresses, *way.addresses})
        version = theirs.version if self._freshness.is_outdated(theirs) else self._freshness.versions.of(hosts)
        record = replace(theirs, hosts=hosts, addresses=addresses, version=version, has_snapshot=False)
        if snapshot := await self._store.snapshot(stored.key):
            steps = {job.visited[-1]: snapshot.steps.get(stored.key), **snapshot.steps}
            snapshot = Snapshot(snapshot.first, {**Snapshot.of("", web.steps).steps, **steps})
        record = rewritten(job.url, replace(record, shorter_text=None))
        return await self._keep(job, self._tagger.tagged(job.url, record, moved=True), snapshot)

    async def _renew(self, job: Job) -> Outcome:
        old = await self._store.get(job.url)
        if not (old and old.payload):  # It was evicted meanwhile.
            job.visited = []
            return await self._visit(job, Validators())
        record = replace(old, checked_at=time.time(), last_error=None, failed_at=0, retry_at=0, shorter_text=None)
        await self._store.save(job.url, record := rewritten(job.url, record))
        return Outcome("unchanged", record)

    async def _fail(
        self, job: Job, failure: Failure, shorter_text: int | None = None, interruption: Failure | None = None
    ) -> Outcome:
        old = await self._store.get(job.url)
        if job.is_feed and failure.retryable:
            failure = replace(failure, retry_after=max(failure.retry_after or 0, self._freshness.feed_seconds))
        cause = interruption or failure
        again = cause.retryable and job.claim is not None
        record = replace(
            old if old and old.payload else self._record(job.visited or [job.address]),
            last_error=failure,
            failed_at=time.time(),
            retry_at=self._freshness.next_try(cause, job.retries) if again else 0,
            shorter_text=shorter_text,
        )
        await self._store.save(job.url, record := rewritten(job.url, record))
        return Outcome(failure.code, record, failure, interruption if again else None)

    def _record(
        self,
        visited: Sequence[str],
        entry: bytes = b"",
        validators: Validators = Validators(),  # noqa: B008
        checked_at: float = 0,
    ) -> Record:
        hosts = sorted(set(map(host_of, visited)))
        return Record(
            payload=entry,
            version=self._freshness.versions.of(hosts),
            hosts=hosts,
            addresses=sorted({digest(key_of(url)) for url in visited}),
            validators=validators,
            checked_at=checked_at,
        )


def rewritten(key: str, record: Record, fetched_at: str | None = None) -> Record:
    """With an entry that is sealed for this key, has every field of today, and tells of the record's last error."""
    if not record.payload:
        return record
    opened = entry.unpack(record.payload)._replace(hosts=record.hosts)
    opened.metadata.last_error = record.last_error.to_fields() if record.last_error else None
    opened.metadata.fetched_at = fetched_at or opened.metadata.fetched_at
    return replace(record, payload=opened.pack(key))
