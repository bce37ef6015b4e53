"""Whole retrievers against a real origin, under a seeded mix of all that could cost a copy or undo a purge.

Each round starts from pages whose first copies are known. It then interleaves asks, links that borrow a stored page,
refreshes, takeovers, purges, eviction, store faults and jumps of the clocks, and ends with a check of every page.
"""

import asyncio
import itertools
import random
import shutil
import sqlite3
import threading
import time
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from ipaddress import ip_network
from pathlib import Path

import pytest
from prometheus_client import REGISTRY

from pagetext_common import entry
from pagetext_common.errors import PageError
from pagetext_common.exchange import Ask, Mode, Purge, Status, Unreachable
from pagetext_common.urls import host_of
from pagetext_retriever.service import LocalRetriever
from pagetext_retriever.settings import RetrieverSettings
from tests.support.articles import tale, title_of
from tests.support.machine import failing_reads, require_failing_reads
from tests.support.origin import Page, redirect

SETTINGS = RetrieverSettings(extractors=1).model_copy(
    update={"failure_seconds": 0.02, "retry_seconds": 0.02, "fetch_allow_networks": (ip_network("127.0.0.0/8"),)}
)
BUDGET = 1 << 20
# At the first, nearly every ask starts a job. At the second, links borrow what is stored.
FRESH_SECONDS = (0.02, 3600)
SKEWS = (0, 120, -120, 7200, -7200)
SEEN_BY_ANY_PAGE = ("edited", "gone", "down", "casino")
SEEN_BY_WILD_PAGES = (*SEEN_BY_ANY_PAGE, "parked", "daily", "daily", "moved")

machine_here = ContextVar("machine_here", default=None)


class Faults:
    """Makes SQLite refuse a share of the statements, or the disk a share of the reads."""

    def __init__(self, monkeypatch, chance):
        self.kind, self.share, self.met, self._chance, connect = "none", 0, set(), chance, sqlite3.connect
        self.aside_reads = 0

        def authorise(action, *_):
            fails = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_INSERT) and self.strikes("statement")
            return sqlite3.SQLITE_DENY if fails else sqlite3.SQLITE_OK

        def faulty(*arguments, **options):
            connection = connect(*arguments, **options | {"cached_statements": 0})
            with suppress(sqlite3.Error):
                connection.execute("PRAGMA cache_size = 1")  # So small a store would otherwise never be read.
            connection.set_authorizer(authorise)
            return connection

        monkeypatch.setattr(sqlite3, "connect", faulty)

    def strikes(self, kind):
        if strikes := kind == self.kind and self._chance.random() < self.share:
            self.met.add(kind)
        return strikes

    def strikes_read(self, descriptor):
        """A file that was set aside is often still on bad blocks when it is salvaged."""
        is_aside = self.kind != "none" and "damaged" in Path(f"/proc/self/fd/{descriptor}").readlink().name
        self.aside_reads += is_aside
        return (is_aside and self._chance.random() < 0.5) or self.strikes("read")


@pytest.fixture(autouse=True)
def own_clocks(monkeypatch):
    """A machine's tasks and threads all read its clock."""
    now, start = time.time, threading.Thread.start

    def start_in_context(thread):
        thread.run = partial(copy_context().run, thread.run)
        start(thread)

    monkeypatch.setattr(time, "time", lambda: now() + getattr(machine_here.get(), "skew", 0))
    monkeypatch.setattr(threading.Thread, "start", start_in_context)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    for name, seconds in {
        "objects.marks.BEFORE_WORK_SECONDS": 0.2,
        "objects.object_store._WRITE_EVERY_SECONDS": 0.05,
        "objects.object_store._RETRY_SECONDS": 0.1,
        "store.access._CHORE_PAUSE_SECONDS": 0.05,
        "store.access._HELD_EVERY_SECONDS": 0.1,
        "store.salvage._FIRST_PAUSE_SECONDS": 0.05,
        "store.salvage._LONGEST_PAUSE_SECONDS": 0.2,
    }.items():
        monkeypatch.setattr(f"pagetext_retriever.{name}", seconds)


class Machine:
    """A retriever, with a clock of its own."""

    def __init__(self, retriever, skew):
        self.retriever, self.skew = retriever, skew

    async def call(self, method, *arguments):
        before = machine_here.set(self)
        try:
            return await getattr(self.retriever, method)(*arguments)
        finally:
            machine_here.reset(before)

    async def ask(self, url, wait=30, mode=Mode.USUAL):
        """The article's metadata, or None."""
        reply = await self.call("article", Ask(url, wait, mode))
        return entry.unpack(reply.body).metadata if reply.status is Status.ARTICLE else None

    async def titles(self, url):
        return {each.title for each in await self.call("revisions", url)}

    async def gives(self, url, first):
        found = await self.call("revision", url, first.revision)
        return bool(found) and entry.unpack(found).metadata.title == first.title


@asynccontextmanager
async def running(folder, objects, fresh_seconds=3600, skew=0):
    settings = SETTINGS.model_copy(update={"fresh_seconds": fresh_seconds, "object_store": str(objects or "")})
    folder.mkdir()
    with closing(LocalRetriever(settings, folder, BUDGET)) as retriever:
        machine = Machine(retriever, skew)
        await machine.call("process_startup", {}, {})
        try:
            yield machine
        finally:
            await machine.call("process_shutdown", {}, {})


async def soon(condition, failure):
    """The condition's first true value. A store that cannot be read yet is asked again."""
    deadline = time.monotonic() + 25
    while True:
        with suppress(PageError, Unreachable):
            if value := await condition():
                return value
        assert time.monotonic() < deadline, failure
        await asyncio.sleep(0.02)


class Story:
    """A page, and a link that redirects to it. Each purge ends an edition, and no two editions share a text."""

    def __init__(self, origin, name, is_wild):
        self.origin, self.name, self.is_wild = origin, name, is_wild
        """Only a wild page meets an operator's refresh, or anything else that may rightly become current."""
        self.url = origin.url(f"/{name}", f"{name}.localhost")
        self.urls = [self.url, origin.add(f"/to/{name}", redirect(self.url), f"to-{name}.localhost")]
        self.edition, self.edition_of, self.days = 0, {}, itertools.count()
        self.oldest_allowed = {}
        """By machine, once it knows of the purge."""
        self.unfinished_purge = None
        self.first = {}
        """By URL: the machine that made this edition's first copy, and that copy."""

    def text(self, name, **options):
        self.edition_of[title_of(mark := (self.name, self.edition, name))] = self.edition
        return tale(mark, **options)

    def show(self, state):
        match state:
            case "own":
                answer = Page(self.text(state, site="Gazette"))
            case "edited":  # The first text is never shown again, so no visit can hide its loss.
                answer = Page(self.text("own", site="Gazette", length=13))
            case "casino":
                answer = Page(self.text(state))
            case "parked":
                answer = Page(self.text(state, length=3))
            case "daily":
                answer = Page(self.text(next(self.days), site="Gazette"))
            case "moved":
                answer = redirect(self.origin.add(f"/{self.name}/{self.edition}", self.text(state), "other.localhost"))
            case _:
                answer = Page(status=404 if state == "gone" else 503)
        self.origin.add(f"/{self.name}", answer)

    def purged_among(self, titles):
        return [title for title in titles if self.edition_of[title] < self.edition]


class Scene:
    def __init__(self, machines, origin, faults, chance):
        self.machines, self.origin, self.faults, self.chance = machines, origin, faults, chance
        self.stories = [Story(origin, f"story{n}", is_wild=n > 0) for n in range(3)]
        self.numbers, self.checked = itertools.count(), 0

    async def ask(self, machine, story, url, wait=30, mode=Mode.USUAL):
        oldest = story.oldest_allowed.get(machine, 0)
        if found := await machine.ask(url, wait, mode):
            assert story.edition_of[found.title] >= oldest, "purged text came back"
        return found

    async def store_first_copies(self):
        for story in self.stories:
            story.show("edited" if story.first else "own")
            for url in [url for url in story.urls if url not in story.first]:
                machine = self.chance.choice(self.machines)
                # A failure is remembered for longer when the clock has gone back since.
                refresh = partial(self.ask, machine, story, url, mode=Mode.REFRESH)
                first = await self.ask(machine, story, url) or await soon(refresh, "a page that is up was not read")
                story.first[url] = machine, first

    async def purge(self, machine, story):
        story.edition += 1
        story.first.clear()
        story.show("gone")
        what = self.chance.choice([{"url": story.url}, {"host": host_of(story.url)}])
        story.unfinished_purge = machine, what
        with suppress(Unreachable):
            await self.finish_purge(story)

    async def finish_purge(self, story):
        machine, what = story.unfinished_purge
        await machine.call("purge", Purge(**what, token=self.chance.randbytes(8).hex()))
        story.oldest_allowed[machine], story.unfinished_purge = story.edition, None
        return True

    async def crowd(self, machine):
        """With an object store any page may be evicted, since it comes back. Without one, only this large site's."""
        number = next(self.numbers)
        host = f"crowd{number if len(self.machines) > 1 else ''}.localhost"
        await machine.ask(self.origin.add(f"/crowd/{number}", tale(number, length=200), host))

    async def outrun_the_limit(self, machine, story):
        """More revisions than a page keeps."""
        for _ in range(9):
            story.show("daily" if story.first else "gone")
            await self.ask(machine, story, story.url, mode=Mode.FORCE)

    async def purge_during_a_visit(self, tasks, visitor, story):
        """The site answers only when a purge, perhaps at another machine, has ended."""
        path, hold = f"/{story.name}", threading.Event()
        hits = self.origin.hits(path)
        self.origin.add(path, Page(story.text("own", site="Gazette", length=13), hold=hold))
        asking = tasks.create_task(self.ask(visitor, story, self.chance.choice(story.urls), mode=Mode.REFRESH))

        async def has_begun():
            return self.origin.hits(path) > hits or asking.done()

        try:
            await soon(has_begun, "a visit never began")
            await self.purge(self.chance.choice(self.machines), story)
        finally:
            hold.set()

    async def read_from_a_bad_disk(self, machine):
        """SQLite takes some failed reads for damage, so this is likely to start a salvage."""
        self.faults.kind, self.faults.share = "read", 0.02
        enough, tries = self.faults.aside_reads + 200, itertools.count()
        while self.faults.aside_reads < enough and next(tries) < 60:
            with suppress(PageError):
                await machine.titles(self.chance.choice(self.stories).url)
        self.faults.kind = "none"

    async def play(self, steps):
        chance = self.chance
        async with asyncio.TaskGroup() as tasks:
            for _ in range(steps):
                machine, story, roll = chance.choice(self.machines), chance.choice(self.stories), chance.random()
                if roll < 0.5:
                    mode = chance.choice([Mode.USUAL, Mode.USUAL, Mode.REFRESH, *[Mode.FORCE] * story.is_wild])
                    tasks.create_task(self.ask(machine, story, chance.choice(story.urls), chance.choice([0, 30]), mode))
                elif roll < 0.7:
                    state = chance.choice(SEEN_BY_WILD_PAGES if story.is_wild else SEEN_BY_ANY_PAGE)
                    story.show(state if story.first else "gone")
                elif roll < 0.85:
                    tasks.create_task(self.crowd(machine))
                elif roll < 0.86:
                    await self.purge(machine, story)
                elif roll < 0.88:
                    await self.purge_during_a_visit(tasks, machine, story)
                elif roll < 0.91:
                    machine.skew = chance.choice(SKEWS)
                else:
                    self.faults.kind, self.faults.share = chance.choice(
                        [("read", 0), ("read", 0.05), ("statement", 0.3), ("statement", 1), ("read", 0.3), ("read", 1)]
                    )
                await asyncio.sleep(chance.choice([0, 0, 0.002, 0.02]))
            self.faults.kind = "none"
        await self.read_from_a_bad_disk(chance.choice(self.machines))
        await self.outrun_the_limit(chance.choice(self.machines), self.stories[-1])

    async def check(self):
        for story in self.stories:
            story.show("gone")
            if story.unfinished_purge:
                await soon(partial(self.finish_purge, story), "a purge kept failing")
        for story, machine in itertools.product(self.stories, self.machines):
            await soon(partial(self.has_forgotten, machine, story), "purged text stayed")
            story.oldest_allowed[machine] = story.edition
        for story in self.stories:
            for url, (machine, first) in story.first.items():
                await soon(partial(machine.gives, url, first), "a first copy was lost")
                current = await soon(partial(self.ask, machine, story, url), "a stored page was not served")
                if not story.is_wild and len(self.machines) == 1:
                    assert current.title == first.title, "a takeover became the current copy"
                self.checked += 1

    async def has_forgotten(self, machine, story):
        """A visit gives the machine its chance to read the marks."""
        await machine.ask(self.origin.url(f"/missing/{next(self.numbers)}"))
        titles = [title for url in story.urls for title in await machine.titles(url)]
        titles += [found.title for url in story.urls if (found := await self.ask(machine, story, url))]
        return not story.purged_among(titles)

    async def check_objects(self, objects, tmp_path):
        """A new retriever reads a copy of the objects. It has no marks, so they cannot hide a purged page from it."""

        async def holds(condition):
            copy = tmp_path / f"copy-{next(self.numbers)}"
            with suppress(shutil.Error):  # An object went while it was copied.
                shutil.copytree(objects / "pages", copy / "objects/pages", ignore=shutil.ignore_patterns("*#*"))
                async with running(copy / "store", copy / "objects") as new:
                    for story in self.stories:
                        for url in story.urls:
                            await new.ask(url)
                            if not condition(story, url, await new.call("revisions", url)):
                                return False
                return True
            return False

        def has_first(story, url, listed):
            return url not in story.first or story.first[url][1].revision in {each.revision for each in listed}

        def has_nothing_purged(story, _, listed):
            return not story.purged_among(each.title for each in listed)

        await soon(partial(holds, has_first), "a first copy is not in the object store")
        await soon(partial(holds, has_nothing_purged), "a purged object stayed")


def evictions():
    return REGISTRY.get_sample_value("pagetext_store_evictions_total", {"share": "articles"}) or 0


# pycurl duplicates each socket that the address guard opens, and drops the original.
@pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")
@pytest.mark.parametrize(("seed", "retrievers"), [(0, 1), (2, 2)])
def test_no_first_copy_is_lost_and_no_purged_text_comes_back(seed, retrievers, origin, tmp_path, monkeypatch):
    require_failing_reads()
    faults, chance, evicted_before = Faults(monkeypatch, random.Random(seed)), random.Random(seed), evictions()
    objects = tmp_path / "objects" if retrievers > 1 else None

    async def rounds():
        async with AsyncExitStack() as stack:
            machines = [
                await stack.enter_async_context(running(tmp_path / str(n), objects, FRESH_SECONDS[n], skew))
                for n, skew in enumerate(chance.sample(SKEWS, retrievers))
            ]
            scene = Scene(machines, origin, faults, chance)
            for _ in range(4):
                await scene.store_first_copies()
                await scene.play(50)
                await scene.check()
            if objects:
                await scene.check_objects(objects, tmp_path)
        assert scene.checked
        assert any(story.edition for story in scene.stories)

    with failing_reads(faults.strikes_read):
        asyncio.run(rounds())
    assert faults.met == {"statement", "read"}
    assert faults.aside_reads
    assert evictions() > evicted_before
