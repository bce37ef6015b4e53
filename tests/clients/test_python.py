"""What only Python has: two clients with the same calls, event loops, tasks and threads."""

import asyncio
import importlib
import inspect
import json
import socket
import ssl
import threading
from collections.abc import AsyncGenerator, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from pathlib import Path

import psutil
import pytest

from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import until

pytestmark = pytest.mark.xdist_group("sdks")
NDJSON = {"Content-Type": "application/x-ndjson"}
GONE = {"index": 0, "url": "a", "status": "error", "error": {"code": "not_found", "message": "", "retryable": False}}
LINE = f"{json.dumps(GONE)}\n".encode()


@pytest.fixture
def package(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "clients/python")
    return importlib.import_module("pagetext_client")


def connections(origin):
    return [each for each in psutil.Process().net_connections() if each.raddr and each.raddr.port == origin.port]


def one_line_and_no_end(origin):
    yield LINE
    origin.closing.wait()


def test_both_clients_offer_the_same_calls(package):
    blocking, awaited = package.Client, package.AsyncClient
    names = {name for name in dir(blocking) if not name.startswith("_")}
    assert names == {name for name in dir(awaited) if not name.startswith("_")} > {"articles", "stream", "close"}
    assert inspect.signature(blocking) == inspect.signature(awaited)
    for name in names:
        ours, theirs = getattr(blocking, name), getattr(awaited, name)
        assert (theirs.__name__, theirs.__doc__) == (name, ours.__doc__)
        assert inspect.iscoroutinefunction(theirs) == (name != "stream")
        expected = inspect.signature(ours)
        if name == "stream":
            assert expected.return_annotation == Generator[package.Result, None, None]
            expected = expected.replace(return_annotation=AsyncGenerator[package.Result, None])
        assert inspect.signature(theirs) == expected
    assert str(inspect.signature(awaited().revisions)) == f"(url: str) -> {list[package.Revision]}"


def test_the_blocking_client_works_in_a_running_event_loop_and_in_threads(package, reader, origin):
    urls = [origin.add(f"/{n}", story(n)) for n in range(4)]

    async def in_a_loop(url):
        return [result.article.title for result in (*client.articles([url]), *client.stream([url]))]

    with package.Client(reader.url, "secret") as client, ThreadPoolExecutor(4) as threads:
        assert list(threads.map(asyncio.run, map(in_a_loop, urls))) == [[f"Story {n}"] * 2 for n in range(4)]


def test_more_calls_than_httpx_pools_by_default_run_at_once(package, origin):
    hold = threading.Event()
    origin.add("/1.0/articles", lambda seen: Page(LINE.replace(b'"a"', url_in(seen)), headers=NDJSON, hold=hold))

    def url_in(seen):
        return json.dumps(json.loads(seen.body)["urls"][0]).encode()

    async def main():
        async with package.AsyncClient(origin.url("")) as client:
            calls = asyncio.gather(*(client.articles([str(n)]) for n in range(110)))
            await asyncio.to_thread(until, lambda: len(origin.seen) == 110)
            hold.set()
            return [result.url for [result] in await calls]

    assert asyncio.run(main()) == list(map(str, range(110)))


def test_certificates_are_loaded_once_and_not_in_the_event_loop(package, origin, monkeypatch):
    origin.add("/1.0/articles", Page(LINE, headers=NDJSON))
    threads = []
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *_: threads.append(threading.current_thread()))

    async def main():
        client = package.AsyncClient(origin.url(""))
        await asyncio.gather(client.articles(["a"]), client.articles(["a"]))
        await client.close()
        with pytest.raises(RuntimeError, match="closed"):
            await client.articles(["a"])

    asyncio.run(main())
    assert [thread is threading.current_thread() for thread in threads] == [False]


@pytest.mark.parametrize("moment", ["before the answer", "within the answer", "in a pause"])
def test_a_cancelled_call_closes_its_connection_and_sends_nothing_more(package, origin, moment):
    first = {
        "before the answer": Page(hold=threading.Event()),
        "within the answer": Page(one_line_and_no_end(origin), headers=NDJSON),
        "in a pause": Page("Later.", 429, {"Retry-After": "3000"}),
    }[moment]
    origin.add("/1.0/articles", lambda _: Page(LINE, headers=NDJSON) if origin.seen[1:] else first)

    async def main():
        async with package.AsyncClient(origin.url("")) as client:
            call = asyncio.create_task(client.book(["a", "b"]))
            await asyncio.to_thread(until, lambda: origin.seen)
            assert len(await client.articles(["a"])) == 1
            await asyncio.to_thread(until, lambda: len(connections(origin)) == (moment != "in a pause"))
            call.cancel()
            with pytest.raises(asyncio.CancelledError):
                await call
            assert (connections(origin), asyncio.all_tasks()) == ([], {asyncio.current_task()})
            assert len(await client.articles(["a"])) == 1

    asyncio.run(main())
    assert [seen.path for seen in origin.seen] == ["/1.0/articles"] * 3


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_call_that_is_cancelled_at_any_turn_of_the_loop_leaves_no_socket(package, scheme):
    async def main(port):
        async with package.AsyncClient(f"{scheme}://127.0.0.1:{port}") as client:
            await client.articles([])
            before = psutil.Process().num_fds()
            for turns in range(40):
                call = asyncio.create_task(client.articles(["a"]))
                for _ in range(turns):
                    await asyncio.sleep(0)
                call.cancel()
                with pytest.raises(asyncio.CancelledError):
                    await call
            await asyncio.to_thread(until, lambda: psutil.Process().num_fds() <= before, 5)

    with socket.create_server(("127.0.0.1", 0)) as silent:
        asyncio.run(main(silent.getsockname()[1]))


def test_leaving_a_stream_closes_its_connection_and_sends_nothing_more(package, origin, caplog):
    origin.add("/1.0/articles", lambda _: Page(one_line_and_no_end(origin), headers=NDJSON))
    urls = ["a"] * 250

    async def main():
        async with package.AsyncClient(origin.url("")) as client:
            async with aclosing(client.stream(urls)) as results:
                await anext(results)
                assert connections(origin)
            assert not connections(origin)
            async for _ in client.stream(urls):
                break
            await asyncio.to_thread(until, lambda: not connections(origin))
            await anext(kept := client.stream(urls))
        assert not connections(origin)
        return kept

    asyncio.run(main())
    with package.Client(origin.url("")) as client:
        for _ in client.stream(urls):
            break
        assert not connections(origin)
    assert (len(origin.seen), caplog.records) == (4, [])
