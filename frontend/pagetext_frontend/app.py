"""The frontend, put together."""

import logging
from collections.abc import Mapping
from typing import Any

import falcon
import orjson
from falcon.asgi import App, Request, Response

from pagetext_common.tasks import spawn
from pagetext_frontend.batch import Articles
from pagetext_frontend.memory import Memory
from pagetext_frontend.operations import Operations
from pagetext_frontend.protocols.native import Native
from pagetext_frontend.refusals import Refusal
from pagetext_frontend.ring import Ring
from pagetext_frontend.settings import FrontendSettings

log = logging.getLogger(__name__)


def create_app(settings: FrontendSettings, ring: Ring, memory: Memory) -> App[Request, Response]:
    app = App()
    app.add_middleware(_Probes(ring))
    app.add_error_handler(Exception, _refuse)
    app.add_error_handler(falcon.HTTPError, _refuse)
    Native(Articles(settings, ring, memory), settings.max_document_bytes).add_to(app)
    Operations(ring).add_to(app)
    return app


class _Probes:
    def __init__(self, ring: Ring) -> None:
        self._ring = ring

    async def process_startup(self, scope: Mapping[str, Any], event: Mapping[str, Any]) -> None:
        for member in self._ring.members.values():
            spawn(member.watch())


async def _refuse(_req: Request, resp: Response | None, error: Exception, _params: dict[str, Any], **_: Any) -> None:
    if isinstance(error, falcon.HTTPError):
        error = Refusal(error.status_code, error.description or f"{error.title}.", dict(error.headers or {}))
    elif not isinstance(error, Refusal):
        log.error("a request met a fault in pagetext", exc_info=error)
        error = Refusal(500, "pagetext failed on this request. Its log has the details.")
    if resp:
        resp.status, resp.content_type = error.status, falcon.MEDIA_JSON
        resp.set_headers(error.headers)
        resp.data = orjson.dumps({"error": {"code": error.code, "message": error.message}})
