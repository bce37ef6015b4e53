"""The retriever's HTTP API. Its Cache-Control tells the nginx in front which answers it may repeat."""

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from typing import Any

import falcon
import orjson
from falcon.asgi import App, Request, Response

from pagetext_common import metrics
from pagetext_common.async_spool import AsyncSpool
from pagetext_common.errors import PageError
from pagetext_common.exchange import (
    CACHE_HEADER,
    CACHE_WORDS,
    CLIENT_HEADER,
    DOUBTFUL_HEADER,
    EDITED_HEADER,
    MODE_HEADER,
    PROVISIONAL_HEADER,
    SEVERAL_CLIENTS_HEADER,
    WAIT_HEADER,
    Ask,
    Mode,
    Purge,
    Reply,
    Shown,
    Status,
    Subscription,
    Unreachable,
    client_name,
    has_several_clients,
    join_entries,
    split_groups,
)
from pagetext_common.logs import REQUEST_ID_HEADER, request_id
from pagetext_common.remote import quote_key
from pagetext_common.urls import address_of, digest, normalise
from pagetext_retriever.model.kinds import kind_of_key
from pagetext_retriever.nginx_cache import LONGEST_SECONDS, NginxCache
from pagetext_retriever.service import LocalRetriever
from pagetext_retriever.settings import RetrieverSettings

log = logging.getLogger(__name__)


def create_app(
    settings: RetrieverSettings, retriever: LocalRetriever, nginx: NginxCache, programs: Mapping[str, str]
) -> App[Request, Response]:
    """`programs` are the metrics sockets of this host."""
    app = App()
    routes = _Routes(settings, retriever, nginx, programs)
    app.add_route("/1.0/articles", routes, suffix="article")
    app.add_route("/1.0/articles/{url:path}", routes, suffix="article")
    app.add_route("/1.0/callbacks", routes, suffix="callbacks")
    app.add_route("/1.0/claims", routes, suffix="claims")
    app.add_route("/1.0/pictures", routes, suffix="pictures")
    app.add_route("/1.0/pieces", routes, suffix="piece")
    app.add_route("/1.0/wanted", routes, suffix="wanted")
    app.add_route("/1.0/taken", routes, suffix="taken")
    app.add_route("/1.0/retries", routes, suffix="retries")
    app.add_route("/1.0/modified", routes, suffix="modified")
    app.add_route("/1.0/stored", routes, suffix="stored")
    app.add_route("/1.0/revisions", routes, suffix="revisions")
    app.add_route("/1.0/revision", routes, suffix="revision")
    app.add_route("/1.0/choices", routes, suffix="choices")
    app.add_route("/1.0/extractions", routes, suffix="extraction")
    app.add_route("/1.0/snapshots", routes, suffix="snapshot")
    app.add_route("/1.0/queue", routes, suffix="queue")
    app.add_route("/healthz", routes, suffix="health")
    app.add_route("/readyz", routes, suffix="health")
    app.add_route("/1.0/policy", routes, suffix="policy")
    app.add_route("/metrics", routes, suffix="metrics")
    app.add_middleware([routes, retriever])
    app.add_error_handler(Exception, _fault)
    return app


class _Routes:
    def __init__(
        self, settings: RetrieverSettings, retriever: LocalRetriever, nginx: NginxCache, programs: Mapping[str, str]
    ) -> None:
        self._settings, self._retriever, self._nginx, self._programs = settings, retriever, nginx, programs

    async def process_request(self, req: Request, resp: Response) -> None:
        request_id.set(req.get_header(REQUEST_ID_HEADER, default="")[:64])
        client_name.set(req.get_header(CLIENT_HEADER, default=""))
        has_several_clients.set(req.get_header(SEVERAL_CLIENTS_HEADER) == "1")

    async def on_get_article(self, req: Request, resp: Response, url: str = "") -> None:
        await self._answer(req, resp, url)

    async def on_post_callbacks(self, req: Request, resp: Response) -> None:
        """An ask with a callback."""
        await self._answer(req, resp, "", Subscription(**orjson.loads(await req.stream.read())))

    async def _answer(self, req: Request, resp: Response, url: str, subscription: Subscription | None = None) -> None:
        try:
            key = self._key(url or req.get_param("url", default=""))
            wait, mode = float(req.get_header(WAIT_HEADER, default="20")), req.get_header(MODE_HEADER, default="usual")
            ask = Ask(key, wait, Mode(mode), float(req.get_header(EDITED_HEADER, default="0")), subscription)
        except PageError as error:
            _send(resp, Reply(Status.FAILURE, error.failure.to_json()))
            return
        except ValueError as error:
            raise falcon.HTTPBadRequest(description=str(error)) from None
        if ask.mode is Mode.DIRECT:
            self._nginx.forget([digest(key)])
        reply = await self._retriever.article(ask)
        # nginx must cache only under the canonical key, or a purge could not find the file. A refresh's reply is never
        # cached: it may not be the current copy, and a fault of the cache must not lose it.
        storable = ask.mode is Mode.USUAL and not (url or subscription) and req.query_string == f"url={quote_key(key)}"
        _send(resp, reply, stored=storable and reply.max_age > 0 and self._nginx.admit(key, len(reply.body)))

    async def on_delete_article(self, req: Request, resp: Response) -> None:
        purge = Purge(*(req.get_param(name, default="") for name in ("url", "host", "token")))
        try:
            counts = await self._retriever.purge(purge)
            resp.data = orjson.dumps({"purged": counts.pages, "objects": counts.objects})
        except Unreachable as error:
            resp.data = orjson.dumps({"error": str(error)})

    async def on_post_claims(self, req: Request, resp: Response) -> None:
        urls = (await req.stream.read()).decode().split()
        try:
            resp.data = orjson.dumps(await self._retriever.hand_off(list(map(self._key, urls))))
        except PageError:  # The frontend then asks for each, and is told which.
            resp.data = orjson.dumps([False] * len(urls))

    async def on_post_pictures(self, req: Request, resp: Response) -> None:
        page, keys = orjson.loads(await req.stream.read())
        refused = await self._retriever.hand_off_pictures(Shown(**page), keys)
        resp.data = orjson.dumps({key: failure.to_fields() for key, failure in refused.items()})

    async def on_get_piece(self, req: Request, resp: Response) -> None:
        key, revision = req.get_param("url", required=True), req.get_param("revision", required=True)
        piece = await self._retriever.picture_piece(key, revision, req.get_param_as_int("left", required=True))
        resp.content_type, resp.data = "application/octet-stream", piece or b""

    async def on_post_wanted(self, req: Request, resp: Response) -> None:
        resp.data = orjson.dumps(await self._retriever.want_pictures((await req.stream.read()).decode().split()))

    async def on_post_taken(self, req: Request, resp: Response) -> None:
        pages = await self._retriever.take_wanted((await req.stream.read()).decode().split())
        resp.data = orjson.dumps(list(map(tuple, pages)))

    async def on_post_retries(self, req: Request, _resp: Response) -> None:
        with suppress(PageError):
            await self._retriever.retry(list(map(self._key, (await req.stream.read()).decode().split())))

    async def on_post_modified(self, req: Request, resp: Response) -> None:
        subscription, _, etag = (await req.stream.read()).decode().partition(" ")
        resp.data = orjson.dumps(await self._retriever.modified_at(subscription, etag))

    async def on_post_stored(self, req: Request, resp: Response) -> None:
        entries = await self._retriever.stored((await req.stream.read()).decode().split())
        resp.content_type, resp.data = "application/octet-stream", join_entries(entries)

    async def on_get_revisions(self, req: Request, resp: Response) -> None:
        try:
            resp.data = orjson.dumps(await self._retriever.revisions(req.get_param("url", required=True)))
        except PageError as error:
            _send(resp, Reply(Status.FAILURE, error.failure.to_json()))

    async def on_get_revision(self, req: Request, resp: Response) -> None:
        url, revision = req.get_param("url", required=True), req.get_param("revision", required=True)
        try:
            _send(resp, Reply(Status.ARTICLE, await self._retriever.revision(url, revision) or b""))
        except PageError as error:
            _send(resp, Reply(Status.FAILURE, error.failure.to_json()))

    async def on_post_choices(self, req: Request, resp: Response) -> None:
        resp.data = orjson.dumps(await self._retriever.choose(split_groups(await req.stream.read())))

    async def on_post_extraction(self, req: Request, resp: Response) -> None:
        url, content_type = req.get_param("url", required=True), req.get_param("type", default="")
        body = AsyncSpool()
        try:
            async for chunk in req.stream:
                await body.append(chunk)
        except PageError as error:
            _send(resp, Reply(Status.FAILURE, error.failure.to_json()))
        else:
            _send(resp, await self._retriever.extraction(url, content_type, body))

    async def on_get_snapshot(self, req: Request, resp: Response) -> None:
        saved = await self._retriever.snapshot(req.get_param("url", required=True))
        resp.content_type, resp.data = "application/octet-stream", saved.to_bytes() if saved else b""

    async def on_get_queue(self, _req: Request, resp: Response) -> None:
        resp.data = orjson.dumps(await self._retriever.jobs())

    async def on_get_policy(self, _req: Request, resp: Response) -> None:
        policy = await self._retriever.probe()
        resp.data = orjson.dumps(policy._asdict() | {"deny_hosts": list(policy.deny_hosts)})

    async def on_get_metrics(self, _req: Request, resp: Response) -> None:
        resp.content_type, resp.data = metrics.MEDIA_TYPE, await metrics.scrape(self._programs)

    async def on_get_health(self, _req: Request, resp: Response) -> None:
        resp.data = b'{"status":"ok"}'

    on_head_health = on_get_health

    def _key(self, url: str) -> str:
        prefix = "" if kind_of_key(url).is_article else url.removesuffix(address_of(url))
        return prefix + normalise(url.removeprefix(prefix), self._settings.max_url_bytes)


async def _fault(_req: Request, _resp: Response | None, error: Exception, *_: Any, **__: Any) -> None:
    """falcon's own handler would log the URL."""
    log.error("a request met a fault in pagetext", exc_info=error)
    raise falcon.HTTPInternalServerError


def _send(resp: Response, reply: Reply, stored: bool = False) -> None:
    resp.status = reply.status.value
    # nginx keeps an answer to the end of the second in which it expires.
    seconds = min(reply.max_age - 1, LONGEST_SECONDS - 1) if stored else 0
    resp.set_header("Cache-Control", f"max-age={seconds}" if seconds else "no-store")
    resp.set_header(CACHE_HEADER, CACHE_WORDS[reply.cache])
    if reply.provisional:
        resp.set_header(PROVISIONAL_HEADER, "1")
    if reply.doubtful:
        resp.set_header(DOUBTFUL_HEADER, "1")
    if reply.status is Status.ARTICLE:
        resp.content_type = "application/octet-stream"
    if seconds:
        # With a stored Content-Length, a cache file that was cut short would leave its reader waiting for the rest.
        resp.stream = _once(reply.body)
    else:
        resp.data = reply.body


async def _once(body: bytes) -> AsyncIterator[bytes]:
    yield body
