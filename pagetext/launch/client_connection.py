"""gunicorn's connection, with limits on how long a client can keep it waiting."""

import asyncio
import time
from socket import AF_UNIX, SO_SNDBUF, SOL_SOCKET
from typing import Any

from gunicorn.asgi.protocol import ASGIProtocol

_REQUEST_SECONDS = 8
_STALLED_SECONDS = 30
_STALLED_SECONDS_AT_SHUTDOWN = 3


class ClientConnection(ASGIProtocol):  # type: ignore[misc]
    _closed: bool

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        socket = transport.get_extra_info("socket")
        self._behind_nginx = socket.family == AF_UNIX
        if self._behind_nginx:
            # A Unix socket's buffer does not grow by itself, and a batch would take three writes.
            socket.setsockopt(SOL_SOCKET, SO_SNDBUF, 1 << 20)
        self._progress_at, self._unsent, self._lingering = time.monotonic(), 0, False
        super().connection_made(transport)
        # gunicorn sets this timer only from the second request on.
        self._keepalive_handle = self.worker.loop.call_later(_REQUEST_SECONDS, self._keepalive_timeout)
        _open.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        _open.discard(self)
        super().connection_lost(exc)
        if self._flow_control:
            self._flow_control.resume_writing()

    def data_received(self, data: bytes) -> None:
        if not self._lingering:
            self._progress_at = time.monotonic()
            super().data_received(data)

    def resume_writing(self) -> None:
        self._progress_at = time.monotonic()
        super().resume_writing()

    def drop_if_stalled(self, stopping: bool) -> None:
        unsent, body = self.transport.get_write_buffer_size(), self._body_receiver
        # nginx sees the client itself, and has the same limit.
        waits_for_reader = unsent and unsent == self._unsent and not self._behind_nginx
        waits_for_request = not unsent and (self._awaiting_request or self._closed or (body and not body._complete))
        self._unsent = unsent
        if not (waits_for_reader or waits_for_request):
            self._progress_at = time.monotonic()
        elif time.monotonic() - self._progress_at > (_STALLED_SECONDS_AT_SHUTDOWN if stopping else _STALLED_SECONDS):
            self.transport.abort()

    def _close_transport(self) -> None:
        """Closing on an unread body resets the connection, and a client that is still sending never sees the answer."""
        if self._closed or not self._body_receiver or self._body_receiver._complete:
            super()._close_transport()
            return
        self._closed = self._lingering = True
        self._resume_reading()
        if self.transport.can_write_eof():
            self.transport.write_eof()


_open: set[ClientConnection] = set()


async def drop_stalled(worker: Any) -> None:
    while True:
        await asyncio.sleep(1)
        for connection in list(_open):
            connection.drop_if_stalled(stopping=not worker.alive)
