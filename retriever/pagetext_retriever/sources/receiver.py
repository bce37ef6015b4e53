"""Takes in one response, within the address guard and the size limits."""

import asyncio
import socket
from contextlib import suppress
from typing import Any

import pycurl

from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_common.guard import may_dial
from pagetext_common.urls import host_of
from pagetext_retriever.model.admission import size_limit, sniff, too_large
from pagetext_retriever.model.document import SNIFF_BYTES, media_type, name_in
from pagetext_retriever.model.kinds import PICTURE, Kind, unsupported
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.codings import Decoder, Undecodable
from pagetext_retriever.sources.messages import Allowance, Response

# How much of an error response is read: enough to recognise a bot challenge.
_REFUSAL_BYTES = 128 * 1024
# A transfer is paused while more than this waits for the disk.
_PAUSE_BACKLOG = 1 << 20
# All that curl has read is decompressed before it can pause. Only a compression bomb gets this far ahead of the
# disk, and then the write blocks, so that memory stays bounded.
_MOST_BACKLOG = 16 << 20
# Pictures wait for an extractor in crowds, so all but small ones wait on disk.
_PICTURE_IN_MEMORY = 256 << 10


def undecodable(url: str) -> PageError:
    return PageError(Code.UNREADABLE, f"{host_of(url)} sent a page that cannot be decompressed. {OPEN_IT}")


class Receiver:
    """curl's callbacks for one transfer. They can only tell curl to stop, so the reason is kept here."""

    def __init__(self, curl: pycurl.Curl, url: str, settings: RetrieverSettings, allowance: Allowance | None) -> None:
        self.response, self._allowance = Response(url, lacked_contact=settings.lacks_contact), allowance
        if allowance and allowance.kind is PICTURE:
            self.response.body.largest_in_memory = _PICTURE_IN_MEMORY
        self.stopped: PageError | None = None
        self.refused = self._is_http1 = False
        self.dialled: list[str] = []
        self._settings = settings
        self.decoder: Decoder | None = None
        """Set once the body begins."""
        self._kind: Kind | None = None
        self._curl, self._head = curl, b""
        self._pause: asyncio.Task[None] | None = None

    def open_socket(self, _purpose: int, address: Any) -> object:
        if not (self._settings.fetch_proxy or may_dial(address.addr[0], self._settings.fetch_allow_networks)):
            self.refused = True
            return pycurl.SOCKET_BAD
        self.dialled.append(address.addr[0])
        try:
            return socket.socket(address.family, address.socktype, address.protocol)
        except OSError:
            return pycurl.SOCKET_BAD

    def header(self, line: bytes) -> None:
        if line.startswith(b"HTTP/"):
            self.response.status = int(line.split()[1][:3])
            self._is_http1 = line.startswith(b"HTTP/1")
            self.response.headers.clear()
            self.response.lines.clear()
        elif b":" in line:
            name, _, value = line.decode("latin-1").partition(":")
            self.response.lines.append((name.lower(), value.strip(" \t\r\n")))
            self.response.headers.update(self.response.lines[-1:])

    def write(self, chunk: bytes) -> int:
        if not self.decoder:
            most_bytes = 2 * max(self._settings.max_document_bytes, self._settings.max_picture_bytes)
            self.decoder = Decoder(self.response.listed("content-encoding"), most_bytes)
        try:
            return len(chunk) if all(map(self._keep, self.decoder.pieces(chunk))) else 0
        except Undecodable:
            self.stopped = undecodable(self.response.url)
            return 0

    def _keep(self, chunk: bytes) -> int:
        response = self.response
        before = len(response.body)
        size = before + len(chunk)
        try:
            if response.body.backlog > _MOST_BACKLOG:
                response.body.write(chunk)
            else:
                response.body.enqueue(chunk)
        except PageError as error:
            self.stopped = error
            return 0
        if response.body.backlog > _PAUSE_BACKLOG and not self._pause:
            self._pause = asyncio.create_task(self._pause_for_disk())
        if not response.succeeded and before >= _REFUSAL_BYTES:
            return 0
        if self._allowance:
            self._allowance.bytes_left -= len(chunk)
            if self._allowance.bytes_left < 0:
                self.stopped = too_large(self._allowance.kind, self._settings)
        if self._allowance or not response.succeeded:
            return 0 if self.stopped else len(chunk)
        if before < SNIFF_BYTES:
            self._head += chunk[: SNIFF_BYTES - before]
        if before < SNIFF_BYTES <= size:
            self._kind = sniff(response.content_type, self._head, name_in(response.url))
            if self._kind is None and not media_type(response.content_type).startswith("text/"):
                self.stopped = unsupported(response.content_type, self._head)
        if size > size_limit(self._kind, self._settings):
            self.stopped = too_large(self._kind, self._settings)
        return 0 if self.stopped else len(chunk)

    def finish(self) -> None:
        """The transfer has ended, and the handle may be reused or closed."""
        if self._pause:
            self._pause.cancel()

    async def _pause_for_disk(self) -> None:
        # A failed write is reported by the next one, and pausing fails only for a transfer that has ended.
        with suppress(pycurl.error):
            self._curl.pause(pycurl.PAUSE_RECV)
            with suppress(PageError):
                await self.response.body.flush()
            self._curl.pause(pycurl.PAUSE_CONT)
        self._pause = None

    @property
    def is_unframed(self) -> bool:
        """Whether only the closing of the connection ends the body."""
        return self._is_http1 and self.response.headers.keys().isdisjoint(("content-length", "transfer-encoding"))
