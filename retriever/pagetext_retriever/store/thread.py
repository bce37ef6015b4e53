"""The store's thread. It does what is asked in the order asked, with one slice of housekeeping between two rounds."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import groupby
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

# SQLite's oldest limit on a statement's values is 999.
_MOST_TOGETHER = 500
_IDLE_SECONDS, _RETRY_SECONDS = 1, 0.002

LATER = object()
"""As a result: the request waits for housekeeping, and is tried again after the next slice."""

Operation = Callable[[list[Any]], Sequence[object]]
"""Takes the items of the requests that come together, and gives a result, an exception or LATER for each."""


class _Request(NamedTuple):
    operation: Operation
    item: object
    result: asyncio.Future[Any]


class StoreThread:
    def __init__(self, housekeep: Callable[[], bool], take_notice: Callable[[], Callable[[], object] | None]) -> None:
        """`housekeep` says whether more is to do. `take_notice` gives what the loop must call before any result."""
        self._housekeep, self._take_notice = housekeep, take_notice
        self._thread = threading.Thread(target=self._run, name="store", daemon=True)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._unsent: list[_Request] = []
        self._queue: SimpleQueue[list[_Request]] = SimpleQueue()
        self._stop_error: Exception | None = None

    def ask(self, operation: Operation, item: object) -> asyncio.Future[Any]:
        is_first, self._loop = self._loop is None, asyncio.get_running_loop()
        if is_first:
            self._thread.start()
        if not self._unsent:
            self._loop.call_soon(self._send)
        self._unsent.append(request := _Request(operation, item, self._loop.create_future()))
        return request.result

    def stop(self, unfinished: Exception) -> None:
        """Does what was asked, but waits for no housekeeping: a request that would is given `unfinished`."""
        if self._thread.is_alive():
            self._send()
            self._stop_error = unfinished
            self._queue.put([])
            self._thread.join()

    def _send(self) -> None:
        unsent, self._unsent = self._unsent, []
        self._queue.put(unsent)

    def _run(self) -> None:
        waiting: list[_Request] = []
        busy = False
        while True:
            with suppress(Empty):
                waiting += self._queue.get(timeout=0 if busy else _RETRY_SECONDS if waiting else _IDLE_SECONDS)
            stop_error = self._stop_error
            while not self._queue.empty():
                waiting += self._queue.get()
            waiting = self._perform(waiting)
            if stop_error:
                self._deliver([(request, stop_error) for request in waiting])
                return
            busy = self._housekeep()
            self._deliver([])

    def _perform(self, requests: list[_Request]) -> list[_Request]:
        """Gives those that must wait."""
        later = []
        for start in range(0, len(requests), _MOST_TOGETHER):
            for operation, group in groupby(requests[start : start + _MOST_TOGETHER], lambda each: each.operation):
                together = list(group)
                results = list(zip(together, operation([request.item for request in together]), strict=True))
                later += [request for request, result in results if result is LATER]
                self._deliver([(request, result) for request, result in results if result is not LATER])
        return later

    def _deliver(self, results: list[tuple[_Request, object]]) -> None:
        notice = self._take_notice()
        with suppress(RuntimeError):  # The loop has ended.
            if self._loop and notice:
                self._loop.call_soon_threadsafe(notice)
            if self._loop and results:
                self._loop.call_soon_threadsafe(_resolve, results)


def _resolve(results: list[tuple[_Request, object]]) -> None:
    for request, result in results:
        if request.result.cancelled():
            continue
        if isinstance(result, Exception):
            request.result.set_exception(result)
            request.result.exception()  # Marks it as retrieved: the fault is logged already.
        else:
            request.result.set_result(result)
