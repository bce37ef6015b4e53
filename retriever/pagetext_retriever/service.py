"""The retriever's interface: it answers an ask from the store, or starts a job and waits for it.

Embedded mode calls it directly, and a cluster over HTTP.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from cachetools import LRUCache, TTLCache

from pagetext_common import entry
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Failure, PageError
from pagetext_common.exchange import (
    Ask,
    CacheName,
    JobStatus,
    Mode,
    Policy,
    Purge,
    PurgeCounts,
    Reply,
    RevisionSummary,
    SavedDocument,
    Shown,
    Status,
    Unreachable,
    WantedPage,
    client_name,
)
from pagetext_common.spool import Spool
from pagetext_common.tasks import spawn
from pagetext_common.urls import digest, host_of
from pagetext_retriever.jobs.callbacks import Callbacks
from pagetext_retriever.jobs.capacity import Capacity
from pagetext_retriever.jobs.entries import Entries
from pagetext_retriever.jobs.job import Job
from pagetext_retriever.jobs.outlines import Outlines
from pagetext_retriever.jobs.pictures import PictureJobs
from pagetext_retriever.jobs.queue import Jobs
from pagetext_retriever.jobs.sharing import Find
from pagetext_retriever.jobs.steps import Steps
from pagetext_retriever.jobs.waiting import refuse_longer_pause, wait_for
from pagetext_retriever.jobs.wanted_pictures import WantedPictures
from pagetext_retriever.model.document import Document
from pagetext_retriever.model.kinds import KINDS, PICTURE, kind_of_key
from pagetext_retriever.model.records import Claim, Page, Record
from pagetext_retriever.objects.bucket import ObjectFault
from pagetext_retriever.objects.object_store import ObjectStore
from pagetext_retriever.policy.decision import unreadable_store
from pagetext_retriever.policy.freshness import Freshness, has_usable_copy
from pagetext_retriever.policy.keeping import best, is_doubtful
from pagetext_retriever.reading.failures import failure_of
from pagetext_retriever.reading.reader import Reader
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.store.access import OnChange, Store, StoreFault, Write
from pagetext_retriever.store.purges import Mark
from pagetext_retriever.tags.tagger import Tagger
from pagetext_retriever.tags.vocabulary import Vocabulary
from pagetext_retriever.version import Versions

log = logging.getLogger(__name__)

# An answer from before a purge may reach a frontend just after it, so the epoch changes once more.
_SECOND_EPOCH_SECONDS = 0.5
# Some feeds stamp every entry with the time of the poll, so visits for edits are rate-limited for each page.
_EDIT_VISIT_SECONDS = 3600
_MOST_TRACKED = 50_000
_RESUME_EVERY_SECONDS = 2


class LocalRetriever:
    def __init__(
        self, settings: RetrieverSettings, folder: Path, budget: int, on_change: OnChange | None = None
    ) -> None:
        rules = SiteRules.load(*settings.site_rules)
        for warning in rules.warnings:
            log.warning("site rule %s", warning)
        if posing := rules.crawler_warning():
            log.warning("%s", posing)
        versions, tagger = Versions(rules, settings.for_readers), Tagger(Vocabulary(settings.vocabulary))
        self._settings, self._on_change = settings, on_change
        self._store = store = Store(folder, budget, self._changed)
        self._reader, self._entries = Reader(settings, rules, versions, tagger), Entries(tagger)
        self._running: dict[str, Job] = {}
        address = settings.object_store
        objects = ObjectStore(address, folder, store, settings.snapshots, self._forget_all) if address else None
        self._objects = objects
        self._find: Find = (objects or store).get
        self._freshness = Freshness(settings, versions, lambda: bool(objects and not objects.is_down))
        capacity = Capacity(settings)
        self._callbacks = Callbacks(settings, store, capacity)
        steps = Steps(
            settings, self._reader, store, self._freshness, self._entries, self._running, objects, self._callbacks
        )
        self._resuming: asyncio.Task[None] | None = None
        self._jobs = Jobs(settings, self._store, self._running, steps.run, capacity, self._callbacks, self._job_ended)
        self._wanted = WantedPictures(store, self._jobs.has)
        self._outlines = Outlines(store, self._find)
        self._pictures = PictureJobs(self._jobs, store, self._running, self._outlines.find, self._freshness)
        self._visited_for_edit: TTLCache[str, bool] = TTLCache(_MOST_TRACKED, _EDIT_VISIT_SECONDS)
        self._feed_versions: LRUCache[str, tuple[str, int]] = LRUCache(_MOST_TRACKED)
        self._new_epoch()

    async def process_startup(self, _scope: Mapping[str, Any], _event: Mapping[str, Any]) -> None:
        await self._store.open(self._settings.snapshots, self._settings.keep_days)
        if self._objects:
            await self._objects.start()
        if not await self._resume():
            self._resuming = spawn(self._resume_later())

    async def process_shutdown(self, _scope: Mapping[str, Any], _event: Mapping[str, Any]) -> None:
        if self._resuming:
            self._resuming.cancel()
        self._jobs.stop()
        if self._objects:
            self._objects.stop()
        await self._callbacks.stop()

    def close(self) -> None:
        self._reader.close()
        self._store.close()

    async def article(self, ask: Ask) -> Reply:
        if kind_of_key(ask.url) is PICTURE:
            return await self._pictures.answer(ask.url, ask.wait)
        epoch = self._epoch
        try:
            reply = await self._answer(ask)
        except PageError as error:
            return _refusal(error.failure)
        if epoch != self._epoch:
            reply.max_age = 0
        return reply

    async def cached(self, urls: Sequence[str]) -> list[Reply | None]:
        was_idle = [url not in self._running for url in urls]
        replies = (
            self._reply(url, record, "retriever") if record and idle and self._entries.is_current(record) else None
            for url, record, idle in zip(urls, await self._records(urls), was_idle, strict=True)
        )
        return [reply if reply and reply.max_age else None for reply in replies]

    async def stored(self, urls: Sequence[str]) -> list[bytes | None]:
        return [
            (await self._current(url, record)).payload if record and record.payload else None
            for url, record in zip(urls, await self._records(urls), strict=True)
        ]

    async def revisions(self, url: str) -> list[RevisionSummary]:
        copies, listed = await self._copies(url), dict[str, tuple[float, RevisionSummary]]()
        for copy in copies:
            about = entry.unpack(copy.payload).metadata
            fields = (about.fetched_at, about.title, about.word_count, copy is copies[0], copy.hosts)
            listed.setdefault(copy.revision, (copy.turn, RevisionSummary(copy.revision, *fields, is_doubtful(copy))))
        return [summary for _, summary in sorted(listed.values(), key=lambda each: -each[0])]

    async def revision(self, url: str, revision: str) -> bytes | None:
        copies = await self._copies(url, revision)
        return (await self._entries.updated(url, copies[0])).payload if copies else None

    async def choose(self, candidates: Sequence[Sequence[bytes]]) -> list[int]:
        return list(map(best, candidates))

    async def hand_off(self, urls: Sequence[str]) -> list[bool]:
        replies = await asyncio.gather(*(self.article(Ask(url, 0)) for url in urls))
        return [reply.status is Status.PENDING and not reply.body for reply in replies]

    async def hand_off_pictures(self, page: Shown, keys: Sequence[str]) -> dict[str, Failure]:
        return await self._pictures.hand_off(page, keys)

    async def want_pictures(self, urls: Sequence[str]) -> bool:
        return all(await asyncio.gather(*map(self._wanted.add, urls)))

    async def take_wanted(self, done: Sequence[str]) -> list[WantedPage]:
        return self._wanted.take(done)

    async def picture_piece(self, key: str, revision: str, left: int) -> bytes | None:
        return await self._outlines.piece(key, revision, left)

    async def retry(self, urls: Sequence[str]) -> None:
        for url, record in zip(urls, await self._records(urls), strict=True):
            if record is None or url in self._running:  # Its host is paused, so the ask was refused.
                await self.article(Ask(url, 0))
            elif record.last_error and record.last_error.retryable and not (record.payload or record.retry_at):
                due = record.failed_at + max(self._settings.retry_seconds, record.last_error.retry_after or 0)
                with suppress(PageError):  # With a full queue, the next poll asks again.
                    self._jobs.promise(Claim(url, retries=1, not_before=due, client=client_name.get()))

    async def modified_at(self, subscription: str, etag: str) -> int:
        known_etag, date = self._feed_versions.get(subscription, ("", 0))
        if etag != known_etag:
            # HTTP dates have whole seconds, and two answers within one second must still differ.
            date = max(int(time.time()), date + 1)
            self._feed_versions[subscription] = etag, date
        return date

    async def extraction(self, url: str, content_type: str, body: Spool) -> Reply:
        try:
            with closing(body):
                record = await self._reader.from_upload(Document.spooled(url, content_type, body))
                return Reply(Status.ARTICLE, self._entries.written(url, record).payload)
        except Exception as error:
            return _refusal(failure_of(error, self._settings))

    async def snapshot(self, url: str) -> SavedDocument | None:
        with suppress(DamagedEntry, StoreFault, ObjectFault):
            snapshot = await self._store.snapshot(record) if (record := await self._find(url)) else None
            if record and record.payload and self._objects:
                snapshot = snapshot or await self._objects.snapshot(url, record)
            if record and snapshot:
                document = await asyncio.to_thread(snapshot.open, snapshot.first)
                if isinstance(document, Document):
                    return SavedDocument(document.content_type, record.hosts, document.body)
        return None

    async def purge(self, purge: Purge) -> PurgeCounts:
        if self._pictures.following:  # They may say that another page shows a picture too.
            await asyncio.wait(self._pictures.following, timeout=1)
        self._new_epoch()
        cancelled = self._jobs.cancel(purge)
        purge = purge._replace(token=purge.token or secrets.token_hex(8))
        rows = self._store.purge(Mark.of(purge))
        self._outlines.forget(None)
        objects = self._objects.purge(purge) if self._objects else None
        try:
            pages = len((await rows).union(map(digest, cancelled)))
            return PurgeCounts(pages, await objects if objects else 0)
        except StoreFault:
            raise Unreachable("it cannot write to its store") from None
        except ObjectFault as fault:
            raise Unreachable(f"its object store failed: {fault}") from None
        finally:
            self._forget_all()

    async def jobs(self) -> list[JobStatus]:
        return self._jobs.statuses()

    async def probe(self) -> Policy:
        return Policy(self._settings.deny_hosts, self._epoch, self._wanted.are_due())

    async def _resume(self) -> bool:
        """Takes up the stored claims and callbacks. False if some cannot be read yet."""
        claims, deliveries, are_all = await self._store.promises()
        for claim in self._callbacks.resume(deliveries, [each for each in claims if not each.is_for_pictures]):
            self._jobs.schedule(claim)
        for claim in claims:
            if claim.is_for_pictures:
                self._wanted.resume(claim)
        return are_all

    async def _resume_later(self) -> None:
        while not await self._resume():
            await asyncio.sleep(_RESUME_EVERY_SECONDS)

    async def _copies(self, url: str, revision: str | None = None) -> Page:
        """All, or those of one revision. Raises PageError if a store that may hold them cannot be read."""

        async def stored() -> Page:
            return [each for each in await self._store.page(url) if each.payload and revision in (None, each.revision)]

        with suppress(StoreFault):
            copies = await stored()
            if self._objects and (revision is None or not copies):
                await self._objects.restore(url)
                copies = await stored()
            if copies or not (self._objects and self._objects.is_unseen(url)):
                return copies
        failure = unreadable_store(self._settings)
        raise PageError(failure.code, failure.message, retry_after=failure.retry_after)

    def _job_ended(self, key: str) -> None:
        self._pictures.job_ended(key)
        self._wanted.job_ended(key)

    def _changed(self, digests: Collection[str] | None) -> None:
        self._pictures.forget(digests)
        self._outlines.forget(digests)
        if self._on_change:
            self._on_change(digests)

    def _forget_all(self) -> None:
        """Makes the frontends empty their memory."""
        self._pictures.forget(None)
        self._outlines.forget(None)
        self._new_epoch()
        asyncio.get_running_loop().call_later(_SECOND_EPOCH_SECONDS, self._new_epoch)

    def _new_epoch(self) -> None:
        self._epoch = secrets.token_hex(8)

    async def _records(self, urls: Sequence[str]) -> list[Record | None]:
        """Of this retriever's own store. A fault gives None too."""
        reads = (self._outlines.stored(url) if kind_of_key(url) is PICTURE else self._store.get(url) for url in urls)
        found = await asyncio.gather(*reads, return_exceptions=True)
        return [record if isinstance(record, Record) else None for record in found]

    async def _answer(self, ask: Ask) -> Reply:
        url, refresh = ask.url, ask.mode in (Mode.REFRESH, Mode.FORCE)
        earlier = self._running.get(url)
        record = None
        with suppress(StoreFault):  # A job finds out for itself what it must not replace.
            record = await self._find(url)
        if earlier and earlier.ended.done():  # It ended while the store was read.
            record = earlier.ended.result().record
        if record and not refresh and (known := await self._from_store(ask, record)):
            return known
        if ask.wait and not earlier:
            refuse_longer_pause(self._reader.host_paused_by(host_of(url)), ask.wait)
        job = self._jobs.join(url, refresh, awaited=bool(ask.wait), force=ask.mode is Mode.FORCE)
        if refresh and self._on_change:
            self._on_change([digest(url)])
        await wait_for(job, ask.wait)
        if await self._jobs.hand_off(job, ask.subscription):
            last_error = job.last_error or self._reader.host_paused_by(host_of(url)) or (record and record.last_error)
            return Reply(Status.PENDING, last_error.to_json() if last_error else b"")
        decision = job.ended.result()
        if refresh and decision.failure and decision.visited:  # It was set aside, but is what the site says now.
            return Reply(Status.ARTICLE, self._entries.written(url, decision.visited).payload, provisional=True)
        if decision.failure and (decision.record is None or (refresh and decision.record.payload)):
            return _refusal(decision.failure)
        assert decision.record
        return self._reply(url, await self._current(url, decision.record), "miss")

    async def _from_store(self, ask: Ask, record: Record) -> Reply | None:
        """None if the ask needs a job's result."""
        url, is_fresh = ask.url, self._freshness.seconds_left(record) > 0
        if not record.payload:
            # Polling must not hurry the back-off, or start it all over.
            is_remembered = is_fresh or (not ask.wait and time.time() < record.retry_at)
            return self._reply(url, record, "retriever") if is_remembered and url not in self._running else None
        if ask.edited_at > max(record.checked_at, record.failed_at) and (edited := await self._after_edit(ask)):
            return edited
        if not is_fresh:
            # A stale feed would leave its reader one poll behind. Half the wait is left for the entries.
            wait = ask.wait / 2 if KINDS[record.kind].is_polled else 0
            with suppress(PageError):  # With a full queue, a later ask starts the job.
                await wait_for(job := self._jobs.join(url, awaited=bool(wait)), wait)
                if job.ended.done() and (renewed := job.ended.result().record):
                    record, is_fresh = renewed, True
        return self._reply(url, await self._current(url, record), "retriever" if is_fresh else "stale")

    async def _after_edit(self, ask: Ask) -> Reply | None:
        """Revalidates a page that its feed says was edited. None if there is no new result within the wait."""
        url = ask.url
        if digest(url) in self._visited_for_edit and url not in self._running:
            return None
        with suppress(PageError):
            job = self._jobs.join(url, awaited=bool(ask.wait))
            job.is_for_edit = self._visited_for_edit[digest(url)] = True
            await wait_for(job, ask.wait)
            if job.ended.done() and (record := job.ended.result().record):
                return self._reply(url, await self._current(url, record), "miss")
        return None

    async def _current(self, url: str, record: Record) -> Record:
        """With today's tags and fields, which are stored unless the record has changed meanwhile."""
        if self._entries.is_current(record):
            return record
        updated = await self._entries.updated(url, record)
        with suppress(StoreFault):
            page = await self._store.page(url)
            if (
                page
                and page[0] == record
                and (stored := await self._store.commit(Write(url, page, [updated, *page[1:]])))
            ):
                return stored[0]
        return replace(updated, row="")

    def _reply(self, url: str, record: Record, cache: CacheName) -> Reply:
        # No cache may repeat what a job may change, what the store does not hold, or what the object store may correct.
        is_settled = url not in self._running and record.row and self._store.is_saved(url)
        is_settled = is_settled and not (self._objects and self._objects.is_unseen(url))
        max_age = max(0, int(self._freshness.seconds_left(record))) if is_settled else 0
        if record.last_error and not has_usable_copy(record):
            return Reply(Status.FAILURE, record.last_error.to_json(), max_age, cache)
        provisional = not is_settled or cache == "stale" or bool(record.last_error or record.retry_at)
        doubtful = KINDS[record.kind].is_article and is_doubtful(record)
        return Reply(Status.ARTICLE, record.payload, max_age, cache, provisional, doubtful)


def _refusal(failure: Failure) -> Reply:
    return Reply(Status.FAILURE, failure.to_json())
