"""The Model Context Protocol over HTTP: stateless, in plain JSON, with one tool."""

import base64
import codecs
from enum import IntEnum
from importlib.metadata import version
from typing import Any, Literal, Self

from falcon.asgi import Request, Response
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pagetext_frontend.access.authentication import Authenticator, bearer
from pagetext_frontend.api.bodies import read_body
from pagetext_frontend.api.parsed_article import NoArticle, ParsedArticle, caveats, read
from pagetext_frontend.api.requests import MOST_JSON_BYTES
from pagetext_frontend.api.routes import Route
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.model.refusals import ErrorShape, Refusal

Json = dict[str, Any]

# Clients of the older versions open with `initialize`. In the newest, each request states its version in `_meta`.
_NEWEST, _HANDSHAKE_VERSIONS = "2026-07-28", ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_VERSIONS = [_NEWEST, *_HANDSHAKE_VERSIONS]
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "pagetext", "version": version("pagetext")}
_CAPABILITIES: Json = {"tools": {}}
_CACHING = {"cacheScope": "public", "ttlMs": 3_600_000}


class ReadArticle(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str = Field(description="The address of the page or document.")
    start: int = Field(0, ge=0, description="The character at which to start, to go on with a long article.")
    max_length: int = Field(20_000, ge=1, description="The most characters to return.")


_TOOL = {
    "name": "read_article",
    "title": "Read an article",
    "description": "Returns the article of a web page, PDF, Word file or book as Markdown, without menus or adverts. "
    "A note after it gives the title and source and, if there is more, the start for the next call.",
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
    id: int | str | None = None
    error: RpcReason

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        if isinstance(refusal, RpcRefusal):
            return cls(id=refusal.request_id, error=refusal.reason)
        code = RpcCode.INTERNAL_ERROR if refusal.status >= 500 else RpcCode.INVALID_REQUEST
        return cls(error=RpcReason(code=code, message=refusal.message, data={"code": refusal.code}))


class RpcRefusal(Refusal):
    def __init__(self, asked: RpcRequest | None, code: RpcCode, message: str, status: int = 400, **data: Any) -> None:
        super().__init__(status, message)
        self.request_id, self.reason = asked.id if asked else None, RpcReason(code=code, message=message, data=data)


class Mcp:
    def __init__(self, access: Authenticator, articles: Articles) -> None:
        self._access, self._articles = access, articles

    def routes(self) -> list[Route]:
        answers: dict[int, object] = {200: RpcResult | RpcError, 202: {}, 404: RpcError}
        return [Route("POST", "/mcp", self.message, answers, body=RpcRequest, errors=RpcError)]

    async def message(self, req: Request, resp: Response) -> None:
        """One message of the Model Context Protocol. Its tool `read_article` gives a page's article in Markdown."""
        self._access.admit(req, bearer(req))
        asked = _parse((await read_body(req, MOST_JSON_BYTES)).read())
        if "id" not in asked.model_fields_set:
            resp.status = 202
            return
        is_newest = asked.method != "initialize" and _check_version(req, asked) == _NEWEST
        result = await self._result(asked, is_newest)
        if is_newest:
            result |= {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
        resp.text = RpcResult(id=asked.id, result=result).model_dump_json()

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
                raise RpcRefusal(asked, RpcCode.INVALID_PARAMS, "name: unknown tool. Call read_article.", 200)
        # To a client of the handshake, a 404 says that its session has ended.
        message = "method: unknown. This server has tools/list and tools/call."
        raise RpcRefusal(asked, RpcCode.METHOD_NOT_FOUND, message, 404 if is_newest else 200)

    async def _read_article(self, arguments: object) -> Json:
        """A mistake is the tool's result, not the protocol's error, so that the model sees it and can correct it."""
        if isinstance(arguments, dict):  # Models often send null for an argument that they mean to leave out.
            arguments = {name: value for name, value in arguments.items() if value is not None}
        try:
            asked = ReadArticle.model_validate(arguments)
            return _part(await read(self._articles, asked.url, "markdown"), asked)
        except ValidationError as error:
            mistakes = _describe(error, "arguments")
            return _texts(f"{mistakes} The arguments are {', '.join(ReadArticle.model_fields)}.", is_error=True)
        except NoArticle as error:
            return _texts(str(error), is_error=True)


def _parse(body: bytes) -> RpcRequest:
    try:
        return RpcRequest.model_validate_json(body.removeprefix(codecs.BOM_UTF8), strict=True)
    except ValidationError as error:
        code = RpcCode.PARSE_ERROR if error.errors()[0]["type"] == "json_invalid" else RpcCode.INVALID_REQUEST
        raise RpcRefusal(None, code, f"{_describe(error, 'body')} Send one JSON-RPC message, not a batch.") from None


def _describe(error: ValidationError, whole: str) -> str:
    return " ".join(f"{(*mistake['loc'], whole)[0]!s:.80}: {mistake['msg']}." for mistake in error.errors()[:3])


def _check_version(req: Request, asked: RpcRequest) -> str:
    """Returns the request's version. The newest repeats parts of the body in headers, for proxies to route by."""
    params = asked.params or {}
    meta = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
    if f"{_META}protocolVersion" in meta:
        _check_header(req, asked, "MCP-Protocol-Version", meta[f"{_META}protocolVersion"])
    stated = req.get_header("MCP-Protocol-Version") or "2025-03-26"  # The last version without that header.
    if stated not in _VERSIONS:
        message = f"MCP-Protocol-Version: not supported. Use one of {', '.join(_VERSIONS)}."
        raise RpcRefusal(asked, RpcCode.UNSUPPORTED_VERSION, message, supported=_VERSIONS, requested=stated)
    if stated == _NEWEST:
        if missing := [_META + name for name in ("protocolVersion", "clientCapabilities") if _META + name not in meta]:
            raise RpcRefusal(asked, RpcCode.INVALID_PARAMS, f"params._meta: must hold {' and '.join(missing)}.")
        _check_header(req, asked, "Mcp-Method", asked.method)
        if asked.method == "tools/call" and "name" in params:
            _check_header(req, asked, "Mcp-Name", params["name"])
    return stated


def _check_header(req: Request, asked: RpcRequest, header: str, in_body: object) -> None:
    encoded = f"=?base64?{base64.b64encode(str(in_body).encode()).decode()}?="
    if req.get_header(header, default="") not in (in_body, encoded):
        raise RpcRefusal(asked, RpcCode.HEADER_MISMATCH, f"{header}: missing, or not the same as in the body.")


def _part(article: ParsedArticle, asked: ReadArticle) -> Json:
    """The note is a block of its own, so the parts' first blocks add up to the article exactly."""
    about, length = article.about, len(article.content)
    if asked.start and asked.start >= length:
        return _texts(f"start: past the end. The article has {length} characters.", is_error=True)
    end = min(asked.start + asked.max_length, length)
    facts = {"Title": about.title, "Source": about.url, "By": article.author, "Published": about.published}
    onward = f"For more, call read_article with start={end}." if end < length else "This is the end."
    note = [
        *(f"{name}: {value}" for name, value in facts.items() if value),
        *caveats(about),
        f"Characters {asked.start} to {end} of {length}. {onward}",
    ]
    return _texts(article.content[asked.start : end], "\n".join(note))


def _texts(*texts: str, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text} for text in texts], "isError": is_error}
