"""Full-text feeds, and the addresses at which a reader subscribes to them."""

import base64
import hmac
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import formatdate, mktime_tz, parsedate_tz
from typing import Annotated, Literal
from urllib.parse import urlencode

import orjson
from falcon.asgi import Request, Response
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints
from pydantic_core import PydanticCustomError
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from pagetext_common.errors import PageError
from pagetext_common.feed import MOST_FILLED
from pagetext_common.urls import normalise
from pagetext_frontend.access.authentication import Authenticator, bearer, matches, unauthorized
from pagetext_frontend.access.callers import refuse_cross_site
from pagetext_frontend.api.native import send_one
from pagetext_frontend.api.pictures import base_of
from pagetext_frontend.api.requests import MOST_URLS, from_json, from_query
from pagetext_frontend.api.routes import Route
from pagetext_frontend.api.sending import send
from pagetext_frontend.feeds.filling import Filler
from pagetext_frontend.feeds.modified import ModifiedDates
from pagetext_frontend.feeds.writing import MEDIA_TYPES
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.lookup.ring import Ring
from pagetext_frontend.model import schemas
from pagetext_frontend.model.options import PictureSource
from pagetext_frontend.model.outcomes import Found, Pending
from pagetext_frontend.model.refusals import Refusal
from pagetext_frontend.pictures.stored import StoredPictures
from pagetext_frontend.settings import FrontendSettings

# This is a stranger's XML, on this server's origin.
_HEADERS = {
    "Content-Security-Policy": "sandbox",
    "Cache-Control": "private, no-cache",
    "Referrer-Policy": "no-referrer",
}
_RETRY_SECONDS = 30
_KEY_PLACES = "HTTP Basic's password or Authorization: Bearer, or use a signed address from pagetext feed"


def _whole(number: object) -> object:
    """In JSON, 5.0 is a whole number too."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


def _lowercased(word: object) -> object:
    return word.strip().lower() if isinstance(word, str) else word


def _valid_selector(selector: str) -> str:
    try:
        LexborHTMLParser("").css(selector or "a")
    except SelectolaxError:
        raise PydanticCustomError("selector", "{typed} is not a valid selector", {"typed": repr(selector)}) from None
    return selector


class FeedOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    max: Annotated[int, Field(ge=1, le=MOST_FILLED), BeforeValidator(_whole)] = Field(
        MOST_FILLED, description="How many of the newest entries get their article."
    )
    auto_tags: bool = Field(False, description="Add each article's `auto_tags` to its entry's categories.")
    follow: Annotated[Literal["", "outbound"], BeforeValidator(_lowercased)] = Field(
        "", description="With `outbound`, an entry's article is the first link in its content to another host."
    )
    items: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200), AfterValidator(_valid_selector)] = (
        Field("", description="For a page with no feed: a CSS selector for its links, or for elements that hold them.")
    )
    pictures: PictureSource = "original"


class FeedQuery(FeedOptions):
    url: str = Field(description="The feed, or a page that names one.")
    wait: float = Field(8, ge=0, le=60, description="Seconds to wait. An entry that is not done by then is held back.")
    client: str = Field("", description="Part of a signed address.")
    signature: str = Field("", description="Part of a signed address.")


class AddressRequest(FeedOptions):
    urls: list[str] = Field(min_length=1, max_length=MOST_URLS)


class Feeds:
    def __init__(
        self,
        settings: FrontendSettings,
        access: Authenticator,
        articles: Articles,
        ring: Ring,
        pictures: StoredPictures,
    ) -> None:
        self._settings, self._access, self._articles = settings, access, articles
        self._filler, self._dates = Filler(articles, pictures), ModifiedDates(ring)

    def routes(self) -> list[Route]:
        feeds = {media.partition(";")[0]: dict if dialect == "json" else str for dialect, media in MEDIA_TYPES.items()}
        answers = {200: feeds, 304: {}, **dict.fromkeys((422, 503), schemas.Result)}
        return [
            Route("GET", "/1.0/feeds", self.feed, answers, query=FeedQuery),
            Route("POST", "/1.0/feed-addresses", self.addresses, {200: schemas.FeedAddresses}, body=AddressRequest),
        ]

    async def feed(self, req: Request, resp: Response) -> None:
        """The feed, with each entry's article as its content. The key may also be HTTP Basic's password."""
        with _asking_for_basic():
            asked = self._admit(req)
        base = base_of(req, self._settings) if asked.pictures == "stored" else None
        deadline = time.monotonic() + asked.wait
        stored = await self._articles.feed(_as_http(asked.url), asked.wait, asked.items)
        if not isinstance(stored, Found):
            send_one(req, resp, asked.url, stored)
            if isinstance(stored, Pending) or stored.retryable:
                # Readers take a 202 for an empty feed, and some stay away for days after a 422.
                failure = stored.last_error if isinstance(stored, Pending) else stored
                resp.status, resp.retry_after = 503, (failure and failure.retry_after) or _RETRY_SECONDS
            return
        wait, outbound = max(0, deadline - time.monotonic()), asked.follow == "outbound"
        no_pictures = asked.pictures == "none"
        answer = await self._filler.fill(stored.article, asked.max, wait, asked.auto_tags, outbound, base, no_pictures)
        since = _if_modified_since(req)
        subscription = asked.model_dump_json(exclude={"wait", "signature", "pictures"}) + (base or "none" * no_pictures)
        modified = await self._dates.of(subscription, answer.etag, since)
        resp.set_headers(
            _HEADERS | {"ETag": f'W/"{answer.etag}"', "Last-Modified": formatdate(modified.at, usegmt=True)}
        )
        if etags := set(map(str, req.if_none_match or ())):
            is_unchanged = bool(etags & {answer.etag, "*"})
        else:
            is_unchanged = modified.is_reliable and modified.at <= since
        if is_unchanged:
            resp.status = 304
        else:
            resp.content_type = answer.media_type
            send(req, resp, [answer.body])

    async def addresses(self, req: Request, resp: Response) -> None:
        """For each feed, the path that opens it with no other key. Nothing is fetched."""
        # A client that is let in by its network has shown no secret, so it is given nothing that works elsewhere.
        client = self._access.admit(req, secret := bearer(req))
        asked, results = await from_json(AddressRequest, req), list[dict[str, object]]()
        if asked.pictures == "stored":
            base_of(req, self._settings)  # Refuse now what the feed would refuse.
        for typed in asked.urls:
            try:
                url = normalise(_as_http(typed), self._settings.max_url_bytes)
            except PageError as error:
                results.append({"url": typed, "error": error.failure.to_fields()})
                continue
            query = {"url": url} | asked.model_dump(
                include={"max", "follow", "items", "pictures"}, exclude_defaults=True
            )
            query |= {"auto_tags": "true"} if asked.auto_tags else {}
            if client and secret:
                query |= {
                    "client": req.context.client,
                    "signature": sign(client.secret, req.context.client, url, asked),
                }
            results.append({"url": typed, "path": f"1.0/feeds?{urlencode(query)}"})
        resp.data = orjson.dumps({"results": results})

    def _admit(self, req: Request) -> FeedQuery:
        if not (self._access.clients and req.has_param("signature")):
            if password := _basic_password(req):
                # A browser adds a password that it remembers to any page's request.
                refuse_cross_site(req, self._settings.cors_origins)
            self._access.admit(req, password or bearer(req), _KEY_PLACES)
            return from_query(FeedQuery, req)
        asked = from_query(FeedQuery, req)
        client = self._access.clients.get(asked.client)
        expected = sign(client.secret if client else "", asked.client, asked.url, asked)
        if not (matches(asked.signature.strip().lower(), expected) and client):
            raise unauthorized(
                "This address was changed, or its client's secret was. Make a new one with pagetext feed."
            )
        self._access.count(req, asked.client)
        return asked


def sign(secret: str, client: str, url: str, options: FeedOptions) -> str:
    """The last line is either a number or a query string, so no text can be moved from one field to another."""
    optional = urlencode(options.model_dump(include={"follow", "items", "pictures"}, exclude_defaults=True))
    message = f"feed\n{client}\n{url}\n{options.max}" + (optional and f"\n{optional}")
    return hmac.new(secret.encode(), message.encode(), "sha256").hexdigest()


def _if_modified_since(req: Request) -> float:
    """0 if the header is missing or invalid, which HTTP says to ignore."""
    try:
        date = parsedate_tz(req.get_header("If-Modified-Since", default=""))
        return mktime_tz(date) if date else 0
    except (ValueError, OverflowError):
        return 0


def _as_http(url: str) -> str:
    """Sites offer `feed://host/…` and `feed:https://host/…`, so that a click opens a reader."""
    return re.sub(r"^\s*feed:(?://|(?=https?:))", "", url, flags=re.IGNORECASE)


def _basic_password(req: Request) -> str | None:
    scheme, _, credentials = req.get_header("Authorization", default="").strip().partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        user, _, password = base64.b64decode(credentials).decode("latin-1").partition(":")
    except ValueError:
        raise unauthorized("Authorization: Basic is not base64. Send a client's name and its secret.") from None
    return password.strip() or user.strip()


@contextmanager
def _asking_for_basic() -> Iterator[None]:
    """Many readers send their password only once they are challenged."""
    try:
        yield
    except Refusal as refusal:
        if refusal.status == 401:
            refusal.headers = {"WWW-Authenticate": 'Basic realm="pagetext"'}
        raise
