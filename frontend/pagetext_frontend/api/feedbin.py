"""Feedbin's extract service: Mercury's fields, behind a signature for each URL."""

import base64
import hmac
from typing import Literal, Self

from falcon.asgi import Request, Response
from pydantic import BaseModel, Field

from pagetext_common.spool import Spool
from pagetext_frontend.access.authentication import Authenticator, matches
from pagetext_frontend.api.mercury import MercuryArticle
from pagetext_frontend.api.parsed_article import NoArticle, read, spooled
from pagetext_frontend.api.requests import from_json, from_query
from pagetext_frontend.api.routes import Route
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.model.refusals import ErrorShape, Refusal


class FeedbinQuery(BaseModel):
    base64_url: str = Field(description="The URL in URL-safe base64, padded or not.")


class FeedbinDocument(BaseModel):
    body: str


class FeedbinError(ErrorShape):
    error: Literal[True] = True
    messages: str

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        return cls(messages=refusal.message)

    @staticmethod
    def status(usual: int) -> int:
        """Feedbin's service answers every error with 400. The two statuses for cases that it lacks are kept."""
        return usual if usual in (403, 429) else 400


class Feedbin:
    def __init__(self, access: Authenticator, articles: Articles) -> None:
        self._access, self._articles = access, articles

    def routes(self) -> list[Route]:
        path, answers = "/parser/{client}/{signature}", {200: MercuryArticle}
        return [
            Route("GET", path, self.parser, answers, FeedbinQuery, None, None, FeedbinError),
            Route("POST", path, self.parse_html, answers, FeedbinQuery, FeedbinDocument, None, FeedbinError),
        ]

    async def parser(self, req: Request, resp: Response, client: str, signature: str) -> None:
        """Feedbin's answer for a URL. The signature is the URL's hex HMAC-SHA1 under the client's secret."""
        await self._answer(resp, self._signed_url(req, client, signature), None)

    async def parse_html(self, req: Request, resp: Response, client: str, signature: str) -> None:
        """Feedbin's answer for the HTML in the body."""
        url = self._signed_url(req, client, signature)
        html = await spooled((await from_json(FeedbinDocument, req, self._articles.max_document_bytes)).body)
        await self._answer(resp, url, html)

    def _signed_url(self, req: Request, name: str, signature: str) -> str:
        encoded = from_query(FeedbinQuery, req).base64_url.strip().rstrip("=")
        try:
            url = base64.b64decode(encoded + "=" * (-len(encoded) % 4), b"-_", validate=True).decode()
        except ValueError:
            raise Refusal(
                400, "base64_url: not a URL in base64. Encode the page's URL, with - and _ for + and /."
            ) from None
        if not self._access.clients:
            self._access.admit(req, None)
            return url
        client = self._access.clients.get(name)
        expected = hmac.new(client.secret.encode() if client else b"", url.encode(), "sha1").hexdigest()
        if not (matches(signature.lower(), expected) and client):
            raise Refusal(
                400,
                "The client is unknown, or the signature is wrong. Sign the URL with that client's secret.",
            )
        self._access.count(req, name)
        return url

    async def _answer(self, resp: Response, url: str, html: Spool | None) -> None:
        try:
            resp.text = MercuryArticle.of(await read(self._articles, url, html=html)).model_dump_json()
        except NoArticle as error:
            raise Refusal(400, str(error)) from None
