import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from pagetext_common.exchange import PROTOCOL, PROTOCOL_HEADER
from tests.support.load import FROZEN, KILLED, Load, all_back, assert_own_stories, frozen, kill, stories
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import code, until


def test_no_client_sees_a_program_die_or_freeze(launch, origin):
    server = launch("cluster", frontends=2, retrievers=3)
    with Load([server, server], origin, pause=0.3) as load:
        load.passes(2)
        for program in KILLED:
            kill(server, program)
            load.passes(2)
        until(lambda: all_back(server))
        with frozen(server, FROZEN[0]), frozen(server, FROZEN[1]), frozen(server, FROZEN[2]):
            until(lambda: server.metric("pagetext_retriever_up") == 2)
            load.passes(4)
            assert server.http.get("/readyz").json() == {"status": "degraded"}
        until(lambda: all_back(server))
    assert server.metric("pagetext_memcached_faults_total")
    assert {line["retriever"] for line in server.logged("retriever is back")} >= {"retriever-1", "retriever-3"}


def test_with_no_retriever_it_is_not_ready_but_gives_what_it_has(launch, origin):
    server = launch("cluster")
    known, new = stories(origin, range(2))
    server.one(known)
    server.supervisorctl("stop", "retriever-1")
    until(lambda: server.http.get("/readyz").status_code == 503)
    assert list(map(code, server.batch([known, new], formats=["text"]))) == ["ok", "unavailable"]
    assert server.http.get("/healthz").status_code == 200
    server.supervisorctl("start", "retriever-1")
    until(server.is_ready)
    assert code(server.one(new)) == "ok"


def test_killed_extractors_are_replaced(launch, origin):
    server = launch("serve")
    for urls in (stories(origin, range(start, start + 4)) for start in (0, 4, 8)):
        assert_own_stories(server.batch(urls))
        extractors = [process for process in server.family() if process.nice() > server.process.nice()]
        assert extractors
        for process in extractors:
            process.kill()


@pytest.mark.parametrize("role", ["serve", "cluster", "retriever"])
def test_sigterm_finishes_the_requests_in_flight(launch, origin, role):
    server, hold = launch(role), threading.Event()
    url = origin.add("/slow", Page(story("slow"), hold=hold))

    def refuses_new_ones():
        try:
            server.http.get("/healthz")
        except httpx.TransportError:
            return True

    with ThreadPoolExecutor() as pool:
        answer = pool.submit(
            server.http.get, "/1.0/articles", params={"url": url}, headers={PROTOCOL_HEADER: str(PROTOCOL)}
        )
        until(lambda: origin.seen)
        stopped = pool.submit(server.stop, signal.SIGTERM)
        until(refuses_new_ones)
        hold.set()
        assert answer.result().status_code == 200
        stopped.result()
    assert server.process.returncode == 0
