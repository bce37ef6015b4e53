"""One request and its response, with curl."""

import ssl
from collections.abc import Sequence
from contextlib import closing

import certifi
import pycurl

from pagetext_common.urls import host_of
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.faults import explain, from_proxy, not_public
from pagetext_retriever.sources.guard import may_name
from pagetext_retriever.sources.messages import Request, Response
from pagetext_retriever.sources.names import Names
from pagetext_retriever.sources.receiver import Receiver

_ACCEPT = "Accept: text/html,application/xhtml+xml,application/pdf;q=0.9,text/plain;q=0.8,*/*;q=0.5"
_HTTP2_FAULTS = {pycurl.E_HTTP2, 92, pycurl.E_GOT_NOTHING, pycurl.E_SEND_ERROR, pycurl.E_RECV_ERROR}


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
            raise not_public(host_of(url))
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
            receiver = Receiver(curl, url, self._settings, request.allowance if request else None)
            fault = await self._perform(curl, receiver, seconds - spent)
            spent += curl.getinfo(pycurl.TOTAL_TIME)
            if fault and self._settings.fetch_proxy and (refusal := from_proxy(curl, fault)):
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
                raise receiver.stopped or explain(fault, receiver, self._settings)
            curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
            downgraded = True

    async def close(self) -> None:
        await self._multi.aclose()

    async def _perform(self, curl: pycurl.Curl, receiver: Receiver, seconds: float) -> pycurl.error | None:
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


def _set_method(curl: pycurl.Curl, request: Request) -> None:
    if request.method == "HEAD":
        curl.setopt(pycurl.NOBODY, 1)
    elif request.body or request.method in ("POST", "PUT"):
        curl.setopt(pycurl.POSTFIELDS, request.body)
    curl.setopt(pycurl.CUSTOMREQUEST, request.method)
