"""The retriever's HTTP face. Its cache headers tell the nginx in front what to keep."""

import logging
from collections.abc import AsyncIterator, Mapping
from typing import Any

import falcon
import orjson
from falcon.asgi import App, Request, Response

from pagetext_common import metrics
from pagetext_common.errors import PageError
from pagetext_common.exchange import MODE_HEADER, WAIT_HEADER, Ask, Mode, Reply, Status
from pagetext_common.logs import REQUEST_ID_HEADER, request_id
from pagetext_common.urls import normalise
from pagetext_retriever.document import Document
from pagetext_retriever.jobs.queue import Jobs
from pagetext_retriever.settings import RetrieverSettings

log = logging.getLogger(__name__)

# A copy may be served stale for as long as it is kept. A failure never is.
_SERVE_STALE = f", stale-while-revalidate={10 * 365 * 24 * 3600}"


def create_app(settings: RetrieverSettings, jobs: Jobs, programs: Mapping[str, str]) -> App[Request, Response]:
    """`programs` are the metrics sockets of this host."""
    app = App()
    routes = _Routes(settings, jobs, programs)
    app.add_route("/1.0/articles", routes, suffix="article")
    app.add_route("/1.0/articles/{url:path}", routes, suffix="article")
    app.add_route("/1.0/extractions", routes, suffix="extraction")
    app.add_route("/1.0/queue", routes, suffix="queue")
    app.add_route("/healthz", routes, suffix="health")
    app.add_route("/readyz", routes, suffix="health")
    app.add_route("/1.0/policy", routes, suffix="policy")
    app.add_route("/metrics", routes, suffix="metrics")
    app.add_middleware(routes)
    app.add_error_handler(Exception, _fault)
    return app


class _Routes:
    def __init__(self, settings: RetrieverSettings, jobs: Jobs, programs: Mapping[str, str]) -> None:
        self._settings, self._jobs, self._programs = settings, jobs, programs

    async def process_request(self, req: Request, resp: Response) -> None:
        request_id.set(req.get_header(REQUEST_ID_HEADER, default="")[:64])

    async def on_get_article(self, req: Request, resp: Response, url: str = "") -> None:
        try:
            key = normalise(url or req.get_param("url", default=""), self._settings.max_url_bytes)
            wait, mode = float(req.get_header(WAIT_HEADER, default="20")), req.get_header(MODE_HEADER, default="usual")
            ask = Ask(key, wait, Mode(mode), req.get_header("If-None-Match"))
        except PageError as error:
            _send(resp, Reply(Status.FAILURE, error.failure.to_json()))
        except ValueError as error:
            raise falcon.HTTPBadRequest(description=str(error)) from None
        else:
            _send(resp, await self._jobs.answer(ask))

    async def on_post_extraction(self, req: Request, resp: Response) -> None:
        url, content_type = req.get_param("url", required=True), req.get_param("type", default="")
        _send(resp, await self._jobs.extract(Document(url, content_type, await req.stream.read())))

    async def on_get_queue(self, _req: Request, resp: Response) -> None:
        resp.data = orjson.dumps(self._jobs.statuses())

    async def on_get_policy(self, _req: Request, resp: Response) -> None:
        resp.data = orjson.dumps({"deny_hosts": list(self._settings.deny_hosts)})

    async def on_get_metrics(self, _req: Request, resp: Response) -> None:
        resp.content_type, resp.data = metrics.MEDIA_TYPE, await metrics.scrape(self._programs)

    async def on_get_health(self, _req: Request, resp: Response) -> None:
        resp.data = b'{"status":"ok"}'


async def _fault(_req: Request, _resp: Response | None, error: Exception, *_: Any, **__: Any) -> None:
    """falcon's own handler would log the URL."""
    log.error("a request met a fault in pagetext", exc_info=error)
    raise falcon.HTTPInternalServerError


def _send(resp: Response, reply: Reply) -> None:
    resp.status = reply.status.value
    lifetime = f"max-age={reply.max_age}" + (_SERVE_STALE if reply.etag else "")
    resp.set_header("Cache-Control", lifetime if reply.max_age else "no-store")
    if reply.etag:
        resp.set_header("ETag", reply.etag)
    if reply.status is Status.ARTICLE:
        resp.content_type = "application/octet-stream"
    if reply.max_age and reply.body:
        # With a stored Content-Length, a cache file that was cut short would leave its reader waiting for the rest.
        resp.stream = _once(reply.body)
    else:
        resp.data = reply.body


async def _once(body: bytes) -> AsyncIterator[bytes]:
    yield body
