"""Where a request comes from: its address, and the web page that made it."""

from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address

from falcon.asgi import Request

from pagetext_common.settings import Network
from pagetext_frontend.model.refusals import Refusal

Address = IPv4Address | IPv6Address


def address_of(req: Request, trusted_proxies: Collection[Network]) -> Address | None:
    """The nearest hop that is not a trusted proxy. Behind the gateway, all hops come from X-Forwarded-For."""
    peer = req.scope.get("client")
    hops = [*filter(None, req.get_header("X-Forwarded-For", default="").split(",")), *(peer[:1] if peer else ())]
    address = None
    for hop in reversed(hops):
        address = _parse(hop)
        if address is None or not any(address in network for network in trusted_proxies):
            break
    return address


def refuse_foreign_host(req: Request) -> None:
    """Against DNS rebinding: a page whose name now resolves to 127.0.0.1 still sends that name as Host."""
    name = req.get_header("Host", default="localhost").lower()
    name = (name if name.endswith("]") else name.rsplit(":", 1)[0]).strip("[]").removesuffix(".")
    address = _parse(name)
    if not (address.is_loopback if address else name.rpartition(".")[2] == "localhost"):
        raise Refusal(403, "Host: an open server answers only to localhost. Set PAGETEXT_CLIENTS_FILE to use any name.")


def refuse_cross_site(req: Request, allowed: Collection[str]) -> None:
    origin, site = req.get_header("Origin"), req.get_header("Sec-Fetch-Site")
    if site:
        foreign = site not in ("same-origin", "none")
    else:
        foreign = origin is not None and origin.partition("://")[2] != req.get_header("Host")
    if foreign and not (origin and (origin in allowed or "*" in allowed)):
        raise Refusal(
            403, "Origin: another site's page is refused. Send a key, or list that site in PAGETEXT_CORS_ORIGINS."
        )


def _parse(text: str) -> Address | None:
    with suppress(ValueError):
        address = ip_address(text.strip())
        return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address
    return None
