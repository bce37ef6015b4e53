"""The connections of an AsyncClient.

Each running call has an httpx client to itself. In a shared one, a task that is cancelled while it takes or returns a
connection leaves that open for good.
"""

import asyncio
import ssl
from http.cookiejar import CookieJar
from typing import Any

import httpx

from pagetext_client._requests import MOST_IDLE


class Connections:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options: dict[str, Any] = dict(
            options, cookies=CookieJar()
        )  # A load balancer's cookie holds for all calls.
        self._tls: ssl.SSLContext | None = None
        self._loading = asyncio.Lock()
        self._idle: list[httpx.AsyncClient] = []
        self._open: set[httpx.AsyncClient] = set()
        self._is_closed = False

    async def take(self) -> httpx.AsyncClient:
        async with self._loading:
            self._tls = self._tls or await asyncio.to_thread(_load)
        if self._is_closed:
            raise RuntimeError("Cannot send a request, as the client has been closed.")
        self._open.add(http := self._idle.pop() if self._idle else httpx.AsyncClient(verify=self._tls, **self._options))
        return http

    async def give_back(self, http: httpx.AsyncClient, is_reusable: bool) -> None:
        if is_reusable and len(self._idle) < MOST_IDLE:
            self._idle.append(http)
        else:
            await http.aclose()
            self._open.discard(http)

    async def close(self) -> None:
        self._is_closed = True
        while self._open:
            await self._open.pop().aclose()


async def send(http: httpx.AsyncClient, request: httpx.Request) -> httpx.Response:
    """httpx loses a socket whose TLS handshake is cancelled, so that is noted as it opens."""
    sockets = []

    async def note(event: str, details: dict[str, Any]) -> None:
        if event.endswith(".connect_tcp.complete"):
            sockets.append(details["return_value"])

    request.extensions["trace"] = note
    try:
        return await http.send(request, stream=True)
    except asyncio.CancelledError:
        for each in sockets:
            await each.aclose()
        raise


def _load() -> ssl.SSLContext:
    """Reads what would block the event loop: the trusted certificates, and the modules that httpx imports late."""
    tls = httpx.create_ssl_context()
    asyncio.run(httpx.AsyncClient(verify=tls).aclose())
    return tls
