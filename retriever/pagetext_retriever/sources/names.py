"""DNS lookups, each on a thread of its own. curl has 20 threads for all names, which a few dead ones would fill."""

import asyncio
import re
import socket
import threading
from contextlib import suppress

import ada_url
from cachetools import TTLCache

from pagetext_common.errors import Code, PageError

# curl knows these without asking.
_NEEDS_NO_LOOKUP = re.compile(r"[\d.]+|\[.*|(?:.*\.)?localhost\.?")


class Names:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lookups: TTLCache[str, asyncio.Future[list[str]]] = TTLCache(10_000, 60)

    async def addresses_of(self, url: str) -> str | None:
        """As an entry of CURLOPT_RESOLVE. The guard checks whichever of them curl then dials."""
        parts = ada_url.URL(url)
        name, port = parts.hostname, parts.port or (443 if parts.protocol == "https:" else 80)
        if _NEEDS_NO_LOOKUP.fullmatch(name):
            return None
        lookup = self._lookups.get(name)
        if lookup is None or (lookup.done() and not lookup.result()):
            lookup = self._lookups[name] = asyncio.get_running_loop().create_future()
            threading.Thread(target=_look_up, args=(name, lookup), daemon=True).start()
        await asyncio.wait([lookup], timeout=self._seconds)
        if not lookup.done():
            raise PageError(Code.TIMEOUT, f"DNS gave no answer for {name} in {self._seconds:g} s. Try again later.")
        if not lookup.result():
            raise PageError(Code.UNREACHABLE, f"The name {name} was not found. Check its spelling.")
        return f"+{name}:{port}:{','.join(lookup.result())}"


def _look_up(name: str, result: asyncio.Future[list[str]]) -> None:
    addresses = []
    with suppress(OSError):
        found = socket.getaddrinfo(name.encode(), None, type=socket.SOCK_STREAM)
        addresses = [f"[{end[0]}]" if family == socket.AF_INET6 else str(end[0]) for family, *_, end in found]
    with suppress(RuntimeError):  # The loop has ended.
        result.get_loop().call_soon_threadsafe(result.set_result, addresses)
