"""The frontend's picture lookup against a real retriever in this process."""

import asyncio
import sqlite3
import threading
from contextlib import asynccontextmanager, closing

import pytest
import pyvips

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import Ask, Mode, Purge
from pagetext_common.listing import Listing, with_flags
from pagetext_common.picture import Referrer
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.lookup.pictures import Pictures
from pagetext_frontend.lookup.replies import outcome_of
from pagetext_frontend.lookup.ring import Ring
from pagetext_frontend.model.outcomes import Found, Pending
from pagetext_frontend.settings import FrontendSettings
from pagetext_retriever.service import LocalRetriever
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store.usage import Share, Tier
from tests.support.illustrated import animation
from tests.support.origin import Page, redirect
from tests.support.pages import story

# pycurl takes a duplicate of each socket, and leaves the original to be collected.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")

JPEG = pyvips.Image.black(40, 30, bands=3).jpegsave_buffer(keep="none")


def picture_key(url, found):
    return Listing.unpack(found.pictures)._replace(urls=[url]).keys().get(url)


class Tiers:
    def __init__(self, retriever, deny_hosts=()):
        settings, ring = FrontendSettings(deny_hosts=deny_hosts), Ring({"one": retriever})
        self.retriever, self.pictures = retriever, Pictures(settings, ring, Articles(settings, ring, None).denial)

    async def article(self, url):
        return outcome_of(url, await self.retriever.article(Ask(url, 60)), ("html",))

    async def hand_off(self, page, *urls):
        found = await self.article(page)
        keys = [picture_key(url, found) for url in urls]
        assert not await self.pictures.hand_off(page, found, keys)
        return keys

    async def fetch(self, page, url):
        return await self.pictures.get(*await self.hand_off(page, url), 60)


@asynccontextmanager
async def running(folder, **options):
    settings = RetrieverSettings(fetch_allow_networks="127.0.0.0/8, ::1", **options)
    folder.mkdir(exist_ok=True)
    retriever = LocalRetriever(settings, folder, 64 << 20)
    await retriever.process_startup({}, {})
    try:
        yield Tiers(retriever, settings.deny_hosts)
    finally:
        await retriever.process_shutdown({}, {})
        retriever.close()
        await asyncio.sleep(0)


def test_a_picture_is_fetched_once_and_only_by_a_hand_off_and_goes_with_its_last_page(origin, tmp_path):
    page, other = origin.add("/a", story("One"), "a.localhost"), origin.add("/b", story("Two"), "a.localhost")
    link, url = origin.add("/link", redirect(page), "link.localhost"), origin.add("/p", JPEG, "cdn.localhost")

    async def scenes():
        async with running(tmp_path) as tiers:
            key = picture_key(url, await tiers.article(link))
            assert (await tiers.pictures.get(key, 5)).code is Code.NOT_FOUND
            assert not origin.hits("/p")
            for purge in (Purge(url=link), Purge(url=page), Purge(host="a.localhost"), Purge(host="cdn.localhost")):
                before = origin.hits("/p")
                pictures = await asyncio.gather(*(tiers.fetch(link, url) for _ in range(5)))
                pictures.append(await tiers.fetch(other, url))
                assert {(await each.read(), each.media_type) for each in pictures} == {(JPEG, "image/jpeg")}
                assert origin.hits("/p") == before + 1
                await tiers.retriever.purge(purge)
                if purge.url:
                    assert not isinstance(await tiers.pictures.get(key, 5), Failure)
                    await tiers.retriever.purge(Purge(url=other))
                assert (await tiers.pictures.get(key, 5)).code is Code.NOT_FOUND
            referers = {seen.headers["Referer"] for seen in origin.seen if seen.path == "/p"}
            assert referers == {f"http://a.localhost:{origin.port}/"}

            held = Page(JPEG, hold=threading.Event())
            await tiers.hand_off(page, *(origin.add(f"/held{n}", held, "cdn.localhost") for n in range(8)))
            assert isinstance(await tiers.article(origin.add("/c", story("Three"), "cdn.localhost")), Found)
            assert [job.state for job in await tiers.retriever.jobs()].count("waiting") == 5
            await tiers.retriever.purge(Purge(url=page))
            assert not await tiers.retriever.jobs()

    asyncio.run(scenes())


def test_a_page_reaches_no_more_through_its_pictures_than_it_may(origin, tmp_path):
    (tmp_path / "rules").mkdir()
    (tmp_path / "rules/paid.localhost.txt").write_text("http_header(cookie): member=1\n")
    paid, free = origin.add("/a", story("One"), "paid.localhost"), origin.add("/b", story("Two"), "free.localhost")
    url = origin.add("/p", lambda seen: Page(JPEG, 200 if seen.headers["Cookie"] else 403), "paid.localhost")
    hop = origin.add("/hop", redirect(url), "free.localhost")

    async def scenes():
        async with running(tmp_path / "store", site_rules=tmp_path / "rules", deny_hosts="no.localhost") as tiers:
            assert await (await tiers.fetch(paid, url)).read() == JPEG
            assert [(await tiers.fetch(free, each)).origin_status for each in (url, hop)] == [403, 403]
            denied = origin.add("/denied", redirect(origin.url("/p", "no.localhost")))
            assert (await tiers.fetch(free, denied)).code is Code.FORBIDDEN_ADDRESS

            private, hits = await tiers.article(paid), origin.hits("/p")
            public = private._replace(pictures=with_flags(private.pictures, 0))
            await tiers.pictures.hand_off(paid, public, [key := picture_key(url, public)])
            assert (await tiers.pictures.get(key, 60)).code is Code.FORBIDDEN_ADDRESS
            assert origin.hits("/p") == hits
            assert [picture_key(each, public) for each in ("data:image/png,", "/a.png", url + "x" * 4000)] == [None] * 3

    asyncio.run(scenes())


def test_failures_are_told_and_hand_offs_last(origin, tmp_path):
    page, hold = origin.add("/a", story("One")), threading.Event()
    held = [origin.add(f"/{n}", Page(JPEG, hold=hold)) for n in range(3)]
    options = {"queue_size": 3, "max_picture_bytes": "10KiB", "object_store": str(tmp_path / "objects")}

    async def scenes():
        async with running(tmp_path / "store", **options) as tiers:
            assert "MAX_PICTURE_BYTES" in (await tiers.fetch(page, origin.add("/big", JPEG * 99))).message
            assert (await tiers.fetch(page, origin.add("/busy", Page(status=503)))).origin_status == 503
            found = await tiers.article(page)
            keys = [picture_key(url, found) for url in held]
            [(refused, failure)] = (await tiers.pictures.hand_off(page, found, keys)).items()
            assert failure.code is Code.UNAVAILABLE
            assert await tiers.pictures.get(refused, 5) == failure
            keys.remove(refused)
            assert await tiers.pictures.get(keys[0], 0) == Pending()
        async with running(tmp_path / "store", **options) as tiers:
            while len(await tiers.retriever.jobs()) < 2:
                await asyncio.sleep(0)
            hold.set()
            assert [await (await tiers.pictures.get(key, 60)).read() for key in keys] == [JPEG] * 2
            while len(list(tmp_path.glob("objects/pages/**/*.copies/*"))) < 3:
                await asyncio.sleep(0.05)
        origin.routes.clear()
        async with running(tmp_path / "empty", **options) as tiers:
            assert await (await tiers.pictures.get(keys[0], 5)).read() == JPEG
            assert picture_key(held[0], await tiers.article(page)) == picture_key(held[0], found)
            assert (await tiers.retriever.purge(Purge(url=page))).objects == 3
            assert (await tiers.pictures.get(keys[1], 5)).code is Code.NOT_FOUND

    asyncio.run(scenes())


def test_a_damaged_picture_is_not_served_and_is_fetched_again(origin, tmp_path):
    page, url = origin.add("/a", story("One")), origin.add("/p", Page(gif := animation(2), headers={}))

    async def scenes():
        async with running(tmp_path) as tiers:
            picture = await tiers.fetch(page, url)
            with closing(sqlite3.connect(tmp_path / "store.sqlite")) as file, file:
                [(rowid,)] = file.execute("SELECT rowid FROM pages ORDER BY length(value) DESC LIMIT 1")
                with file.blobopen("pages", "value", rowid) as value:
                    value[len(value) // 2] ^= 1
            with pytest.raises(PageError):
                await anext(picture.pieces())
            assert await (await tiers.fetch(page, url)).read() == gif
            assert origin.hits("/p") == 2

    asyncio.run(scenes())


def test_pages_share_a_picture_in_the_object_store_too_and_a_gone_one_keeps_it_longest(origin, tmp_path):
    first, second = origin.add("/a", story("One")), origin.add("/b", story("Two"))
    url, objects = origin.add("/p", JPEG), str(tmp_path / "objects")

    def tiers_in_store():
        with closing(sqlite3.connect(tmp_path / "store/store.sqlite")) as store:
            return store.execute("SELECT tier FROM usage WHERE share = ?", [Share.PICTURES]).fetchall()

    async def scenes():
        async with running(tmp_path / "store", object_store=objects) as tiers:
            (key,), _ = await tiers.hand_off(first, url), await tiers.article(second)
            assert not isinstance(await tiers.pictures.get(key, 60), Failure)
            assert tiers_in_store() == [(Tier.LIVE,)]
            del origin.routes["/b"]
            await tiers.retriever.article(Ask(second, 60, Mode.REFRESH))
            await tiers.hand_off(second, url)
            assert tiers_in_store() == [(Tier.GONE,)]
            while not any(
                b"shown_by" in path.read_bytes()
                for path in tmp_path.glob("objects/**/*.copies/*")
                if "#" not in path.name
            ):
                await asyncio.sleep(0.05)
        for number, page in enumerate((first, second)):
            async with running(tmp_path / f"empty{number}", object_store=objects) as tiers:
                assert (await tiers.retriever.purge(Purge(url=page))).objects == 1 + number
                assert isinstance(await tiers.pictures.get(key, 5), Failure) == bool(number)

    asyncio.run(asyncio.wait_for(scenes(), 60))


def test_a_public_pages_address_heals_from_no_private_network(origin, tmp_path):
    key = Referrer("https://example.com/", is_private=False).key_for(origin.add("/p", JPEG))

    async def scenes():
        async with running(tmp_path) as tiers:
            await tiers.pictures.heal(key)
            assert (await tiers.pictures.get(key, 60)).code is Code.FORBIDDEN_ADDRESS

    asyncio.run(scenes())
    assert origin.connections == 0


def test_no_address_heals_from_a_denied_host_nor_for_one(origin, tmp_path):
    allowed, denied = origin.add("/p", JPEG, "cdn.localhost"), origin.url("/p", "no.localhost")
    hop = origin.add("/hop", redirect(denied), "cdn.localhost")
    keys = [Referrer(origin.url("/", "a.localhost"), is_private=True).key_for(url) for url in (denied, hop)]
    keys.append(Referrer(origin.url("/", "no.localhost"), is_private=True).key_for(allowed))

    async def scenes():
        async with running(tmp_path, deny_hosts="no.localhost") as tiers:
            for key in keys:
                await tiers.pictures.heal(key)
                assert (await tiers.pictures.get(key, 60)).code is Code.FORBIDDEN_ADDRESS

    asyncio.run(scenes())
    assert (origin.hits("/hop"), origin.hits("/p")) == (1, 0)
