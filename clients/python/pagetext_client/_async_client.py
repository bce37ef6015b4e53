"""Carries out the calls with asyncio."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from contextlib import AsyncExitStack
from typing import Any, Concatenate, ParamSpec, Self

from pagetext_client import _calls
from pagetext_client._connections import Connections, send
from pagetext_client._requests import DEFAULT_URL, http_options
from pagetext_client._results import Result
from pagetext_client._steps import Plan, Read, Send, Sleep, Step, Stream, T, as_method, with_outcome

P = ParamSpec("P")


def _returning(call: Callable[P, Plan[T]]) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> T:
        [outcome] = [each async for each in self._run(with_outcome(call(*args, **kwargs)))]
        return outcome

    return as_method(method, call)


def _yielding(call: Callable[P, Stream]) -> Callable[Concatenate["AsyncClient", P], AsyncGenerator[Result, None]]:
    def method(self: "AsyncClient", /, *args: P.args, **kwargs: P.kwargs) -> AsyncGenerator[Result, None]:
        return self._run(call(*args, **kwargs))

    return as_method(method, call, AsyncGenerator[Result, None])


class AsyncClient:
    """A client for asyncio, with the calls of `Client`. The tasks of one event loop may share one."""

    articles = _returning(_calls.articles)
    stream = _yielding(_calls.stream)
    book = _returning(_calls.book)
    extraction = _returning(_calls.extraction)
    revisions = _returning(_calls.revisions)
    revision = _returning(_calls.revision)
    snapshot = _returning(_calls.snapshot)

    def __init__(self, base_url: str = DEFAULT_URL, key: str | None = None) -> None:
        self._connections = Connections(http_options(base_url, key))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._connections.close()

    async def _run(self, items: Iterator[Step[Any] | T]) -> AsyncGenerator[T, None]:
        http, has_ended = await self._connections.take(), False
        response = AsyncExitStack()
        try:
            for item in items:
                if not isinstance(item, Step):
                    yield item
                    continue
                with item.keeping_errors(http.base_url):
                    match item:
                        case Send(method, path, request):
                            await response.aclose()
                            item.answer = await send(http, http.build_request(method, path, **request))
                            response.push_async_callback(item.answer.aclose)
                            chunks = item.answer.aiter_bytes()
                        case Read():
                            item.answer = await anext(chunks, b"")
                        case Sleep(seconds):
                            await asyncio.sleep(seconds)
            has_ended = True
        finally:
            await self._connections.give_back(http, is_reusable=has_ended)
