"""One request and its response, with curl."""

import asyncio
import socket
import ssl
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import certifi
import pycurl

from pagetext_common.async_spool import AsyncSpool
from pagetext_common.errors import OPEN_IT, TRY_LATER, Code, PageError
from pagetext_common.urls import host_of
from pagetext_retriever.model.admission import size_limit, sniff, too_large, unsupported
from pagetext_retriever.model.document import SNIFF_BYTES, media_type
from pagetext_retriever.model.kinds import Kind
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.guard import may_dial, may_name
from pagetext_retriever.sources.names import Names

_ACCEPT = "Accept: text/html,application/xhtml+xml,application/pdf;q=0.9,text/plain;q=0.8,*/*;q=0.5"
# How much of an error response is read: enough to recognise a bot challenge.
_REFUSAL_BYTES = 128 * 1024
_HTTP2_FAULTS = {pycurl.E_HTTP2, 92, pycurl.E_GOT_NOTHING, pycurl.E_SEND_ERROR, pycurl.E_RECV_ERROR}
_TLS_FAULTS = {pycurl.E_SSL_CONNECT_ERROR, pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CIPHER}
_PROXY_FAULTS = {pycurl.E_COULDNT_RESOLVE_PROXY, pycurl.E_COULDNT_CONNECT, 97}
_HEADERS_TOO_LARGE = 100
# A transfer is paused while more than this waits for the disk.
_PAUSE_BACKLOG = 1 << 20
# curl decompresses all that it has read before it can pause. Only a compression bomb gets this far ahead of the disk,
# and then the write blocks, so that memory stays bounded.
_MOST_BACKLOG = 16 << 20
_ASCII = bytes(range(32, 127))


@dataclass(slots=True)
class Allowance:
    bytes_left: int


@dataclass(frozen=True, slots=True)
class Request:
    """A request for a feed, or by a page's script. Its response may be of any type, up to the allowance."""

    method: str
    body: bytes
    allowance: Allowance


@dataclass(slots=True)
class Response:
    url: str
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    """Names in lower case, values as Latin-1."""
    lines: list[tuple[str, str]] = field(default_factory=list)
    """The same, with those that repeat."""
    is_public: bool = True
    """Whether it came from a public address."""
    body: AsyncSpool = field(default_factory=AsyncSpool)
    seconds: float = 0

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    def address_header(self, name: str) -> str | None:
        """A header that holds a URL, with its raw bytes percent-encoded."""
        return quote(self.headers[name], _ASCII, "latin-1") if name in self.headers else None

    @property
    def location(self) -> str | None:
        """Where it redirects to, if it does."""
        return self.address_header("location") if self.status in (301, 302, 303, 307, 308) else None

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300


class _Receiver:
    """curl's callbacks for one transfer. They can only tell curl to stop, so the reason is kept here."""

    def __init__(self, curl: pycurl.Curl, url: str, settings: RetrieverSettings, allowance: Allowance | None) -> None:
        self.response, self._allowance = Response(url), allowance
        self.stopped: PageError | None = None
        self.refused = self.dialled = False
        self._settings = settings
        self._kind: Kind | None = None
        self._curl, self._head = curl, b""
        self._pause: asyncio.Task[None] | None = None

    def open_socket(self, _purpose: int, address: Any) -> object:
        if not (self._settings.fetch_proxy or may_dial(address.addr[0], self._settings.fetch_allow_networks)):
            self.refused = True
            return pycurl.SOCKET_BAD
        self.dialled = True
        try:
            return socket.socket(address.family, address.socktype, address.protocol)
        except OSError:
            return pycurl.SOCKET_BAD

    def header(self, line: bytes) -> None:
        if line.startswith(b"HTTP/"):
            self.response.status = int(line.split()[1][:3])
            self.response.headers.clear()
            self.response.lines.clear()
        elif b":" in line:
            name, _, value = line.decode("latin-1").partition(":")
            self.response.lines.append((name.lower(), value.strip(" \t\r\n")))
            self.response.headers.update(self.response.lines[-1:])

    def write(self, chunk: bytes) -> int:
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
        if self._allowance:
            self._allowance.bytes_left -= len(chunk)
            if self._allowance.bytes_left < 0:
                self.stopped = too_large(None, self._settings)
            return 0 if self.stopped else len(chunk)
        if not response.succeeded:
            return len(chunk) if before < _REFUSAL_BYTES else 0
        if before < SNIFF_BYTES:
            self._head += chunk[: SNIFF_BYTES - before]
        if before < SNIFF_BYTES <= size:
            self._kind = sniff(response.content_type, self._head)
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

    def met_trailing_bytes(self, fault: pycurl.error) -> bool:
        """curl reports bytes after the end of a whole compressed stream as a failure to write."""
        compressed = "content-encoding" in self.response.headers
        return fault.args[0] == pycurl.E_WRITE_ERROR and compressed and not self.stopped and bool(self.response.body)


class Transfers:
    """Every connection in one pool has passed the same guard, which is what makes reusing them safe."""

    def __init__(self, settings: RetrieverSettings) -> None:
        self._settings = settings
        self._authorities = ssl.get_default_verify_paths().cafile or certifi.where()
        self._names = Names(settings.connect_seconds)
        self._multi = pycurl.AsyncCurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, settings.fetch_concurrency)

    def session(self) -> closing[pycurl.Curl]:
        """A handle whose cookies last as long as it does."""
        curl = pycurl.Curl()
        curl.setopt(pycurl.COOKIEFILE, "")
        # Both are always set, or curl would read them from the environment.
        curl.setopt(pycurl.PROXY, proxy.get_secret_value() if (proxy := self._settings.fetch_proxy) else "")
        curl.setopt(pycurl.NOPROXY, "")
        curl.setopt(pycurl.PROXY_CAINFO, self._authorities)
        curl.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        curl.setopt(pycurl.PATH_AS_IS, 1)
        curl.setopt(pycurl.NOSIGNAL, 1)
        curl.setopt(pycurl.CAINFO, self._authorities)
        curl.setopt(pycurl.USERAGENT, self._settings.user_agent)
        curl.setopt(pycurl.CONNECTTIMEOUT_MS, max(1, round(self._settings.connect_seconds * 1000)))
        return closing(curl)

    async def get(
        self, curl: pycurl.Curl, url: str, headers: Sequence[str], seconds: float, request: Request | None = None
    ) -> Response:
        if self._settings.fetch_proxy and not may_name(host_of(url), self._settings.fetch_allow_networks):
            raise _not_public(host_of(url))
        if not self._settings.fetch_proxy and (addresses := await self._names.addresses_of(url)):
            curl.setopt(pycurl.RESOLVE, [addresses])
        curl.setopt(pycurl.URL, url)
        if request and request.method != "GET":
            _set_method(curl, request)
            headers = ["Expect:", "Content-Type:", *headers]  # curl would add both by itself.
        by_name = {line.partition(":")[0].lower(): line for line in (_ACCEPT, *headers)}
        # As an option, a rule's cookie joins the site's own in one header.
        curl.setopt(pycurl.COOKIE, by_name.pop("cookie", "").partition(":")[2].strip() or None)
        curl.setopt(pycurl.ACCEPT_ENCODING, "")
        curl.setopt(pycurl.HTTPHEADER, [line.encode("latin-1", "replace") for line in by_name.values()])
        spent, downgraded, decoding = 0.0, False, True
        while True:
            receiver = _Receiver(curl, url, self._settings, request.allowance if request else None)
            fault = await self._perform(curl, receiver, seconds - spent)
            spent += curl.getinfo(pycurl.TOTAL_TIME)
            if fault and self._settings.fetch_proxy and (refusal := _from_proxy(curl, fault)):
                raise refusal
            # For a redirect or an error response the status is enough, even if its body failed.
            if fault is None or receiver.response.status >= 300 or receiver.met_trailing_bytes(fault):
                receiver.response.seconds = spent
                address = host_of(url) if self._settings.fetch_proxy else curl.getinfo(pycurl.PRIMARY_IP)
                receiver.response.is_public = may_name(address, ())
                await receiver.response.body.flush()
                return receiver.response
            receiver.response.body.close()
            if decoding and fault.args[0] == pycurl.E_BAD_CONTENT_ENCODING and not receiver.response.body:
                # Browsers ignore a coding that they do not know. curl can only be told so beforehand.
                curl.setopt(pycurl.ACCEPT_ENCODING, None)
                decoding = False
                continue
            spoke_http1 = url.startswith("http:") or curl.getinfo(pycurl.INFO_HTTP_VERSION) in (1, 2)
            if downgraded or spoke_http1 or fault.args[0] not in _HTTP2_FAULTS:
                raise receiver.stopped or self._explain(fault, receiver)
            curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
            downgraded = True

    async def close(self) -> None:
        await self._multi.aclose()

    async def _perform(self, curl: pycurl.Curl, receiver: _Receiver, seconds: float) -> pycurl.error | None:
        curl.setopt(pycurl.OPENSOCKETFUNCTION, receiver.open_socket)
        curl.setopt(pycurl.HEADERFUNCTION, receiver.header)
        curl.setopt(pycurl.WRITEFUNCTION, receiver.write)
        curl.setopt(pycurl.TIMEOUT_MS, max(1, round(seconds * 1000)))
        try:
            await self._multi.perform(curl)
        except pycurl.error as fault:
            return fault
        finally:
            receiver.finish()
        return None

    def _explain(self, fault: pycurl.error, receiver: _Receiver) -> PageError:
        number, detail = fault.args[0], fault.args[1].rstrip(".")
        host = host_of(receiver.response.url)
        if receiver.refused and not receiver.dialled:
            return _not_public(host)
        if number == pycurl.E_OPERATION_TIMEDOUT:
            limits = f"{self._settings.connect_seconds:g} s to connect, {self._settings.fetch_seconds:g} s in all"
            return PageError(Code.TIMEOUT, f"{host} did not send the page in time ({limits}). {TRY_LATER}")
        if number in _TLS_FAULTS and "reset by peer" not in detail:
            return PageError(
                Code.TLS_ERROR,
                f"No secure connection to {host} could be made: {detail}. Check the link, or tell the site.",
            )
        if number == pycurl.E_URL_MALFORMAT:
            return PageError(Code.INVALID_URL, f"The URL cannot be fetched: {detail}. Check the link.")
        if number == pycurl.E_BAD_CONTENT_ENCODING:
            return PageError(Code.UNREADABLE, f"{host} sent a page that cannot be decompressed. {OPEN_IT}")
        if number == _HEADERS_TOO_LARGE:
            return PageError(Code.TOO_LARGE, f"{host} sent response headers past the limit of 100 KB each. {OPEN_IT}")
        return PageError(Code.UNREACHABLE, f"The connection to {host} failed: {detail}. {TRY_LATER}")


def _set_method(curl: pycurl.Curl, request: Request) -> None:
    if request.method == "HEAD":
        curl.setopt(pycurl.NOBODY, 1)
    elif request.body or request.method in ("POST", "PUT"):
        curl.setopt(pycurl.POSTFIELDS, request.body)
    curl.setopt(pycurl.CUSTOMREQUEST, request.method)


def _not_public(host: str) -> PageError:
    hint = "Ask the operator to allow its network with PAGETEXT_FETCH_ALLOW_NETWORKS."
    return PageError(Code.FORBIDDEN_ADDRESS, f"{host} is not at a public address. {hint}")


def _from_proxy(curl: pycurl.Curl, fault: pycurl.error) -> PageError | None:
    """The error for a proxy failure. curl's own message would reveal the proxy's address."""
    status = curl.getinfo(pycurl.HTTP_CONNECTCODE)
    if status == 403:
        return PageError(Code.FORBIDDEN_ADDRESS, "This server's outbound proxy refuses that address. Ask its operator.")
    if status >= 300 or fault.args[0] in _PROXY_FAULTS:
        detail = f"answered {status}" if status >= 300 else "cannot be reached, or cannot reach the site"
        return PageError(
            Code.UNREACHABLE, f"This server's outbound proxy {detail}. Try again later, or tell its operator."
        )
    return None
