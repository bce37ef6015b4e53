"""The read step: from the site, a web archive, a snapshot or another record, to one result. It stores nothing."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from itertools import pairwise

from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Code
from pagetext_common.picture import Referrer
from pagetext_common.urls import address_of, digest, host_of, key_of
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.kinds import KINDS, PICTURE, kind_of_key
from pagetext_retriever.model.records import Record
from pagetext_retriever.model.results import Failed, Loss, NewCopy, Reextracted, Result, Unchanged
from pagetext_retriever.model.snapshot import Snapshot, Step
from pagetext_retriever.reading.assignment import Assignment
from pagetext_retriever.reading.dead_links import DeadLinks
from pagetext_retriever.reading.failures import failure_of
from pagetext_retriever.reading.pages import Pages, Whole
from pagetext_retriever.scheduling.gates import HostGates, Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.sources.captures import Captures
from pagetext_retriever.sources.faults import ExpiredCertificate, RefusedConnection, Unserved
from pagetext_retriever.sources.names import MissingName
from pagetext_retriever.sources.replay import Replay
from pagetext_retriever.sources.visit import Fetcher
from pagetext_retriever.sources.web import NotModified, Web
from pagetext_retriever.tags.tagger import Tagger
from pagetext_retriever.version import Versions
from pagetext_retriever.workers.task import Finished

_LARGE_BYTES = 4 << 20
_NOT_THE_SITES_FAULT = {Code.FORBIDDEN_ADDRESS, Code.TOO_LARGE, Code.UNAVAILABLE, Code.INTERNAL}


class Reader:
    def __init__(self, settings: RetrieverSettings, rules: SiteRules, versions: Versions, tagger: Tagger) -> None:
        self._settings, self._rules, self._versions, self._tagger = settings, rules, versions, tagger
        self._pages, self._fetcher = Pages(settings, rules, tagger.packed), Fetcher(settings)
        self._dead_links = DeadLinks(settings, self._pages) if settings.web_archive else None
        # Pictures come in crowds, and leave one of each host's slots to pages.
        self._picture_hosts = HostGates(max(1, settings.host_concurrency - 1))
        self._large_snapshot = asyncio.Lock()
        self.host_paused_by, self.close = self._fetcher.hosts.paused_by, self._pages.close

    async def from_site(self, asked: Assignment, until_committed: AsyncExitStack) -> Result:
        kind, address = kind_of_key(asked.key), address_of(asked.key)
        referrer = Referrer.of_key(asked.key) if kind is PICTURE else None
        if referrer:
            await until_committed.enter_async_context(self._picture_hosts[host_of(address)].slot(asked.ticket))
        with self._fetcher.visit(asked.ticket, public_only=bool(referrer and not referrer.is_private)) as visit:
            web = Web(visit, self._rules, asked.validators, kind, referrer, asked.referrer_policy)
            try:
                found = await self._pages.read(asked, web)
                if isinstance(found, NewCopy):
                    return self._borrowed(found, asked.visited, web.steps)
                return await self._fetched(found, asked, web, until_committed)
            except NotModified:
                return Unchanged()
            except Exception as error:
                failure = failure_of(error, self._settings)
                read_as = asked.kinds[0] if asked.kinds else kind.name
                record = self._visited(read_as, [*asked.pages, *(asked.visited or [address]), *web.other_addresses])
                is_private = visit.met_private_address or (isinstance(error, Unserved) and not error.is_public)
                return Failed(failure, record, _loss(asked, error, failure.code), is_private)

    async def has_private_archive(self) -> bool:
        return self._dead_links is not None and await self._dead_links.archive.is_private()

    async def from_archive(
        self, asked: Assignment, failed: Failed, until_committed: AsyncExitStack, *, refresh: bool
    ) -> NewCopy | Failed:
        """After the visit that `failed`. An article keeps that failure as its last error."""

        async def keep(found: Whole, captures: Captures, visited: list[str]) -> NewCopy:
            way = self._visited(found.finished.kind, [*asked.pages, *asked.visited, *visited])
            record = self._filled(way, found.finished)
            if record.kind == PICTURE.name:
                return NewCopy(replace(record, archived_at=captures.archived_at, checked_at=time.time()))
            record = replace(record, archived_at=captures.archived_at, last_error=failed.failure)
            snapshot, now = await self._snapshot(found, captures.steps, until_committed), time.time()
            return NewCopy(replace(record, checked_at=now, failed_at=now, failing_since=now), snapshot)

        return await self._dead_links.read(asked, failed, keep, refresh=refresh) if self._dead_links else failed

    def from_dead_target(self, asked: Assignment, failed: Failed, stored: NewCopy) -> NewCopy:
        """The stored copy, however old, of the page at which the visit `failed`."""
        redirects = {url: Redirect(target) for url, target in pairwise(asked.visited)}
        record = replace(stored.record, last_error=failed.failure, failed_at=time.time(), retry_at=0)
        return self._borrowed(replace(stored, record=record), asked.visited, redirects)

    async def from_snapshot(self, asked: Assignment, snapshot: Snapshot | None, old: Record) -> Reextracted:
        failed = Reextracted(Record(kind=old.kind, version=self._versions.of(old.kind, old.hosts)), copy_id=old.copy_id)
        if snapshot is None:
            return failed
        try:
            found = await self._pages.read(asked, Replay(snapshot))
        except Exception as error:
            if not isinstance(error, DamagedEntry):
                failure_of(error, self._settings)  # Logs a fault in pagetext.
            return failed
        assert isinstance(found, Whole)
        record = Record(kind=found.finished.kind, version=self._versions.of(found.finished.kind, old.hosts))
        return Reextracted(self._filled(record, found.finished), found.interruption is not None, old.copy_id)

    async def from_upload(self, document: Document) -> Record:
        """A client's own document. It waits for an extractor as a job does."""
        with (ticket := Ticket()).awaited():
            return self._filled(Record(), await self._pages.read_upload(document, ticket))

    async def _fetched(self, found: Whole, asked: Assignment, web: Web, until_committed: AsyncExitStack) -> NewCopy:
        kind, first = KINDS[found.finished.kind], found.first
        snapshot = await self._snapshot(found, web.steps, until_committed)

        via = [url for step in web.steps.values() if isinstance(step, Document) for url in step.via]

        def record(visited: Sequence[str]) -> Record:
            filled = self._filled(self._visited(kind.name, [*asked.pages, *visited, *via]), found.finished)
            filled = replace(filled, is_temporary=_has_temporary_redirect(visited, web.steps))
            return replace(filled, validators=web.validators, is_private=web.is_private, checked_at=time.time())

        copy = NewCopy(record(asked.visited), snapshot, found.interruption)
        if not (kind.is_article and web.plain and not found.interruption and asked.key != first == key_of(first)):
            return copy
        # The redirect's target gets the same article, with no trace of the way there.
        own = asked.visited[len(asked.visited) - 1 - asked.visited[::-1].index(first) :]
        own_snapshot = snapshot and Snapshot(first, {url: step for url, step in snapshot.steps.items() if url in own})
        return replace(copy, target=(first, NewCopy(record(own), own_snapshot)))

    async def _snapshot(
        self, found: Whole, steps: Mapping[str, Step], until_committed: AsyncExitStack
    ) -> Snapshot | None:
        if not (self._settings.snapshots and KINDS[found.finished.kind].has_snapshot):
            return None
        # A snapshot is in memory until it is written, so large ones go one at a time.
        if sum(step.size for step in steps.values() if isinstance(step, Document)) > _LARGE_BYTES:
            await until_committed.enter_async_context(self._large_snapshot)
        return await asyncio.to_thread(Snapshot.of, found.first, steps)

    def _borrowed(self, stored: NewCopy, visited: Sequence[str], redirects: Mapping[str, Step]) -> NewCopy:
        """The stored article of a redirect's target, with the way there added. It turns stale when the target does."""
        theirs, way = stored.record, self._visited(stored.record.kind, visited)
        hosts, addresses = sorted({*theirs.hosts, *way.hosts}), sorted({*theirs.addresses, *way.addresses})
        is_current = theirs.version == self._versions.of(theirs.kind, theirs.hosts)
        version = self._versions.of(theirs.kind, hosts) if is_current else theirs.version
        if snapshot := stored.snapshot:
            steps = {visited[-1]: snapshot.steps.get(key_of(visited[-1])), **snapshot.steps}
            snapshot = Snapshot(snapshot.first, {**Snapshot.of("", redirects).steps, **steps})
        is_temporary = _has_temporary_redirect(visited, redirects)
        record = replace(theirs, hosts=hosts, addresses=addresses, version=version, is_temporary=is_temporary)
        return replace(stored, record=record, snapshot=snapshot)

    def _visited(self, kind: str, urls: Sequence[str]) -> Record:
        hosts, addresses = sorted(set(map(host_of, urls))), sorted({digest(key_of(url)) for url in urls})
        return Record(kind=kind, version=self._versions.of(kind, hosts), hosts=hosts, addresses=addresses)

    def _filled(self, record: Record, finished: Finished) -> Record:
        record = replace(record, payload=finished.payload, revision=finished.revision)
        return replace(record, tag_ids=finished.tag_ids, tagged_by=self._tagger.version)


def _loss(asked: Assignment, error: Exception, code: Code) -> Loss | None:
    if not kind_of_key(asked.key).is_article:
        return Loss.GONE if asked.archived_at and code not in _NOT_THE_SITES_FAULT else None
    if code is Code.NOT_FOUND or isinstance(error, MissingName | ExpiredCertificate):
        return Loss.GONE
    return Loss.REFUSED if isinstance(error, RefusedConnection) else None


def _has_temporary_redirect(visited: Sequence[str], steps: Mapping[str, Step]) -> bool:
    return any(isinstance(step := steps.get(url), Redirect) and step.is_temporary for url in visited)
