"""Builds the frontend's ASGI app."""

import asyncio
import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import falcon
import orjson
from falcon.asgi import App, Request, Response

from pagetext_common.errors import REPORT_IT
from pagetext_common.logs import REQUEST_ID_HEADER
from pagetext_common.tasks import spawn
from pagetext_frontend import page
from pagetext_frontend.access.authentication import Authenticator
from pagetext_frontend.access.callers import refuse_all_but_localhost
from pagetext_frontend.access.clients import Client
from pagetext_frontend.access.reloading import ClientsFile
from pagetext_frontend.api import openapi
from pagetext_frontend.api.books import Books
from pagetext_frontend.api.feedbin import Feedbin
from pagetext_frontend.api.feeds import Feeds
from pagetext_frontend.api.firecrawl import Firecrawl
from pagetext_frontend.api.golden_hill import GoldenHill
from pagetext_frontend.api.mcp import Mcp
from pagetext_frontend.api.mercury import Mercury
from pagetext_frontend.api.native import Native
from pagetext_frontend.api.open_webui import OpenWebUI
from pagetext_frontend.api.operations import Operations
from pagetext_frontend.api.pictures import PATH as PICTURE_PATH
from pagetext_frontend.api.pictures import PictureRoute
from pagetext_frontend.api.routes import Route
from pagetext_frontend.api.stored import StoredPages
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.lookup.memory import Memory
from pagetext_frontend.lookup.pictures import Pictures
from pagetext_frontend.lookup.revisions import Revisions
from pagetext_frontend.lookup.ring import Member, Ring
from pagetext_frontend.lookup.wanted_pictures import collect_wanted
from pagetext_frontend.model.refusals import ErrorShape, Refusal, Refused
from pagetext_frontend.pictures.signing import PREFIX as PICTURE_PREFIX
from pagetext_frontend.pictures.stored import StoredPictures
from pagetext_frontend.request_log import RequestLog
from pagetext_frontend.settings import FrontendSettings

log = logging.getLogger(__name__)


def create_app(
    settings: FrontendSettings,
    clients: ClientsFile | Mapping[str, Client],
    ring: Ring,
    memory: Memory,
    *,
    on_loopback: bool,
    programs: Mapping[str, str] | None = None,
) -> App[Request, Response]:
    """With no `clients` the server is open. `programs` are the metrics sockets of this host."""
    access = Authenticator(settings, clients.load() if isinstance(clients, ClientsFile) else clients)
    articles = Articles(settings, ring, memory)
    secret = settings.signing_secret.get_secret_value() if settings.signing_secret else ""
    picture_lookup = Pictures(settings, ring, articles.denial)
    pictures = StoredPictures(secret, picture_lookup)
    protocols = (
        Native(settings, access, articles, Revisions(settings, ring, articles.denial), pictures),
        PictureRoute(settings, pictures),
        Feeds(settings, access, articles, ring, pictures),
        Books(access, articles, picture_lookup),
        Mercury(access, articles),
        Feedbin(access, articles),
        GoldenHill(access, articles),
        Firecrawl(access, articles),
        OpenWebUI(access, articles),
        Mcp(access, articles),
    )
    for_operators = (StoredPages(settings, access, articles, ring), Operations(access, ring, programs or {}))
    routes = [route for part in (*protocols, *for_operators) for route in part.routes()]

    def collect(member: Member) -> None:
        spawn(collect_wanted(picture_lookup, len(access.clients) > 1, member))

    app = App()
    app.add_middleware([RequestLog(), _EveryRequest(settings, ring, articles, collect, on_loopback and not clients)])
    if isinstance(clients, ClientsFile):
        app.add_middleware(_ReloadClients(clients, access))
    if origins := settings.cors_origins:
        app.add_middleware(
            falcon.CORSMiddleware(
                "*" if "*" in origins else origins,
                expose_headers=["Content-Disposition", "Retry-After", REQUEST_ID_HEADER],
            )
        )
    for kind in (Exception, falcon.HTTPError):
        app.add_error_handler(kind, partial(_refuse, {route.path: route.errors for route in routes}))
    _add_routes(app, routes, keyed=bool(clients))
    return app


def _add_routes(app: App[Request, Response], routes: list[Route], keyed: bool) -> None:
    schema = cache(lambda: orjson.dumps(openapi.document(routes, keyed=keyed)))

    async def describe(_req: Request, resp: Response) -> None:
        resp.data = schema()

    app.add_route("/", SimpleNamespace(on_get=page.respond, on_head=page.respond))
    app.add_route("/openapi.json", SimpleNamespace(on_get=describe, on_head=describe))
    responders: defaultdict[str, dict[str, object]] = defaultdict(dict)
    for route in routes:
        responders[route.path][f"on_{route.method.lower()}"] = route.respond
        if route.path in ("/healthz", "/readyz", "/1.0/feeds", PICTURE_PATH):
            responders[route.path]["on_head"] = route.respond
    for path, methods in responders.items():
        app.add_route(path, SimpleNamespace(**methods))


class _EveryRequest:
    """Middleware: starts the retrievers' probes, sets common headers and checks Host."""

    def __init__(
        self,
        settings: FrontendSettings,
        ring: Ring,
        articles: Articles,
        on_wanted: Callable[[Member], None],
        check_host: bool,
    ) -> None:
        self._settings, self._on_wanted = settings, on_wanted
        self._ring, self._articles, self._check_host = ring, articles, check_host

    async def process_startup(self, scope: Mapping[str, Any], event: Mapping[str, Any]) -> None:
        for member in self._ring.members.values():
            spawn(member.watch(self._articles.forget_all, self._on_wanted))

    async def process_request(self, req: Request, resp: Response) -> None:
        resp.set_header("X-Content-Type-Options", "nosniff")
        resp.set_header("Vary", "Origin")
        # A picture's address is signed, so a page that rebinds its name learns nothing there.
        if self._check_host and not req.path.startswith(PICTURE_PREFIX):
            refuse_all_but_localhost(req, self._settings)


class _ReloadClients:
    """Middleware: watches the clients file from start-up on. It has no part in a request."""

    def __init__(self, file: ClientsFile, access: Authenticator) -> None:
        self._file, self._access = file, access

    async def process_startup(self, scope: Mapping[str, Any], event: Mapping[str, Any]) -> None:
        loop = asyncio.get_running_loop()

        def on_change(clients: Mapping[str, Client]) -> None:
            loop.call_soon_threadsafe(self._access.set_clients, clients)

        threading.Thread(target=self._file.watch, args=(on_change,), daemon=True).start()


async def _refuse(
    shapes: Mapping[str, type[ErrorShape]], req: Request, resp: Response | None, error: Exception, *_: Any, **__: Any
) -> None:
    shape = shapes.get(req.uri_template or "", Refused)
    if isinstance(error, falcon.HTTPError):
        shape = Refused
        message = f"{error.description or error.title + '.'} See /openapi.json for the routes and what they take."
        error = Refusal(error.status_code, message, dict(error.headers or {}))
    elif not isinstance(error, Refusal):
        log.error("a request met a fault in pagetext", exc_info=error)
        error = Refusal(500, f"pagetext failed on this request. {REPORT_IT}")
    if resp:
        resp.status, resp.content_type = shape.status(error.status), falcon.MEDIA_JSON
        resp.set_headers(error.headers)
        resp.text = shape.of(error).model_dump_json()
