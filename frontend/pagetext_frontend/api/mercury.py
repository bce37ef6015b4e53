"""Mercury Parser's API, as postlight/parser-api serves it."""

import re
from datetime import UTC, datetime
from typing import Literal, Self
from urllib.parse import parse_qsl

from falcon.asgi import Request, Response
from pydantic import BaseModel, Field

from pagetext_common.spool import Spool
from pagetext_common.urls import host_of
from pagetext_frontend.access.authentication import Authenticator
from pagetext_frontend.api.parsed_article import NoArticle, ParsedArticle, read, spooled
from pagetext_frontend.api.requests import from_fields, from_json
from pagetext_frontend.api.routes import Route
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.model.options import TypedFormat
from pagetext_frontend.model.refusals import ErrorShape, Refusal

_PASTED_URL = re.compile(r"(?:^|&)url=(?!https?%3[Aa])([^&?]*+(?:\?|&amp;).*)")
_OWN_PARAMETERS = {"contentType", "fetchAllPages", "headers"}


class MercuryOptions(BaseModel):
    form: TypedFormat = Field("html", alias="contentType")


class MercuryQuery(MercuryOptions):
    url: str


class MercuryDocument(MercuryQuery):
    html: str


class MercuryArticle(BaseModel):
    title: str | None
    author: str | None
    date_published: str | None
    dek: str | None
    lead_image_url: str | None
    content: str
    next_page_url: None = None
    url: str
    domain: str
    excerpt: str | None
    word_count: int
    direction: Literal["ltr", "rtl"]
    total_pages: int
    rendered_pages: int

    @classmethod
    def of(cls, parsed: ParsedArticle) -> Self:
        about = parsed.about
        return cls(
            title=about.title,
            author=parsed.author,
            date_published=about.published and _in_utc(about.published),
            dek=about.standfirst,
            lead_image_url=about.image,
            content=parsed.content,
            url=about.url,
            domain=host_of(about.url),
            excerpt=about.excerpt,
            word_count=about.word_count,
            direction=about.direction,
            total_pages=about.page_count,
            rendered_pages=about.page_count,
        )


class MercuryError(ErrorShape):
    error: Literal[True] = True
    message: str
    failed: Literal[True] = True

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        return cls(message=refusal.message)


class Mercury:
    def __init__(self, access: Authenticator, articles: Articles) -> None:
        self._access, self._articles = access, articles

    def routes(self) -> list[Route]:
        answers = {200: MercuryArticle | MercuryError}
        return [
            Route("GET", "/parser", self.parser, answers, MercuryQuery, None, "api_key", MercuryError),
            Route("POST", "/parse-html", self.parse_html, answers, None, MercuryDocument, "api_key", MercuryError),
        ]

    async def parser(self, req: Request, resp: Response) -> None:
        """Mercury Parser's answer for a URL."""
        self._access.admit(req, req.get_header("x-api-key"), "x-api-key")
        await self._answer(resp, from_fields(MercuryQuery, _parameters(req)), None)

    async def parse_html(self, req: Request, resp: Response) -> None:
        """Mercury Parser's answer for the HTML in the body."""
        self._access.admit(req, req.get_header("x-api-key"), "x-api-key")
        asked = await from_json(MercuryDocument, req, self._articles.max_document_bytes)
        if "form" not in asked.model_fields_set:
            asked.form = from_fields(MercuryOptions, _parameters(req)).form
        html, asked.html = await spooled(asked.html), ""
        await self._answer(resp, asked, html)

    async def _answer(self, resp: Response, asked: MercuryQuery, html: Spool | None) -> None:
        try:
            resp.text = MercuryArticle.of(await read(self._articles, asked.url, asked.form, html)).model_dump_json()
        except NoArticle as error:
            resp.text = MercuryError(message=str(error)).model_dump_json()


def _parameters(req: Request) -> dict[str, str]:
    """Many clients paste the URL in unencoded. A + is then literal, and the rest of the query is part of the URL."""
    query = req.query_string
    if not (pasted := _PASTED_URL.search(query)):
        return dict(reversed(parse_qsl(query.replace("+", "%2B") if "://" in query else query, keep_blank_values=True)))
    # FreshRSS sends its links HTML-escaped.
    first, *rest = re.split("&(?:amp;)*", pasted[1])
    own = [pair for pair in rest if pair.partition("=")[0] in _OWN_PARAMETERS]
    url = "&".join([first, *(pair for pair in rest if pair not in own)])
    return dict(reversed(parse_qsl("&".join([query[: pasted.start()], *own])))) | {"url": url}


def _in_utc(published: str) -> str:
    moment = datetime.fromisoformat(published)
    moment = moment.astimezone(UTC) if moment.tzinfo else moment
    return moment.replace(tzinfo=None).isoformat(timespec="milliseconds") + "Z"
