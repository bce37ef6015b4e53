"""Gets past a header line with no colon, which browsers skip and curl has no option to accept.

One handle only connects, with the usual guard, proxy and TLS. Another speaks plain HTTP to it over a socket pair,
with the usual limits. The relay copies between the two, and leaves out such lines.
"""

import re
import selectors
import socket
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit

import pycurl

from pagetext_retriever.sources.cookies import add_cookies, cookies_of
from pagetext_retriever.sources.receiver import Receiver

_CHUNK_BYTES = 64 << 10
_LONGEST_HEAD = 300 << 10
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_INTERIM = re.compile(rb"HTTP/\S+ 1")
_STRAY_LINE = re.compile(rb"\n(?![ \t])[^:\n]*[^:\r\n]\r?(?=\n)")
_SECURE_ATTRIBUTE = re.compile(rb"(\nset-cookie:[^\n]*?);[ \t]*secure[ \t]*(?=[;\r\n])", re.IGNORECASE)


class Relay:
    def __init__(self, outer: pycurl.Curl, url: str) -> None:
        """Takes over `outer`, and closes it."""
        self._outer, self._url, self._is_tls = outer, url, url.startswith("https:")
        self._head: bytes | None = b""
        self.fault: pycurl.error | None = None
        """How the site's connection failed, if it did."""
        self.address = ""

    async def perform(
        self, inner: pycurl.Curl, session: pycurl.Curl, multi: pycurl.AsyncCurlMulti, receiver: Receiver, seconds: float
    ) -> None:
        """Makes the request that `inner` is set up for, with the cookies of `session`. Raises pycurl.error."""
        self._outer.setopt(pycurl.CONNECT_ONLY, 1)
        self._outer.setopt(pycurl.HTTPPROXYTUNNEL, 1)
        self._outer.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
        self._outer.setopt(pycurl.OPENSOCKETFUNCTION, receiver.open_socket)
        ours, theirs = socket.socketpair()
        # A thread of its own, since a slow site must not hold one of the event loop's few.
        threading.Thread(target=self._run, args=(ours, time.monotonic() + seconds), daemon=True).start()
        inner.setopt(pycurl.URL, urlsplit(self._url)._replace(scheme="http").geturl())
        inner.setopt(pycurl.PROXY, "")
        inner.setopt(pycurl.UNIX_SOCKET_PATH, "relay")
        inner.setopt(pycurl.OPENSOCKETFUNCTION, lambda *_: theirs)
        inner.setopt(pycurl.SOCKOPTFUNCTION, lambda *_: pycurl.SOCKOPT_ALREADY_CONNECTED)
        inner.setopt(pycurl.FRESH_CONNECT, 1)
        inner.setopt(pycurl.FORBID_REUSE, 1)
        # The inner handle sees no TLS, so it would neither send nor keep a secure cookie.
        lent = [cookie._replace(secure=cookie.secure and not self._is_tls) for cookie in cookies_of(session)]
        add_cookies(inner, lent)
        with theirs:
            await multi.perform(inner)
        add_cookies(session, [new._replace(secure=self._is_tls) for new in cookies_of(inner) if new not in lent])

    def _run(self, peer: socket.socket, deadline: float) -> None:
        with peer, self._outer, suppress(OSError):
            try:
                self._outer.perform()
                self.address = self._outer.getinfo(pycurl.PRIMARY_IP)
                self._copy(peer, deadline)
            except pycurl.error as fault:
                self.fault = fault

    def _copy(self, peer: socket.socket, deadline: float) -> None:
        peer.settimeout(max(0.001, deadline - time.monotonic()))
        with selectors.DefaultSelector() as selector:
            selector.register(peer, selectors.EVENT_READ)
            selector.register(self._outer.getinfo(pycurl.ACTIVESOCKET), selectors.EVENT_READ)
            while ready := selector.select(deadline - time.monotonic() + 1):
                if any(key.fileobj is peer for key, _ in ready):
                    if not (request := peer.recv(_CHUNK_BYTES)):
                        return
                    while request:
                        request = request[self._outer.send(request) :]
                with suppress(BlockingIOError):
                    while chunk := self._outer.recv(_CHUNK_BYTES):
                        peer.sendall(self._mended(chunk))
                    return

    def _mended(self, chunk: bytes) -> bytes:
        """Holds a response's head back until it is whole."""
        if self._head is None:
            return chunk
        self._head += chunk
        if not (end := _END_OF_HEAD.search(self._head)):
            if len(self._head) > _LONGEST_HEAD:
                raise pycurl.error(pycurl.E_RECV_ERROR, "The response headers do not end")
            return b""
        head, rest = _STRAY_LINE.sub(b"", self._head[: end.end()]), self._head[end.end() :]
        self._head = b"" if _INTERIM.match(head) else None
        return (_SECURE_ATTRIBUTE.sub(rb"\1", head) if self._is_tls else head) + self._mended(rest)
