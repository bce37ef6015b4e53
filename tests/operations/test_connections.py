import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from tests.support.load import frozen
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import code, until


@pytest.mark.parametrize("path", ["/", "/healthz", "/readyz"])
def test_head_is_answered(server, path):
    assert server.http.head(path).status_code == 200


def test_serve_runs_one_worker_and_drops_clients_that_stall(launch, origin):
    server = launch("serve", env={"WEB_CONCURRENCY": "3", "GUNICORN_PID": "1"})
    assert len(server.process.children()) == 1
    url = origin.add("/long", Page("word " * 100_000, headers={"Content-Type": "text/plain"}))
    server.one(url)
    batch = b'{"urls": [%b]}' % b",".join([b'"%b"' % url.encode()] * 100)
    head = b"POST /1.0/articles HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(batch)
    with ExitStack() as stack:

        def connect():
            return stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=30))

        assert connect().recv(1) == b""
        for sent in (b"", head[:20], head, head + batch):
            (client := connect()).sendall(sent)
        assert client.recv(12) == b"HTTP/1.1 200"
        server.process.terminate()
        server.process.wait(25)  # Its patience with a stalled client would be 30 s, and with any other 65 s.


def test_a_frozen_frontends_requests_go_to_another(launch, origin):
    server, hold = launch("cluster", frontends=2), threading.Event()
    url = origin.add("/slow", Page(story("slow"), hold=hold))
    until(lambda: server.metric("pagetext_retriever_up") == 2)
    with ThreadPoolExecutor() as clients, suppress(ProcessLookupError), frozen(server, "frontend-1"):
        answers = [clients.submit(server.one, url, wait=60) for _ in range(4)]
        until(lambda: server.logged("a frozen frontend is killed"))
        hold.set()
        assert [code(answer.result(30)) for answer in answers] == ["ok"] * 4
    assert [line["frontend"] for line in server.logged("a frozen frontend is killed")] == ["frontend-1"]
