"""DNS lookups, each on a thread of its own. curl has 20 threads for all names, which a few dead ones would fill."""

import asyncio
import re
import socket
import threading
from contextlib import suppress

import ada_url
from cachetools import TTLCache

from pagetext_common.errors import NO_SUCH_NAME, Code, PageError

# curl knows these without asking.
_NEEDS_NO_LOOKUP = re.compile(r"[\d.]+|\[.*|(?:.*\.)?localhost\.?")


_Found = list[str] | None
"""None if the resolver said that there is no such name, and empty if it failed."""


class MissingName(PageError):
    """The name does not exist, which a resolver's outage does not show."""


class Names:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lookups: TTLCache[str, asyncio.Future[_Found]] = TTLCache(10_000, 60)

    async def addresses_of(self, url: str) -> str | None:
        """As an entry of CURLOPT_RESOLVE. The guard checks whichever of them curl then dials."""
        parts = ada_url.URL(url)
        name, port = parts.hostname, parts.port or (443 if parts.protocol == "https:" else 80)
        if _NEEDS_NO_LOOKUP.fullmatch(name):
            return None
        return f"+{name}:{port}:{','.join(await self.look_up(name))}"

    async def look_up(self, name: str) -> list[str]:
        """IPv6 addresses are in brackets. Raises PageError."""
        lookup = self._lookups.get(name)
        if lookup is None or (lookup.done() and not lookup.result()):
            lookup = self._lookups[name] = asyncio.get_running_loop().create_future()
            threading.Thread(target=_look_up, args=(name, lookup), daemon=True).start()
        await asyncio.wait([lookup], timeout=self._seconds)
        if not lookup.done():
            raise PageError(Code.TIMEOUT, f"DNS gave no answer for {name} in {self._seconds:g} s. Try again later.")
        if (addresses := lookup.result()) is None:
            raise MissingName(Code.UNREACHABLE, f"The name {name} {NO_SUCH_NAME}")
        if not addresses:
            raise PageError(Code.UNREACHABLE, f"DNS gave no address for {name}. Try again later.")
        return addresses


def _look_up(name: str, result: asyncio.Future[_Found]) -> None:
    addresses: _Found
    try:
        found = socket.getaddrinfo(name.encode(), None, type=socket.SOCK_STREAM)
        addresses = [f"[{end[0]}]" if family == socket.AF_INET6 else str(end[0]) for family, *_, end in found]
    except OSError as error:
        addresses = None if error.errno == socket.EAI_NONAME else []
    with suppress(RuntimeError):  # The loop has ended.
        result.get_loop().call_soon_threadsafe(result.set_result, addresses)
