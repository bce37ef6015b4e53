"""The API as a command uses it: on a server, or in this process when there is none."""

import asyncio
import os
import secrets
import tempfile
from collections import Counter, deque
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple, cast

import httpx
import orjson
from pydantic import SecretStr

from pagetext_common.errors import SetupError
from pagetext_common.settings import load
from pagetext_common.urls import resolve
from pagetext_frontend.api.requests import MOST_URLS
from pagetext_frontend.model.schemas import Failed, FeedAddress, Result, Revision

_NDJSON = "application/x-ndjson"
_LONGEST_PAUSE = 300
# A server keeps a dead link pending through a web archive's outage, which may last for hours.
_MOST_FAILED_WAITS = 3
# For a picture that is still in the queue, and for an article whose pictures the queue cannot take yet.
_PICTURE_TRIES = 10


class Download(NamedTuple):
    media_type: str
    content: bytes


def failed(url: str, code: str, message: str) -> Failed:
    """A failure that the command finds by itself."""
    return Failed(url=url, status="error", cache="miss", error={"code": code, "message": message, "retryable": False})


class Api:
    def __init__(self, http: httpx.AsyncClient, refresh: bool = False, together: int = MOST_URLS) -> None:
        self._http, self._refresh, self._together = http, refresh, together
        self.address = str(http.base_url).rstrip("/") + "/"

    async def articles(
        self, urls: Sequence[str], formats: list[str], *, pictures: str = "original"
    ) -> AsyncIterator[tuple[int, Result]]:
        """Each URL's last result, with its index, as it is ready. Up to 100 are asked for at a time."""
        options: dict[str, object] = {"formats": formats, "wait": 60, "refresh": self._refresh, **_option(pictures)}
        waiting, refusals, failed_waits = deque(range(len(urls))), Counter[int](), Counter[int]()
        ready: asyncio.Queue[tuple[int, Result] | Exception] = asyncio.Queue()

        async def ask() -> None:
            try:
                while asked := [waiting.popleft() for _ in range(min(self._together, len(waiting)))]:
                    pause = 0
                    async for result in self._batch([urls[index] for index in asked], options):
                        index = asked[result.pop("index")]
                        if result["status"] == "pending" and (error := result.get("last_error")):
                            failed_waits[index] += 1
                            if failed_waits[index] >= _MOST_FAILED_WAITS:
                                given_up = Failed(url=result["url"], status="error", cache="miss", error=error)
                                ready.put_nowait((index, given_up))
                                continue
                        if result["status"] == "pending":
                            waiting.appendleft(index)
                        elif pictures == "stored" and (delay := _busy_for(result)) and refusals[index] < _PICTURE_TRIES:
                            # A long list's pictures can fill the queue.
                            refusals[index] += 1
                            waiting.append(index)
                            pause = max(pause, delay)
                        else:
                            ready.put_nowait((index, result))
                    await asyncio.sleep(pause)
            except Exception as error:
                ready.put_nowait(error)

        askers = [asyncio.create_task(ask()) for _ in range(MOST_URLS // self._together)]
        try:
            for _ in urls:
                if isinstance(item := await ready.get(), Exception):
                    raise item
                yield item
            await asyncio.gather(*askers)
        finally:
            for asker in askers:
                asker.cancel()

    async def _batch(self, urls: list[str], options: dict[str, object]) -> AsyncIterator[Result]:
        body, rest = {"urls": urls, **options}, b""
        async for chunk in (await self._send("POST", "1.0/articles", _NDJSON, json=body)).aiter_bytes():
            *lines, rest = (rest + chunk).split(b"\n")
            for line in lines:
                yield orjson.loads(line)

    async def extraction(
        self, url: str, content_type: str, document: bytes, formats: list[str], pictures: str = "original"
    ) -> Result:
        query, headers = {"url": url, "formats": formats, **_option(pictures)}, {"Content-Type": content_type}
        response = await self._send("POST", "1.0/extractions", "json", headers=headers, params=query, content=document)
        return cast(Result, orjson.loads(await response.aread()))

    async def revisions(self, url: str) -> list[Revision]:
        response = await self._send("GET", "1.0/revisions", "json", params={"url": url})
        return cast(list[Revision], orjson.loads(await response.aread())["revisions"])

    async def revision(self, url: str, revision: str, formats: list[str], *, pictures: str) -> Result:
        query = {"url": url, "revision": revision, "pictures": pictures}
        response = await self._send("GET", "1.0/articles", "json", params={**query, "formats": formats})
        return cast(Result, orjson.loads(await response.aread()))

    async def picture(self, path: str, for_book: bool) -> Download | str:
        """A stored picture, or the reason why there is none."""
        for _ in range(_PICTURE_TRIES):
            response = await self._http.get(path, params={"form": "book"} if for_book else None)
            media_type = response.headers.get("Content-Type", "").partition(";")[0]
            if response.status_code == 200 and media_type.startswith("image/"):
                return Download(media_type, response.content)
            try:
                error = response.json()["error"]
                code, message = error["code"], error["message"]
            except (ValueError, LookupError, TypeError):
                return f"The server answered {response.status_code}."
            if code != "unavailable":
                break
            await asyncio.sleep(1)
        return f"{code}: {message}"

    async def feed_addresses(self, urls: Sequence[str], options: dict[str, object]) -> list[FeedAddress]:
        results = []
        for start in range(0, len(urls), MOST_URLS):
            body = {"urls": urls[start : start + MOST_URLS], **options}
            response = await self._send("POST", "1.0/feed-addresses", "json", json=body)
            results += orjson.loads(await response.aread())["results"]
        return results

    async def purge(self, **target: str) -> int:
        response = await self._send("DELETE", "1.0/articles", "json", params=target)
        return int(orjson.loads(await response.aread())["purged"])

    async def _send(self, method: str, path: str, media: str, **request: Any) -> httpx.Response:
        while True:
            response = await self._http.send(self._http.build_request(method, path, **request), stream=True)
            if response.status_code in (200, 422) and media in response.headers.get("Content-Type", ""):
                return response
            await response.aread()
            pause = response.headers.get("Retry-After", "")
            if response.status_code != 429 or not pause.isdecimal() or int(pause) > _LONGEST_PAUSE:
                raise SetupError(_explain(response))
            await asyncio.sleep(int(pause))


def _option(pictures: str) -> dict[str, str]:
    """An older server refuses an option that it does not know."""
    return {} if pictures == "original" else {"pictures": pictures}


def _busy_for(result: Result) -> int:
    """Seconds, or 0 if the server was not too busy."""
    if result["status"] == "error" and result["error"]["code"] == "unavailable":
        return min(result["error"].get("retry_after", 1), _LONGEST_PAUSE)
    return 0


def _explain(response: httpx.Response) -> str:
    try:
        message = response.json()["error"]["message"]
    except (ValueError, LookupError, TypeError):
        message = "It does not seem to be pagetext. Check --server."
    hint = " This command reads the key from PAGETEXT_KEY." if response.status_code == 401 else ""
    if str(message).startswith("pictures: unknown option"):
        return "This server is too old to store pictures. Upgrade it, or leave out --server."
    if response.status_code == 404 and response.url.path.endswith("/revisions") and "unknown_route" in response.text:
        return "This server is too old to keep revisions. Upgrade it, or leave out --revision."
    return f"The server answered {response.status_code}: {message}{hint}"


@asynccontextmanager
async def connect(server: str | None, *, afresh: bool = False) -> AsyncIterator[Api]:
    headers = {"Accept": _NDJSON}
    if server is None:
        async with (
            _in_process() as app,
            httpx.AsyncClient(transport=app, base_url="http://localhost", headers=headers) as http,
        ):
            # This transport does not stream, so each URL has a request of its own. Its cache starts empty.
            yield Api(http, together=1)
        return
    base = resolve("about:blank", server if "://" in server else f"http://{server.strip()}")
    if base is None:
        raise SetupError("--server must be an address such as http://127.0.0.1:8000.")
    if key := os.environ.get("PAGETEXT_KEY", "").strip():
        if not (key.isascii() and key.isprintable()):
            raise SetupError("PAGETEXT_KEY must be printable ASCII.")
        headers["Authorization"] = f"Bearer {key}"
    try:
        async with httpx.AsyncClient(base_url=base, headers=headers, timeout=httpx.Timeout(120, connect=10)) as http:
            yield Api(http, afresh)
    except httpx.TransportError as error:
        cause, advice = str(error) or type(error).__name__, "Start it, or name another with --server."
        raise SetupError(f"The server at {base} gave no answer: {cause}. {advice}") from None


@asynccontextmanager
async def _in_process() -> AsyncIterator[httpx.ASGITransport]:
    from pagetext.embedded import embedded_app
    from pagetext_frontend.settings import FrontendSettings
    from pagetext_retriever.settings import RetrieverSettings

    frontend, retriever = load(FrontendSettings), load(RetrieverSettings)
    frontend = frontend.model_copy(update={"signing_secret": SecretStr(secrets.token_hex()), "public_url": None})
    retriever = retriever.model_copy(update={"snapshots": False, "object_store": ""})
    with (
        tempfile.TemporaryDirectory() as folder,
        embedded_app(frontend, retriever, {}, Path(folder), on_loopback=True) as app,
    ):
        yield httpx.ASGITransport(cast(Any, app))
