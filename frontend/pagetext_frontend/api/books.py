"""The route that gives a batch of articles as an EPUB book."""

import asyncio
import re
import tempfile
import unicodedata
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import IO
from urllib.parse import quote

from falcon.asgi import Request, Response
from pydantic import BaseModel, ConfigDict, Field

from pagetext_common.errors import Failure
from pagetext_common.file_names import shortened, words_of
from pagetext_frontend.access.authentication import Authenticator, bearer
from pagetext_frontend.api import results
from pagetext_frontend.api.requests import MOST_URLS, from_json
from pagetext_frontend.api.routes import Route
from pagetext_frontend.api.sending import send
from pagetext_frontend.books.gathering import BookPictures, article_of
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.lookup.pictures import Pictures
from pagetext_frontend.model import schemas
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import Found, Outcome, Pending
from pagetext_frontend.model.refusals import Refusal

EPUB = "application/epub+zip"
_BINDINGS_AT_ONCE, _SECONDS_IN_LINE = 2, 10
_CHUNK = 256 << 10


class BookRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    urls: list[str] = Field(min_length=1, max_length=MOST_URLS)
    title: str | None = Field(None, max_length=500, description="By default, a lone article's title, or the date.")
    wait: float = Field(20, ge=0, le=60, description="Seconds to wait for the articles and their pictures.")


class Books:
    def __init__(self, access: Authenticator, articles: Articles, pictures: Pictures) -> None:
        self._access, self._articles, self._pictures = access, articles, pictures
        self._bindings = asyncio.Semaphore(_BINDINGS_AT_ONCE)

    def routes(self) -> list[Route]:
        answers = {200: {EPUB: bytes}, 202: schemas.Results, 422: schemas.Results}
        return [Route("POST", "/1.0/books", self.book, answers, body=BookRequest)]

    async def book(self, req: Request, resp: Response) -> None:
        """An EPUB with a chapter for each article. It is 202 while work is pending, and 422 with no article."""
        self._access.admit(req, bearer(req))
        asked = await from_json(BookRequest, req)
        batch, pictures = self._articles.start(asked.urls, Options(wait=asked.wait)), BookPictures(self._pictures)
        async for indexes in batch.as_ready():
            for index in indexes:
                if isinstance(found := batch.outcomes[index], Found):
                    await pictures.hand_off(asked.urls[index], found)
        outcomes = batch.outcomes
        pending = any(isinstance(it, Pending) for it in outcomes) or not await pictures.are_tried(batch.deadline)
        if pending or not any(isinstance(it, Found) for it in outcomes):
            resp.status = 202 if pending else 422
            send(req, resp, results.results(asked.urls, outcomes))
            return
        async with self._turn():
            file, title = await asyncio.to_thread(_bind, asked, outcomes, pictures)
        resp.content_type, resp.content_length, resp.stream = EPUB, file.tell(), _chunks(file)
        resp.set_header("Content-Disposition", attachment(title))

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        try:
            await asyncio.wait_for(self._bindings.acquire(), _SECONDS_IN_LINE)
        except TimeoutError:
            raise Refusal(
                503, "The server is busy with other books. Ask again shortly.", {"Retry-After": "5"}
            ) from None
        try:
            yield
        finally:
            self._bindings.release()


def _bind(asked: BookRequest, outcomes: list[Outcome], pictures: BookPictures) -> tuple[IO[bytes], str]:
    from pagetext_frontend.books.binding import bind

    articles = (article_of(it) for it in outcomes if isinstance(it, Found))
    failures = [(url, it.message) for url, it in zip(asked.urls, outcomes, strict=True) if isinstance(it, Failure)]
    with ExitStack() as on_error:
        file = on_error.enter_context(tempfile.TemporaryFile())
        bound = bind(file, asked.title, articles, failures, pictures.read)
        on_error.pop_all()
    return file, bound.title


async def _chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    with file:
        await asyncio.to_thread(file.seek, 0)
        while chunk := await asyncio.to_thread(file.read, _CHUNK):
            yield chunk


def attachment(title: str) -> str:
    """Content-Disposition, with a name that any file system takes, and one in ASCII for older clients."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return f"attachment; filename=\"{_file_name(plain)}\"; filename*=UTF-8''{quote(_file_name(title))}"


def _file_name(title: str) -> str:
    name = " ".join(words_of(title, also="-_"))
    stem = shortened(name, len(name.encode()[:200].decode(errors="ignore"))).strip("- ") or "book"
    is_windows_device = re.fullmatch(r"con|prn|aux|nul|(?:com|lpt)\d", stem, re.IGNORECASE)
    return f"{stem} book.epub" if is_windows_device else f"{stem}.epub"
