"""curl's errors, as a client is told them."""

import errno

import pycurl

from pagetext_common.errors import OPEN_IT, TRY_LATER, Code, PageError
from pagetext_common.guard import may_name
from pagetext_common.urls import host_of
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.receiver import Receiver

TLS_FAULTS = {pycurl.E_SSL_CONNECT_ERROR, pycurl.E_PEER_FAILED_VERIFICATION, pycurl.E_SSL_CIPHER}
_PROXY_FAULTS = {pycurl.E_COULDNT_RESOLVE_PROXY, pycurl.E_COULDNT_CONNECT, 97}
_HEADERS_TOO_LARGE = 100
# OpenSSL's numbers for why it did not accept a certificate.
_UNKNOWN_ISSUER = {2, 20, 21}
_EXPIRED = 10
_CERTIFICATE_CAUSES = {
    9: "its certificate is not valid yet",
    _EXPIRED: "its certificate has expired",
    18: "its certificate is signed by no authority but itself",
    19: "its certificate is from an unknown authority",
    **dict.fromkeys(_UNKNOWN_ISSUER, "its authority is unknown, or its chain lacks an intermediate certificate"),
}
_CONNECTION_CAUSES = {
    pycurl.E_COULDNT_CONNECT: "its address cannot be reached",
    pycurl.E_GOT_NOTHING: "it hung up without an answer",
    pycurl.E_PARTIAL_FILE: "it hung up before the end of the page",
    **dict.fromkeys((pycurl.E_SEND_ERROR, pycurl.E_RECV_ERROR, *TLS_FAULTS), "it broke off"),
    **dict.fromkeys((pycurl.E_UNSUPPORTED_PROTOCOL, pycurl.E_FTP_WEIRD_SERVER_REPLY), "its answer is not valid HTTP"),
}


class Unserved(PageError):
    """No request could be sent, so no response tells what kind of address the host has."""

    is_public = False


class RefusedConnection(Unserved):
    """The host is there, and nothing listens on the port."""


class ExpiredCertificate(Unserved):
    """A certificate in the site's chain is past its last day."""


class UnknownIssuer(PageError):
    """The site's chain stops short of a trusted authority."""


def explain(fault: pycurl.error, curl: pycurl.Curl, receiver: Receiver, settings: RetrieverSettings) -> PageError:
    error = _error_of(fault, curl, receiver, settings)
    if isinstance(error, Unserved):
        dialled = [host_of(receiver.response.url)] if settings.fetch_proxy else receiver.dialled
        error.is_public = bool(dialled) and all(may_name(address, ()) for address in dialled)
    return error


def _error_of(fault: pycurl.error, curl: pycurl.Curl, receiver: Receiver, settings: RetrieverSettings) -> PageError:
    number, detail = fault.args[0], fault.args[1].rstrip(".")
    host = host_of(receiver.response.url)
    if receiver.refused and not receiver.dialled:
        return not_public(host)
    if number == pycurl.E_OPERATION_TIMEDOUT:
        limits = f"{settings.connect_seconds:g} s to connect, {settings.fetch_seconds:g} s in all"
        return PageError(Code.TIMEOUT, f"{host} did not send the page in time ({limits}). {TRY_LATER}")
    if number in TLS_FAULTS and "reset by peer" not in detail:
        return _insecure(host, number, curl.getinfo(pycurl.SSL_VERIFYRESULT), detail)
    if number == pycurl.E_URL_MALFORMAT:
        return PageError(Code.INVALID_URL, f"The URL cannot be fetched: {detail}. Check the link.")
    if number == _HEADERS_TOO_LARGE:
        return PageError(Code.TOO_LARGE, f"{host} sent response headers past the limit of 100 KB each. {OPEN_IT}")
    kind, cause = PageError, _CONNECTION_CAUSES.get(number, "the exchange went wrong")
    if number == pycurl.E_COULDNT_CONNECT and curl.getinfo(pycurl.OS_ERRNO) == errno.ECONNREFUSED:
        kind, cause = RefusedConnection, "it refused the connection"
    return kind(Code.UNREACHABLE, f"The connection to {host} failed: {cause} ({detail}). {TRY_LATER}")


def _insecure(host: str, number: int, verdict: int, detail: str) -> PageError:
    kind, cause = PageError, "it does not speak a version of TLS that is still safe, or broke off the handshake"
    if number == pycurl.E_PEER_FAILED_VERIFICATION:
        # curl checks the name itself, so OpenSSL then has no complaint.
        other = "its certificate is for another name" if verdict in (0, 1) else "its certificate is not valid"
        cause = _CERTIFICATE_CAUSES.get(verdict, other)
        kind = ExpiredCertificate if verdict == _EXPIRED else UnknownIssuer if verdict in _UNKNOWN_ISSUER else PageError
    advice = "Check the link, or tell the site."
    return kind(Code.TLS_ERROR, f"No secure connection to {host} could be made: {cause} ({detail}). {advice}")


def broke_off(url: str) -> PageError:
    return PageError(Code.UNREACHABLE, f"{host_of(url)} broke off at the start of a compressed page. {TRY_LATER}")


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
