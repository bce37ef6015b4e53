"""Open WebUI's external web loader."""

from collections.abc import AsyncIterator

from falcon.asgi import Request, Response
from pydantic import BaseModel, Field

from pagetext_frontend.access.authentication import Authenticator, bearer
from pagetext_frontend.api.parsed_article import chat_fields
from pagetext_frontend.api.requests import MOST_URLS, from_json
from pagetext_frontend.api.routes import Route
from pagetext_frontend.api.sending import stream
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import Found


class LoadRequest(BaseModel):
    urls: list[str] = Field(max_length=MOST_URLS)


class LoadedMetadata(BaseModel):
    source: str = Field(description="The URL as sent.")
    title: str = Field(description="The URL, if the page has no title.")


class LoadedPage(BaseModel):
    page_content: str = Field(description="The article in Markdown.")
    metadata: LoadedMetadata


class OpenWebUI:
    def __init__(self, access: Authenticator, articles: Articles) -> None:
        self._access, self._articles = access, articles

    def routes(self) -> list[Route]:
        return [Route("POST", "/open-webui/load", self.load, {200: list[LoadedPage]}, body=LoadRequest)]

    async def load(self, req: Request, resp: Response) -> None:
        """Open WebUI's documents. Failed and pending pages are left out, since it drops the whole batch on an error."""
        self._access.admit(req, bearer(req))
        urls = (await from_json(LoadRequest, req)).urls
        outcomes = await self._articles.start(urls, Options(formats=["markdown"])).complete() if urls else []
        stream(req, resp, _pages([(url, it) for url, it in zip(urls, outcomes, strict=True) if isinstance(it, Found)]))


async def _pages(articles: list[tuple[str, Found]]) -> AsyncIterator[list[bytes]]:
    """A JSON array, for which one article at a time is unpacked."""
    yield [b"["]
    for index, (url, found) in enumerate(articles):
        fields = chat_fields(found)
        metadata = LoadedMetadata(source=url, title=fields["title"] or url)
        page = LoadedPage(page_content=fields["markdown"], metadata=metadata)
        yield [b"," if index else b"", page.model_dump_json().encode()]
    yield [b"]"]
