"""What became of one URL, and that as JSON."""

from typing import NamedTuple

import orjson

from pagetext_common.errors import Failure
from pagetext_common.exchange import Tier
from pagetext_common.segments import Part, Segment


class Found(NamedTuple):
    tier: Tier
    article: Segment


class Pending(NamedTuple):
    last_error: Failure | None = None


Outcome = Found | Pending | Failure


def result(url: str, outcome: Outcome, before: bytes = b"{", after: bytes = b"}") -> tuple[Part, ...]:
    head = b'%b"url":%b,"status":' % (before, orjson.dumps(url))
    if isinstance(outcome, Found):
        return b'%b"ok","cache":"%b","article":' % (head, outcome.tier.encode()), outcome.article, after
    if isinstance(outcome, Failure):
        return (b'%b"error","error":%b%b' % (head, outcome.to_json(), after),)
    last_error = b',"last_error":' + outcome.last_error.to_json() if outcome.last_error else b""
    return (b'%b"pending"%b%b' % (head, last_error, after),)


def results(urls: list[str], outcomes: list[Outcome]) -> list[Part]:
    parts: list[Part] = []
    before = b'{"results":[{'
    for url, outcome in zip(urls, outcomes, strict=True):
        parts += result(url, outcome, before, b"")
        before = b"},{"
    return [*parts, b"}]}"]


def line(index: int, url: str, outcome: Outcome) -> tuple[Part, ...]:
    return result(url, outcome, b'{"index":%d,' % index, b"}\n")
