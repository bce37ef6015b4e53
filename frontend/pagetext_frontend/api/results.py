"""Outcomes as the JSON of the native API."""

from functools import lru_cache

import orjson

from pagetext_common.errors import Failure
from pagetext_common.exchange import CacheName
from pagetext_common.segments import Part, Segment
from pagetext_frontend.model.outcomes import RECENT_URLS, USUAL_URL, Found, Outcome, RememberedFailure


def result(url: str, outcome: Outcome, before: bytes = b"{", after: bytes = b"}") -> tuple[Part, ...]:
    head = b'%b"url":%b,"status":' % (before, orjson.dumps(url))
    if isinstance(outcome, Found):
        return b'%b"ok","cache":"%b","article":' % (head, outcome.cache.encode()), outcome.article, after
    if isinstance(outcome, Failure):
        cache = b"retriever" if isinstance(outcome, RememberedFailure) else b"miss"
        return (b'%b"error","cache":"%b","error":%b%b' % (head, cache, outcome.to_json(), after),)
    last_error = b',"last_error":' + outcome.last_error.to_json() if outcome.last_error else b""
    return (b'%b"pending"%b%b' % (head, last_error, after),)


def results(urls: list[str], outcomes: list[Outcome]) -> list[Part]:
    parts = [*result(urls[0], outcomes[0], b'{"results":[{', b"")]
    for url, outcome in zip(urls[1:], outcomes[1:], strict=True):
        if type(outcome) is Found and len(url) < USUAL_URL:
            parts += _opening(url, outcome.cache), outcome.article
        else:
            parts += result(url, outcome, b"},{", b"")
    parts.append(b"}]}")
    return parts


@lru_cache(maxsize=RECENT_URLS)
def _opening(url: str, cache: CacheName) -> Part:
    return result(url, Found(cache, Segment(b"", 0, 0), b""), b"},{")[0]


def line(index: int, url: str, outcome: Outcome) -> tuple[Part, ...]:
    return result(url, outcome, b'{"index":%d,' % index, b"}\n")
