"""The frontend's access log and request metrics."""

import logging
import re
import secrets
import time
from collections.abc import Iterable

from falcon.asgi import Request, Response
from prometheus_client import Counter, Histogram

from pagetext_common.errors import Code, Failure
from pagetext_common.exchange import client_name
from pagetext_common.logs import REQUEST_ID_HEADER, fields, request_id
from pagetext_common.metrics import SECONDS
from pagetext_frontend.model.outcomes import Found, Outcome

log = logging.getLogger(__name__)

_RESULTS = Counter("pagetext_results", "Results given to clients.", ["status", "cache", "code"])
_CLIENT_URLS = Counter("pagetext_client_urls", "URLs that each client asked for.", ["client"])
_REQUESTS = Counter("pagetext_requests", "Requests answered.", ["route", "status"])
_SECONDS = Histogram("pagetext_request_seconds", "Time until an answer begins.", ["route"], buckets=SECONDS)

_PLAIN_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_POLLED = {"/healthz", "/readyz", "/metrics"}


def count_urls(number: int) -> None:
    """Counts them for the client whose request is being served. On an open server its name is empty."""
    _CLIENT_URLS.labels(client_name.get()).inc(number)


def count_results(outcomes: Iterable[Outcome]) -> None:
    kinds = [o.cache if isinstance(o, Found) else o.code if isinstance(o, Failure) else "" for o in outcomes]
    for kind in set(kinds):
        labels = ("error", "", kind) if isinstance(kind, Code) else ("ok" if kind else "pending", kind, "")
        _RESULTS.labels(*labels).inc(kinds.count(kind))


class RequestLog:
    async def process_request(self, req: Request, resp: Response) -> None:
        given = req.get_header(REQUEST_ID_HEADER, default="")
        request_id.set(given if _PLAIN_ID.fullmatch(given) else secrets.token_hex(8))
        resp.set_header(REQUEST_ID_HEADER, request_id.get())
        req.context.started = time.monotonic()

    async def process_response(self, req: Request, resp: Response, _resource: object, _succeeded: bool) -> None:
        # The route's template, since its path may hold a URL or a signature.
        route, seconds = req.uri_template or "other", time.monotonic() - req.context.started
        if route not in _POLLED:
            _REQUESTS.labels(route, resp.status_code).inc()
            _SECONDS.labels(route).observe(seconds)
            client = req.context.get("client")
            log.info(
                "request", extra=fields(route=route, status=resp.status_code, client=client, seconds=round(seconds, 4))
            )
