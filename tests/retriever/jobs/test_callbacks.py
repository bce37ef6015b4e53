"""A whole retriever in this process, with a real site and a real receiver."""

import asyncio
import sqlite3
import threading
import time
from contextlib import asynccontextmanager, closing
from dataclasses import replace

import pytest

from pagetext_common.exchange import Ask, Status, Subscription, client_name, has_several_clients
from pagetext_retriever.metrics import CALLBACK_TRIES
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.records import Claim
from pagetext_retriever.service import LocalRetriever
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store.retired import move_claims
from pagetext_retriever.store.tables import FILE_NAME, Tables
from tests.support.callbacks import Receiver
from tests.support.origin import Origin, Page
from tests.support.server import LOOPBACK
from tests.support.stores import count, eventually, sql, zero_block

# pycurl duplicates each socket that the guard opens, and leaves the original to be collected.
pytestmark = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")


@asynccontextmanager
async def running(folder, **settings):
    with closing(LocalRetriever(RetrieverSettings(**LOOPBACK | settings), folder, 1 << 30)) as retriever:
        await retriever.process_startup({}, {})
        try:
            yield retriever
        finally:
            await retriever.process_shutdown({}, {})


def hand_off(retriever, url, receiver, *spellings):
    subscription = Subscription(receiver.callback["url"], receiver.secret, [url, *spellings])
    return retriever.article(Ask(url, 0, subscription=subscription))


def delivery(receiver, url, name="msg_1", **fields):
    address, secret = receiver.callback["url"], receiver.secret
    return Delivery(webhook_id=name, page=url, spelling=url, receiver=address, secret=secret, **fields)


def store(folder, deliveries, claims=()):
    with closing((tables := Tables(folder, 1 << 30)).database):
        tables.claim(claims, deliveries)


def outcomes(caplog):
    return [(line.fields["outcome"], line.fields["answer"]) for line in caplog.records if line.msg == "callback"]


def refuse(folder, event):
    sql(folder, f"CREATE TRIGGER refusal BEFORE {event} BEGIN SELECT RAISE(ABORT, 'refused'); END")


async def test_a_callback_that_the_disk_refuses_is_not_answered_pending_or_sent(tmp_path, origin):
    refused, accepted, hold = Receiver(origin), Receiver(origin, "/accepted"), threading.Event()
    url = origin.add("/a", Page(status=404, hold=hold))
    async with running(tmp_path) as retriever:
        refuse(tmp_path, "INSERT ON callbacks")
        assert b"cannot write to its disk" in (await hand_off(retriever, url, refused)).body
        assert count(tmp_path, "claims") == 0
        sql(tmp_path, "DROP TRIGGER refusal")
        assert (await hand_off(retriever, url, accepted)).status is Status.PENDING
        assert (count(tmp_path, "claims"), count(tmp_path, "callbacks")) == (1, 1)
        assert {file.stat().st_mode & 0o777 for file in tmp_path.glob(f"{FILE_NAME}*")} == {0o600}
        hold.set()
        await eventually(lambda: not count(tmp_path, "callbacks"))
    assert (len(accepted.tries), refused.tries) == (1, [])


async def test_a_claim_ends_only_together_with_its_callback_becoming_due(tmp_path, origin):
    receiver, hold = Receiver(origin), threading.Event()
    async with running(tmp_path) as retriever:
        await hand_off(retriever, origin.add("/a", Page(status=404, hold=hold)), receiver)
        refuse(tmp_path, "INSERT ON callbacks")
        hold.set()
        await eventually(lambda: receiver.taken)  # It is still sent, from memory.
        assert (count(tmp_path, "claims"), count(tmp_path, "pages")) == (1, 0)


async def test_a_restart_keeps_the_id_the_body_and_the_back_off(tmp_path, origin):
    receiver = Receiver(origin, page=Page(status=500))
    async with running(tmp_path, retry_seconds=1) as retriever:
        await hand_off(retriever, origin.url("/a"), receiver)
        await eventually(lambda: b'"failed_tries":1' in sql(tmp_path, "SELECT value FROM callbacks")[0][0])
    receiver.page = Page(status=200)
    async with running(tmp_path):
        await eventually(lambda: not count(tmp_path, "callbacks"))
    assert (receiver.tries[0], origin.hits("/a")) == (receiver.taken[0], 1)


async def test_after_a_day_it_gives_up_in_the_log_and_a_metric(tmp_path, origin, caplog):
    receiver, given_up = Receiver(origin, page=Page(status=503)), CALLBACK_TRIES.labels("given_up")._value
    store(tmp_path, [delivery(receiver, origin.url("/a"), body="{}", due_since=time.time() - 86400)])
    before = given_up.get()
    async with running(tmp_path):
        await eventually(lambda: not count(tmp_path, "callbacks"))
    assert (outcomes(caplog), given_up.get() - before) == ([("given_up", 503)], 1)


@pytest.mark.parametrize("host", ["127.0.0.1", "hook.localhost"])
async def test_an_address_that_only_pages_may_have_is_not_dialled(tmp_path, origin, caplog, host):
    due = delivery(Receiver(origin), origin.url("/a"), body="{}")
    store(tmp_path, [replace(due, receiver=origin.url("/hook", host))])
    async with running(tmp_path, callback_networks=""):
        await eventually(lambda: outcomes(caplog))
    assert (outcomes(caplog), origin.connections) == ([("given_up", "forbidden_address")], 0)


async def test_with_a_proxy_a_listed_receiver_is_dialled_and_an_unlisted_private_one_is_not(tmp_path, origin, caplog):
    with closing(Origin()) as proxy, closing(Origin(address="127.0.0.2")) as private:
        listed, url = Receiver(origin), origin.url("/a")
        store(tmp_path, [delivery(listed, url, body="{}"), delivery(Receiver(private), url, "msg_2", body="{}")])
        async with running(tmp_path, fetch_proxy=f"http://127.0.0.1:{proxy.port}", fetch_proxy_filters=True):
            await eventually(lambda: not count(tmp_path, "callbacks"))
    assert (len(listed.taken), proxy.connections, private.connections) == (1, 0, 0)


async def test_with_a_proxy_any_other_receiver_is_left_to_it(tmp_path, origin):
    receiver = Receiver(origin, address := "http://receiver.invalid/hook")  # The origin is the proxy.
    store(tmp_path, [replace(delivery(receiver, origin.url("/a"), body="{}"), receiver=address)])
    proxy = {"fetch_proxy": f"http://127.0.0.1:{origin.port}", "fetch_proxy_filters": True}
    async with running(tmp_path, callback_networks="", **proxy):
        await eventually(lambda: not count(tmp_path, "callbacks"))
    assert len(receiver.taken) == 1


async def test_undelivered_callbacks_use_their_clients_share_and_nobody_elses(tmp_path, origin):
    dead, other = Receiver(origin, page=Page(status=500)), Receiver(origin, "/other")
    has_several_clients.set(True)
    async with running(tmp_path, queue_size=20) as retriever:
        client_name.set("a")
        replies = await asyncio.gather(*(hand_off(retriever, origin.url(f"/{n}"), dead) for n in range(10)))
        assert {reply.status for reply in replies} == {Status.PENDING}
        await eventually(lambda: len(dead.tries) == 10)
        assert b"share of the queue" in (await hand_off(retriever, origin.url("/more"), dead)).body
        client_name.set("b")
        spellings = [f"{origin.url('/b')}#{n}" for n in range(10)]
        assert b"unavailable" in (await hand_off(retriever, origin.url("/b"), other, *spellings)).body
        assert (await hand_off(retriever, origin.url("/c"), other)).status is Status.PENDING
        await eventually(lambda: count(tmp_path, "callbacks") == 10)
    assert [event["data"]["url"] for event in other.tries] == [origin.url("/c")]


async def test_a_dead_receiver_of_the_only_client_leaves_room_for_pages_and_other_receivers(tmp_path, origin):
    with closing(Origin()) as elsewhere:
        dead = Receiver(elsewhere, page=Page(status=500))
        due = {"body": "{}", "not_before": time.time() + 3600}
        store(tmp_path, [delivery(dead, origin.url(f"/{n}"), f"msg_{n}", **due) for n in range(18)])
        async with running(tmp_path, queue_size=20) as retriever:
            assert b"18 callbacks are not delivered" in (await hand_off(retriever, origin.url("/a"), dead)).body
            assert (await hand_off(retriever, origin.url("/b"), Receiver(origin))).status is Status.PENDING
            assert (await retriever.article(Ask(origin.url("/c"), 0))).status is Status.PENDING


async def test_callbacks_move_with_their_claims_and_twins_are_told_once(tmp_path, origin):
    receiver, (a, b), old, new = Receiver(origin), map(origin.url, ("/a", "/b")), tmp_path / "old", tmp_path / "new"
    store(old, [delivery(receiver, a), delivery(receiver, b, "msg_2", body='{"data":{"url":"due"}}')], [Claim(a)])
    store(new, [delivery(receiver, a, "msg_3")], [Claim(a)])
    move_claims(old, lambda _: new)
    assert (count(old, "callbacks"), count(new, "callbacks")) == (0, 3)
    async with running(new):
        await eventually(lambda: not count(new, "callbacks"))
    assert sorted(event["data"]["url"] for event in receiver.tries) == ["due", a]


@pytest.mark.parametrize("tree", ["claims", "sqlite_autoindex_callbacks_1", "callbacks"])
async def test_callbacks_outlast_damage_even_if_their_claims_do_not(tmp_path, origin, tree):
    receiver, urls = Receiver(origin), [origin.url(f"/{n}") for n in range(30)]
    store(tmp_path, [delivery(receiver, url, f"msg_{url[-2:]}") for url in urls], [Claim(urls[0])])
    zero_block(tmp_path / FILE_NAME, sql(tmp_path, f"SELECT rootpage FROM sqlite_master WHERE name = '{tree}'")[0][0])
    async with running(tmp_path):
        await eventually(lambda: len(receiver.taken) >= 30 and not list(tmp_path.glob("*damaged*")))
        await eventually(lambda: not count(tmp_path, "callbacks"))
    assert sorted(event["data"]["url"] for event in receiver.tries) == sorted(urls)


def test_a_damaged_file_of_an_older_release_has_no_callbacks(tmp_path):
    with closing(sqlite3.connect(tmp_path / f"{FILE_NAME}.damaged-1")) as old:
        old.execute("CREATE TABLE claims (key TEXT PRIMARY KEY, value BLOB)")
    with closing((tables := Tables(tmp_path, 1 << 30)).database):
        assert (len(tables.damaged), tables.deliveries()) == (1, [])
