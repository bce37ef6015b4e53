"""Firecrawl's scrape routes, v1 and v2."""

import asyncio
import re
from html import unescape
from typing import Literal, Self

from falcon.asgi import Request, Response
from pydantic import BaseModel, Field

from pagetext_common.article import Format, Metadata
from pagetext_common.errors import Failure
from pagetext_frontend.access.authentication import Authenticator, bearer
from pagetext_frontend.api.parsed_article import caveats, chat_fields, fields_of
from pagetext_frontend.api.requests import from_json
from pagetext_frontend.api.routes import Route
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import Found, Outcome, Pending
from pagetext_frontend.model.refusals import ErrorShape, Refusal

# Each of Firecrawl's formats, and the article's that it is made from.
_FORMATS: dict[str, Format] = {"markdown": "markdown", "html": "html", "links": "html"}
# The sanitiser quotes every value.
_LINK = re.compile(r'<a(?:\s[\w-]+="[^"]*")*?\shref="([^"#][^"]*)"')
_USUAL_SECONDS, _MOST_SECONDS, _RETRY_SECONDS = 30, 60, 5


class ScrapeFormat(BaseModel):
    type: str


class ScrapeRequest(BaseModel):
    """Other fields are ignored. The cache is shared, so no caller may choose a fetch's headers or its TLS checks."""

    url: str
    formats: list[str | ScrapeFormat] | None = Field(None, description="`markdown`, the default, `html` or `links`.")
    timeout: float | None = Field(None, ge=0, description="Milliseconds, within which the answer comes.")
    maxAge: float | None = Field(None, description="With 0, the page is fetched again.")
    removeBase64Images: bool | None = Field(None, description="Unless false, a `data:` picture leaves its alt text.")

    @property
    def format_names(self) -> list[str]:
        return [(it if isinstance(it, str) else it.type).strip() for it in self.formats or ()]

    @property
    def given(self) -> list[str]:
        return [name for name in _FORMATS if name in map(str.lower, self.format_names)] or ["markdown"]


class ScrapeMetadata(BaseModel):
    url: str = Field(description="As sent, since Open WebUI matches it with its search result.")
    sourceURL: str = Field(description="As sent.")
    statusCode: Literal[200] = 200
    title: str | None = None
    description: str | None = None
    language: str | None = None
    author: str | None = None
    publishedTime: str | None = None
    ogImage: str | None = None
    ogSiteName: str | None = None
    favicon: str | None = None


class ScrapeDocument(BaseModel):
    markdown: str | None = None
    html: str | None = None
    links: list[str] | None = None
    metadata: ScrapeMetadata
    warning: str | None = None


class Scraped(BaseModel):
    success: Literal[True] = True
    data: ScrapeDocument


class ScrapeError(ErrorShape):
    success: Literal[False] = False
    error: str
    code: str

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        return cls(error=refusal.message, code=refusal.code)


class ScrapeProgress(BaseModel):
    state: Literal["processing_continues"] = "processing_continues"
    retryAfterSeconds: int = _RETRY_SECONDS


class ScrapeTimeout(ScrapeError):
    code: Literal["SCRAPE_TIMEOUT"] = "SCRAPE_TIMEOUT"
    details: ScrapeProgress = ScrapeProgress()


class Firecrawl:
    def __init__(self, access: Authenticator, articles: Articles) -> None:
        self._access, self._articles = access, articles

    def routes(self) -> list[Route]:
        answers = {200: Scraped, 408: ScrapeTimeout, 422: ScrapeError}
        return [
            Route("POST", "/v1/scrape", self.scrape_v1, answers, body=ScrapeRequest, errors=ScrapeError),
            Route("POST", "/v2/scrape", self.scrape, answers, body=ScrapeRequest, errors=ScrapeError),
        ]

    async def scrape_v1(self, req: Request, resp: Response) -> None:
        """The same as /v2/scrape."""
        await self.scrape(req, resp)

    async def scrape(self, req: Request, resp: Response) -> None:
        """Firecrawl's answer for a URL. A page that fails is a 422, and one that is pending a 408."""
        client = self._access.admit(req, bearer(req))
        asked = await from_json(ScrapeRequest, req)
        outcome = await self._in_time(asked, self._access.is_operator(req, client))
        if isinstance(outcome, Failure):
            raise Refusal(422, outcome.message, code=outcome.code)
        if isinstance(outcome, Found):
            resp.text = Scraped(data=_document(asked, outcome)).model_dump_json(exclude_none=True)
        else:
            cause = f" Its last try failed: {outcome.last_error.message}" if outcome.last_error else ""
            resp.status, resp.retry_after = 408, _RETRY_SECONDS
            resp.text = ScrapeTimeout(error=f"The page is not ready yet. Ask again shortly.{cause}").model_dump_json()

    async def _in_time(self, asked: ScrapeRequest, by_operator: bool) -> Outcome:
        """LibreChat hangs up at the timeout that it sends, so the answer leaves earlier, even if a retriever hangs."""
        seconds = min(asked.timeout / 1000, _MOST_SECONDS) if asked.timeout else _USUAL_SECONDS
        margin = min(seconds / 4, 1)
        formats = [_FORMATS[name] for name in asked.given]
        options = Options(formats=formats, wait=seconds - margin, refresh=asked.maxAge == 0)
        try:
            async with asyncio.timeout(seconds - margin / 2):
                return await self._articles.one(asked.url, options, by_operator)
        except TimeoutError:
            return Pending()


def _document(asked: ScrapeRequest, found: Found) -> ScrapeDocument:
    fields = fields_of(found) if asked.removeBase64Images is False else chat_fields(found)
    about = Metadata.of(fields)
    warnings = caveats(about)
    if others := [name for name in asked.format_names if name.lower() not in _FORMATS]:
        warnings.append(f"Left out: {', '.join(others)}. The formats are markdown, html and links.")
    metadata = ScrapeMetadata(
        url=asked.url,
        sourceURL=asked.url,
        title=about.title,
        description=about.excerpt,
        language=about.language,
        author=", ".join(about.authors) or None,
        publishedTime=about.published,
        ogImage=about.image,
        ogSiteName=about.site_name,
        favicon=about.favicon,
    )
    if "links" in asked.given:
        fields["links"] = list(dict.fromkeys(map(unescape, _LINK.findall(fields["html"]))))
    bodies = {name: fields[name] for name in asked.given}
    return ScrapeDocument(**bodies, metadata=metadata, warning=" ".join(warnings) or None)
