"""Any number of URLs, as batches that are followed until each URL has its answer."""

import json
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal, Self

import httpx

from pagetext_client._callbacks import Callback
from pagetext_client._errors import PagetextError
from pagetext_client._results import Format, Pictures, Result, Revision, Snapshot, read_result, read_revisions
from pagetext_client._retries import MOST_RETRIES, Link, next_ask

_BATCH = 100
# Handed off together: enough to keep a server busy, and well within its queue.
_WINDOW = 2000
# Leaves the server a minute of the read timeout to bind the book.
_BOOK_WAIT = 30
_LONGEST_WAIT = 60
# Of a book's time limit, this much or a quarter is kept for its pictures.
_PICTURE_SECONDS = 5
_EPUB = "application/epub+zip"
_CHECK = "Check the address, and that the server is running."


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
        callback: Callback | None = None,
    ) -> list[Result]:
        """One result for each URL, in order. With `wait`, what is not done in that many seconds is `pending`.

        A `callback` is told when each `pending` URL is done. With one and no `wait`, the URLs are only handed off.
        """
        results = self.stream(urls, formats=formats, refresh=refresh, wait=wait, pictures=pictures, callback=callback)
        return sorted(results, key=lambda result: result.index)

    def stream(
        self,
        urls: Iterable[str],
        *,
        formats: Sequence[Format] = ("html",),
        refresh: bool = False,
        wait: float | None = None,
        pictures: Pictures = "original",
        callback: Callback | None = None,
    ) -> Iterator[Result]:
        """The same results as `articles`, each as soon as it is ready."""
        if isinstance(urls, str) or isinstance(formats, str):
            raise TypeError("urls and formats are lists, even of one item")
        options: dict[str, object] = {"formats": formats, "refresh": refresh}
        if pictures != "original":  # An older server refuses an option that it does not know.
            options["pictures"] = pictures
        yield from self._follow([Link(*each) for each in enumerate(urls)], options, wait, callback)

    def book(
        self,
        urls: Iterable[str],
        *,
        title: str | None = None,
        wait: float | None = None,
        pictures: Literal["stored", "none"] = "stored",
    ) -> bytes:
        """An EPUB of up to 100 articles, with their pictures. Its last chapter names the links that failed."""
        if isinstance(urls, str):
            raise TypeError("urls is a list, even of one item")
        urls = list(urls)
        asked = (
            {"urls": urls}
            | ({"title": title} if title else {})
            | ({} if pictures == "stored" else {"pictures": pictures})
        )
        deadline = math.inf if wait is None else time.monotonic() + wait
        # The server binds a book without the links that it will retry, so those are followed first.
        if wait != 0 and len(urls) <= _BATCH:
            with suppress(PagetextError):  # The book's own request tells of any refusal.
                self.articles(urls, formats=[], wait=wait and wait - min(_PICTURE_SECONDS, wait / 4))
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
        self,
        url: str,
        document: bytes | str,
        *,
        content_type: str = "",
        formats: Sequence[Format] = ("html",),
        pictures: Pictures = "original",
    ) -> Result:
        """The result for a document that you hold. `url` resolves its links. Only its pictures can be stored."""
        if isinstance(formats, str):
            raise TypeError("formats is a list, even of one item")
        if isinstance(document, str):
            document, content_type = (
                document.encode(),
                f"{content_type.partition(';')[0] or 'text/html'}; charset=utf-8",
            )
        query, headers = {"url": url, "formats": ",".join(formats)}, {"Content-Type": content_type}
        if pictures != "original":
            query["pictures"] = pictures
        return self._result("POST", "1.0/extractions", params=query, headers=headers, content=document)

    def revisions(self, url: str) -> list[Revision]:
        """The stored copies of a page, newest first. Nothing is fetched."""
        with self._send("GET", "1.0/revisions", math.inf, params={"url": url}) as response:
            try:
                return read_revisions(json.loads(response.read()))
            except (ValueError, LookupError, TypeError):
                raise _refusal(response) from None

    def revision(
        self, url: str, revision: str, *, formats: Sequence[Format] = ("html",), pictures: Pictures = "original"
    ) -> Result:
        """The result for one stored copy of a page, or the error `not_found`. The page is not fetched."""
        if isinstance(formats, str):
            raise TypeError("formats is a list, even of one item")
        query = {"url": url, "revision": revision, "formats": ",".join(formats), "pictures": pictures}
        return self._result("GET", "1.0/articles", params=query)

    def snapshot(self, url: str) -> Snapshot | None:
        """The bytes from which a stored article was extracted, if they are kept. The key must be an operator's."""
        with self._send("GET", "1.0/snapshots", math.inf, params={"url": url}) as response:
            if response.status_code == 200:
                return Snapshot(content_type=response.headers["Content-Type"], body=response.read())
            if (refusal := _refusal(response)).code == "not_found":
                return None
            raise refusal

    def _result(self, method: str, path: str, **request: Any) -> Result:
        with self._send(method, path, math.inf, **request) as response:
            try:
                return read_result(json.loads(response.read()), 0)
            except (ValueError, TypeError):
                raise _refusal(response) from None

    def _follow(
        self, later: list[Link], options: dict[str, object], wait: float | None, callback: Callback | None
    ) -> Iterator[Result]:
        """Takes the links a window at a time. Those that wait for a retry do not hold up the next window."""
        deadline = math.inf if wait is None else time.monotonic() + wait
        only_hands_off = bool(callback) and wait is None
        # A refresh must be followed without a gap, or asking again would start another fetch.
        size = _BATCH if options["refresh"] else _WINDOW
        links: list[Link] = []
        while links or later:
            ask_at = next_ask(links) if links else math.inf
            is_new = bool(later) and ask_at > time.monotonic() and not any(link.is_unavailable for link in links)
            if is_new:
                due, later = later[:size], later[size:]
                links += due
            else:
                time.sleep(max(0, ask_at - time.monotonic()))
                now = max(ask_at, time.monotonic())
                due = sorted((link for link in links if link.due <= now), key=lambda link: link.due)[:size]
            done = set()
            for start in range(0, len(due), _BATCH):
                left = 0 if only_hands_off else max(0, deadline - time.monotonic())
                seconds = 0 if is_new and len(due) > _BATCH else min(_LONGEST_WAIT, left)
                # Only the last ask takes the callback, so that it reports just what the caller sees as pending.
                is_last = seconds == left
                asked = options | {"wait": seconds} | ({"callback": callback} if callback and is_last else {})
                for link, result in self._answers(due[start : start + _BATCH], asked, deadline):
                    if result.status == "pending" and not is_last:
                        link.note_pending()
                        continue
                    may_retry = not only_hands_off or (result.error and result.error.code == "unavailable")
                    if may_retry and result is not link.failed and link.plan_retry(result, deadline):
                        continue
                    done.add(link)
                    is_cut_short = result.status == "pending" and not callback and not link.is_unavailable
                    yield (link.failed or result) if is_cut_short else result
            links = [link for link in links if link not in done]

    def _answers(self, batch: list[Link], options: dict[str, object], deadline: float) -> Iterator[tuple[Link, Result]]:
        body = {"urls": [link.url for link in batch], **options}
        with self._send("POST", "1.0/articles", deadline, json=body) as response:
            if response.status_code == 200:
                yield from _results(response, batch)
            elif response.status_code == 429 and all(link.failed for link in batch):
                # The key's rate allows no retry in time, so the last errors stand.
                yield from ((link, link.failed) for link in batch if link.failed)
            else:
                raise _refusal(response)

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
                    is_last = retries > MOST_RETRIES or time.monotonic() + pause > deadline
                    if response.status_code not in (429, 503) or is_last:
                        yield response
                        return
            except httpx.TransportError as error:
                raise PagetextError(
                    f"{self._http.base_url} gave no answer: {error!r}. {_CHECK}", "no_answer"
                ) from error
            time.sleep(pause)


def _results(response: httpx.Response, batch: list[Link]) -> Iterator[tuple[Link, Result]]:
    if "ndjson" not in response.headers.get("Content-Type", ""):
        raise PagetextError(f"{response.url} does not answer as pagetext does. {_CHECK}", "no_answer", 200)
    rest, count = b"", 0
    # httpx's own iter_lines also splits at U+2028, which an article may hold.
    for chunk in response.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for fields in map(json.loads, lines):
            count += 1
            link = batch[fields["index"]]
            yield link, read_result(fields, link.index)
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
