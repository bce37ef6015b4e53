"""A retriever reached over HTTP, through its nginx."""

import asyncio
import base64
import ssl
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import quote

import orjson

from pagetext_common.connections import Address, Connections, Response, TornResponse
from pagetext_common.entry import DamagedEntry
from pagetext_common.exchange import (
    CACHE_HEADER,
    CACHE_WORDS,
    CLIENT_HEADER,
    MODE_HEADER,
    PROVISIONAL_HEADER,
    SEVERAL_CLIENTS_HEADER,
    TOKEN_USER,
    WAIT_HEADER,
    Ask,
    CacheName,
    JobStatus,
    Policy,
    Purge,
    Rejected,
    Reply,
    SavedDocument,
    Status,
    Unreachable,
    client_name,
    has_several_clients,
    split_entries,
)
from pagetext_common.logs import REQUEST_ID_HEADER, request_id
from pagetext_common.spool import Spool

_CACHE_HEADER = CACHE_HEADER.lower().encode()
_PROVISIONAL_HEADER = PROVISIONAL_HEADER.lower().encode()
_CACHES: dict[bytes | None, CacheName] = {word.encode(): name for name, word in CACHE_WORDS.items()}
_STATUSES = {status.value: status for status in Status}
_ESCAPES = [quote(chr(number), safe=":/") for number in range(128)]
_APP_IS_DOWN = (502, 504)
_FROZEN_SECONDS = 3


class _Garbled(Unreachable):
    """Something answered, but not as a retriever does."""


class RemoteRetriever:
    def __init__(self, address: Address, token: str | None = None) -> None:
        self._connections = Connections(address)
        self._silence: asyncio.Timeout | None = None
        host = address.host if address.port else "localhost"
        self._headers = f"Host: [{host}]\r\n" if ":" in host else f"Host: {host}\r\n"
        if token:
            self._headers += f"Authorization: Basic {base64.b64encode(f'{TOKEN_USER}:{token}'.encode()).decode()}\r\n"

    async def article(self, ask: Ask) -> Reply:
        headers = f"{WAIT_HEADER}: {ask.wait:.3f}\r\n{MODE_HEADER}: {ask.mode}\r\n"
        try:
            return _reply(await self._call(f"GET /1.0/articles?url={quote_key(ask.url)}", headers))
        except _Garbled as error:
            # This is how nginx fails when it cannot read or write the cache file.
            raise DamagedEntry from error

    async def cached(self, urls: Sequence[str]) -> list[Reply | None]:
        heads = [f"GET /1.0/cached?url={quote_key(url)} HTTP/1.1\r\n{self._headers}\r\n".encode() for url in urls]
        return [
            _reply(response) if response.status in _STATUSES and response.headers.get(_CACHE_HEADER) == b"HIT" else None
            for response in await self._exchange(heads)
        ]

    async def hand_off(self, urls: Sequence[str]) -> list[bool]:
        return list(orjson.loads((await self._call("POST /1.0/claims", body="\n".join(urls).encode())).body))

    async def stored(self, urls: Sequence[str]) -> list[bytes | None]:
        return split_entries((await self._call("POST /1.0/stored", body="\n".join(urls).encode())).body)

    async def snapshot(self, url: str) -> SavedDocument | None:
        body = (await self._call(f"GET /1.0/snapshots?url={quote_key(url)}")).body
        return SavedDocument.from_bytes(body) if body else None

    async def purge(self, purge: Purge) -> int:
        target = f"DELETE /1.0/articles?url={quote_key(purge.url)}&host={quote_key(purge.host)}"
        answer = orjson.loads((await self._call(target)).body)
        if "error" in answer:
            raise Unreachable(answer["error"])
        return int(answer["purged"])

    async def extraction(self, url: str, content_type: str, body: Spool) -> Reply:
        target = f"POST /1.0/extractions?url={quote_key(url)}&type={quote(content_type)}"
        return _reply(await self._call(target, body=body))

    async def jobs(self) -> list[JobStatus]:
        return [JobStatus(**job) for job in orjson.loads((await self._call("GET /1.0/queue")).body)]

    async def probe(self) -> Policy:
        """It may wait behind a burst of asks, so any answer from the retriever itself gives it more time."""
        try:
            async with asyncio.timeout(_FROZEN_SECONDS) as self._silence:
                policy = orjson.loads((await self._call("GET /1.0/policy")).body)
            return Policy(frozenset(policy["deny_hosts"]), policy.get("epoch", ""))
        except TimeoutError:
            self.abort()
            raise Unreachable(f"no answer in {_FROZEN_SECONDS} s") from None
        except (ValueError, LookupError, TypeError):
            raise Rejected("what answers there is not a pagetext retriever") from None
        finally:
            self._silence = None

    def abort(self) -> None:
        """Fail every call in flight."""
        self._connections.abort()

    async def _call(self, target: str, headers: str = "", body: Spool | bytes | None = None) -> Response:
        headers += f"{REQUEST_ID_HEADER}: {request_id.get()}\r\n{CLIENT_HEADER}: {quote(client_name.get())}\r\n"
        headers += f"{SEVERAL_CLIENTS_HEADER}: 1\r\n" if has_several_clients.get() else ""
        headers += "" if body is None else f"Content-Length: {len(body)}\r\n"
        head = f"{target} HTTP/1.1\r\n{self._headers}{headers}\r\n"
        [response] = await self._exchange(
            [head.encode()], body.chunks if isinstance(body, Spool) else lambda: [body or b""]
        )
        if response.status == 401:
            raise Rejected("it refuses this frontend's PAGETEXT_TIER_TOKEN")
        if response.status not in _STATUSES:
            raise (Unreachable if response.status in _APP_IS_DOWN else _Garbled)(f"it answered {response.status}")
        if self._silence and not self._silence.expired() and response.headers.get(_CACHE_HEADER) != b"HIT":
            self._silence.reschedule(asyncio.get_running_loop().time() + _FROZEN_SECONDS)
        return response

    async def _exchange(self, requests: list[bytes], body: Callable[[], Iterable[bytes]] = tuple) -> list[Response]:
        try:
            return await self._connections.exchange(requests, body)
        except ssl.SSLCertVerificationError as error:
            raise Rejected(f"its certificate fails against PAGETEXT_TIER_CA_FILE: {error.verify_message}") from error
        except (TornResponse, ConnectionResetError) as error:
            raise _Garbled(str(error) or "the connection was reset") from error
        except OSError as error:
            raise Unreachable(str(error) or "no connection") from error


def quote_key(url: str) -> str:
    """This is nginx's key for the page, which frontends of every release must spell alike. The URL is ASCII."""
    return url.translate(_ESCAPES)


def _reply(response: Response) -> Reply:
    cache = _CACHES.get(response.headers.get(_CACHE_HEADER), "miss")
    return Reply(
        _STATUSES[response.status], response.body, cache=cache, provisional=_PROVISIONAL_HEADER in response.headers
    )
