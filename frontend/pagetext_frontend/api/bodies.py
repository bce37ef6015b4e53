"""A request's body, decompressed and within its limit."""

from collections.abc import AsyncIterator

from falcon.asgi import Request
from zlib_ng import zlib_ng

from pagetext_common.async_spool import AsyncSpool
from pagetext_common.errors import PageError
from pagetext_common.spool import Spool
from pagetext_frontend.model.refusals import Refusal

_PIECE = 256 << 10


async def read_body(req: Request, limit: int) -> Spool:
    coding = req.get_header("Content-Encoding", default="").strip().lower()
    if coding in ("br", "compress", "deflate", "zstd"):
        raise Refusal(400, f"Content-Encoding: {coding} is not read. Send the body as it is, or with gzip.")
    if (req.content_length or 0) > limit:
        raise _too_large(limit)
    body, chunks = AsyncSpool(), _as_sent(req, limit)
    try:
        async for chunk in _gunzipped(chunks) if coding in ("gzip", "x-gzip") else chunks:
            if len(body) + len(chunk) > limit:
                body.close()
                raise _too_large(limit)
            await body.append(chunk)
    except PageError as error:
        raise Refusal(503, error.failure.message, {"Retry-After": "5"}) from None
    return body


async def _as_sent(req: Request, limit: int) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in req.stream:
        if (size := size + len(chunk)) > limit:
            raise _too_large(limit)
        yield chunk
    if size < (req.content_length or 0):
        raise Refusal(400, "body: it broke off before its Content-Length. Send it again.")


async def _gunzipped(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    damaged = Refusal(400, "body: not whole gzip, although Content-Encoding says so. Compress it, or drop that header.")
    member = zlib_ng.decompressobj(31)
    try:
        async for chunk in chunks:
            rest, piece = chunk, b""
            while rest or (piece and not member.eof):
                member = zlib_ng.decompressobj(31) if member.eof else member
                yield (piece := member.decompress(rest, _PIECE))
                rest = member.unused_data if member.eof else member.unconsumed_tail
    except zlib_ng.error:  # type: ignore[misc]
        raise damaged from None
    if not member.eof:
        raise damaged


def _too_large(limit: int) -> Refusal:
    return Refusal(413, f"body: over the limit of {limit:,} bytes. Send a smaller one.")
