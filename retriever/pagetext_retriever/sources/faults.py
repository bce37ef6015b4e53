"""curl's errors, as a client is told them."""

import pycurl

from pagetext_common.errors import OPEN_IT, TRY_LATER, Code, PageError
from pagetext_common.urls import host_of
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.receiver import Receiver, undecodable

TLS_FAULTS = {pycurl.E_SSL_CONNECT_ERROR, pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CIPHER}
_PROXY_FAULTS = {pycurl.E_COULDNT_RESOLVE_PROXY, pycurl.E_COULDNT_CONNECT, 97}
_HEADERS_TOO_LARGE = 100


def explain(fault: pycurl.error, receiver: Receiver, settings: RetrieverSettings) -> PageError:
    number, detail = fault.args[0], fault.args[1].rstrip(".")
    host = host_of(receiver.response.url)
    if receiver.refused and not receiver.dialled:
        return not_public(host)
    if number == pycurl.E_OPERATION_TIMEDOUT:
        limits = f"{settings.connect_seconds:g} s to connect, {settings.fetch_seconds:g} s in all"
        return PageError(Code.TIMEOUT, f"{host} did not send the page in time ({limits}). {TRY_LATER}")
    if number in TLS_FAULTS and "unable to get local issuer certificate" in detail:
        # OpenSSL says the same of an authority that it does not know, if the site leaves out that one's root.
        cause = "its certificate chain lacks an intermediate certificate, or is from an unknown authority"
        advice = "Ask the site to send its full chain; a browser may open it meanwhile."
        return PageError(Code.TLS_ERROR, f"No secure connection to {host} could be made: {cause}. {advice}")
    if number in TLS_FAULTS and "reset by peer" not in detail:
        return PageError(
            Code.TLS_ERROR,
            f"No secure connection to {host} could be made: {detail}. Check the link, or tell the site.",
        )
    if number == pycurl.E_URL_MALFORMAT:
        return PageError(Code.INVALID_URL, f"The URL cannot be fetched: {detail}. Check the link.")
    if number == pycurl.E_BAD_CONTENT_ENCODING:
        return undecodable(receiver.response.url)
    if number == _HEADERS_TOO_LARGE:
        return PageError(Code.TOO_LARGE, f"{host} sent response headers past the limit of 100 KB each. {OPEN_IT}")
    return PageError(Code.UNREACHABLE, f"The connection to {host} failed: {detail}. {TRY_LATER}")


def not_public(host: str) -> PageError:
    hint = "Ask the operator to allow its network with PAGETEXT_FETCH_ALLOW_NETWORKS."
    return PageError(Code.FORBIDDEN_ADDRESS, f"{host} is not at a public address. {hint}")


def no_tunnel() -> PageError:
    cause = "The site sends a malformed header, and this server's outbound proxy gave no tunnel to get past it."
    return PageError(Code.UNREACHABLE, f"{cause} {OPEN_IT}")


def from_proxy(curl: pycurl.Curl, fault: pycurl.error) -> PageError | None:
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
