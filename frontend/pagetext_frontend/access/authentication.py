"""Authentication and rate limits: lets a request in, or refuses it, before any cache is read."""

import hmac
from collections.abc import Mapping
from hashlib import sha256

from falcon.asgi import Request

from pagetext_common.exchange import client_name, has_several_clients
from pagetext_frontend.access.callers import address_of, refuse_cross_site, refuse_foreign_host
from pagetext_frontend.access.clients import Client
from pagetext_frontend.access.rates import RateLimiter
from pagetext_frontend.model.refusals import Refusal
from pagetext_frontend.settings import FrontendSettings


def bearer(req: Request) -> str | None:
    """The bearer token, if any. Other schemes are ignored, since a proxy in front may use them."""
    scheme, _, credentials = req.get_header("Authorization", default="").strip().partition(" ")
    return credentials.strip() if scheme.lower() == "bearer" else None


def matches(given: str, expected: str) -> bool:
    """Compares in constant time. Comparing digests hides the length too."""
    return hmac.compare_digest(_digest(given), _digest(expected))


def _digest(secret: str) -> bytes:
    return sha256(secret.encode()).digest()


def unauthorized(message: str) -> Refusal:
    return Refusal(401, message, {"WWW-Authenticate": "Bearer"})


class Authenticator:
    def __init__(self, settings: FrontendSettings, clients: Mapping[str, Client]) -> None:
        self._settings, self._limiter = settings, RateLimiter()
        self.set_clients(clients)

    def set_clients(self, clients: Mapping[str, Client]) -> None:
        """Call it on the event loop, so that no request is checked against two sets."""
        self.clients = clients
        # By digest, so that the time of a lookup says nothing of a secret.
        self._names = {_digest(client.secret): name for name, client in clients.items()}
        networks = ((network, name) for name, client in clients.items() for network in client.networks)
        self._narrowest_first = sorted(networks, key=lambda pair: -pair[0].prefixlen)

    def admit(self, req: Request, secret: str | None, header: str = "Authorization: Bearer") -> Client | None:
        """Authenticates the request and applies its rate limits. Returns the client, or None on an open server."""
        if secret and self.clients:
            if not (name := self._names.get(_digest(secret))):
                raise unauthorized(
                    f"The key is wrong. Check it against the one that you were given, and send it in {header}."
                )
            return self.count(req, name)
        # Against CSRF: with no key needed, any web page could send requests through a browser at a trusted address.
        refuse_cross_site(req, self._settings.cors_origins)
        if not self.clients:
            refuse_foreign_host(req, self._settings)
            return None
        address = address_of(req, self._settings.trusted_proxies)
        for network, name in self._narrowest_first:
            if address and address in network:
                refuse_foreign_host(req, self._settings)
                return self.count(req, name)
        raise unauthorized(f"This server needs a key. Get one from its operator, and send it in {header}.")

    def admit_operator(self, req: Request) -> None:
        if not self.is_operator(req, self.admit(req, bearer(req))):
            raise Refusal(
                403,
                "This is for operators. Send the key of one (operator = true), or ask an open server from loopback.",
            )

    def is_operator(self, req: Request, client: Client | None) -> bool:
        """`client` is what `admit` returned."""
        if client:
            return client.operator
        address = address_of(req, self._settings.trusted_proxies)
        return bool(address and address.is_loopback)

    def name_of(self, req: Request) -> str:
        """Who an admitted request is from: its client, or on an open server its address."""
        return str(req.context.get("client") or address_of(req, self._settings.trusted_proxies))

    def count(self, req: Request, name: str) -> Client:
        """Counts a request against an authenticated client's rate limits."""
        client, req.context.client = self.clients[name], name
        client_name.set(name)
        has_several_clients.set(len(self.clients) > 1)
        self._limiter.count(name, client.rate)
        return client
