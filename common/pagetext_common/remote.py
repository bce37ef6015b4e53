"""A retriever reached over HTTP, through its nginx."""

from urllib.parse import quote

import orjson

from pagetext_common.connections import Address, Connections, Response, TornResponse
from pagetext_common.entry import DamagedEntry
from pagetext_common.exchange import (
    CACHE_HEADER,
    MODE_HEADER,
    WAIT_HEADER,
    Ask,
    JobStatus,
    Reply,
    Status,
    Tier,
    Unreachable,
)

_CACHE_HEADER = CACHE_HEADER.lower().encode()
_TIERS: dict[bytes | None, Tier] = {
    b"HIT": "retriever",
    b"REVALIDATED": "retriever",
    b"STALE": "stale",
    b"UPDATING": "stale",
}
_STATUSES = {status.value: status for status in Status}


class RemoteRetriever:
    def __init__(self, address: Address) -> None:
        self._connections = Connections(address)

    async def article(self, ask: Ask) -> Reply:
        headers = f"{WAIT_HEADER}: {ask.wait:.3f}\r\n{MODE_HEADER}: {ask.mode}\r\n"
        try:
            return _reply(await self._call(f"GET /1.0/articles?url={quote(ask.url, safe=':/')}", headers))
        except Unreachable as error:
            # This is how nginx fails when it cannot read or write the cache file.
            if isinstance(error.__cause__, TornResponse):
                raise DamagedEntry from error
            raise

    async def extraction(self, url: str, content_type: str, body: bytes) -> Reply:
        target = f"POST /1.0/extractions?url={quote(url, safe=':/')}&type={quote(content_type)}"
        return _reply(await self._call(target, f"Content-Length: {len(body)}\r\n", body))

    async def jobs(self) -> list[JobStatus]:
        return [JobStatus(**job) for job in orjson.loads((await self._call("GET /1.0/queue")).body)]

    async def probe(self) -> None:
        await self._call("GET /healthz")

    def abort(self) -> None:
        self._connections.abort()

    async def _call(self, target: str, headers: str = "", body: bytes = b"") -> Response:
        head = f"{target} HTTP/1.1\r\nHost: retriever\r\n{headers}\r\n"
        try:
            response = await self._connections.exchange(head.encode() + body)
        except OSError as error:
            raise Unreachable(str(error) or "no connection") from error
        if response.status not in _STATUSES:
            raise Unreachable(f"its nginx answered {response.status}")
        return response


def _reply(response: Response) -> Reply:
    tier = _TIERS.get(response.headers.get(_CACHE_HEADER), "miss")
    return Reply(_STATUSES[response.status], response.body, tier=tier)
