"""The retriever behind a cache that follows the rules of retriever.conf."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from pagetext.embedded.store import Record, Store
from pagetext_common.exchange import Ask, JobStatus, Mode, Reply, Status
from pagetext_common.tasks import spawn
from pagetext_retriever.document import Document
from pagetext_retriever.jobs.queue import Jobs
from pagetext_retriever.settings import RetrieverSettings


class CachedRetriever:
    def __init__(self, settings: RetrieverSettings, data_dir: Path) -> None:
        self._jobs = Jobs(settings, self.article)
        self._store = Store(data_dir / "articles.sqlite", settings.cache_bytes)
        self._disk = ThreadPoolExecutor(1)
        self._updating: set[str] = set()
        self._denied = settings.deny_hosts

    async def article(self, ask: Ask) -> Reply:
        loop = asyncio.get_running_loop()
        # An update that ends while the disk is read leaves an old record in hand.
        was_updating = ask.url in self._updating
        record = await loop.run_in_executor(self._disk, self._store.get, ask.url) if ask.mode.reads_cache else None
        if fresh := _if_fresh(record):
            return fresh
        if record and record.status is Status.ARTICLE:
            if not was_updating and ask.url not in self._updating:
                self._updating.add(ask.url)
                spawn(self._update(replace(ask, etag=record.etag), record))
            return Reply(record.status, record.body, cache="stale")
        reply = await self._jobs.answer(ask)
        await self._keep(ask, reply)
        return reply

    async def cached(self, urls: Sequence[str]) -> list[Reply | None]:
        records = await asyncio.get_running_loop().run_in_executor(self._disk, lambda: list(map(self._store.get, urls)))
        return list(map(_if_fresh, records))

    async def extraction(self, url: str, content_type: str, body: bytes) -> Reply:
        return await self._jobs.extract(Document(url, content_type, body))

    async def jobs(self) -> list[JobStatus]:
        return self._jobs.statuses()

    async def probe(self) -> frozenset[str]:
        """Running this at all shows that the retriever is alive: it shares the event loop."""
        return self._denied

    def abort(self) -> None:
        """There are no connections to drop."""

    def close(self) -> None:
        self._jobs.close()
        self._disk.shutdown()
        self._store.close()

    async def _update(self, ask: Ask, stale: Record) -> None:
        try:
            reply = await self._jobs.answer(ask)
            if reply.status is not Status.KEEP_COPY:
                await self._keep(ask, reply)
            else:
                await asyncio.get_running_loop().run_in_executor(self._disk, self._renew, ask.url, stale, reply.max_age)
        finally:
            self._updating.discard(ask.url)

    def _renew(self, url: str, stale: Record, seconds: int) -> None:
        if self._store.get(url) == stale:  # A forced refresh may have replaced it meanwhile.
            self._store.put(url, stale._replace(fresh_until=time.time() + seconds))

    async def _keep(self, ask: Ask, reply: Reply) -> None:
        if reply.max_age and ask.mode is not Mode.DIRECT:
            record = Record(time.time() + reply.max_age, reply.status, reply.etag, reply.body)
            await asyncio.get_running_loop().run_in_executor(self._disk, self._store.put, ask.url, record)


def _if_fresh(record: Record | None) -> Reply | None:
    return Reply(record.status, record.body, cache="retriever") if record and time.time() < record.fresh_until else None
