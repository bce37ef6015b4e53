"""Golden Hill Software's Webpage Text API."""

import hmac
import time
from typing import Literal

from falcon.asgi import Request, Response
from pydantic import BaseModel

from pagetext_frontend.access.authentication import Authenticator, bearer, matches, unauthorized
from pagetext_frontend.api.parsed_article import NoArticle, read
from pagetext_frontend.api.requests import from_json
from pagetext_frontend.api.routes import Route
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.model.refusals import Refusal

_TOKEN_SECONDS = 3600


class Credentials(BaseModel):
    client_id: str
    client_secret: str
    grant_type: Literal["client_credentials"]
    scope: str = ""


class Token(BaseModel):
    access_token: str
    token_type: Literal["Bearer"] = "Bearer"
    expires_in: int = _TOKEN_SECONDS


class RetrievalRequest(BaseModel):
    url: str


class Retrieval(BaseModel):
    """What is unknown is left out: this API's clients reject null."""

    response_url: str
    title: str | None = None
    author: str | None = None
    html: str


def sign(secret: str, expiry: int | str) -> str:
    """A stateless token: every frontend can verify it, and changing the client's secret revokes it."""
    return f"{expiry}.{hmac.new(secret.encode(), f'token until {expiry}'.encode(), 'sha256').hexdigest()}"


class GoldenHill:
    def __init__(self, access: Authenticator, articles: Articles) -> None:
        self._access, self._articles = access, articles

    def routes(self) -> list[Route]:
        return [
            Route("POST", "/1.0/tokens", self.token, {200: Token}, body=Credentials, key=None),
            Route("POST", "/1.0/retrievals", self.retrieval, {200: Retrieval}, body=RetrievalRequest, key="token"),
        ]

    async def token(self, req: Request, resp: Response) -> None:
        """A token for /1.0/retrievals, for a client's name and secret."""
        asked = await from_json(Credentials, req, 64 * 1024)
        client = self._access.clients.get(asked.client_id.strip())
        secret = client.secret if client else ""
        if self._access.clients and not (matches(asked.client_secret.strip(), secret) and client):
            raise Refusal(400, "client_id or client_secret is wrong. Check both against the server's clients file.")
        resp.cache_control = ["no-store"]
        resp.text = Token(access_token=sign(secret, int(time.time()) + _TOKEN_SECONDS + 1)).model_dump_json()

    async def retrieval(self, req: Request, resp: Response) -> None:
        """Golden Hill's answer for a URL. A page that fails is a 500."""
        if (token := bearer(req)) and self._access.clients:
            self._access.count(req, self._holder(token))
        else:
            self._access.admit(req, None, "Authorization: Bearer, as a token from /1.0/tokens")
        try:
            parsed = await read(self._articles, (await from_json(RetrievalRequest, req)).url)
        except NoArticle as error:
            raise Refusal(500, str(error), code="page_failed") from None
        about = parsed.about
        answer = Retrieval(response_url=about.url, title=about.title, author=parsed.author, html=parsed.content)
        resp.text = answer.model_dump_json(exclude_none=True)

    def _holder(self, token: str) -> str:
        expiry = token.partition(".")[0]
        names = [name for name, client in self._access.clients.items() if matches(token, sign(client.secret, expiry))]
        if not names or int(expiry) < time.time():
            raise unauthorized("The token is wrong or has expired. Get another from /1.0/tokens.")
        return names[0]
