"""A whole retriever under a seeded mix of visits, refreshes, purges and store faults, against a real origin."""

import asyncio
import random
import sqlite3
from contextlib import closing, suppress
from ipaddress import ip_network

import pytest

from pagetext_common import entry
from pagetext_common.exchange import Ask, Mode, Purge, Status, Unreachable
from pagetext_retriever.service import LocalRetriever
from pagetext_retriever.settings import RetrieverSettings
from tests.support.origin import Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs

# Everything is stale at once, so nearly every ask starts a job.
HURRIED = dict.fromkeys(("fresh_seconds", "failure_seconds", "retry_seconds"), 0.02)
SETTINGS = RetrieverSettings(extractors=2).model_copy(
    update=HURRIED | {"fetch_allow_networks": (ip_network("127.0.0.0/8"),)}
)
# A refresh may replace a good copy with a parked page, so a page meets one or the other.
REFRESHED, PARKED = "/refreshed", "/parked"


class Faults:
    """Makes SQLite itself refuse a share of the statements."""

    def __init__(self, monkeypatch, chance):
        self.share, self.met, connect = 0, 0, sqlite3.connect

        def authorise(action, *_):
            fails = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_INSERT) and chance.random() < self.share
            self.met += fails
            return sqlite3.SQLITE_DENY if fails else sqlite3.SQLITE_OK

        def faulty(*arguments, **options):
            connection = connect(*arguments, **options | {"cached_statements": 0})
            connection.set_authorizer(authorise)
            return connection

        monkeypatch.setattr(sqlite3, "connect", faulty)


class Scene:
    def __init__(self, retriever, origin, chance):
        self.retriever, self.origin, self.chance = retriever, origin, chance
        self.edition = dict.fromkeys((REFRESHED, PARKED), 0)
        """The site's good page is titled with this number, which rises at each purge."""
        self.oldest_allowed = dict(self.edition)
        self.stored = {path: set() for path in self.edition}
        """The links whose good copy is known to be on disk."""
        self.links = {
            path: [origin.url(path), origin.add(f"/short{path}", redirect(origin.url(path)))] for path in self.edition
        }

    def change_site(self, path, state):
        self.origin.routes[path] = {
            "good": Page(page(f"Edition {self.edition[path]}", paragraphs(PARAGRAPHS * 3))),
            "parked": lambda seen: Page(page(f"Parked {id(seen)}", paragraphs(PARAGRAPHS[:2]))),
            "gone": Page(status=404),
            "down": Page(status=503),
        }[state]

    async def ask(self, path, url, wait=30, mode=Mode.USUAL):
        """Whether the answer is a good copy."""
        oldest = self.oldest_allowed[path]
        reply = await self.retriever.article(Ask(url, wait, mode))
        word, _, number = (entry.unpack(reply.body).metadata.title if reply.status is Status.ARTICLE else "").partition(
            " "
        )
        if word != "Edition":
            return False
        assert int(number) >= oldest, "a purged copy came back"
        if not reply.provisional and int(number) == self.edition[path]:
            self.stored[path].add(url)
        return True

    async def purge(self, path):
        self.edition[path] += 1
        self.stored[path].clear()
        self.change_site(path, "gone")
        with suppress(Unreachable):
            await self.retriever.purge(Purge(url=self.origin.url(path)))
            self.oldest_allowed[path] = self.edition[path]

    async def play(self, faults, steps):
        chance = self.chance
        async with asyncio.TaskGroup() as asks:
            for _ in range(steps):
                path, roll = chance.choice(list(self.edition)), chance.random()
                if roll < 0.6:
                    mode = Mode.REFRESH if path == REFRESHED and roll < 0.2 else Mode.USUAL
                    asks.create_task(self.ask(path, chance.choice(self.links[path]), chance.choice([0, 30]), mode))
                elif roll < 0.8:
                    self.change_site(
                        path, chance.choice(["good", "gone", "down", "parked" if path == PARKED else "good"])
                    )
                elif roll < 0.83:
                    await self.purge(path)
                else:
                    faults.share = chance.choice([0, 0.3, 1])
                await asyncio.sleep(chance.choice([0, 0, 0.002, 0.02]))
        faults.share = 0

    async def check(self):
        """Gives how many copies it could check, and leaves good ones for the next round."""
        expected = [(path, url) for path, urls in self.stored.items() for url in sorted(urls)]
        for path in self.edition:
            self.change_site(path, "gone")
        for path, url in expected:
            assert await self.ask(path, url), "a good copy was lost"
        for path, urls in self.links.items():
            for url in urls:
                await self.ask(path, url)
        return len(expected)

    async def store_good_copies(self):
        for path, urls in self.links.items():
            self.change_site(path, "good")
            for url in urls:
                await self.ask(path, url, mode=Mode.REFRESH)


# pycurl duplicates each socket that the address guard opens, and drops the original.
@pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")
@pytest.mark.parametrize("seed", range(3))
def test_no_good_copy_is_lost_and_no_purged_one_comes_back(seed, origin, tmp_path, monkeypatch):
    async def rounds():
        faults, checked = Faults(monkeypatch, random.Random(seed)), 0
        with closing(LocalRetriever(SETTINGS, tmp_path, 1 << 30)) as retriever:
            await retriever.process_startup({}, {})
            scene = Scene(retriever, origin, random.Random(seed))
            for _ in range(8):
                await scene.store_good_copies()
                await scene.play(faults, 40)
                checked += await scene.check()
            await retriever.process_shutdown({}, {})
        assert checked and faults.met and any(scene.oldest_allowed.values())

    asyncio.run(rounds())
