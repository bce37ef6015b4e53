"""Every request of one page's browser: answered from what is at hand, made by our own fetcher, or refused."""

import asyncio
import base64
from collections.abc import Sequence
from contextlib import nullcontext, suppress

from pagetext_common.errors import PageError
from pagetext_common.urls import host_of, resolve
from pagetext_retriever.model.admission import admit
from pagetext_retriever.model.document import Document
from pagetext_retriever.scheduling.gates import HostGates, Ticket
from pagetext_retriever.sources.browser.chromium import BrowserGone, Chromium, CommandFailed, Json
from pagetext_retriever.sources.cookies import BrowserCookies
from pagetext_retriever.sources.messages import Allowance, Request
from pagetext_retriever.sources.redirects import next_address
from pagetext_retriever.sources.web import Web

_MOST_REQUESTS, _MOST_BYTES = 200, 20 << 20
# Without this, alert() never returns and pop-ups escape.
_SANDBOX = "sandbox allow-scripts allow-same-origin; frame-src 'none'; object-src 'none'"
# A picture that fails may have its address rewritten by the page's `onerror`.
_BLANK_GIF = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
_NEEDED = {"Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other"}
# curl sets these for its own connection, and has decoded the body.
_PER_HOP = {"host", "connection", "accept-encoding", "content-encoding", "content-length", "transfer-encoding"}

Headers = Sequence[tuple[str, str]]


class Requests:
    def __init__(self, chromium: Chromium, document: Document, web: Web, ticket: Ticket, hosts: HostGates) -> None:
        self._chromium, self._document, self._web, self._ticket, self._hosts = chromium, document, web, ticket, hosts
        self._allowance, self._requests_left, self._navigated = Allowance(_MOST_BYTES), _MOST_REQUESTS, False
        self.in_flight: set[asyncio.Task[None]] = set()
        self.leaves_for: str | None = None
        """Where a script has tried to send the reader."""
        self.reloaded = False
        self.reload_error: PageError | None = None
        self._cookies = BrowserCookies()

    @property
    def cut_short(self) -> bool:
        return self._document.cut_short

    async def give_cookies(self) -> None:
        """One at a time, since the browser refuses a whole list for one that it does not like."""
        for cookie in self._web.cookies():
            with suppress(CommandFailed):
                await self._chromium.call("Storage.setCookies", cookies=[self._cookies.to_browser(cookie)])

    def take(self, paused: Json) -> None:
        self.in_flight.add(task := asyncio.create_task(self._answer(paused)))
        task.add_done_callback(self.in_flight.discard)

    def cancel(self) -> None:
        self._chromium.on_request = None
        for task in self.in_flight:
            task.cancel()

    async def _answer(self, paused: Json) -> None:
        try:
            answer = await self._response(paused["resourceType"], paused["request"])
        except (PageError, BrowserGone, CommandFailed):
            answer = None
        with suppress(BrowserGone, CommandFailed):
            if answer is None:
                await self._chromium.call("Fetch.failRequest", requestId=paused["requestId"], errorReason="Failed")
                return
            await self._chromium.call(
                "Fetch.fulfillRequest",
                requestId=paused["requestId"],
                responseCode=answer[0],
                responsePhrase="OK",
                responseHeaders=[{"name": name, "value": self._cookies.text(value)} for name, value in answer[1]],
                body=base64.b64encode(answer[2]).decode(),
            )

    async def _response(self, kind: str, request: Json) -> tuple[int, Headers, bytes] | None:
        if kind == "Document":
            return await self._navigation(request)
        if kind == "Image":
            return 200, [("Content-Type", "image/gif"), ("Access-Control-Allow-Origin", "*")], _BLANK_GIF
        if kind not in _NEEDED or not self._requests_left:
            return None
        self._requests_left -= 1
        return await self._fetch(request)

    async def _navigation(self, request: Json) -> tuple[int, Headers, bytes]:
        """The first navigation and one reload get the document. Others get a 204, which keeps the browser on it."""
        if not self._navigated:
            self._navigated = True
            return self._page()
        if request["method"] == "GET" and request["url"] != self._document.url.partition("#")[0]:
            self.leaves_for = resolve(self._document.url, request["url"] + request.get("urlFragment", ""))
        elif request["method"] == "GET" and not self.reloaded and await self._reload():
            return self._page()
        return 204, [], b""

    def _page(self) -> tuple[int, Headers, bytes]:
        document = self._document.loaded()
        charset = "".join(document.content_type.partition(";")[1:])
        return 200, [("Content-Type", f"text/html{charset}"), ("Content-Security-Policy", _SANDBOX)], document.body

    async def _reload(self) -> bool:
        """Whether the site gave a page for the browser to load."""
        self.reloaded, url = True, self._document.url
        cookies = (await self._chromium.call("Storage.getCookies"))["cookies"]
        try:
            found = await self._web.reload(url, list(map(self._cookies.from_browser, cookies)))
            if not isinstance(found, Document):
                self.leaves_for = next_address(url, found.location, self._web.settings)
            elif admit(found, self._web.settings).kind != "html":
                self.leaves_for = url
            else:
                self._document = found
                await self.give_cookies()
                return True
        except PageError as error:
            self.reload_error = error
        finally:
            self._ticket.activity = "rendering"
        return False

    async def _fetch(self, asked: Json) -> tuple[int, Headers, bytes]:
        url = next_address(self._document.url, asked["url"], self._web.settings)
        headers = [
            f"{name}: {self._cookies.header(value) if name.lower() == 'cookie' else value}"
            for name, value in asked["headers"].items()
            if name.lower() not in _PER_HOP | {"accept-language"}
        ]
        body = b"".join(base64.b64decode(entry.get("bytes", "")) for entry in asked.get("postDataEntries", ()))
        request, ticket = Request(asked["method"], body, self._allowance), Ticket(host_of(url))
        with ticket.awaited() if self._ticket.clients else nullcontext():
            async with self._hosts[host_of(url)].slot(ticket):
                response, content = await self._web.for_page(self._document.url, url, headers, request, ticket)
        return response.status, [line for line in response.lines if line[0] not in _PER_HOP], content
