"""Any number of URLs, as batches that are followed until each URL has its answer."""

import json
import math
import time
from collections.abc import Iterator
from typing import Any

import httpx

from pagetext_client._callbacks import Callback
from pagetext_client._errors import CHECK, PagetextError
from pagetext_client._requests import read_body, refusal, send
from pagetext_client._results import Result, read_result
from pagetext_client._retries import Link, next_ask
from pagetext_client._steps import Read, Sleep, Step, Stream

BATCH = 100
# Handed off together: enough to keep a server busy, and well within its queue.
_WINDOW = 2000
_LONGEST_WAIT = 60

_Answers = Iterator[Step[Any] | tuple[Link, Result]]


def follow(later: list[Link], options: dict[str, object], wait: float | None, callback: Callback | None) -> Stream:
    """Takes the links a window at a time. Those that wait for a retry do not hold up the next window."""
    deadline = math.inf if wait is None else time.monotonic() + wait
    only_hands_off = bool(callback) and wait is None
    # A refresh must be followed without a gap, or asking again would start another fetch.
    size = BATCH if options["refresh"] else _WINDOW
    links: list[Link] = []
    while links or later:
        ask_at = next_ask(links) if links else math.inf
        is_new = bool(later) and ask_at > time.monotonic() and not any(link.is_unavailable for link in links)
        if is_new:
            due, later = later[:size], later[size:]
            links += due
        else:
            yield from Sleep(max(0, ask_at - time.monotonic()))
            now = max(ask_at, time.monotonic())
            due = sorted((link for link in links if link.due <= now), key=lambda link: link.due)[:size]
        done = set()
        for start in range(0, len(due), BATCH):
            left = 0 if only_hands_off else max(0, deadline - time.monotonic())
            seconds = 0 if is_new and len(due) > BATCH else min(_LONGEST_WAIT, left)
            # Only the last ask takes the callback, so that it reports just what the caller sees as pending.
            is_last = seconds == left
            asked = options | {"wait": seconds} | ({"callback": callback} if callback and is_last else {})
            for item in _answers(due[start : start + BATCH], asked, deadline):
                if isinstance(item, Step):
                    yield item
                    continue
                link, result = item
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


def _answers(batch: list[Link], options: dict[str, object], deadline: float) -> _Answers:
    response = yield from send("POST", "1.0/articles", deadline, json={"urls": [link.url for link in batch], **options})
    if response.status_code == 200:
        yield from _results(response, batch)
        return
    body = yield from read_body()
    if response.status_code != 429 or not all(link.failed for link in batch):
        raise refusal(response, body)
    # The key's rate allows no retry in time, so the last errors stand.
    yield from ((link, link.failed) for link in batch if link.failed)


def _results(response: httpx.Response, batch: list[Link]) -> _Answers:
    if "ndjson" not in response.headers.get("Content-Type", ""):
        raise PagetextError(f"{response.url} does not answer as pagetext does. {CHECK}", "no_answer", 200)
    rest, count = b"", 0
    # httpx's own iter_lines also splits at U+2028, which an article may hold.
    while chunk := (yield from Read()):
        *lines, rest = (rest + chunk).split(b"\n")
        for fields in map(json.loads, lines):
            count += 1
            link = batch[fields["index"]]
            yield link, read_result(fields, link.index)
    if count < len(batch):
        raise PagetextError("The answer broke off. Ask again.", "no_answer", 200)
