"""The calls of both clients. None does any I/O itself: see `_steps.py`."""

import json
import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal

from pagetext_client._batches import BATCH, follow
from pagetext_client._callbacks import Callback
from pagetext_client._errors import PagetextError
from pagetext_client._requests import read_body, refusal, send
from pagetext_client._results import Format, Pictures, Result, Revision, Snapshot, read_result, read_revisions
from pagetext_client._retries import Link
from pagetext_client._steps import Plan, Sleep, Stream, T

# Leaves the server a minute of the read timeout to bind the book.
_BOOK_WAIT = 30
# Of a book's time limit, this much or a quarter is kept for its pictures.
_PICTURE_SECONDS = 5
_EPUB = "application/epub+zip"


def articles(
    urls: Iterable[str],
    *,
    formats: Sequence[Format] = ("html",),
    refresh: bool = False,
    wait: float | None = None,
    pictures: Pictures = "original",
    callback: Callback | None = None,
) -> Plan[list[Result]]:
    """One result for each URL, in order. With `wait`, what is not done in that many seconds is `pending`.

    A `callback` is told when each `pending` URL is done. With one and no `wait`, the URLs are only handed off.
    """
    results = []
    for item in stream(urls, formats=formats, refresh=refresh, wait=wait, pictures=pictures, callback=callback):
        if isinstance(item, Result):
            results.append(item)
        else:
            yield item
    return sorted(results, key=lambda result: result.index)


def stream(
    urls: Iterable[str],
    *,
    formats: Sequence[Format] = ("html",),
    refresh: bool = False,
    wait: float | None = None,
    pictures: Pictures = "original",
    callback: Callback | None = None,
) -> Stream:
    """The same results as `articles`, each as soon as it is ready."""
    if isinstance(urls, str) or isinstance(formats, str):
        raise TypeError("urls and formats are lists, even of one item")
    options: dict[str, object] = {"formats": formats, "refresh": refresh}
    if pictures != "original":  # An older server refuses an option that it does not know.
        options["pictures"] = pictures
    yield from follow([Link(*each) for each in enumerate(urls)], options, wait, callback)


def book(
    urls: Iterable[str],
    *,
    title: str | None = None,
    wait: float | None = None,
    pictures: Literal["stored", "none"] = "stored",
) -> Plan[bytes]:
    """An EPUB of up to 100 articles, with their pictures. Its last chapter names the links that failed."""
    if isinstance(urls, str):
        raise TypeError("urls is a list, even of one item")
    urls = list(urls)
    asked = (
        {"urls": urls} | ({"title": title} if title else {}) | ({} if pictures == "stored" else {"pictures": pictures})
    )
    deadline = math.inf if wait is None else time.monotonic() + wait
    # The server binds a book without the links that it will retry, so those are followed first.
    if wait != 0 and len(urls) <= BATCH:
        with suppress(PagetextError):  # The book's own request tells of any refusal.
            yield from articles(urls, formats=[], wait=wait and wait - min(_PICTURE_SECONDS, wait / 4))
    while True:
        body = asked | {"wait": min(_BOOK_WAIT, max(0, deadline - time.monotonic()))}
        response = yield from send("POST", "1.0/books", deadline, json=body, headers={"Accept": _EPUB})
        answer = yield from read_body()
        if response.status_code == 200 and _EPUB in response.headers.get("Content-Type", ""):
            return answer
        if response.status_code != 202:
            raise refusal(response, answer)
        if time.monotonic() + 1 > deadline:
            raise PagetextError("The book is not ready. The server goes on with it: ask again.", "pending", 202)
        yield from Sleep(1)


def extraction(
    url: str,
    document: bytes | str,
    *,
    content_type: str = "",
    formats: Sequence[Format] = ("html",),
    pictures: Pictures = "original",
) -> Plan[Result]:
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
    return (yield from _parsed(read_result, "POST", "1.0/extractions", params=query, headers=headers, content=document))


def revisions(url: str) -> Plan[list[Revision]]:
    """The stored copies of a page, newest first. Nothing is fetched."""
    return (yield from _parsed(read_revisions, "GET", "1.0/revisions", params={"url": url}))


def revision(
    url: str, revision: str, *, formats: Sequence[Format] = ("html",), pictures: Pictures = "original"
) -> Plan[Result]:
    """The result for one stored copy of a page, or the error `not_found`. The page is not fetched."""
    if isinstance(formats, str):
        raise TypeError("formats is a list, even of one item")
    query = {"url": url, "revision": revision, "formats": ",".join(formats), "pictures": pictures}
    return (yield from _parsed(read_result, "GET", "1.0/articles", params=query))


def snapshot(url: str) -> Plan[Snapshot | None]:
    """The bytes from which a stored article was extracted, if they are kept. The key must be an operator's."""
    response = yield from send("GET", "1.0/snapshots", math.inf, params={"url": url})
    body = yield from read_body()
    if response.status_code == 200:
        return Snapshot(content_type=response.headers["Content-Type"], body=body)
    if (error := refusal(response, body)).code == "not_found":
        return None
    raise error


def _parsed(read: Callable[[Any], T], method: str, path: str, **request: Any) -> Plan[T]:
    response = yield from send(method, path, math.inf, **request)
    body = yield from read_body()
    try:
        return read(json.loads(body))
    except (ValueError, LookupError, TypeError):
        raise refusal(response, body) from None
