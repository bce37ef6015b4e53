"""Documents from their sites. What each address gives is noted, for the snapshot."""

from codecs import BOM_UTF8
from collections.abc import Awaitable, Sequence
from dataclasses import replace

from pagetext_common.errors import TRY_LATER, Code, PageError
from pagetext_common.picture import Referrer
from pagetext_common.urls import host_of, route_of
from pagetext_retriever.model.admission import size_limit
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.model.kinds import HTML, Kind
from pagetext_retriever.model.platforms.table import platform_of
from pagetext_retriever.model.referrer_policy import allows_referer
from pagetext_retriever.model.snapshot import Step
from pagetext_retriever.model.validators import Validators
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.sources.cookies import Cookie
from pagetext_retriever.sources.messages import Allowance, Request, Response
from pagetext_retriever.sources.platforms import PlatformVisit
from pagetext_retriever.sources.statuses import challenge, is_proof_of_work, refusal
from pagetext_retriever.sources.visit import Visit

# What a platform's reader says of the post itself. Its page would say no more.
_VERDICTS = {Code.NOT_FOUND, Code.BLOCKED}


class NotModified(Exception):
    """The site answered 304: the stored copy is still right."""


class Web:
    def __init__(
        self,
        visit: Visit,
        rules: SiteRules,
        stored: Validators,
        kind: Kind = HTML,
        referrer: Referrer | None = None,
        referrer_policy: str = "",
    ) -> None:
        """`referrer` and its policy are given for a picture."""
        self._referrer, self._referrer_policy = referrer, referrer_policy
        self._were_public: set[bool] = set()
        self._visit, self._rules, self._stored, self._kind = visit, rules, stored, kind
        self.settings = visit.settings
        self._first_page = self._from_public = True
        self.user_agent = self.settings.user_agent
        self._platforms: dict[str, PlatformVisit] = {}
        self._walls: dict[str, PageError] = {}
        self.steps: dict[str, Step] = {}
        self.validators = Validators()
        self.plain = False
        """Whether the first page was asked for just as a visit of its own would ask."""

    @property
    def is_private(self) -> bool:
        """Whether every document came from a non-public address."""
        return self._were_public == {False}

    @property
    def other_addresses(self) -> list[str]:
        """What platforms were asked for, whatever they gave."""
        return [address for platform in self._platforms.values() for address in platform.addresses]

    async def get(self, url: str) -> Document | Redirect:
        if self._first_page:
            self.validators, self.plain = Validators(), not self._visit.has_cookie_for(url)
        return await self._noted(url, self._first_choice(url))

    async def get_instead(self, url: str, error: PageError) -> Document | Redirect:
        """What `get` gave has failed: the page in place of a platform's answers, or the reverse. Or raises."""
        if not (platform := self._platforms.get(url)):
            raise error
        if isinstance(step := self.steps.get(url), Document) and step.via:
            if error.failure.code in _VERDICTS or (platform.row.reader and error.failure.code is Code.NO_CONTENT):
                raise error
            platform.note(error)
            if url in self._walls:
                raise platform.obstacle or self._walls[url]
            return await self._noted(url, self._page(url))
        return await self._noted(url, self._past_wall(url, error))

    async def _noted(self, url: str, getting: Awaitable[Document | Redirect]) -> Document | Redirect:
        self.steps.pop(url, None)
        try:
            found = self.steps[url] = await getting
        except PageError as error:
            if not error.failure.retryable:
                self.steps[url] = None
            raise
        return found

    async def _first_choice(self, url: str) -> Document | Redirect:
        if self._first_page and self._kind.is_article and url not in self._platforms and (match := platform_of(url)):
            # A page may redirect to another spelling of its link, for which the platform would be asked the same.
            is_asked = any(each.link[0] == match[1][0] for each in self._platforms.values())
            platform = self._platforms[url] = PlatformVisit(self._visit, *match, self._headers_for)
            if not (platform.row.only_if_walled or is_asked) and (found := await self._from_platform(platform)):
                return found
        return await self._page(url)

    async def _page(self, url: str) -> Document | Redirect:
        try:
            return await self._fetch(url)
        except PageError as error:
            return await self._past_wall(url, error)

    async def _past_wall(self, url: str, error: PageError) -> Document:
        is_wall = error.failure.code in (Code.BLOCKED, Code.NO_CONTENT) or error.failure.origin_status == 403
        if not (is_wall and (platform := self._platforms.get(url))):
            raise error
        self._walls[url] = error
        if not platform.addresses and (found := await self._from_platform(platform)):
            return found
        # A wall would be remembered, though the platform may soon answer again.
        raise platform.obstacle or error

    async def _from_platform(self, platform: PlatformVisit) -> Document | None:
        # The platform and the page each have their own time.
        self._visit.turn_page()
        found = await platform.read()
        self._visit.turn_page()
        if found:
            self.validators, self.plain = Validators(), False
            self._were_public.add(platform.is_public)
        return found

    def _headers_for(self, url: str) -> list[str]:
        return [f"User-Agent: {self.user_agent}", *self._rules.for_host(host_of(url)).headers]

    def turn_page(self) -> None:
        # One page's validators say nothing about the others.
        self._first_page, self.validators = False, Validators()
        self._visit.turn_page()

    def release(self) -> None:
        self._visit.release()

    def cookies(self) -> list[Cookie]:
        return self._visit.cookies()

    async def reload(self, url: str, cookies: Sequence[Cookie]) -> Document | Redirect:
        """The last page once more, with the cookies that its scripts have set."""
        self._visit.add_cookies(cookies)
        self._visit.turn_page()
        try:
            return self._found(await self._request(url, []))
        finally:
            self.release()

    async def for_page(
        self, page: str, url: str, headers: Sequence[str], request: Request, ticket: Ticket
    ) -> tuple[Response, bytes]:
        """A request of the last page's scripts. A public page reaches only public addresses, whatever is allowed."""
        fetcher, host = self._visit.fetcher, host_of(url)
        if pause := fetcher.hosts.paused_by(host):
            raise PageError(pause.code, pause.message)
        # A rule's headers may hold the operator's cookie, which another site's page must not be able to use.
        ruled = self._rules.for_host(host).headers if host == host_of(page) else ()
        cookies = [line.partition(":")[2].strip() for line in (*headers, *ruled) if line.lower().startswith("cookie:")]
        with fetcher.visit(ticket, public_only=self._from_public) as visit:
            response = await visit.request(
                url, [*headers, f"User-Agent: {self.user_agent}", *ruled, f"Cookie: {'; '.join(cookies)}"], request
            )
            return response, response.body.read()

    async def _fetch(self, url: str) -> Document | Redirect:
        headers = self._rules.for_host(host_of(url)).headers
        # A copy that was read under other rules for rendering is not confirmed by a 304.
        rendering = self.settings.rendering_of(host_of(url))
        terms = headers if rendering == "never" else (*headers, rendering)
        conditions = self._stored.headers_for(url, terms) if self._first_page else []
        response = await self._request(url, conditions)
        if response.status == 304 and conditions:
            raise NotModified
        found = self._found(response)
        # A 304 must not confirm a page that was cut short.
        if self._first_page and isinstance(found, Document) and not found.cut_short:
            self.validators = Validators.of(url, terms, response.headers)
        return found

    async def _request(self, url: str, conditions: Sequence[str]) -> Response:
        ruled: Sequence[str] = self._rules.for_host(host_of(url)).headers
        names_page = False
        if self._referrer:
            origin = self._referrer.origin
            names_page = allows_referer(self._referrer_policy, origin, url)
            # An empty header is left out, and overrules a site rule's.
            ruled = [*(ruled if host_of(url) == host_of(origin) else ()), f"Referer: {origin if names_page else ''}"]
        headers = [f"User-Agent: {self.user_agent}", *ruled, *conditions]
        if self._kind.is_article:
            response = await self._visit.request(url, headers)
        else:
            any_type = Request("GET", b"", Allowance(size_limit(self._kind, self.settings), self._kind))
            response = await self._visit.request(url, [f"Accept: {self._kind.accept}", *headers], any_type)
        if names_page and response.status == 403:
            # Some sites refuse only other sites' pages.
            self._referrer_policy = "no-referrer"
            return await self._request(url, conditions)
        is_operators = "user_agent" in self.settings.model_fields_set or any(h.startswith("User-Agent:") for h in ruled)
        if is_operators or self.user_agent == self.settings.plain_user_agent or not is_proof_of_work(response):
            return response
        # Anubis challenges whatever says "Mozilla", and lets through programs that say what they are.
        self.user_agent = self.settings.plain_user_agent
        return await self._request(url, conditions)

    def _found(self, response: Response) -> Document | Redirect:
        url = response.url
        if response.location is not None:
            route = "" if "#" in response.location else route_of(url)
            return Redirect(response.location + route, is_temporary=response.status not in (301, 308))
        self._from_public = response.is_public
        self._were_public.add(response.is_public)
        if error := challenge(response):
            raise error
        if not response.succeeded:
            raise refusal(response)
        document = Document.spooled(url, response.content_type, response.body, response.address_header("refresh"))
        if self._kind.is_article:
            return replace(document, cut_short=response.cut_short, referrer_policy=response.listed("referrer-policy"))
        # Cut XML would be mended, and lose entries unnoticed. Cut JSON does not parse, nor does a cut picture.
        is_xml_feed = self._kind.is_polled and not document.body.removeprefix(BOM_UTF8).lstrip().startswith(b"{")
        if response.cut_short and is_xml_feed:
            raise PageError(Code.UNREACHABLE, f"{host_of(url)} broke off before the end of the feed. {TRY_LATER}")
        return replace(document, kind=self._kind.name)
