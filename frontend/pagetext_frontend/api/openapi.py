"""The OpenAPI document, from the routes and the types that validate their requests."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from falcon import MEDIA_JSON, code_to_http_status
from pydantic import TypeAdapter

from pagetext_frontend.api.routes import Route
from pagetext_frontend.model.refusals import Refused
from pagetext_frontend.model.schemas import Event

Json = dict[str, Any]

_PATH_FIELD = re.compile(r"\{(\w+)(?::\w+)?\}")
_REFUSALS = (400, 401, 403, 413, 429, 500, 503)
_KEYS = {
    "secret": {"type": "http", "scheme": "bearer", "description": "A client's secret."},
    "api_key": {"type": "apiKey", "in": "header", "name": "x-api-key", "description": "A client's secret."},
    "token": {"type": "http", "scheme": "bearer", "description": "A token from /1.0/tokens."},
}
_UPLOAD_TYPES = (
    "text/html",
    "application/pdf",
    "text/plain",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "application/epub+zip",
    "message/rfc822",
    "multipart/related",
)


def document(routes: Iterable[Route], *, keyed: bool) -> Json:
    schemas = _Schemas()
    paths: Json = {}
    for route in routes:
        operation = _operation(route, schemas)
        operation["security"] = [{route.key: []}] if keyed and route.key else []
        paths.setdefault(_PATH_FIELD.sub(r"{\1}", route.path), {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "pagetext", "version": version("pagetext"), "summary": "The clean article behind each URL."},
        "paths": paths,
        "webhooks": {"callback": {"post": _callback(schemas)}},
        "components": {"schemas": schemas.named, "securitySchemes": _KEYS},
    }


class _Schemas:
    def __init__(self) -> None:
        self.named: Json = {}

    def of(self, kind: Any) -> Json:
        """Wrapping the model in a list makes pydantic emit it as a named schema, like nested ones."""
        schema = TypeAdapter(list[kind]).json_schema(ref_template="#/components/schemas/{model}")
        self.named |= schema.get("$defs", {})
        return dict(schema["items"])


def _operation(route: Route, schemas: _Schemas) -> Json:
    in_path = _PATH_FIELD.findall(route.path)
    operation: Json = {
        "operationId": route.respond.__qualname__.replace(".", "_").lower() + ("_in_path" if "url" in in_path else ""),
        "summary": route.respond.__doc__,
        "parameters": [
            *({"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in in_path),
            *_query(route),
        ],
        "responses": _responses(route, schemas),
    }
    if route.body is bytes:
        document = {"schema": {"type": "string", "format": "binary"}}
        operation["requestBody"] = {"content": dict.fromkeys(_UPLOAD_TYPES, document)}
    elif route.body:
        operation["requestBody"] = {"required": True, "content": {MEDIA_JSON: {"schema": schemas.of(route.body)}}}
    return operation


def _callback(schemas: _Schemas) -> Json:
    return {
        "summary": "The work on a URL that was answered `pending` has ended. It is signed as in Standard Webhooks.",
        "parameters": [
            {"name": f"webhook-{name}", "in": "header", "required": True, "schema": {"type": "string"}}
            for name in ("id", "timestamp", "signature")
        ],
        "requestBody": {"required": True, "content": {MEDIA_JSON: {"schema": schemas.of(Event)}}},
        "responses": {
            "2XX": {"description": "It is delivered."},
            "410": {"description": "It is not tried again."},
            "default": {"description": "It is tried again, for up to a day."},
        },
    }


def _query(route: Route) -> Iterable[Json]:
    schema = route.query.model_json_schema() if route.query else {}
    for name, field in schema.get("properties", {}).items():
        yield {"name": name, "in": "query", "required": name in schema.get("required", ()), "schema": field}


def _responses(route: Route, schemas: _Schemas) -> Json:
    content = {
        status: dict(kinds) if isinstance(kinds, dict) else {MEDIA_JSON: kinds}
        for status, kinds in route.answers.items()
    }
    # The gateway refuses in the native shape, whatever the protocol.
    for status, shape in ((shape.status(usual), shape) for usual in _REFUSALS for shape in (route.errors, Refused)):
        kinds = content.setdefault(status, {})
        kinds[MEDIA_JSON] = kinds.get(MEDIA_JSON, shape) | shape
    return {
        str(status): {
            "description": code_to_http_status(status)[4:],
            "content": {media: {"schema": schemas.of(kind)} for media, kind in kinds.items()},
        }
        for status, kinds in sorted(content.items())
    }
