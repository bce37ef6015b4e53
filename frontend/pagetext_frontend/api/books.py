"""The route that gives a batch of articles as an EPUB book."""

import asyncio
import re
import tempfile
import unicodedata
from collections.abc import AsyncIterator, Iterable
from contextlib import ExitStack
from typing import IO, Literal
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
from pagetext_frontend.books.repeats import SeenArticles, link_key
from pagetext_frontend.books.turns import Turns
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.lookup.pictures import Pictures
from pagetext_frontend.model import schemas
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import Found, Outcome, Pending

EPUB = "application/epub+zip"
_CHUNK = 256 << 10


class BookRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    urls: list[str] = Field(min_length=1, max_length=MOST_URLS)
    title: str | None = Field(None, max_length=500, description="By default, a lone article's title, or the date.")
    wait: float = Field(20, ge=0, le=60, description="Seconds to wait for the articles and their pictures.")
    pictures: Literal["stored", "none"] = Field("stored", description="With `none`, a picture leaves only its words.")


class Books:
    def __init__(self, access: Authenticator, articles: Articles, pictures: Pictures) -> None:
        self._access, self._articles, self._pictures = access, articles, pictures
        self._turns = Turns()

    def routes(self) -> list[Route]:
        answers = {200: {EPUB: bytes}, 202: schemas.Results, 422: schemas.Results}
        return [Route("POST", "/1.0/books", self.book, answers, body=BookRequest)]

    async def book(self, req: Request, resp: Response) -> None:
        """An EPUB with a chapter for each article. It is 202 while work is pending, and 422 with no article."""
        from pagetext_frontend.books.binding import Binding

        self._access.admit(req, bearer(req))
        asked = await from_json(BookRequest, req)
        batch, pictures = self._articles.start(asked.urls, Options(wait=asked.wait)), BookPictures(self._pictures)
        keys, outcomes, has_pictures = list(map(link_key, asked.urls)), batch.outcomes, asked.pictures != "none"
        firsts = [index for index, key in enumerate(keys) if keys.index(key) == index]
        async for indexes in batch.as_ready():
            for index in indexes:
                if has_pictures and index in firsts and isinstance(found := outcomes[index], Found):
                    await pictures.hand_off(asked.urls[index], found)
        links = [(asked.urls[index], outcomes[index]) for index in firsts]
        pending = any(isinstance(outcome, Pending) for _, outcome in links)
        chapters = [] if pending else await asyncio.to_thread(_chapters, links)
        if has_pictures and len(chapters) == 1:
            await pictures.hand_off(*chapters[0], with_lead=True)
        pending = pending or not await pictures.are_tried(batch.deadline)
        if pending or not chapters:
            resp.status = 202 if pending else 422
            send(req, resp, results.results(asked.urls, outcomes))
            return
        failures = [(url, outcome.message) for url, outcome in links if isinstance(outcome, Failure)]
        articles = (article_of(found) for _, found in chapters)
        binding = Binding(asked.title, articles, failures, pictures.read if has_pictures else None)
        with ExitStack() as on_error:
            file = on_error.enter_context(tempfile.TemporaryFile())
            await self._turns.run(self._access.name_of(req), binding.steps(file))
            on_error.pop_all()
        resp.content_type, resp.content_length, resp.stream = EPUB, file.tell(), _chunks(file)
        resp.set_header("Content-Disposition", attachment(binding.title or ""))


def _chapters(links: Iterable[tuple[str, Outcome]]) -> list[tuple[str, Found]]:
    seen = SeenArticles()
    return [(url, found) for url, found in links if isinstance(found, Found) and seen.is_new(article_of(found))]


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
