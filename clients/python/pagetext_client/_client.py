"""Carries out the calls with blocking I/O."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from typing import Any, Concatenate, ParamSpec, Self

import httpx

from pagetext_client import _calls
from pagetext_client._requests import DEFAULT_URL, http_options
from pagetext_client._results import Result
from pagetext_client._steps import Plan, Read, Send, Sleep, Step, Stream, T, as_method, with_outcome

P = ParamSpec("P")


def _returning(call: Callable[P, Plan[T]]) -> Callable[Concatenate["Client", P], T]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        [outcome] = self._run(with_outcome(call(*args, **kwargs)))
        return outcome

    return as_method(method, call)


def _yielding(call: Callable[P, Stream]) -> Callable[Concatenate["Client", P], Generator[Result, None, None]]:
    def method(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> Generator[Result, None, None]:
        return self._run(call(*args, **kwargs))

    return as_method(method, call, Generator[Result, None, None])


class Client:
    """A client whose calls block. Threads may share one."""

    articles = _returning(_calls.articles)
    stream = _yielding(_calls.stream)
    book = _returning(_calls.book)
    extraction = _returning(_calls.extraction)
    revisions = _returning(_calls.revisions)
    revision = _returning(_calls.revision)
    snapshot = _returning(_calls.snapshot)

    def __init__(self, base_url: str = DEFAULT_URL, key: str | None = None) -> None:
        self._http = httpx.Client(**http_options(base_url, key))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def _run(self, items: Iterator[Step[Any] | T]) -> Generator[T, None, None]:
        http = self._http
        with ExitStack() as response:
            for item in items:
                if not isinstance(item, Step):
                    yield item
                    continue
                with item.keeping_errors(http.base_url):
                    match item:
                        case Send(method, path, request):
                            response.close()
                            item.answer = http.send(http.build_request(method, path, **request), stream=True)
                            response.callback(item.answer.close)
                            chunks = item.answer.iter_bytes()
                        case Read():
                            item.answer = next(chunks, b"")
                        case Sleep(seconds):
                            time.sleep(seconds)
