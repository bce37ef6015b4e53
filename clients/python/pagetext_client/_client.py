"""Any number of URLs, as batches that are followed until each URL has its answer."""

import json
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import httpx

from pagetext_client._results import Format, Pictures, Result, Snapshot, read_result

_BATCH = 100
# Handed off together: enough to keep a server busy, and well within its queue.
_WINDOW = 2000
_MOST_RETRIES = 3
# Leaves the server a minute of the read timeout to bind the book.
_BOOK_WAIT = 30
_EPUB = "application/epub+zip"
_CHECK = "Check the address, and that the server is running."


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
        pictures: Pictures = "original",
    ) -> list[Result]:
        """One result for each URL, in order. With `wait`, what is not done in that many seconds is `pending`."""
        results = self.stream(urls, formats=formats, refresh=refresh, wait=wait, pictures=pictures)
        return sorted(results, key=lambda result: result.index)

    def stream(
        self,
        urls: Iterable[str],
        *,
        formats: Sequence[Format] = ("html",),
        refresh: bool = False,
        wait: float | None = None,
        pictures: Pictures = "original",
    ) -> Iterator[Result]:
        """The same results as `articles`, each as soon as it is ready."""
        if isinstance(urls, str) or isinstance(formats, str):
            raise TypeError("urls and formats are lists, even of one item")
        numbered = list(enumerate(urls))
        deadline = math.inf if wait is None else time.monotonic() + wait
        # A refresh must be followed without a gap, or asking again would start another fetch.
        size = _BATCH if refresh else _WINDOW
        options: dict[str, object] = {"formats": formats, "refresh": refresh}
        if pictures != "original":  # An older server refuses an option that it does not know.
            options["pictures"] = pictures
        for start in range(0, len(numbered), size):
            yield from self._follow(numbered[start : start + size], options, deadline)

    def book(self, urls: Iterable[str], *, title: str | None = None, wait: float | None = None) -> bytes:
        """An EPUB of up to 100 articles, with their pictures. Its last chapter names the links that failed."""
        if isinstance(urls, str):
            raise TypeError("urls is a list, even of one item")
        asked = {"urls": list(urls)} | ({"title": title} if title else {})
        deadline = math.inf if wait is None else time.monotonic() + wait
        while True:
            body = asked | {"wait": min(_BOOK_WAIT, max(0, deadline - time.monotonic()))}
            with self._send("POST", "1.0/books", deadline, json=body, headers={"Accept": _EPUB}) as response:
                if response.status_code == 200 and _EPUB in response.headers.get("Content-Type", ""):
                    return response.read()
                if response.status_code != 202:
                    raise _refusal(response)
            if time.monotonic() + 1 > deadline:
                raise PagetextError("The book is not ready. The server goes on with it: ask again.", "pending", 202)
            time.sleep(1)

    def extraction(
        self, url: str, document: bytes | str, *, content_type: str = "", formats: Sequence[Format] = ("html",)
    ) -> Result:
        """The result for a document that you hold. `url` only resolves its links: nothing is fetched or stored."""
        if isinstance(formats, str):
            raise TypeError("formats is a list, even of one item")
        if isinstance(document, str):
            document, content_type = (
                document.encode(),
                f"{content_type.partition(';')[0] or 'text/html'}; charset=utf-8",
            )
        query, headers = {"url": url, "formats": ",".join(formats)}, {"Content-Type": content_type}
        with self._send(
            "POST", "1.0/extractions", math.inf, params=query, headers=headers, content=document
        ) as response:
            try:
                return read_result(json.loads(response.read()), 0)
            except (ValueError, TypeError):
                raise _refusal(response) from None

    def snapshot(self, url: str) -> Snapshot | None:
        """The bytes from which a stored article was extracted, if they are kept. The key must be an operator's."""
        with self._send("GET", "1.0/snapshots", math.inf, params={"url": url}) as response:
            if response.status_code == 200:
                return Snapshot(content_type=response.headers["Content-Type"], body=response.read())
            if (refusal := _refusal(response)).code == "not_found":
                return None
            raise refusal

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
        with self._send(
            "POST", "1.0/articles", deadline, json={"urls": [url for _, url in batch], **options}
        ) as response:
            if response.status_code != 200:
                raise _refusal(response)
            yield from _results(response, batch)

    @contextmanager
    def _send(self, method: str, path: str, deadline: float, **request: Any) -> Iterator[httpx.Response]:
        """The first response that is not worth another try."""
        retries = 0
        while True:
            try:
                with self._http.stream(method, path, **request) as response:
                    header = response.headers.get("Retry-After", "")
                    pause = int(header) if header.isdecimal() else 1
                    retries += response.status_code != 429
                    is_last = retries > _MOST_RETRIES or time.monotonic() + pause > deadline
                    if response.status_code not in (429, 503) or is_last:
                        yield response
                        return
            except httpx.TransportError as error:
                raise PagetextError(
                    f"{self._http.base_url} gave no answer: {error!r}. {_CHECK}", "no_answer"
                ) from error
            time.sleep(pause)


def _results(response: httpx.Response, batch: list[tuple[int, str]]) -> Iterator[Result]:
    if "ndjson" not in response.headers.get("Content-Type", ""):
        raise PagetextError(f"{response.url} does not answer as pagetext does. {_CHECK}", "no_answer", 200)
    rest, count = b"", 0
    # httpx's own iter_lines also splits at U+2028, which an article may hold.
    for chunk in response.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for fields in map(json.loads, lines):
            count += 1
            yield read_result(fields, batch[fields["index"]][0])
    if count < len(batch):
        raise PagetextError("The answer broke off. Ask again.", "no_answer", 200)


def _refusal(response: httpx.Response) -> PagetextError:
    try:
        answer = json.loads(response.read())
        if response.status_code == 422 and "results" in answer:
            reasons = (f"{result['url']}: {result['error']['message']}" for result in answer["results"])
            return PagetextError("\n".join(["No link gave an article.", *reasons]), "no_articles", 422)
        return PagetextError(answer["error"]["message"], answer["error"]["code"], response.status_code)
    except (ValueError, LookupError, TypeError):
        return PagetextError(
            f"{response.url} answered {response.status_code}. {_CHECK}", "no_answer", response.status_code
        )
