"""Where a request comes from: its address, and the web page that made it."""

from collections.abc import Collection
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address

from falcon.asgi import Request

from pagetext_common.settings import Network
from pagetext_common.urls import host_of
from pagetext_frontend.model.refusals import Refusal
from pagetext_frontend.settings import FrontendSettings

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


def refuse_foreign_host(req: Request, settings: FrontendSettings) -> None:
    """Against DNS rebinding: a page whose name now resolves to this server still sends that name as Host."""
    name = _host(req)
    is_public_url = settings.public_url and name.removesuffix(".") == host_of(f"{settings.public_url}/")
    if not ("." not in name or _parse(name) or is_public_url or _is_allowed(name, settings)):
        raise Refusal(
            403, "Host: a caller with no key may not use this name. List it in PAGETEXT_ALLOWED_HOSTS, or use a key."
        )


def refuse_all_but_localhost(req: Request, settings: FrontendSettings) -> None:
    """Stricter, for an open server on loopback: whoever reaches it, through a proxy too, is an operator."""
    address = _parse(name := _host(req))
    if not ((address and address.is_loopback) or _is_allowed(name, settings)):
        raise Refusal(
            403,
            "Host: an open server answers only to localhost and the names in PAGETEXT_ALLOWED_HOSTS. "
            "Set PAGETEXT_CLIENTS_FILE to use any name with a key.",
        )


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


def _host(req: Request) -> str:
    name = req.get_header("Host", default="localhost").lower()
    return (name if name.endswith("]") else name.rsplit(":", 1)[0]).strip("[]")


def _is_allowed(name: str, settings: FrontendSettings) -> bool:
    name = name.removesuffix(".")
    return any(
        name.endswith(allowed[1:]) if allowed.startswith("*.") else name == allowed.strip("[]")
        for allowed in ("localhost", "*.localhost", *settings.allowed_hosts)
    )


def _parse(text: str) -> Address | None:
    with suppress(ValueError):
        address = ip_address(text.strip())
        return address.ipv4_mapped or address if isinstance(address, IPv6Address) else address
    return None
