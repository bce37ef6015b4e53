"""A whole retriever with a stand-in for a web archive: its stores, restarts and settings."""

import asyncio
import random
import socket
import ssl
from contextlib import asynccontextmanager, closing
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from pagetext_common import entry
from pagetext_common.errors import Code, Failure, SetupError
from pagetext_common.exchange import Ask, Shown, Status, Subscription
from pagetext_common.picture import Referrer
from pagetext_common.settings import load
from pagetext_retriever.policy import dead_links, decision
from pagetext_retriever.scheduling import pace
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.service import LocalRetriever
from pagetext_retriever.settings import RetrieverSettings
from tests.retriever.test_interleaving import Faults
from tests.support.callbacks import Receiver
from tests.support.origin import Origin, Page, redirect
from tests.support.pages import front_page, story
from tests.support.server import LOOPBACK, until
from tests.support.web_archive import StandIn

# pycurl duplicates each socket that the guard opens, and leaves the original to be collected.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")


@pytest.fixture
def archive():
    with closing(StandIn()) as running:
        yield running


@asynccontextmanager
async def started(folder, address, **settings):
    settings = RetrieverSettings(web_archive=address, web_archive_rate=60_000, extractors=1, **LOOPBACK, **settings)
    folder.mkdir(exist_ok=True)
    with closing(LocalRetriever(settings, folder, 1 << 24)) as retriever:
        await retriever.process_startup({}, {})
        try:
            yield retriever
        finally:
            await retriever.process_shutdown({}, {})


async def about(retriever, url):
    return entry.unpack((await retriever.article(Ask(url, 30))).body).metadata


async def test_an_archived_copy_is_announced_stored_and_extracted_again(tmp_path, archive, origin):
    url, receiver, objects = archive.add(origin.url("/gone"), story("kept")), Receiver(origin), tmp_path / "objects"
    async with started(tmp_path / "first", archive.url, object_store=str(objects)) as retriever:
        await retriever.article(Ask(url, 0, subscription=Subscription(*receiver.callback.values(), [url])))
        assert (await asyncio.to_thread(receiver.told, 1))[url]["type"] == "article.ready"
        await asyncio.to_thread(until, lambda: any(b"2019-03-04" in file.read_bytes() for file in files(objects)))
    (rules := tmp_path / "rules").mkdir()
    (rules / "global.txt").write_text("title: //article//em")
    async with started(tmp_path / "second", archive.url, object_store=str(objects), site_rules=rules) as retriever:
        while (article := await about(retriever, url)).title != "boat kept":
            await asyncio.sleep(0.05)
    assert (article.archived_at, article.last_error["code"]) == ("2019-03-04T05:06:07Z", "not_found")
    assert (len(archive.calls), origin.hits("/gone")) == (2, 1)


async def failure(retriever, url):
    reply = await retriever.article(Ask(url, 30))
    assert reply.status is Status.FAILURE
    return Failure.from_json(reply.body)


async def test_a_list_of_captures_may_take_longer_than_a_page(tmp_path, archive, origin, caplog):
    url = archive.add(archive.add(origin.url("/gone"), story("kept")), Page(status=404), "20240101000000")
    archive.search_delay = 1.5
    async with started(tmp_path, archive.url, fetch_seconds=1) as retriever:
        assert (await about(retriever, url)).title == "Story kept"
    assert (archive.calls_for(url).count("cdx"), "left alone" in caplog.text) == (1, False)


async def test_a_captures_500_is_its_own_fault(tmp_path, archive, origin, caplog):
    older, only, passing = (archive.add(origin.url(f"/{name}"), story(name)) for name in ("older", "only", "passing"))
    archive.add(older, story("damaged"), "20240101000000")
    archive.damaged = {(older, "20240101000000"), (only, "20190304050607")}
    archive.answers[passing] = [Page(status=500)]
    async with started(tmp_path, archive.url) as retriever:
        article, error = await asyncio.gather(about(retriever, older), failure(retriever, only))
        assert (await about(retriever, passing)).title == "Story passing"
    assert (article.title, error.code, error.retry_after) == ("Story older", Code.NOT_FOUND, 600)
    assert "left alone" not in caplog.text


async def test_a_500_for_every_link_is_an_outage(tmp_path, archive, origin, caplog):
    urls = [archive.add(origin.url(f"/{number}"), story(number)) for number in range(6)]
    archive.damaged = {(url, "20190304050607") for url in urls}
    async with started(tmp_path, archive.url) as retriever:
        await retriever.hand_off(urls)
        await asyncio.to_thread(until, lambda: "left alone for 60 s: it answered 500" in caplog.text)
        assert len(await retriever.jobs()) == 6


@pytest.mark.parametrize("wait", [0, 30])
async def test_a_link_that_is_still_refused_after_its_retries_is_dead(tmp_path, archive, monkeypatch, wait):
    monkeypatch.setattr(decision, "MOST_RETRIES", 1)
    monkeypatch.setattr(dead_links, "MOST_RETRIES", 1)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = archive.add(f"http://127.0.0.1:{unheard.getsockname()[1]}/gone", story("kept"))
        async with started(tmp_path, archive.url, retry_seconds=1) as retriever:
            reply = await retriever.article(Ask(url, wait))
            assert (reply.status, archive.calls) == (Status.FAILURE if wait else Status.PENDING, [])
            await asyncio.to_thread(until, lambda: archive.calls)
            article = await about(retriever, url)
    assert (article.title, article.last_error["code"]) == ("Story kept", "unreachable")


async def test_of_bad_certificates_only_an_expired_one_is_a_dead_link(tmp_path, archive, authority, monkeypatch):
    def serving(name, **dates):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name, **dates).configure_cert(context)
        return closing(Origin(context))

    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with serving("127.0.0.1", not_after=datetime(2020, 1, 1, tzinfo=UTC)) as expired, serving("b.localhost") as other:
        dead, misnamed = (archive.add(site.url("/a"), story("kept")) for site in (expired, other))
        async with started(tmp_path, archive.url) as retriever:
            article, error = await about(retriever, dead), await failure(retriever, misnamed)
    assert (article.title, article.last_error["code"]) == ("Story kept", "tls_error")
    assert (error.code, archive.calls_for(misnamed)) == (Code.TLS_ERROR, [])


def parked(title, *texts, head=""):
    body = "".join(f"<p>{text}</p>" for text in texts)
    return f"<!doctype html><html lang=en><title>{title}</title>{head}<h1>{title}</h1>{body}"


OFFER = "This domain is for sale. Make an offer today, and it can be yours within the week."
ADVICE = (
    "A short name is easy to say and to recall, and step {} of a purchase is as simple as the others. Our staff check"
    " the seller, hold your payment, and move the name to the registrar of your choice, mostly within two working days."
)
PARKED = {
    "dated": parked("locks.example", OFFER, "Related searches: canal boats, padlocks, river cruises, door hardware."),
    "author": parked("locks.example", OFFER, ADVICE.format(1), head='<meta name="author" content="Name Traders Ltd">'),
    "long": parked("locks.example is for sale", OFFER, *map(ADVICE.format, range(10))),
    "broker": parked(
        "Locks.example",
        "Interested in locks.example? Our brokers will get you a price within a day.",
        "Buy it now or lease to own. Every sale has buyer protection, escrow and a fast transfer.",
    ),
}


async def test_a_parked_or_redirected_page_gives_way_to_an_earlier_capture(tmp_path, archive, origin):
    """Each is what the site says now, and what the newest capture holds."""
    home = origin.url("").removesuffix(origin.prefix)
    fronts = {name: archive.add(home + name, front_page()) for name in ("/", "/index.html", "/en/", "/news/")}
    origin.fallback = Page(front_page())
    bad = PARKED | {name: redirect(front, 301) for name, front in fronts.items()}
    urls = {}
    for number, (name, page) in enumerate(bad.items()):
        path = "/2014/05/12/new-gates" if name == "dated" else f"/story/new-gates-for-the-lock-{number}"
        urls[name] = archive.add(archive.add(origin.add(path, page), story("kept")), page, "20240101000000")
    async with started(tmp_path, archive.url) as retriever:
        titles = {name: (await about(retriever, url)).title for name, url in urls.items()}
    assert titles == dict.fromkeys(bad, "Story kept")


async def test_a_captured_redirect_to_a_front_page_is_skipped_whatever_the_links_shape(tmp_path, archive, origin):
    home = origin.url("").removesuffix(origin.prefix)
    targets = {"/en/": "kept", "/index.html": "kept", "/home": "kept", "/index.php?title=Gates": "moved"}
    async with started(tmp_path, archive.url) as retriever:
        for number, (target, expected) in enumerate(targets.items()):
            moved = redirect(archive.add(home + target, story("moved")), 301)
            url = archive.add(archive.add(f"{home}/g{number}", story("kept")), moved, "20240101000000")
            assert (await about(retriever, url)).title == f"Story {expected}"


async def test_a_captured_redirect_may_lead_to_a_page_that_is_stored(tmp_path, archive, origin):
    live = archive.add(origin.add("/new", story("live")), story("moved"))
    url = archive.add(origin.url("/old"), redirect(live))
    async with started(tmp_path, archive.url) as retriever:
        await about(retriever, live)
        assert (await about(retriever, url)).title == "Story moved"


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file() and "#" not in path.name]


async def test_a_store_that_cannot_be_read_may_hold_a_copy(tmp_path, archive, origin, monkeypatch):
    url, faults = archive.add(origin.url("/gone"), story("kept")), Faults(monkeypatch, random.Random(0))
    async with started(tmp_path, archive.url) as retriever:
        faults.kind, faults.share = "statement", 1
        assert Failure.from_json((await retriever.article(Ask(url, 30))).body).code is Code.UNAVAILABLE
    assert (origin.hits("/gone"), archive.calls) == (1, [])


async def test_an_object_store_that_is_down_may_hold_a_copy(tmp_path, archive, origin, monkeypatch):
    for name, value in {"ENDPOINT_URL": origin.url(""), "ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    url, origin.fallback = archive.add(origin.add("/gone", Page(status=404)), story("kept")), Page(status=403)
    async with started(tmp_path, archive.url, object_store="s3://bucket") as retriever:
        assert Failure.from_json((await retriever.article(Ask(url, 30))).body).code is Code.UNAVAILABLE
    assert archive.calls == []


async def test_a_picture_is_not_asked_of_the_archive(tmp_path, archive, origin):
    key = Referrer(f"http://127.0.0.1:{origin.port}/", True).key_for(origin.url("/gone.png"))
    async with started(tmp_path, archive.url) as retriever:
        await retriever.hand_off_pictures(Shown([origin.url("/page")]), [key])
        assert Failure.from_json((await retriever.article(Ask(key, 30))).body).origin_status == 404
    assert archive.calls == []


async def test_links_outlast_an_outage_and_a_restart_and_leave_room_for_live_pages(tmp_path, archive, origin, caplog):
    urls = [archive.add(origin.url(f"/{number}"), story(number)) for number in range(20)]
    limits = {"host_concurrency": 1, "fetch_concurrency": 1}
    archive.answers = {url: [Page(status=502)] for url in urls}
    async with started(tmp_path, archive.url, **limits) as retriever:
        await retriever.hand_off(urls)
        await asyncio.to_thread(until, lambda: len(origin.seen) == 20 and "left alone for 60 s" in caplog.text)
        assert (await about(retriever, origin.add("/live", story("live")))).title == "Story live"
        origin.add("/1", story("back"))
        assert (await about(retriever, origin.add("/short", redirect(urls[1])))).title == "Story back"
        reply = await retriever.article(Ask(urls[0], 0.1))
        assert (reply.status, Failure.from_json(reply.body).code) == (Status.PENDING, Code.NOT_FOUND)
    assert len(archive.calls) < 20
    archive.answers, archive.calls = {}, []
    async with started(tmp_path, archive.url) as retriever:
        await asyncio.to_thread(until, lambda: len(archive.calls) == 38)
        assert (await about(retriever, urls[-1])).title == "Story 19"


async def test_waiting_links_leave_a_quarter_of_the_queue(tmp_path, archive, origin):
    archive.origin.fallback = Page(status=429)
    async with started(tmp_path, archive.url, queue_size=100) as retriever:
        for number in range(75):
            ask = Ask(origin.url(f"/{number}", f"h{number}.localhost"), 0.001)
            while not (await retriever.article(ask)).body:
                pass
        reply = await retriever.article(Ask(origin.url("/one-too-many"), 30))
        assert len(await retriever.jobs()) == 75
    error = Failure.from_json(reply.body)
    assert (reply.status, error.code, error.retry_after) == (Status.FAILURE, Code.NOT_FOUND, 600)


async def test_a_private_archive_is_not_asked_through_the_proxy(tmp_path, archive, origin):
    url, proxy = archive.add("http://wiki.internal/gone", story("kept")), f"http://127.0.0.1:{origin.port}"
    async with started(tmp_path, archive.url, fetch_proxy=proxy, fetch_proxy_filters=True) as retriever:
        assert (await about(retriever, url)).title == "Story kept"
    assert [seen.path for seen in origin.seen] == [url]


@pytest.mark.parametrize(("rate", "retrievers"), [(480, 1), (480, 7), (24, 1), (24, 2), (24, 5), (24, 16)])
async def test_a_ring_stays_under_its_rate_and_a_waiting_client_goes_first(monkeypatch, rate, retrievers):
    now, calls = 1.0, []

    async def sleep(seconds):
        nonlocal now
        now += seconds + 1e-9
        await asyncio.sleep(0)

    async def call(ticket):
        await line.turn(ticket)
        calls.append((now, ticket))

    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: now))
    monkeypatch.setattr(pace, "asyncio", SimpleNamespace(sleep=sleep))
    line, tickets = pace.Pace(rate / retrievers, "web_archive"), [Ticket() for _ in range(600)]
    with tickets[-1].awaited():
        await asyncio.gather(*map(call, tickets))
    assert rate / 2 < sum(time <= 61 for time, _ in calls) * retrievers < rate
    assert tickets[-1] in [ticket for _, ticket in calls[:3]]


@pytest.mark.parametrize("typed", [" HTTPS://Archive.Example/\r\n", "\ufeffhttps://archive.example/web/"])
def test_the_address_is_taken_as_people_type_it(typed):
    assert RetrieverSettings(web_archive=typed).web_archive == "https://archive.example"


@pytest.mark.parametrize(
    "typed",
    [
        "=true",
        "=ftp://a.example",
        "=https://",
        "=https://a.example/?u=",
        "=https://u:p@a.example",
        "_RATE=0",
        "_RATE=x",
    ],
)
def test_a_malformed_setting_stops_the_start(monkeypatch, typed):
    name, _, value = f"PAGETEXT_WEB_ARCHIVE{typed}".partition("=")
    monkeypatch.setenv(name, value)
    with pytest.raises(SetupError, match=f"^{name}: "):
        load(RetrieverSettings)
