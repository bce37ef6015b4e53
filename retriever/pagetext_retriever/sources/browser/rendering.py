"""One render: load the document in hand, watch its text until it settles, and give the page as it then stands."""

import asyncio
import json
import logging
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pagetext_common.async_spool import AsyncSpool
from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_retriever.metrics import RENDER_SECONDS, RENDERS_WAITING
from pagetext_retriever.model.admission import admit
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.scheduling.gates import Gate, HostGates, Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.browser.chromium import BrowserGone, Chromium, CommandFailed, Json, launched
from pagetext_retriever.sources.browser.requests import Requests
from pagetext_retriever.sources.web import Web

log = logging.getLogger(__name__)

Enough = Callable[[Document], Awaitable[bool]]

_READ_PAGE = Path(__file__).with_name("read_page.js").read_text()
# A closed shadow root could not be read.
_OPEN_SHADOW_ROOTS = """{
  const attach = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) { return attach.call(this, { ...options, mode: "open" }); };
}"""
_START_SECONDS = 30
_LOOK_SECONDS = 0.1
_SETTLED_SECONDS, _QUIET_SECONDS = 0.5, 2
# A page with less text than this is still loading, and may be quiet for twice as long.
_BLANK_CHARACTERS = 200
_SCROLL = (
    'scrollTo(0, document.documentElement.scrollHeight); document.dispatchEvent(new Event("scroll", {bubbles: true}))'
)


class CannotStart(PageError):
    complaint = ""
    """The browser's own error message, for the operator."""


class _Crashed(Exception):
    """The browser, or the page's process, ended or stopped working during a render."""


class Browsers:
    def __init__(self, settings: RetrieverSettings) -> None:
        self._settings, self._gate = settings, Gate(settings.browsers, "browser")
        # However long their requests hang, browsers leave a slot of each host to other pages.
        self._hosts = HostGates(max(1, settings.host_concurrency - 1))
        RENDERS_WAITING.set_function(lambda: self._gate.waiting)

    async def render(self, document: Document, web: Web, ticket: Ticket, enough: Enough) -> Document | Redirect:
        """`enough` says whether a copy holds the article, so that the wait can end."""
        async with self._gate.slot(ticket):
            ticket.activity = "rendering"
            try:
                with suppress(_Crashed):  # Something else may have killed the browser, so it gets one more try.
                    return await self._attempt(document, web, ticket, enough, is_last=False)
                return await self._attempt(document, web, ticket, enough, is_last=True)
            except CannotStart as error:
                log.error("the browser did not start: %s", error.complaint)
                raise

    async def _attempt(
        self, document: Document, web: Web, ticket: Ticket, enough: Enough, *, is_last: bool
    ) -> Document | Redirect:
        async with launched(self._settings) as chromium:
            requests = Requests(chromium, document, web, ticket, self._hosts)
            chromium.on_request = requests.take
            try:
                with RENDER_SECONDS.time():
                    session = await _open_tab(chromium, requests, web)
                    return await _Tab(chromium, session, requests, self._settings).read(document.url, enough)
            except CannotStart:
                if not is_last and await chromium.was_killed():
                    raise _Crashed from None
                raise
            except _Crashed:
                if is_last:
                    raise await self._crash_error(chromium) from None
                raise
            finally:
                requests.cancel()

    async def _crash_error(self, chromium: Chromium) -> PageError:
        if await chromium.was_killed():
            message = "The server's browser was killed while it rendered the page. Ask again shortly."
            return PageError(Code.UNAVAILABLE, message, retry_after=5)
        limit = self._settings.browser_memory_bytes.human_readable()
        return PageError(Code.UNREADABLE, f"The page crashed the browser or needed over {limit}. {OPEN_IT}")


async def _open_tab(chromium: Chromium, requests: Requests, web: Web) -> str:
    try:
        async with asyncio.timeout(_START_SECONDS):
            # Given to the browser and not the tab, this also holds for the page's workers.
            await chromium.call("Fetch.enable")
            # Only then does the browser say how a page's process ended.
            await chromium.call("Target.setDiscoverTargets", discover=True)
            await requests.give_cookies()
            target = await chromium.call("Target.createTarget", url="about:blank")
            session = str((await chromium.call("Target.attachToTarget", flatten=True, **target))["sessionId"])
            await chromium.call("Inspector.enable", session)
            await chromium.call("Page.enable", session)
            languages = re.sub(r";[^,]*|\s", "", web.settings.accept_language).removesuffix(",*")
            identity = {"userAgent": web.user_agent, "acceptLanguage": languages}
            await chromium.call("Emulation.setUserAgentOverride", session, **identity)
            await chromium.call("Page.addScriptToEvaluateOnNewDocument", session, source=_OPEN_SHADOW_ROOTS)
            return session
    except (BrowserGone, CommandFailed, TimeoutError):
        error = CannotStart(
            Code.UNAVAILABLE, "The server's browser did not start. Its operator can run pagetext doctor."
        )
        error.complaint = chromium.complaint()
        raise error from None


class _Tab:
    def __init__(self, chromium: Chromium, session: str, requests: Requests, settings: RetrieverSettings) -> None:
        self._chromium, self._session, self._requests, self._settings = chromium, session, requests, settings
        self._world = self._characters = 0
        self._frame = ""
        self._copy: Document | None = None

    async def read(self, url: str, enough: Enough) -> Document | Redirect:
        """A page that hangs or crashes after it has drawn its article still gives that."""
        try:
            async with asyncio.timeout(self._settings.render_seconds) as limit:
                if await self._watch(url, enough, limit):
                    assert self._copy
                    return self._copy
        except (TimeoutError, BrowserGone, CommandFailed) as error:
            if self._copy and await enough(self._copy):
                return self._copy
            if not self._requests.leaves_for:
                raise self._failure(error) from None
        if self._requests.leaves_for:
            return Redirect(self._requests.leaves_for)
        assert self._copy
        if self._requests.reload_error and not await enough(self._copy):
            raise self._requests.reload_error
        return self._copy

    async def _watch(self, url: str, enough: Enough, limit: asyncio.Timeout) -> bool:
        """True if the copy is known to be enough."""
        self._frame = (await self._chromium.call("Page.navigate", self._session, url=url))["frameId"]
        judged = False
        changed_at = busy_at = time.monotonic()
        # A page that never rests is taken as it stands, a little before it would count as hung.
        last_look = changed_at + 0.9 * ((limit.when() or 0) - asyncio.get_running_loop().time())
        while time.monotonic() < last_look:
            await asyncio.sleep(_LOOK_SECONDS)
            if await self._look(self._characters if self._copy else None):
                changed_at, judged = time.monotonic(), False
            now, busy = time.monotonic(), bool(self._requests.in_flight)
            busy_at = now if busy else busy_at
            quiet = _QUIET_SECONDS * (2 if self._characters < _BLANK_CHARACTERS else 1)
            if not judged and now - changed_at >= (_QUIET_SECONDS if busy else _SETTLED_SECONDS):
                await self._look(None)
                assert self._copy
                # Waiting for an extractor is not the page's time.
                left, judged = (limit.when() or 0) - asyncio.get_running_loop().time(), True
                limit.reschedule(None)
                if await enough(self._copy):
                    return True
                limit.reschedule(asyncio.get_running_loop().time() + left)
                last_look += time.monotonic() - now
                await self._evaluate(f"{_SCROLL}; ({{}})")
            elif judged and (self._requests.leaves_for or now - max(changed_at, busy_at) >= quiet):
                break
        await self._look(None)
        return False

    async def _look(self, known: int | None) -> bool:
        """Takes a copy, unless the text's length is still close to `known`."""
        expression = f"({_READ_PAGE})({json.dumps(known)}, {int(self._settings.max_html_bytes)})"
        seen = await self._evaluate(expression)
        if "html" in seen:
            copy = Document.spooled(seen["url"], "text/html; charset=utf-8", await AsyncSpool.of(seen["html"].encode()))
            self._copy, self._characters = (
                admit(replace(copy, kind="html", rendered=True, cut_short=self._requests.cut_short), self._settings),
                seen["characters"],
            )
        return "html" in seen

    async def _evaluate(self, expression: str) -> Json:
        """In a world that the page's scripts cannot reach. A reload destroys it, and leaves no document for a while."""
        while True:
            with suppress(CommandFailed):
                if not self._world:
                    world = await self._chromium.call("Page.createIsolatedWorld", self._session, frameId=self._frame)
                    self._world = world["executionContextId"]
                options = {"expression": expression, "contextId": self._world, "returnByValue": True}
                result = (await self._chromium.call("Runtime.evaluate", self._session, **options))["result"]
                if "value" in result:
                    return dict(result["value"])
            if not self._requests.reloaded:
                raise CommandFailed
            self._world = 0
            await asyncio.sleep(_LOOK_SECONDS)

    def _failure(self, error: Exception) -> Exception:
        if isinstance(error, TimeoutError):
            seconds = self._settings.render_seconds
            return PageError(Code.TIMEOUT, f"The page's scripts did not finish in {seconds:g} s. Try again later.")
        return _Crashed()
