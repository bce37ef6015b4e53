"""The retriever: what each ask is told. Embedded mode calls it directly, and a cluster over HTTP."""

import asyncio
import logging
import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import (
    Ask,
    CacheName,
    JobStatus,
    Mode,
    Policy,
    Purge,
    Reply,
    SavedDocument,
    Status,
    Unreachable,
)
from pagetext_common.spool import Spool
from pagetext_common.urls import digest, host_of
from pagetext_retriever.jobs.job import Job
from pagetext_retriever.jobs.queue import Jobs
from pagetext_retriever.jobs.updates import Updates, rewritten
from pagetext_retriever.model.document import Document
from pagetext_retriever.model.records import Record
from pagetext_retriever.policy.freshness import Freshness
from pagetext_retriever.reading.failures import failure_of
from pagetext_retriever.reading.reader import Reader
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.sources.visit import Fetcher
from pagetext_retriever.store.access import OnChange, Store
from pagetext_retriever.tags.tagger import Tagger
from pagetext_retriever.tags.vocabulary import Vocabulary
from pagetext_retriever.version import Versions

log = logging.getLogger(__name__)

_LOOK_FOR_PAUSE_SECONDS = 0.25
# An answer from before a purge may reach a frontend just after it.
_TELL_AGAIN_SECONDS = 0.5


class LocalRetriever:
    def __init__(self, settings: RetrieverSettings, folder: Path, budget: int, on_change: OnChange = bool) -> None:
        rules = SiteRules.load(*settings.site_rules)
        for warning in rules.warnings:
            log.warning("site rule %s", warning)
        if posing := rules.crawler_warning():
            log.warning("%s", posing)
        self._settings, self._on_change = settings, on_change
        self._store, self._freshness = Store(folder, budget, on_change), Freshness(settings, Versions(rules))
        self._reader, self._fetcher = Reader(settings, rules), Fetcher(settings)
        self._tagger = Tagger(Vocabulary(settings.vocabulary))
        updates = Updates(
            settings, rules, self._reader, self._fetcher, self._store, self._freshness, self._tagger, self._job_of
        )
        self._jobs: Jobs = Jobs(settings, self._store, self._freshness, updates.run)
        self._new_epoch()

    async def process_startup(self, _scope: Mapping[str, Any], _event: Mapping[str, Any]) -> None:
        for claim in await self._store.open(self._settings.snapshots, self._settings.keep_days):
            self._jobs.resume(claim)

    async def process_shutdown(self, _scope: Mapping[str, Any], _event: Mapping[str, Any]) -> None:
        self._jobs.stop()

    def close(self) -> None:
        self._reader.close()
        self._store.close()

    async def article(self, ask: Ask) -> Reply:
        epoch = self._epoch
        try:
            reply = await self._answer(ask)
        except PageError as error:
            return _refusal(error.failure)
        if epoch != self._epoch or not self._store.is_saved(ask.url):
            reply.max_age = 0
        return reply

    async def cached(self, urls: Sequence[str]) -> list[Reply | None]:
        busy = list(map(self._jobs.get, urls))
        records = await asyncio.gather(*map(self._store.get, urls))
        replies = (
            self._reply(url, record, "retriever") if record and not job else None
            for url, record, job in zip(urls, records, busy, strict=True)
        )
        return [reply if reply and reply.max_age else None for reply in replies]

    async def stored(self, urls: Sequence[str]) -> list[bytes | None]:
        records = await asyncio.gather(*map(self._store.get, urls))
        return [record.payload if record and record.payload else None for record in records]

    async def hand_off(self, urls: Sequence[str]) -> list[bool]:
        replies = await asyncio.gather(*(self.article(Ask(url, 0)) for url in urls))
        return [reply.status is Status.PENDING and not reply.body for reply in replies]

    async def extraction(self, url: str, content_type: str, body: Spool) -> Reply:
        """A client's own document. It waits for an extractor like any job, but is not one."""
        ticket, document = Ticket(), Document.spooled(url, content_type, body)
        try:
            with closing(body), ticket.awaited():
                record = Record(payload=await self._reader.extract(document, ticket))
                return Reply(Status.ARTICLE, self._tagger.tagged(url, record).payload)
        except Exception as error:
            return _refusal(failure_of(error, self._settings))

    async def snapshot(self, url: str) -> SavedDocument | None:
        record, snapshot = await asyncio.gather(self._store.get(url), self._store.snapshot(url))
        if record and snapshot:
            with suppress(DamagedEntry):
                if isinstance(document := await asyncio.to_thread(snapshot.open, snapshot.first), Document):
                    return SavedDocument(document.content_type, record.hosts, document.body)
        return None

    async def purge(self, purge: Purge) -> int:
        self._new_epoch()
        cancelled = self._jobs.cancel(purge)
        removed = await self._store.purge(purge)
        self._new_epoch()
        asyncio.get_running_loop().call_later(_TELL_AGAIN_SECONDS, self._new_epoch)
        if removed is None:
            raise Unreachable("it cannot write to its store")
        return len(removed.union(map(digest, cancelled)))

    async def jobs(self) -> list[JobStatus]:
        return self._jobs.statuses()

    async def probe(self) -> Policy:
        return Policy(self._settings.deny_hosts, self._epoch)

    def _job_of(self, url: str) -> Job | None:
        return self._jobs.get(url)

    def _new_epoch(self) -> None:
        self._epoch = secrets.token_hex(8)

    async def _answer(self, ask: Ask) -> Reply:
        url, refresh = ask.url, ask.mode is Mode.REFRESH
        earlier = self._jobs.get(url)
        record = await self._store.get(url)
        if earlier and earlier.outcome.done():  # It ended while the store was read.
            record = earlier.outcome.result().record
        if record and record.is_feed and ask.wait and self._freshness.seconds_left(record) <= 0:
            record = await self._renewed_feed(ask, record)
        if record and not refresh and (known := self._from_store(ask, record)):
            return known
        host_paused_by = self._fetcher.hosts.paused_by
        if ask.wait and not earlier:
            _refuse_longer_pause(host_paused_by(host_of(url)), ask.wait)
        job = self._jobs.join(url, refresh, awaited=bool(ask.wait))
        if refresh:
            self._on_change([digest(url)])
        if ask.wait:
            await _wait_for(job, ask.wait)
        if not job.outcome.done():
            await self._jobs.hand_off(job)
            last_error = job.paused_by or host_paused_by(host_of(url)) or (record and record.last_error)
            # Released frontends know no `worse_copy`, and would take it for a dead retriever.
            told = last_error.to_json() if last_error and last_error.code is not Code.WORSE_COPY else b""
            return Reply(Status.PENDING, told)
        _, record, failure, _ = job.outcome.result()
        if failure and (record is None or (refresh and record.payload)):
            return _refusal(failure)
        assert record
        return self._reply(url, record, "miss")

    async def _renewed_feed(self, ask: Ask, stale: Record) -> Record | None:
        """Given the stale copy, a reader would always be one poll behind. Half the wait is left for the entries."""
        with suppress(PageError):
            await _wait_for(job := self._jobs.join(ask.url, awaited=True), ask.wait / 2)
            if job.outcome.done():
                return job.outcome.result().record
        return stale

    def _from_store(self, ask: Ask, record: Record) -> Reply | None:
        fresh = self._freshness.seconds_left(record) > 0
        if record.payload:
            if not fresh:
                with suppress(PageError):  # With a full queue, a later ask starts the refresh.
                    self._jobs.join(ask.url)
            return self._reply(ask.url, record, "retriever" if fresh else "stale")
        # Polling must not hurry the back-off, or start it all over.
        backing_off = not ask.wait and time.time() < record.retry_at
        remembered = (fresh or backing_off) and not self._jobs.get(ask.url)
        return self._reply(ask.url, record, "retriever") if remembered else None

    def _reply(self, url: str, record: Record, cache: CacheName) -> Reply:
        busy = self._jobs.get(url) is not None
        max_age = 0 if busy else max(0, int(self._freshness.seconds_left(record)))
        if record.last_error and not self._freshness.has_usable_copy(record):
            return Reply(Status.FAILURE, record.last_error.to_json(), max_age, cache)
        if (tagged := self._tagger.tagged(url, record)) is not record:
            self._store.amend(url, record, tagged)
            record = tagged
        if self._freshness.is_outdated(record):
            record = rewritten(url, record)
        provisional = busy or cache == "stale" or bool(record.last_error or record.retry_at)
        return Reply(Status.ARTICLE, record.payload, max_age, cache, provisional)


async def _wait_for(job: Job, seconds: float) -> None:
    """It looks for a pause ever less often, since thousands may be waiting."""
    deadline, step = time.monotonic() + seconds, _LOOK_FOR_PAUSE_SECONDS
    with job.ticket.awaited():
        while not job.outcome.done() and (left := deadline - time.monotonic()) > 0:
            _refuse_longer_pause(job.paused_by, left)
            await asyncio.wait([job.outcome], timeout=min(left, step))
            step = min(2 * step, 16 * _LOOK_FOR_PAUSE_SECONDS)


def _refuse_longer_pause(pause: Failure | None, wait: float) -> None:
    """A client that got `pending` would ask again and again for as long as the pause lasts."""
    if pause and (pause.retry_after or 0) >= wait + 1:
        raise PageError(pause.code, pause.message, pause.origin_status, pause.retry_after)


def _refusal(failure: Failure) -> Reply:
    return Reply(Status.FAILURE, failure.to_json())
