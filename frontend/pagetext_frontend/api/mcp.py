"""The Model Context Protocol over HTTP: stateless, in plain JSON, with one tool."""

import asyncio
import base64
import codecs
from contextlib import suppress
from enum import IntEnum
from importlib.metadata import version
from typing import Annotated, Any, Literal, Self

from falcon.asgi import Request, Response
from pydantic import BaseModel, Field, RootModel, SerializerFunctionWrapHandler, ValidationError, model_serializer
from pydantic_core import from_json

from pagetext_frontend.access.authentication import Authenticator, bearer
from pagetext_frontend.api.bodies import read_body
from pagetext_frontend.api.parsed_article import NoArticle, found_in
from pagetext_frontend.api.read_article import ReadArticle, text_and_note
from pagetext_frontend.api.requests import MOST_JSON_BYTES
from pagetext_frontend.api.routes import Route
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.refusals import ErrorShape, Refusal

Json = dict[str, Any]
Id = int | str | None

# Clients of the older versions open with `initialize`. In the newest, each request states its version in `_meta`.
_NEWEST, _HANDSHAKE_VERSIONS = "2026-07-28", ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_VERSIONS = [_NEWEST, *_HANDSHAKE_VERSIONS]
# The only version with batches, and the last whose requests do not state it.
_WITH_BATCHES, _MOST_IN_BATCH = "2025-03-26", 20
_MOST_REFUSED_BYTES = 64 << 10
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "pagetext", "version": version("pagetext")}
_CAPABILITIES: Json = {"tools": {}}
_CACHING = {"cacheScope": "public", "ttlMs": 3_600_000}


_TOOL = {
    "name": "read_article",
    "title": "Read an article",
    "description": "Returns the article of a web page, PDF, Office file or book as Markdown, without menus or adverts. "
    "A note after it gives the title and source and, if there is more, the headings and the start for the next call. "
    "In a long document, go straight to what you need with find, or with a #fragment such as #installing or #page=7.",
    "inputSchema": ReadArticle.model_json_schema(),
    "annotations": {"readOnlyHint": True, "openWorldHint": True},
}


class RpcCode(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    HEADER_MISMATCH = -32020
    UNSUPPORTED_VERSION = -32022


class RpcRequest(BaseModel):
    jsonrpc: Literal["2.0"]
    id: int | str = Field("", description="A notification has none.")
    method: str
    params: Json | None = None


class RpcBody(RootModel[RpcRequest | Annotated[list[Any], Field(min_length=1, max_length=_MOST_IN_BATCH)]]):
    """One message, or in 2025-03-26 a batch. Each of a batch's is answered or refused by itself."""


class RpcResult(BaseModel):
    jsonrpc: Literal["2.0"] = "2.0"
    id: int | str
    result: Json


class RpcReason(BaseModel):
    code: RpcCode
    message: str
    data: Json = {}


class RpcError(ErrorShape):
    jsonrpc: Literal["2.0"] = "2.0"
    id: int | str | None = Field(None, description="Left out if the request has none that can be read.")
    error: RpcReason

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        if isinstance(refusal, RpcRefusal):
            return cls(id=refusal.request_id, error=refusal.reason)
        code = RpcCode.INTERNAL_ERROR if refusal.status >= 500 else RpcCode.INVALID_REQUEST
        return cls(error=RpcReason(code=code, message=refusal.message, data={"code": refusal.code}))

    @model_serializer(mode="wrap")
    def _without_null_id(self, serialise: SerializerFunctionWrapHandler) -> Json:
        return {name: value for name, value in serialise(self).items() if value is not None}


class RpcRefusal(Refusal):
    def __init__(self, request_id: Id, code: RpcCode, message: str, status: int = 400, **data: Any) -> None:
        super().__init__(status, message)
        self.request_id, self.reason = request_id, RpcReason(code=code, message=message, data=data)

    @classmethod
    def answering(cls, message: object, refusal: Refusal) -> Self:
        answer = cls(_id_of(message), RpcCode.INVALID_REQUEST, refusal.message, refusal.status)
        answer.reason, answer.headers = RpcError.of(refusal).error, refusal.headers
        return answer


class Mcp:
    def __init__(self, access: Authenticator, articles: Articles) -> None:
        self._access, self._articles = access, articles

    def routes(self) -> list[Route]:
        answers: dict[int, object] = {200: RpcResult | RpcError | list[RpcResult | RpcError], 202: {}, 404: RpcError}
        return [Route("POST", "/mcp", self.message, answers, body=RpcBody, errors=RpcError)]

    async def message(self, req: Request, resp: Response) -> None:
        """One message of the Model Context Protocol. Its tool `read_article` gives a page's article in Markdown."""
        await self._admit(req)
        body = await _read_json(req, MOST_JSON_BYTES)
        if isinstance(body, list):
            answers = await self._batch(req, body)
            resp.text = f"[{','.join(answers)}]" if answers else None
        else:
            resp.text = await self._answer(req, _parse(body))
        resp.status = 200 if resp.text else 202

    async def _admit(self, req: Request) -> None:
        """A refusal carries the request's id, since the Python client shows no error that lacks one."""
        try:
            self._access.admit(req, bearer(req))
        except Refusal as refusal:
            body = None
            with suppress(Refusal):
                body = await _read_json(req, _MOST_REFUSED_BYTES)
            raise RpcRefusal.answering(body, refusal) from None

    async def _batch(self, req: Request, messages: list[object]) -> list[str]:
        if _version_of(req) != _WITH_BATCHES or not 0 < len(messages) <= _MOST_IN_BATCH:
            message = f"body: send one JSON-RPC message. Only {_WITH_BATCHES} has batches, of 1 to {_MOST_IN_BATCH}."
            raise RpcRefusal(None, RpcCode.INVALID_REQUEST, message)

        async def answer(index: int, message: object) -> str | None:
            try:
                if index:  # Each message counts towards the rate.
                    self._access.admit(req, bearer(req))
                if (asked := _parse(message)).method == "initialize":
                    raise Refusal(400, "method: initialize may not be part of a batch.")
                return await self._answer(req, asked)
            except Refusal as refusal:
                is_notification = isinstance(message, dict) and "method" in message and "id" not in message
                return (
                    None if is_notification else RpcError.of(RpcRefusal.answering(message, refusal)).model_dump_json()
                )

        return list(filter(None, await asyncio.gather(*map(answer, range(len(messages)), messages))))

    async def _answer(self, req: Request, asked: RpcRequest) -> str | None:
        if "id" not in asked.model_fields_set:
            return None
        is_newest = asked.method != "initialize" and _check_version(req, asked) == _NEWEST
        result = await self._result(asked, is_newest)
        if is_newest:
            result |= {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
        return RpcResult(id=asked.id, result=result).model_dump_json()

    async def _result(self, asked: RpcRequest, is_newest: bool) -> Json:
        params = asked.params or {}
        match asked.method:
            case "initialize":
                offered = params.get("protocolVersion")
                agreed = offered if offered in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[0]
                return {"protocolVersion": agreed, "capabilities": _CAPABILITIES, "serverInfo": _SERVER}
            case "server/discover":
                return {"supportedVersions": _VERSIONS, "capabilities": _CAPABILITIES, **_CACHING}
            case "ping":
                return {}
            case "tools/list":
                return {"tools": [_TOOL], **(_CACHING if is_newest else {})}
            case "tools/call" if params.get("name") == _TOOL["name"]:
                return await self._read_article(params.get("arguments") or {})
            case "tools/call":
                raise RpcRefusal(asked.id, RpcCode.INVALID_PARAMS, "name: unknown tool. Call read_article.", 200)
        # To a client of the handshake, a 404 says that its session has ended.
        message = "method: unknown. This server has tools/list and tools/call."
        raise RpcRefusal(asked.id, RpcCode.METHOD_NOT_FOUND, message, 404 if is_newest else 200)

    async def _read_article(self, arguments: object) -> Json:
        """A mistake is the tool's result, not the protocol's error, so that the model sees it and can correct it."""
        if isinstance(arguments, dict):  # Models often send null for an argument that they mean to leave out.
            arguments = {name: value for name, value in arguments.items() if value is not None}
        try:
            asked = ReadArticle.model_validate(arguments)
            options = Options(formats=["markdown", "html"] if asked.fragment else ["markdown"])
            found = found_in(await self._articles.one(asked.url, options), options)
            return _texts(*await asyncio.to_thread(text_and_note, found, asked))
        except ValidationError as error:
            mistakes = _describe(error, "arguments")
            return _texts(f"{mistakes} The arguments are {', '.join(ReadArticle.model_fields)}.", is_error=True)
        except NoArticle as error:
            return _texts(str(error), is_error=True)


async def _read_json(req: Request, limit: int) -> object:
    try:
        return from_json((await read_body(req, limit)).read().removeprefix(codecs.BOM_UTF8))
    except ValueError as error:
        raise RpcRefusal(None, RpcCode.PARSE_ERROR, f"body: not JSON: {error}. Send a JSON-RPC message.") from None


def _parse(message: object) -> RpcRequest:
    try:
        return RpcRequest.model_validate(message, strict=True)
    except ValidationError as error:
        mistakes = f"{_describe(error, 'body')} Send a JSON-RPC message."
        raise RpcRefusal(_id_of(message), RpcCode.INVALID_REQUEST, mistakes) from None


def _id_of(message: object) -> Id:
    given = message.get("id") if isinstance(message, dict) else None
    return given if type(given) in (int, str) else None


def _version_of(req: Request) -> str:
    return req.get_header("MCP-Protocol-Version") or _WITH_BATCHES


def _describe(error: ValidationError, whole: str) -> str:
    return " ".join(f"{(*mistake['loc'], whole)[0]!s:.80}: {mistake['msg']}." for mistake in error.errors()[:3])


def _check_version(req: Request, asked: RpcRequest) -> str:
    """Returns the request's version. The newest repeats parts of the body in headers, for proxies to route by."""
    params = asked.params or {}
    meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
    if f"{_META}protocolVersion" in meta:
        _check_header(req, asked, "MCP-Protocol-Version", meta[f"{_META}protocolVersion"])
    stated = _version_of(req)
    if stated not in _VERSIONS:
        message = f"MCP-Protocol-Version: not supported. Use one of {', '.join(_VERSIONS)}."
        raise RpcRefusal(asked.id, RpcCode.UNSUPPORTED_VERSION, message, supported=_VERSIONS, requested=stated)
    if stated == _NEWEST:
        if missing := [_META + name for name in ("protocolVersion", "clientCapabilities") if _META + name not in meta]:
            raise RpcRefusal(asked.id, RpcCode.INVALID_PARAMS, f"params._meta: must hold {' and '.join(missing)}.")
        _check_header(req, asked, "Mcp-Method", asked.method)
        if asked.method == "tools/call" and "name" in params:
            _check_header(req, asked, "Mcp-Name", params["name"])
    return stated


def _check_header(req: Request, asked: RpcRequest, header: str, in_body: object) -> None:
    encoded = f"=?base64?{base64.b64encode(str(in_body).encode()).decode()}?="
    if req.get_header(header, default="") not in (in_body, encoded):
        raise RpcRefusal(asked.id, RpcCode.HEADER_MISMATCH, f"{header}: missing, or not the same as in the body.")


def _texts(*texts: str, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text} for text in texts], "isError": is_error}
