"""pagetext's own API."""

import re
from collections.abc import AsyncIterator, Iterable

from falcon.asgi import App, Request, Response

from pagetext_common.errors import Code, Failure
from pagetext_common.segments import Part, as_gzip, as_plain
from pagetext_frontend import results
from pagetext_frontend.batch import Articles, Batch
from pagetext_frontend.requests import ArticleQuery, BatchRequest, ExtractionQuery, from_json, from_query, read_body
from pagetext_frontend.results import Outcome, Pending

NDJSON = "application/x-ndjson"
_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))", re.IGNORECASE)
_STATUSES = {Code.UNAVAILABLE: 503, Code.INTERNAL: 500}


class Native:
    def __init__(self, articles: Articles, max_document_bytes: int) -> None:
        self._articles, self._max_document_bytes = articles, max_document_bytes

    def add_to(self, app: App[Request, Response]) -> None:
        app.add_route("/1.0/articles", self)
        app.add_route("/1.0/articles/{url:path}", self, suffix="in_path")
        app.add_route("/1.0/extractions", self, suffix="extraction")

    async def on_post(self, req: Request, resp: Response) -> None:
        asked = await from_json(BatchRequest, req)
        batch = self._articles.start(asked.urls, asked)
        if NDJSON in req.accept.lower():
            resp.content_type = NDJSON
            resp.set_header("X-Accel-Buffering", "no")
            resp.stream = _lines(asked.urls, batch)
        else:
            _send(req, resp, results.results(asked.urls, await batch.complete()))

    async def on_get(self, req: Request, resp: Response) -> None:
        await self.on_get_in_path(req, resp, "")

    async def on_get_in_path(self, req: Request, resp: Response, url: str) -> None:
        asked = from_query(ArticleQuery, req, url)
        _send_one(req, resp, asked.url, await self._articles.one(asked.url, asked))

    async def on_post_extraction(self, req: Request, resp: Response) -> None:
        asked = from_query(ExtractionQuery, req)
        body = await read_body(req, self._max_document_bytes)
        outcome = await self._articles.extract(asked.url, (req.content_type or "")[:200], body, asked.wanted)
        _send_one(req, resp, asked.url, outcome)


async def _lines(urls: list[str], batch: Batch) -> AsyncIterator[bytes]:
    async for indexes in batch.as_ready():
        yield as_plain(part for index in indexes for part in results.line(index, urls[index], batch.outcomes[index]))


def _send_one(req: Request, resp: Response, url: str, outcome: Outcome) -> None:
    if isinstance(outcome, Pending):
        resp.status = 202
    elif isinstance(outcome, Failure):
        resp.status = _STATUSES.get(outcome.code, 422)
        if outcome.retry_after:
            resp.set_header("Retry-After", str(outcome.retry_after))
    _send(req, resp, results.result(url, outcome))


def _send(req: Request, resp: Response, parts: Iterable[Part]) -> None:
    resp.append_header("Vary", "Accept-Encoding")
    if _GZIP.search(req.get_header("Accept-Encoding", default="")):
        resp.set_header("Content-Encoding", "gzip")
        resp.data = as_gzip(parts)
    else:
        resp.data = as_plain(parts)
