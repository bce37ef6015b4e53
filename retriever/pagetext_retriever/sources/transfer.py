"""One request and its response, with curl."""

import ssl
import time
from collections.abc import Awaitable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import certifi
import pycurl

from pagetext_common.errors import PageError
from pagetext_common.guard import may_name
from pagetext_common.urls import host_of
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.codings import ACCEPTED
from pagetext_retriever.sources.endings import has_closing_tag
from pagetext_retriever.sources.faults import broke_off, explain, from_proxy, no_tunnel, not_public
from pagetext_retriever.sources.messages import Request, Response
from pagetext_retriever.sources.names import Names
from pagetext_retriever.sources.receiver import Receiver
from pagetext_retriever.sources.relay import Relay

_ACCEPT = "Accept: text/html,application/xhtml+xml,application/pdf;q=0.9,text/plain;q=0.8,*/*;q=0.5"
_HTTP2_FAULTS = {pycurl.E_HTTP2, 92, pycurl.E_GOT_NOTHING, pycurl.E_SEND_ERROR, pycurl.E_RECV_ERROR}

_Outcome = tuple[Receiver, pycurl.error | None]


@dataclass(slots=True)
class _Attempt:
    """A request, and the workarounds that its earlier tries have shown it to need."""

    url: str
    headers: Sequence[str]
    request: Request | None
    addresses: list[str]
    chain: bytes | None = None
    http1: bool = False
    relayed: bool = False


class Transfers:
    """Every connection in one pool has passed the same guard, which is what makes reusing them safe."""

    def __init__(self, settings: RetrieverSettings) -> None:
        self._settings = settings
        self.authorities = ssl.get_default_verify_paths().cafile or certifi.where()
        self._names = Names(settings.connect_seconds)
        self._multi = pycurl.AsyncCurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, settings.fetch_concurrency)

    def session(self) -> closing[pycurl.Curl]:
        """A handle whose cookies last as long as it does."""
        return closing(self._handle())

    def _handle(self) -> pycurl.Curl:
        curl = pycurl.Curl()
        curl.setopt(pycurl.COOKIEFILE, "")
        # Both are always set, or curl would read them from the environment.
        curl.setopt(pycurl.PROXY, proxy.get_secret_value() if (proxy := self._settings.fetch_proxy) else "")
        curl.setopt(pycurl.NOPROXY, "")
        curl.setopt(pycurl.PROXY_CAINFO, self.authorities)
        curl.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        curl.setopt(pycurl.PATH_AS_IS, 1)
        curl.setopt(pycurl.NOSIGNAL, 1)
        curl.setopt(pycurl.ACCEPT_ENCODING, ACCEPTED)
        curl.setopt(pycurl.HTTP_CONTENT_DECODING, 0)
        curl.setopt(pycurl.CAINFO, self.authorities)
        curl.setopt(pycurl.USERAGENT, self._settings.user_agent)
        curl.setopt(pycurl.CONNECTTIMEOUT_MS, max(1, round(self._settings.connect_seconds * 1000)))
        return curl

    async def get(
        self,
        curl: pycurl.Curl,
        url: str,
        headers: Sequence[str],
        seconds: float,
        request: Request | None = None,
        chain: bytes | None = None,
    ) -> Response:
        """`chain` is a trusted authority with its intermediates, in PEM, to check the site against."""
        headers = [_ACCEPT, f"Accept-Language: {self._settings.accept_language}", *headers]
        attempt, spent = _Attempt(url, headers, request, await self._addresses_of(url), chain), 0.0
        while True:
            started = time.monotonic()
            receiver, fault = await (self._relayed if attempt.relayed else self._direct)(curl, attempt, seconds - spent)
            spent += time.monotonic() - started
            if fault and self._settings.fetch_proxy and not attempt.relayed and (refusal := from_proxy(curl, fault)):
                raise refusal
            await receiver.response.body.flush()
            if _is_usable(receiver, fault):
                receiver.response.seconds = spent
                return receiver.response
            receiver.response.body.close()
            if not fault:
                raise broke_off(url)
            if receiver.stopped or not _add_workaround(attempt, curl, fault):
                raise receiver.stopped or explain(fault, curl, receiver, self._settings)

    async def certificates_of(self, url: str) -> bytes:
        """What the site shows, unchecked, in PEM. No request is sent, and neither connection nor session is kept."""
        with self.session() as curl, suppress(pycurl.error, PageError):
            _aim(curl, _Attempt(url, (), None, await self._addresses_of(url)))
            for option in (pycurl.CONNECT_ONLY, pycurl.FRESH_CONNECT, pycurl.FORBID_REUSE, pycurl.OPT_CERTINFO):
                curl.setopt(option, 1)
            for option in (pycurl.SSL_VERIFYPEER, pycurl.SSL_VERIFYHOST, pycurl.SSL_SESSIONID_CACHE):
                curl.setopt(option, 0)
            curl.setopt(pycurl.OPENSOCKETFUNCTION, Receiver(curl, url, self._settings, None).open_socket)
            await self._multi.perform(curl)
            shown = curl.getinfo_raw(pycurl.INFO_CERTINFO)
            return b"\n".join(value for fields in shown for name, value in fields if name == b"Cert")
        return b""

    async def close(self) -> None:
        await self._multi.aclose()

    async def _addresses_of(self, url: str) -> list[str]:
        if self._settings.fetch_proxy and not may_name(host_of(url), self._settings.fetch_allow_networks):
            raise not_public(host_of(url))
        addresses = None if self._settings.fetch_proxy else await self._names.addresses_of(url)
        return [addresses] if addresses else []

    async def _direct(self, curl: pycurl.Curl, attempt: _Attempt, seconds: float) -> _Outcome:
        receiver = self._prepare(curl, attempt, seconds)
        fault = await _fault_of(self._multi.perform(curl), receiver)
        receiver.response.is_public = self._is_public(attempt.url, curl.getinfo(pycurl.PRIMARY_IP))
        return receiver, fault

    async def _relayed(self, curl: pycurl.Curl, attempt: _Attempt, seconds: float) -> _Outcome:
        _aim(outer := self._handle(), attempt)
        relay = Relay(outer, attempt.url)
        with self.session() as inner:
            receiver = self._prepare(inner, attempt, seconds)
            fault = await _fault_of(relay.perform(inner, curl, self._multi, receiver, seconds), receiver)
        receiver.response.is_public = self._is_public(attempt.url, relay.address)
        if self._settings.fetch_proxy and relay.fault and not relay.address:
            raise no_tunnel()
        # The inner handle sees every end of the site's connection as a clean one.
        ended_by_site = not receiver.response.status or (fault is None and receiver.is_unframed)
        return receiver, (relay.fault if ended_by_site else None) or fault

    def _is_public(self, url: str, address: str) -> bool:
        return may_name(host_of(url) if self._settings.fetch_proxy else address, ())

    def _prepare(self, curl: pycurl.Curl, attempt: _Attempt, seconds: float) -> Receiver:
        _aim(curl, attempt)
        request, headers = attempt.request, attempt.headers
        if request and request.method != "GET":
            _set_method(curl, request)
            headers = ["Expect:", "Content-Type:", *headers]  # curl would add both by itself.
        by_name = {line.partition(":")[0].lower(): line.encode("latin-1", "replace") for line in headers}
        # As an option, a rule's cookie joins the site's own in one header.
        curl.setopt(pycurl.COOKIE, by_name.pop("cookie", b"").partition(b":")[2].strip() or None)
        curl.setopt(pycurl.HTTPHEADER, list(by_name.values()))
        if attempt.http1:
            curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
        receiver = Receiver(curl, attempt.url, self._settings, request.allowance if request else None)
        curl.setopt(pycurl.OPENSOCKETFUNCTION, receiver.open_socket)
        curl.setopt(pycurl.HEADERFUNCTION, receiver.header)
        curl.setopt(pycurl.WRITEFUNCTION, receiver.write)
        curl.setopt(pycurl.TIMEOUT_MS, max(1, round(seconds * 1000)))
        return receiver


def _aim(curl: pycurl.Curl, attempt: _Attempt) -> None:
    curl.setopt(pycurl.URL, attempt.url)
    curl.setopt(pycurl.CAINFO_BLOB, attempt.chain)
    # By default curl trusts every certificate that it is given, and not only the root.
    curl.setopt(pycurl.SSL_OPTIONS, pycurl.SSLOPT_NO_PARTIALCHAIN if attempt.chain else 0)
    if attempt.addresses:
        curl.setopt(pycurl.RESOLVE, attempt.addresses)


async def _fault_of(transfer: Awaitable[object], receiver: Receiver) -> pycurl.error | None:
    try:
        await transfer
    except pycurl.error as fault:
        return fault
    finally:
        receiver.finish()
    return None


def _is_usable(receiver: Receiver, fault: pycurl.error | None) -> bool:
    """Also notes in the response whether it was cut short."""
    response = receiver.response
    if fault and _met_stray_line(fault):
        return False
    # For a redirect or an error response the status is enough, even if its body failed.
    if response.status >= 300:
        return True
    if fault and not _ended_untidily(receiver, fault):
        return False
    decoder = receiver.decoder
    if not decoder or (has_ended := decoder.has_ended) is None:
        response.cut_short = bool(fault) and not has_closing_tag(response.body)
    elif not has_ended:
        # Servers are known to leave gzip and Brotli open after a whole page.
        response.cut_short = decoder.is_zstd or not has_closing_tag(response.body)
    return bool(response.body) or not response.cut_short


def _add_workaround(attempt: _Attempt, curl: pycurl.Curl, fault: pycurl.error) -> bool:
    """False if there is none left that could help."""
    spoke_http1 = attempt.url.startswith("http:") or curl.getinfo(pycurl.INFO_HTTP_VERSION) in (1, 2)
    if _met_stray_line(fault) and not attempt.relayed and _may_repeat(attempt):
        attempt.relayed = True
    elif fault.args[0] in _HTTP2_FAULTS and not (attempt.http1 or spoke_http1):
        attempt.http1 = True
    else:
        return False
    return True


def _may_repeat(attempt: _Attempt) -> bool:
    return not attempt.request or attempt.request.method in ("GET", "HEAD")


def _met_stray_line(fault: pycurl.error) -> bool:
    return "Header without colon" in fault.args[1]


def _ended_untidily(receiver: Receiver, fault: pycurl.error) -> bool:
    """Whether all of the response came, as far as HTTP can tell, but TLS was not closed."""
    number, detail = fault.args
    if number != pycurl.E_RECV_ERROR or not (receiver.is_unframed and receiver.response.body):
        return False
    return "close_notify" in detail or "unexpected eof" in detail or has_closing_tag(receiver.response.body)


def _set_method(curl: pycurl.Curl, request: Request) -> None:
    if request.method == "HEAD":
        curl.setopt(pycurl.NOBODY, 1)
    elif request.body or request.method in ("POST", "PUT"):
        curl.setopt(pycurl.POSTFIELDS, request.body)
    curl.setopt(pycurl.CUSTOMREQUEST, request.method)
