"""Answers made of parts: gzipped where the client takes that, and streamed where they are large or come bit by bit."""

import asyncio
import re
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Sequence

from falcon.asgi import Request, Response

from pagetext_common.segments import Gzip, Part, as_gzip, as_plain, in_pieces

_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))", re.IGNORECASE)
_LARGEST_WHOLE = 4 << 20
_CHUNK = 256 << 10


def send(req: Request, resp: Response, parts: Sequence[Part]) -> None:
    if sum([part[2] for part in parts if type(part) is not bytes]) > _LARGEST_WHOLE:
        stream(req, resp, _once(parts))
    else:
        resp.data = as_gzip(parts) if _choose_gzip(req, resp) else as_plain(parts)


def stream(req: Request, resp: Response, groups: AsyncIterable[Iterable[Part]]) -> None:
    """Each group is sent as it comes, and no faster than the client reads."""
    resp.stream = _chunks(groups, Gzip() if _choose_gzip(req, resp) else None)


def _choose_gzip(req: Request, resp: Response) -> bool:
    resp.append_header("Vary", "Accept-Encoding")
    if chosen := bool(_GZIP.search(req.get_header("Accept-Encoding", default=""))):
        resp.set_header("Content-Encoding", "gzip")
    return chosen


async def _once(parts: Iterable[Part]) -> AsyncIterator[Iterable[Part]]:
    yield parts


async def _chunks(groups: AsyncIterable[Iterable[Part]], member: Gzip | None) -> AsyncIterator[bytes]:
    async for parts in groups:
        for chunk in _joined(member.add(parts) if member else in_pieces(parts)):
            yield chunk
            await asyncio.sleep(0)  # Yield, or a fast client would monopolise the event loop.
    if member:
        yield member.end()


def _joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) >= _CHUNK:
            yield bytes(chunk)
            chunk.clear()
    if chunk:
        yield bytes(chunk)
