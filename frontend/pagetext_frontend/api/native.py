"""pagetext's own API."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import TypeVar, cast

import orjson
from falcon import MEDIA_JSON
from falcon.asgi import Request, Response
from falcon.util.mediatypes import quality

from pagetext_common.errors import Code, Failure
from pagetext_common.front_matter import with_front_matter
from pagetext_common.guard import may_name
from pagetext_common.listing import PageFlag, with_flags
from pagetext_common.segments import Part, as_plain
from pagetext_common.urls import host_of
from pagetext_frontend.access.authentication import Authenticator, bearer
from pagetext_frontend.api import results
from pagetext_frontend.api.bodies import read_body
from pagetext_frontend.api.pictures import base_of
from pagetext_frontend.api.requests import (
    ArticleQuery,
    BatchRequest,
    ExtractionQuery,
    OneArticleOptions,
    PageQuery,
    from_json,
    from_query,
)
from pagetext_frontend.api.routes import Route
from pagetext_frontend.api.sending import send, stream
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.lookup.batch import Batch
from pagetext_frontend.lookup.revisions import Revisions
from pagetext_frontend.model import schemas
from pagetext_frontend.model.options import PictureSource
from pagetext_frontend.model.outcomes import Found, Outcome, Pending
from pagetext_frontend.model.refusals import Refusal
from pagetext_frontend.pictures.stored import Rewritten, StoredPictures
from pagetext_frontend.settings import FrontendSettings

Q = TypeVar("Q", ArticleQuery, ExtractionQuery)
Finish = Callable[[list[str], list[Outcome]], Awaitable[list[Outcome]]]
"""Takes URLs and their outcomes, and returns the outcomes to send."""

NDJSON, MARKDOWN = "application/x-ndjson", "text/markdown"
_STATUSES = {Code.UNAVAILABLE: 503, Code.INTERNAL: 500}


class Native:
    def __init__(
        self,
        settings: FrontendSettings,
        access: Authenticator,
        articles: Articles,
        revisions: Revisions,
        pictures: StoredPictures,
    ) -> None:
        self._settings, self._access, self._articles, self._pictures = settings, access, articles, pictures
        self._revisions = revisions

    def routes(self) -> list[Route]:
        one = {200: {MEDIA_JSON: schemas.Result, MARKDOWN: str}, **dict.fromkeys((202, 422, 500, 503), schemas.Result)}
        many = {200: {MEDIA_JSON: schemas.Results, NDJSON: schemas.Result}}
        return [
            Route("POST", "/1.0/articles", self.batch, many, body=BatchRequest),
            Route("GET", "/1.0/articles", self.article, one, query=ArticleQuery),
            Route("GET", "/1.0/articles/{url:path}", self.article, one, query=OneArticleOptions),
            Route("GET", "/1.0/revisions", self.revisions, {200: schemas.Revisions}, query=PageQuery),
            Route("POST", "/1.0/extractions", self.extraction, one, query=ExtractionQuery, body=bytes),
        ]

    async def batch(self, req: Request, resp: Response) -> None:
        """One result for each URL, in order. As NDJSON, each comes with its index as soon as it is ready."""
        client = self._access.admit(req, bearer(req))
        asked = await from_json(BatchRequest, req)
        if asked.callback and not may_name(host := host_of(asked.callback.url), self._settings.callback_networks):
            hint = "Ask the operator to allow its network with PAGETEXT_CALLBACK_NETWORKS."
            raise Refusal(400, f"callback.url: {host} is not a public address. {hint}")
        finish = self._finish(req, asked.pictures, asked.refresh)
        by_operator = asked.refresh and self._access.is_operator(req, client)
        batch = self._articles.start(asked.urls, asked, asked.callback, by_operator)
        if NDJSON in req.accept.lower():
            resp.content_type = NDJSON
            resp.set_header("X-Accel-Buffering", "no")
            stream(req, resp, _lines(asked.urls, batch, finish))
        else:
            send(req, resp, results.results(asked.urls, await finish(asked.urls, await batch.complete())))

    async def article(self, req: Request, resp: Response, url: str = "") -> None:
        """The result for one percent-encoded URL."""
        client = self._access.admit(req, bearer(req))
        asked = from_query(ArticleQuery, req, url)
        if asked.revision and asked.refresh:
            raise Refusal(400, "revision: a stored revision is never fetched again. Leave out revision or refresh.")
        asked, answer = _negotiated(req, resp, asked)
        finish = self._finish(req, asked.pictures, asked.refresh)
        if asked.revision:
            outcome: Outcome = await self._revisions.article(asked.url, asked.revision, asked.wanted)
        else:
            by_operator = asked.refresh and self._access.is_operator(req, client)
            outcome = await self._articles.one(asked.url, asked, by_operator)
        (outcome,) = await finish([asked.url], [outcome])
        answer(req, resp, asked.url, outcome)

    async def revisions(self, req: Request, resp: Response) -> None:
        """The stored revisions of a page, newest first. Nothing is fetched."""
        self._access.admit(req, bearer(req))
        found = await self._revisions.summaries(from_query(PageQuery, req).url)
        if isinstance(found, Failure):
            if found.code is Code.INVALID_URL:
                raise Refusal(400, f"url: {found.message}")
            headers = {"Retry-After": str(found.retry_after)} if found.retry_after else None
            raise Refusal(_STATUSES.get(found.code, 403), found.message, headers, found.code)
        listed = [{name: getattr(summary, name) for name in schemas.Revision.__annotations__} for summary in found]
        resp.data = orjson.dumps({"revisions": listed})

    async def extraction(self, req: Request, resp: Response) -> None:
        """The result for the document in the body. It is not stored, and only `pictures=stored` fetches anything."""
        client = self._access.admit(req, bearer(req))
        asked, answer = _negotiated(req, resp, from_query(ExtractionQuery, req))
        finish = self._finish(req, asked.pictures)
        body = await read_body(req, self._articles.max_document_bytes)
        outcome = await self._articles.extract(asked.url, (req.content_type or "")[:200], body, asked.wanted)
        # The URL is only a claim, so only an operator's document may show pictures from a private network.
        if asked.pictures == "stored" and isinstance(outcome, Found) and self._access.is_operator(req, client):
            outcome = outcome._replace(pictures=with_flags(outcome.pictures, PageFlag.PRIVATE))
        (outcome,) = await finish([asked.url], [outcome])
        answer(req, resp, asked.url, outcome)

    def _finish(self, req: Request, pictures: PictureSource, refresh: bool = False) -> Finish:
        if pictures == "original":
            return _unchanged
        base = base_of(req, self._settings) if pictures == "stored" else None

        async def finish(urls: list[str], outcomes: list[Outcome]) -> list[Outcome]:
            rewritten = await self._pictures.rewrite(urls, outcomes, base, refresh)
            return [each.found if type(each) is Rewritten else cast(Outcome, each) for each in rewritten]

        return finish


async def _unchanged(_urls: list[str], outcomes: list[Outcome]) -> list[Outcome]:
    return outcomes


async def _lines(urls: list[str], batch: Batch, finish: Finish) -> AsyncIterator[list[Part]]:
    async for indexes in batch.as_ready():
        ready = [urls[index] for index in indexes]
        outcomes = await finish(ready, [batch.outcomes[index] for index in indexes])
        yield [part for line in map(results.line, indexes, ready, outcomes) for part in line]


def _negotiated(req: Request, resp: Response, asked: Q) -> tuple[Q, Callable[[Request, Response, str, Outcome], None]]:
    """Markdown is given only to a client that names it, and does not prefer JSON."""
    resp.append_header("Vary", "Accept")
    accept = req.accept.lower()
    with suppress(ValueError):
        if MARKDOWN in accept and 0 < quality(MARKDOWN, accept) >= quality(MEDIA_JSON, accept):
            return asked.model_copy(update={"formats": ["markdown"]}), _send_markdown
    return asked, send_one


def _send_markdown(req: Request, resp: Response, url: str, outcome: Outcome) -> None:
    if isinstance(outcome, Found):
        resp.content_type = f"{MARKDOWN}; charset=utf-8"
        send(req, resp, [with_front_matter(orjson.loads(as_plain([outcome.article])), url.strip()).encode()])
    else:
        send_one(req, resp, url, outcome)


def send_one(req: Request, resp: Response, url: str, outcome: Outcome) -> None:
    if isinstance(outcome, Pending):
        resp.status = 202
    elif isinstance(outcome, Failure):
        resp.status = _STATUSES.get(outcome.code, 422)
        if outcome.retry_after:
            resp.set_header("Retry-After", str(outcome.retry_after))
    send(req, resp, results.result(url, outcome))
