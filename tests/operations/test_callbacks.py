"""Callbacks outlast what their claims outlast."""

import threading

from tests.support.callbacks import Receiver, through_kill_and_outage
from tests.support.origin import Page
from tests.support.releases import check_out, running_from
from tests.support.server import code, until


def test_every_link_is_told_once_through_a_kill_and_an_outage(launch, mode, origin):
    expected, receiver = through_kill_and_outage(launch(mode, retry_seconds=1), origin, 40)
    assert sorted((event["data"]["url"], event["type"]) for event in receiver.taken) == sorted(expected.items())


def test_an_older_retriever_gives_no_pending_that_it_would_not_report(launch, origin, tmp_path_factory):
    old = launch("retriever", "old", **running_from(check_out("0.2.0", tmp_path_factory.mktemp("release"))))
    front, callback = launch("frontend", retrievers={"old": old}), Receiver(origin).callback
    slow = front.one(origin.add("/slow", Page(hold=threading.Event())), wait=0, callback=callback)
    assert (code(slow), "too old to send callbacks" in slow["error"]["message"]) == ("unavailable", True)
    until(lambda: code(front.one(origin.url("/gone"), callback=callback)) == "not_found")
    assert not front.logged("retriever is down")
