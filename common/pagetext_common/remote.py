"""A retriever reached over HTTP, through its nginx."""

import asyncio
import base64
import ssl
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from urllib.parse import quote, unquote

import orjson

from pagetext_common.connections import Address, Connections, HttpResponse, TornResponse
from pagetext_common.entry import DamagedEntry
from pagetext_common.errors import Failure, PageError
from pagetext_common.exchange import (
    CACHE_HEADER,
    CACHE_WORDS,
    CLIENT_HEADER,
    DOUBTFUL_HEADER,
    EDITED_HEADER,
    MODE_HEADER,
    PROTOCOL,
    PROTOCOL_HEADER,
    PROVISIONAL_HEADER,
    SEVERAL_CLIENTS_HEADER,
    TOKEN_USER,
    WAIT_HEADER,
    Ask,
    CacheName,
    JobStatus,
    Policy,
    Purge,
    PurgeCounts,
    Rejected,
    Reply,
    RevisionSummary,
    SavedDocument,
    Shown,
    Status,
    Unreachable,
    WantedPage,
    client_name,
    has_several_clients,
    join_groups,
    split_entries,
)
from pagetext_common.logs import REQUEST_ID_HEADER, request_id
from pagetext_common.spool import Spool

_CACHE_HEADER = CACHE_HEADER.lower().encode()
_PROVISIONAL_HEADER = PROVISIONAL_HEADER.lower().encode()
_DOUBTFUL_HEADER = DOUBTFUL_HEADER.lower().encode()
_PROTOCOL_HEADER, _PROTOCOL = PROTOCOL_HEADER.lower().encode(), b"%d" % PROTOCOL
_CACHES: dict[bytes | None, CacheName] = {word.encode(): name for name, word in CACHE_WORDS.items()}
_STATUSES = {status.value: status for status in Status}
_ESCAPES = [quote(chr(number), safe=":/") for number in range(128)]
_APP_IS_DOWN = (502, 504)
_SAME_RELEASE = "Run the same release on both"
_FROZEN_SECONDS = 3
# Silence is counted in ticks, not by the clock. While this process's own event loop is held up it cannot hear an
# answer, and that time counts as one tick.
_TICK_SECONDS = 0.1
_PULSE_SECONDS = 0.4
# A loop that has not answered after this much CPU time, or this much time in all, is stuck rather than slow.
_STUCK_CPU_SECONDS, _STUCK_SECONDS = 1, 30


class _BadResponse(Unreachable):
    """The response was cut short, or has a status that no retriever sends."""


class RemoteRetriever:
    def __init__(self, address: Address, token: str | None = None) -> None:
        self._connections = Connections(address)
        # On a new connection, a probe would wait to be accepted behind a whole burst of requests.
        self._probe_connection = Connections(address)
        self._silent_ticks = 0
        host = address.host if address.port else "localhost"
        self._headers = f"Host: [{host}]\r\n" if ":" in host else f"Host: {host}\r\n"
        self._headers += f"{PROTOCOL_HEADER}: {PROTOCOL}\r\n"
        if token:
            self._headers += f"Authorization: Basic {base64.b64encode(f'{TOKEN_USER}:{token}'.encode()).decode()}\r\n"

    async def article(self, ask: Ask) -> Reply:
        headers = f"{WAIT_HEADER}: {ask.wait:.3f}\r\n{MODE_HEADER}: {ask.mode}\r\n"
        headers += f"{EDITED_HEADER}: {ask.edited_at}\r\n" if ask.edited_at else ""
        # A callback travels in a body, which nginx neither logs nor answers from its cache.
        route, body = (
            ("POST /1.0/callbacks", orjson.dumps(ask.subscription)) if ask.subscription else ("GET /1.0/articles", None)
        )
        try:
            return _reply(await self._call(f"{route}?url={quote_key(ask.url)}", headers, body))
        except _BadResponse as error:
            # This is how nginx fails when it cannot read or write the cache file.
            raise DamagedEntry from error

    async def cached(self, urls: Sequence[str]) -> list[Reply | None]:
        heads = [f"GET /1.0/cached?url={quote_key(url)} HTTP/1.1\r\n{self._headers}\r\n".encode() for url in urls]
        return [
            _reply(response) if response.status in _STATUSES and response.headers.get(_CACHE_HEADER) == b"HIT" else None
            for response in await _exchange(self._connections, heads)
        ]

    async def hand_off(self, urls: Sequence[str]) -> list[bool]:
        return list(orjson.loads((await self._call("POST /1.0/claims", body="\n".join(urls).encode())).body))

    async def hand_off_pictures(self, page: Shown, keys: Sequence[str]) -> dict[str, Failure]:
        refused = orjson.loads((await self._call("POST /1.0/pictures", body=orjson.dumps([page, keys]))).body)
        return {key: Failure.from_fields(fields) for key, fields in refused.items()}

    async def picture_piece(self, key: str, revision: str, left: int) -> bytes | None:
        return (await self._call(f"GET /1.0/pieces?url={quote_key(key)}&revision={revision}&left={left}")).body or None

    async def want_pictures(self, urls: Sequence[str]) -> bool:
        return bool(orjson.loads((await self._call("POST /1.0/wanted", body="\n".join(urls).encode())).body))

    async def take_wanted(self, done: Sequence[str]) -> list[WantedPage]:
        pages = orjson.loads((await self._call("POST /1.0/taken", body="\n".join(done).encode())).body)
        return [WantedPage(url, unquote(client)) for url, client in pages]

    async def retry(self, urls: Sequence[str]) -> None:
        await self._call("POST /1.0/retries", body="\n".join(urls).encode())

    async def modified_at(self, subscription: str, etag: str) -> int:
        return int((await self._call("POST /1.0/modified", body=f"{subscription} {etag}".encode())).body)

    async def stored(self, urls: Sequence[str]) -> list[bytes | None]:
        return split_entries((await self._call("POST /1.0/stored", body="\n".join(urls).encode())).body)

    async def revisions(self, url: str) -> list[RevisionSummary]:
        body = _unless_failed(await self._call(f"GET /1.0/revisions?url={quote_key(url)}"))
        return [RevisionSummary(**summary) for summary in orjson.loads(body)]

    async def revision(self, url: str, revision: str) -> bytes | None:
        target = f"GET /1.0/revision?url={quote_key(url)}&revision={quote(revision)}"
        return _unless_failed(await self._call(target)) or None

    async def choose(self, candidates: Sequence[Sequence[bytes]]) -> list[int]:
        return list(orjson.loads((await self._call("POST /1.0/choices", body=join_groups(candidates))).body))

    async def snapshot(self, url: str) -> SavedDocument | None:
        body = (await self._call(f"GET /1.0/snapshots?url={quote_key(url)}")).body
        return SavedDocument.from_bytes(body) if body else None

    async def purge(self, purge: Purge) -> PurgeCounts:
        target = f"DELETE /1.0/articles?url={quote_key(purge.url)}&host={quote_key(purge.host)}&token={purge.token}"
        answer = orjson.loads((await self._call(target)).body)
        if "error" in answer:
            raise Unreachable(answer["error"])
        return PurgeCounts(answer["purged"], answer["objects"])

    async def extraction(self, url: str, content_type: str, body: Spool) -> Reply:
        target = f"POST /1.0/extractions?url={quote_key(url)}&type={quote(content_type)}"
        return _reply(await self._call(target, body=body))

    async def jobs(self) -> list[JobStatus]:
        return [JobStatus(**job) for job in orjson.loads((await self._call("GET /1.0/queue")).body)]

    async def probe(self) -> Policy:
        """A retriever is frozen after 3 s in which it answered nothing and its event loop made no progress."""
        call = asyncio.create_task(self._call("GET /1.0/policy", over=self._probe_connection))
        progress, self._silent_ticks = asyncio.create_task(self._watch_progress()), 0
        try:
            while not (await asyncio.wait([call], timeout=_TICK_SECONDS))[0]:
                self._silent_ticks += 1
                if self._silent_ticks * _TICK_SECONDS >= _FROZEN_SECONDS:
                    self.abort()
                    raise Unreachable(f"no answer in {_FROZEN_SECONDS} s")
            policy = orjson.loads(call.result().body)
            return Policy(frozenset(policy["deny_hosts"]), policy["epoch"], policy.get("has_wanted", False))
        except (ValueError, LookupError, TypeError):
            raise Rejected("what answers there is not a pagetext retriever") from None
        finally:
            call.cancel()
            progress.cancel()

    def abort(self) -> None:
        """Fails every call in flight."""
        self._connections.abort()
        self._probe_connection.abort()

    async def _watch_progress(self) -> None:
        """On an overloaded machine, one short turn of the retriever's event loop can take many seconds."""
        request, readings = f"GET /1.0/pulse HTTP/1.1\r\n{self._headers}\r\n".encode(), list[float]()
        with suppress(Unreachable, ValueError, TimeoutError):
            async with asyncio.timeout(_STUCK_SECONDS):
                while not readings or readings[-1] - readings[0] < _STUCK_CPU_SECONDS:
                    await asyncio.sleep(_PULSE_SECONDS)
                    [response] = await _exchange(self._probe_connection, [request])
                    readings.append(float(response.body))
                    if len(readings) > 1 and readings[-1] > readings[-2]:
                        self._silent_ticks = 0

    async def _call(
        self, target: str, headers: str = "", body: Spool | bytes | None = None, over: Connections | None = None
    ) -> HttpResponse:
        headers += f"{REQUEST_ID_HEADER}: {request_id.get()}\r\n{CLIENT_HEADER}: {quote(client_name.get())}\r\n"
        headers += f"{SEVERAL_CLIENTS_HEADER}: 1\r\n" if has_several_clients.get() else ""
        headers += "" if body is None else f"Content-Length: {len(body)}\r\n"
        head = f"{target} HTTP/1.1\r\n{self._headers}{headers}\r\n"
        chunks = body.chunks if isinstance(body, Spool) else lambda: [body or b""]
        [response] = await _exchange(over or self._connections, [head.encode()], chunks)
        if response.status == 401:
            raise Rejected("it refuses this frontend's PAGETEXT_TIER_TOKEN")
        if response.status not in _STATUSES:
            raise (Unreachable if response.status in _APP_IS_DOWN else _BadResponse)(f"it answered {response.status}")
        if response.headers.get(_CACHE_HEADER) != b"HIT":  # nginx answers a hit even for a frozen retriever.
            self._silent_ticks = 0
        return response


async def _exchange(
    connections: Connections, requests: list[bytes], body: Callable[[], Iterable[bytes]] = tuple
) -> list[HttpResponse]:
    try:
        responses = await connections.exchange(requests, body)
    except ssl.SSLCertVerificationError as error:
        raise Rejected(f"its certificate fails against PAGETEXT_TIER_CA_FILE: {error.verify_message}") from error
    except (TornResponse, ConnectionResetError) as error:
        raise _BadResponse(str(error) or "the connection was reset") from error
    except OSError as error:
        raise Unreachable(str(error) or "no connection") from error
    for response in responses:
        # A proxy in between may answer for a retriever that is down.
        if (spoken := response.headers.get(_PROTOCOL_HEADER)) != _PROTOCOL and response.status not in _APP_IS_DOWN:
            raise Rejected(
                f"it speaks protocol {spoken.decode(errors='replace')}, and this frontend {PROTOCOL}. {_SAME_RELEASE}"
                if spoken
                else f"it names no protocol, so it is older than 0.4 or not a pagetext retriever. {_SAME_RELEASE}"
            )
    return responses


def quote_key(url: str) -> str:
    """Percent-encodes an ASCII URL. The result is nginx's cache key, so both tiers must encode it alike."""
    return url.translate(_ESCAPES)


def _reply(response: HttpResponse) -> Reply:
    cache = _CACHES.get(response.headers.get(_CACHE_HEADER), "miss")
    provisional, doubtful = _PROVISIONAL_HEADER in response.headers, _DOUBTFUL_HEADER in response.headers
    return Reply(_STATUSES[response.status], response.body, cache=cache, provisional=provisional, doubtful=doubtful)


def _unless_failed(response: HttpResponse) -> bytes:
    if response.status == Status.FAILURE:
        failure = Failure.from_json(response.body)
        raise PageError(failure.code, failure.message, failure.origin_status, failure.retry_after)
    return response.body
