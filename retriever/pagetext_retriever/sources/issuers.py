"""Fetches the intermediate certificates that a site leaves out of its chain, as browsers do.

Few sites need it, so `certificates` is imported late: its library would slow every start.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import pycurl
from cachetools import TTLCache

from pagetext_common.errors import PageError
from pagetext_common.urls import host_of, normalise, refuse_denied
from pagetext_retriever.model.document import Redirect
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.faults import UnknownIssuer
from pagetext_retriever.sources.messages import Allowance, Request, Response
from pagetext_retriever.sources.redirects import follow
from pagetext_retriever.sources.transfer import Transfers

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

_MOST_FETCHED, _MOST_ADDRESSES, _LONGEST_CHAIN = 2, 2, 6
_LARGEST_FILE = 64 << 10
_CHAIN_SECONDS, _FILE_SECONDS = 24 * 3600, 600


class ChainCompleter:
    """Transfers that get past a missing intermediate. Its address meets the same guard as the site's."""

    def __init__(self, settings: RetrieverSettings) -> None:
        self._settings, self._transfers = settings, Transfers(settings)
        self._chains: TTLCache[str, bytes] = TTLCache(1000, _CHAIN_SECONDS)
        self._files: TTLCache[str, asyncio.Task[list[Certificate]]] = TTLCache(256, _FILE_SECONDS)

    def session(self) -> closing[pycurl.Curl]:
        return self._transfers.session()

    async def close(self) -> None:
        await self._transfers.close()

    async def get(
        self, curl: pycurl.Curl, url: str, headers: Sequence[str], seconds: float, request: Request | None = None
    ) -> Response:
        site, started = urlsplit(url).netloc, time.monotonic()

        async def get_with(chain: bytes | None) -> Response:
            spent = time.monotonic() - started
            response = await self._transfers.get(curl, url, headers, seconds - spent, request, chain)
            response.seconds += spent
            return response

        if chain := self._chains.get(site):
            with suppress(UnknownIssuer):
                return await get_with(chain)
            self._chains.pop(site, None)  # The site has changed its authority.
        try:
            return await get_with(None)
        except UnknownIssuer:
            chain = None
            with suppress(TimeoutError):
                chain = await asyncio.wait_for(self._chain_of(url), started + seconds - time.monotonic())
            if not chain:
                raise
        self._chains[site] = chain
        return await get_with(chain)

    @cached_property
    def _authorities(self) -> list["Certificate"]:
        return _certificates_in(Path(self._transfers.authorities).read_bytes())

    async def _chain_of(self, url: str) -> bytes | None:
        """The issuers of the site's certificate, if they lead to a trusted authority. curl then checks them in full."""
        from pagetext_retriever.sources.certificates import as_pem, is_intermediate, issuer_addresses, issuer_among

        known = _certificates_in(await self._transfers.certificates_of(url))
        chain, fetched = known[:1], 0
        while 0 < len(chain) < _LONGEST_CHAIN:
            if authority := issuer_among(self._authorities, chain[-1]):
                return as_pem([*chain[1:], authority])
            issuer = issuer_among(filter(is_intermediate, known), chain[-1])
            if not issuer and fetched < _MOST_FETCHED:
                fetched += 1
                for address in issuer_addresses(chain[-1])[:_MOST_ADDRESSES]:
                    known += await self._file_at(address)
                    if issuer := issuer_among(filter(is_intermediate, known), chain[-1]):
                        break
            if not issuer:
                break
            chain.append(issuer)
        return None

    async def _file_at(self, address: str) -> list["Certificate"]:
        if not (download := self._files.get(address)):
            download = self._files[address] = asyncio.create_task(self._download(address))
        return await asyncio.shield(download)

    async def _download(self, address: str) -> list["Certificate"]:
        with suppress(PageError, TimeoutError):
            async with asyncio.timeout(self._settings.fetch_seconds):
                url = normalise(address, self._settings.max_url_bytes)
                return _certificates_in(await follow(url, self._request, self._settings))
        return []

    async def _request(self, url: str) -> bytes | Redirect:
        refuse_denied(host_of(url), self._settings.deny_hosts)
        request = Request("GET", b"", Allowance(_LARGEST_FILE))
        with self.session() as curl:
            response = await self._transfers.get(curl, url, ["Accept: */*"], self._settings.connect_seconds, request)
        with closing(response.body) as body:
            return Redirect(response.location) if response.location else body.read() if response.succeeded else b""


def _certificates_in(file: bytes) -> list["Certificate"]:
    from pagetext_retriever.sources.certificates import certificates_in

    return certificates_in(file)
