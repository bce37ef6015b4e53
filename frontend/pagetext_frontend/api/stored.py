"""What operators can do with stored pages: read a snapshot, and purge."""

import asyncio
import re
import secrets
from contextlib import suppress

import orjson
from falcon.asgi import Request, Response
from pydantic import BaseModel, ConfigDict, Field

from pagetext_common import entry
from pagetext_common.errors import PageError
from pagetext_common.exchange import Purge, PurgeCounts, SavedDocument, Unreachable
from pagetext_common.listing import Listing
from pagetext_common.picture import address_page
from pagetext_common.settings import host_name
from pagetext_common.urls import host_of, normalise
from pagetext_frontend.access.authentication import Authenticator
from pagetext_frontend.api.requests import PageQuery, from_query
from pagetext_frontend.api.routes import Route
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.lookup.ring import Member, Ring
from pagetext_frontend.model import schemas
from pagetext_frontend.model.refusals import Refusal, Refused
from pagetext_frontend.settings import FrontendSettings

_PLAIN_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+(?:;[ -~]{0,100})?", re.ASCII)
# A snapshot is untrusted content served from this server's origin, so a browser must never run it.
_INERT = {"Content-Disposition": "attachment", "Content-Security-Policy": "sandbox", "Cache-Control": "no-store"}


class PurgeQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str = Field("", description="One page, and the links that led to it.")
    host: str = Field("", description="Every page of a host and its subdomains.")


class StoredPages:
    def __init__(self, settings: FrontendSettings, access: Authenticator, articles: Articles, ring: Ring) -> None:
        self._settings, self._access, self._articles, self._ring = settings, access, articles, ring

    def routes(self) -> list[Route]:
        return [
            Route("GET", "/1.0/snapshots", self.snapshot, {200: {"*/*": bytes}, 404: Refused}, query=PageQuery),
            Route("DELETE", "/1.0/articles", self.purge, {200: schemas.Purged}, query=PurgeQuery),
        ]

    async def snapshot(self, req: Request, resp: Response) -> None:
        """The bytes from which a stored article was extracted. Nothing is fetched. For operators."""
        self._access.admit_operator(req)
        key = self._key(from_query(PageQuery, req).url)
        saved = None if self._articles.denial([host_of(key)]) else await self._find(key)
        if denial := self._articles.denial(saved.hosts if saved else [host_of(key)]):
            raise Refusal(403, denial.message, code=denial.code)
        if saved is None:
            raise Refusal(404, "No snapshot of this page is kept. Ask for its article with refresh.", code="not_found")
        plain = _PLAIN_TYPE.fullmatch(saved.content_type)
        resp.set_headers(_INERT)
        resp.content_type, resp.data = saved.content_type if plain else "application/octet-stream", saved.body

    async def purge(self, req: Request, resp: Response) -> None:
        """Removes a page or a host from every store and cache, and cancels its jobs. For operators."""
        self._access.admit_operator(req)
        purge = self._purge_of(from_query(PurgeQuery, req))._replace(token=secrets.token_hex(8))
        members = self._ring.members.values()
        # First the signed addresses of a page's pictures, while the page still says which those are.
        shown = await self._pictures_of(purge.url) if purge.url else ()
        first = [purge._replace(url=address_page(key)) for key in shown]
        await asyncio.gather(*(_purge(member, each) for member in members for each in first))
        answers = await asyncio.gather(*(_purge(member, purge) for member in members))
        self._articles.forget_all(peers_too=True)
        if missed := [answer for answer in answers if isinstance(answer, str)]:
            message = f"Not purged on {'; '.join(missed)}. Purge again once that is mended."
            raise Refusal(503, message, {"Retry-After": "5"})
        counts = [answer for answer in answers if isinstance(answer, PurgeCounts)]
        purged = max(sum(each.pages for each in counts), *(each.objects for each in counts))
        resp.data = orjson.dumps({"purged": purged})

    async def _pictures_of(self, url: str) -> set[str]:
        """Listing revisions restores them from the object store, so only a page's holders are asked, or its owner."""
        members = list(self._ring.members.values())
        held = await asyncio.gather(*(each.retriever.stored([url]) for each in members), return_exceptions=True)
        holders = [each for each, found in zip(members, held, strict=True) if isinstance(found, list) and found[0]]
        shown = await asyncio.gather(*(_pictures_in(each, url) for each in holders or [self._ring.owner(url)]))
        return set[str]().union(*shown)

    async def _find(self, key: str) -> SavedDocument | None:
        """Asks every retriever in ring order, since a failover may have left the snapshot on another."""
        for member in self._ring.candidates(key):
            try:
                if saved := await member.retriever.snapshot(key):
                    return saved
            except Unreachable as error:
                if member is self._ring.owner(key):
                    member.mark_down(error)
        if not (owner := self._ring.owner(key)).up:
            raise Refusal(
                503, f"{owner.name}, which keeps this page, is down. Ask again shortly.", {"Retry-After": "5"}
            )
        return None

    def _purge_of(self, asked: PurgeQuery) -> Purge:
        if bool(asked.url.strip()) == bool(asked.host.strip()):
            raise Refusal(400, "Give either url or host.")
        try:
            return Purge(url=self._key(asked.url)) if asked.url.strip() else Purge(host=host_name(asked.host.strip()))
        except ValueError as error:
            raise Refusal(400, f"host: {error}.") from None

    def _key(self, url: str) -> str:
        try:
            return normalise(url, self._settings.max_url_bytes)
        except PageError as error:
            raise Refusal(400, f"url: {error.failure.message}") from None


async def _pictures_in(member: Member, url: str) -> set[str]:
    """The keys of the pictures in any revision that it holds."""
    keys: set[str] = set()
    with suppress(Unreachable, PageError):
        for summary in await member.retriever.revisions(url):
            if stored := await member.retriever.revision(url, summary.revision):
                keys.update(Listing.unpack(entry.pictures_in(stored)).keys().values())
    return keys


async def _purge(member: Member, purge: Purge) -> PurgeCounts | str:
    """The number of pages purged, or the reason why the purge failed."""
    try:
        return await member.retriever.purge(purge)
    except Unreachable as error:
        return f"{member.name} ({error})"
