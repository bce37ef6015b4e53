"""Steady load that checks every answer, and the faults to bring about under it."""

import itertools
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil

from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import code, until

KILLED = ("retriever-1", "retriever-2-nginx", "memcached-1", "frontend-2")
FROZEN = ("retriever-3", "retriever-1-nginx", "memcached-2")


def stories(origin, numbers, spread=True):
    """Each path has its own story."""
    origin.fallback = lambda seen: Page(story(seen.path[1:]))
    return [origin.url(f"/{n}", f"h{n % 20}.localhost" if spread else None) for n in numbers]


def assert_own_stories(results):
    wrong = [
        (result["url"], result.get("error") or code(result))
        for result in results
        if result.get("article", {}).get("title") != "Story " + result["url"].rpartition("/")[2]
    ]
    assert not wrong, wrong


class Load:
    """Each client asks for `known` pages and `new` ones, again and again. Leaving raises what went wrong."""

    def __init__(self, servers, origin, known=20, new=2, pause=0.1, spread=True):
        self.seconds = []
        self._stop, self._pool = threading.Event(), ThreadPoolExecutor()
        numbers = itertools.count(known)

        def client(server):
            while not self._stop.wait(pause):
                urls = stories(origin, [*range(known), *itertools.islice(numbers, new)], spread)
                start = time.perf_counter()
                assert_own_stories(server.batch(urls))
                self.seconds.append(time.perf_counter() - start)

        self._clients = [self._pool.submit(client, server) for server in servers]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._pool.shutdown()
        for client in self._clients:
            client.result()

    def passes(self, batches):
        enough = len(self.seconds) + batches
        until(lambda: len(self.seconds) >= enough or any(client.done() for client in self._clients), 60)


def all_back(server):
    states = [line.split()[1] for line in server.supervisorctl("status").splitlines()]
    retrievers, frontends = (int(server.command[server.command.index(f) + 1]) for f in ("--retrievers", "--frontends"))
    return set(states) == {"RUNNING"} and server.metric("pagetext_retriever_up") == retrievers * frontends


def kill(server, program):
    """Its first process alone, as an operator would. Returns once another has taken its place."""
    os.kill(pid := server.pid(program), signal.SIGKILL)
    until(lambda: server.supervisorctl("pid", program) not in ("0", str(pid)))


@contextmanager
def frozen(server, program):
    os.killpg(group := server.pid(program), signal.SIGSTOP)
    try:
        yield
    finally:
        os.killpg(group, signal.SIGCONT)


@contextmanager
def flusher(server, program):
    """Gives a call that empties that memcached."""
    with socket.socket(socket.AF_UNIX) as memcached:
        memcached.connect(psutil.Process(server.pid(program)).cmdline()[2])

        def flush():
            memcached.sendall(b"flush_all\r\n")
            assert memcached.recv(10) == b"OK\r\n"

        yield flush
