"""Keep-alive HTTP connections to one nginx.

A batch can make 100 small requests at once, and a general client spends more on each than nginx does.
"""

import asyncio
import ssl
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, cast

import httptools

_MOST_IDLE = 128


@dataclass(frozen=True, slots=True)
class Address:
    """Where to connect. With no port, `host` is the path of a Unix socket."""

    host: str
    port: int | None = None
    tls: ssl.SSLContext | None = None


class HttpResponse(NamedTuple):
    status: int
    headers: dict[bytes, bytes]
    body: bytes


class TornResponse(ConnectionError):
    """The peer began a response and did not finish it."""


class _Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self) -> None:
        self._parser = httptools.HttpResponseParser(self)
        self._answer: asyncio.Future[list[HttpResponse]] | None = None
        self._responses: list[HttpResponse] = []
        self._expected = 0
        self._headers: dict[bytes, bytes] = {}
        self._chunks: list[bytes] = []
        self._unsent: Iterator[bytes] = iter(())
        self._paused = False

    def send(self, requests: list[bytes], body: Iterable[bytes]) -> asyncio.Future[list[HttpResponse]]:
        self._answer, self._expected = asyncio.get_running_loop().create_future(), len(requests)
        self._unsent = chain([b"".join(requests)], filter(None, body))
        self.resume_writing()
        return self._answer

    def is_still_sending(self) -> bool:
        return next(self._unsent, None) is not None

    def pause_writing(self) -> None:
        self._paused = True

    def resume_writing(self) -> None:
        self._paused = False
        while not (self._paused or self.transport.is_closing()) and (chunk := next(self._unsent, None)):
            self.transport.write(chunk)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.fail(TornResponse("the answer broke off") if self._headers else ConnectionResetError("closed unanswered"))

    def fail(self, error: OSError) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_exception(error)
        self.transport.abort()

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserError:
            self.fail(TornResponse("the answer is not HTTP"))

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.lower()] = value
        # nginx may say both keep-alive and close; close wins.
        if value == b"close":
            self._headers[b"close"] = value

    def on_body(self, chunk: bytes) -> None:
        self._chunks.append(chunk)

    def on_message_complete(self) -> None:
        self._responses.append(HttpResponse(self._parser.get_status_code(), self._headers, b"".join(self._chunks)))
        self._headers, self._chunks = {}, []
        if len(self._responses) == self._expected and self._answer and not self._answer.done():
            self._answer.set_result(self._responses)
            self._answer, self._responses = None, []


class Connections:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._idle: list[_Connection] = []
        self._busy: set[_Connection] = set()
        self._opening: set[asyncio.Timeout] = set()

    async def exchange(self, requests: list[bytes], body: Callable[[], Iterable[bytes]] = tuple) -> list[HttpResponse]:
        """Pipelines the requests, then sends the last one's body. Raises OSError unless each is fully answered."""
        while self._idle:
            connection = self._idle.pop()
            if not connection.transport.is_closing():
                try:
                    return await self._send(connection, requests, body())
                except ConnectionResetError:
                    break  # The peer closed an idle connection just as it was reused.
        return await self._send(await self._open(), requests, body())

    def abort(self) -> None:
        for connection in [*self._idle, *self._busy]:
            connection.fail(ConnectionAbortedError("given up"))
        self._idle.clear()
        for attempt in self._opening:
            if not attempt.expired():
                attempt.reschedule(0)

    async def _open(self) -> _Connection:
        loop, address = asyncio.get_running_loop(), self._address
        async with asyncio.timeout(None) as attempt:
            self._opening.add(attempt)
            try:
                if address.port is None:
                    return (await loop.create_unix_connection(_Connection, address.host))[1]
                return (await loop.create_connection(_Connection, address.host, address.port, ssl=address.tls))[1]
            finally:
                self._opening.discard(attempt)

    async def _send(self, connection: _Connection, requests: list[bytes], body: Iterable[bytes]) -> list[HttpResponse]:
        self._busy.add(connection)
        try:
            responses = await connection.send(requests, body)
        except BaseException:
            connection.transport.abort()
            raise
        finally:
            self._busy.discard(connection)
        if b"close" in responses[-1].headers or connection.is_still_sending() or len(self._idle) >= _MOST_IDLE:
            connection.transport.close()
        else:
            self._idle.append(connection)
        return responses
