"""Any number of URLs, as batches that are followed until each URL has its answer."""

import json
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import httpx

from pagetext_client._results import Format, Result, read_result

_BATCH = 100
# Handed off together: enough to keep a server busy, and well within its queue.
_WINDOW = 2000
_MOST_RETRIES = 3


class PagetextError(Exception):
    """A whole request failed. `status` is None if the server gave no answer."""

    def __init__(self, message: str, code: str, status: int | None = None) -> None:
        super().__init__(message)
        self.code, self.status = code, status


class Client:
    def __init__(self, base_url: str = "http://127.0.0.1:8000", key: str | None = None) -> None:
        headers = {"Accept": "application/x-ndjson"} | ({"Authorization": f"Bearer {key.strip()}"} if key else {})
        self._http = httpx.Client(base_url=base_url.strip(), headers=headers, timeout=httpx.Timeout(90, connect=10))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def articles(
        self,
        urls: Iterable[str],
        *,
        formats: Sequence[Format] = ("html",),
        refresh: bool = False,
        wait: float | None = None,
    ) -> list[Result]:
        """One result for each URL, in order. With `wait`, what is not done in that many seconds is `pending`."""
        return sorted(self.stream(urls, formats=formats, refresh=refresh, wait=wait), key=lambda result: result.index)

    def stream(
        self,
        urls: Iterable[str],
        *,
        formats: Sequence[Format] = ("html",),
        refresh: bool = False,
        wait: float | None = None,
    ) -> Iterator[Result]:
        """The same results as `articles`, each as soon as it is ready."""
        if isinstance(urls, str) or isinstance(formats, str):
            raise TypeError("urls and formats are lists, even of one item")
        numbered = list(enumerate(urls))
        deadline = math.inf if wait is None else time.monotonic() + wait
        # A refresh must be followed without a gap, or asking again would start another fetch.
        size = _BATCH if refresh else _WINDOW
        for start in range(0, len(numbered), size):
            yield from self._follow(numbered[start : start + size], {"formats": formats, "refresh": refresh}, deadline)

    def _follow(self, todo: list[tuple[int, str]], options: dict[str, object], deadline: float) -> Iterator[Result]:
        hand_off, retries = len(todo) > _BATCH, 0
        while todo:
            again, pause = [], 0
            for start in range(0, len(todo), _BATCH):
                wait = 0 if hand_off else min(60, max(0, deadline - time.monotonic()))
                for result in self._batch(todo[start : start + _BATCH], options | {"wait": wait}, deadline):
                    busy = result.error and result.error.code == "unavailable" and retries < _MOST_RETRIES
                    delay = (result.error.retry_after or 1) if busy and result.error else 0
                    if (busy or result.status == "pending") and time.monotonic() + delay < deadline:
                        again.append((result.index, result.url))
                        pause = max(pause, delay)
                    else:
                        yield result
            time.sleep(pause)
            todo, hand_off, retries = again, False, retries + bool(pause)

    def _batch(self, batch: list[tuple[int, str]], options: dict[str, object], deadline: float) -> Iterator[Result]:
        body, retries = {"urls": [url for _, url in batch], **options}, 0
        while True:
            try:
                with self._http.stream("POST", "1.0/articles", json=body) as response:
                    if response.status_code == 200:
                        yield from _results(response, batch)
                        return
                    response.read()
            except httpx.TransportError as error:
                raise PagetextError(f"{self._http.base_url} gave no answer: {error!r}", "no_answer") from error
            header = response.headers.get("Retry-After", "")
            pause = int(header) if header.isdecimal() else 1
            retries += response.status_code != 429
            if response.status_code not in (429, 503) or retries > _MOST_RETRIES or time.monotonic() + pause > deadline:
                raise _refusal(response)
            time.sleep(pause)


def _results(response: httpx.Response, batch: list[tuple[int, str]]) -> Iterator[Result]:
    if "ndjson" not in response.headers.get("Content-Type", ""):
        raise PagetextError(f"{response.url} does not answer as pagetext does.", "no_answer", 200)
    rest, count = b"", 0
    # httpx's own iter_lines also splits at U+2028, which an article may hold.
    for chunk in response.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for fields in map(json.loads, lines):
            count += 1
            yield read_result(fields, batch[fields["index"]][0])
    if count < len(batch):
        raise PagetextError("The answer broke off.", "no_answer", 200)


def _refusal(response: httpx.Response) -> PagetextError:
    try:
        error = response.json()["error"]
        return PagetextError(error["message"], error["code"], response.status_code)
    except (ValueError, LookupError, TypeError):
        return PagetextError(f"{response.url} answered {response.status_code}.", "no_answer", response.status_code)
