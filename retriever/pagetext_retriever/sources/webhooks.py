"""One try of a callback: a POST that is signed as Standard Webhooks says, within the address guard."""

import base64
import hmac
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import closing
from functools import cached_property, partial
from typing import Any

import certifi
import pycurl

from pagetext_common.errors import Code, PageError
from pagetext_common.guard import is_listed, may_dial, may_name
from pagetext_common.urls import host_of
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.settings import PLAIN_USER_AGENT, RetrieverSettings
from pagetext_retriever.sources.faults import TLS_FAULTS
from pagetext_retriever.sources.names import Names

_SECONDS = 15
# Only the status matters. A short body is read so that the connection can be used again.
_MOST_BODY_BYTES = 16 * 1024


class Webhooks:
    """Its connections are its own: those that fetch pages have passed a guard with other networks."""

    def __init__(self, settings: RetrieverSettings) -> None:
        self._settings, self._names = settings, Names(settings.connect_seconds)
        self._authorities = ssl.get_default_verify_paths().cafile or certifi.where()

    async def post(self, delivery: Delivery) -> int | Code:
        """The receiver's status, or why there was none. curl's own messages may quote the address."""
        networks, proxy = self._settings.callback_networks, self._settings.fetch_proxy
        if not proxy:
            return await self._post_directly(delivery, partial(may_dial, allowed=networks))
        # The proxy refuses private addresses, so the listed networks alone are dialled from here.
        if networks:
            result = await self._post_directly(delivery, partial(is_listed, allowed=networks), Code.FORBIDDEN_ADDRESS)
            if result is not Code.FORBIDDEN_ADDRESS:
                return result
        if not may_name(host_of(delivery.receiver), ()):
            return Code.FORBIDDEN_ADDRESS
        return await self._perform(delivery, {pycurl.PROXY: proxy.get_secret_value()})

    async def close(self) -> None:
        if "_multi" in vars(self):
            await self._multi.aclose()

    @cached_property
    def _multi(self) -> pycurl.AsyncCurlMulti:
        return pycurl.AsyncCurlMulti()

    async def _post_directly(
        self, delivery: Delivery, allows: Callable[[str], bool], unresolved: Code = Code.UNREACHABLE
    ) -> int | Code:
        verdicts: list[bool] = []

        def open_socket(_purpose: int, address: Any) -> object:
            verdicts.append(allows(address.addr[0]))
            try:
                return socket.socket(address.family, address.socktype) if verdicts[-1] else pycurl.SOCKET_BAD
            except OSError:
                return pycurl.SOCKET_BAD

        try:
            addresses = await self._names.addresses_of(delivery.receiver)
        except PageError:
            return unresolved
        options: dict[int, object] = {pycurl.OPENSOCKETFUNCTION: open_socket}
        result = await self._perform(delivery, options | ({pycurl.RESOLVE: [addresses]} if addresses else {}))
        return Code.FORBIDDEN_ADDRESS if verdicts and not any(verdicts) else result

    async def _perform(self, delivery: Delivery, route: dict[int, object]) -> int | Code:
        body, received = delivery.body.encode(), 0

        def discard(chunk: bytes) -> int:
            nonlocal received
            received += len(chunk)
            return len(chunk) if received <= _MOST_BODY_BYTES else 0

        options = {
            pycurl.URL: delivery.receiver,
            pycurl.POSTFIELDS: body,
            pycurl.HTTPHEADER: ["Content-Type: application/json", "Expect:", *_signed_headers(delivery)],
            pycurl.USERAGENT: PLAIN_USER_AGENT,
            pycurl.WRITEFUNCTION: discard,
            # Both are always set, or curl would read them from the environment.
            pycurl.PROXY: "",
            pycurl.NOPROXY: "",
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            pycurl.NOSIGNAL: 1,
            pycurl.CAINFO: self._authorities,
            pycurl.PROXY_CAINFO: self._authorities,
            pycurl.CONNECTTIMEOUT_MS: max(1, round(self._settings.connect_seconds * 1000)),
            pycurl.TIMEOUT: _SECONDS,
        }
        with closing(pycurl.Curl()) as curl:
            for option, value in (options | route).items():
                curl.setopt(option, value)
            try:
                await self._multi.perform(curl)
            except pycurl.error as fault:
                if curl.getinfo(pycurl.RESPONSE_CODE) < 200:
                    return _cause(fault.args[0])
            return int(curl.getinfo(pycurl.RESPONSE_CODE))


def _signed_headers(delivery: Delivery) -> list[str]:
    key, now = base64.b64decode(delivery.secret.removeprefix("whsec_")), int(time.time())
    signature = base64.b64encode(hmac.digest(key, f"{delivery.webhook_id}.{now}.{delivery.body}".encode(), "sha256"))
    return [
        f"webhook-id: {delivery.webhook_id}",
        f"webhook-timestamp: {now}",
        f"webhook-signature: v1,{signature.decode()}",
    ]


def _cause(number: int) -> Code:
    if number == pycurl.E_OPERATION_TIMEDOUT:
        return Code.TIMEOUT
    return Code.TLS_ERROR if number in TLS_FAULTS else Code.UNREACHABLE
