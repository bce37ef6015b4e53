"""The route that serves stored pictures, and the address at which a request's client reaches it."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress

from falcon.asgi import Request, Response

from pagetext_common.errors import Code, Failure, PageError
from pagetext_frontend.api.routes import Route
from pagetext_frontend.model.outcomes import Pending
from pagetext_frontend.model.refusals import Refusal, Refused
from pagetext_frontend.pictures.signing import PREFIX
from pagetext_frontend.pictures.stored import StoredPictures
from pagetext_frontend.settings import FrontendSettings

PATH = PREFIX + "{signature}/{name}"
_WAIT_SECONDS = 30
_RETRY_SECONDS = 5
# These are a stranger's bytes, on this server's origin.
_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    "Cross-Origin-Resource-Policy": "cross-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_A_YEAR = "max-age=31536000"
_HOST = re.compile(r"(?:[\w.-]{1,253}|\[[0-9a-f:.]{2,45}\])(?::\d{1,5})?", re.ASCII)
_NOT_SIGNED = "This address was changed, or the server's signing secret was. Ask for the article again."


def base_of(req: Request, settings: FrontendSettings) -> str:
    """What pictures' addresses begin with. It needs no escaping in HTML or Markdown."""
    if not settings.signing_secret:
        raise Refusal(
            400,
            "pictures: this server cannot sign the addresses of stored pictures. "
            "Its operator must set PAGETEXT_SIGNING_SECRET, to the same value on every frontend.",
        )
    if settings.public_url:
        return settings.public_url
    if not _HOST.fullmatch(host := req.get_header("Host", default="").strip().lower()):
        raise Refusal(400, "Host: not a host name and port. Stored pictures need one, or PAGETEXT_PUBLIC_URL.")
    forwarded = req.get_header("X-Forwarded-Proto", default="").partition(",")[0].strip().lower()
    return f"{'https' if 'https' in (req.scheme, forwarded) else 'http'}://{host}"


class PictureRoute:
    def __init__(self, settings: FrontendSettings, stored: StoredPictures) -> None:
        self._has_secret, self._stored = bool(settings.signing_secret), stored

    def routes(self) -> list[Route]:
        answers = {200: {"image/*": bytes}, 304: {}, 404: Refused, 422: Refused}
        return [Route("GET", PATH, self.picture, answers, key=None)]

    async def picture(self, req: Request, resp: Response, signature: str, name: str) -> None:
        """A picture, at the address that `pictures=stored` gave. It needs no key. One that is missing is fetched again.

        With `?form=book` it comes in a type that e-readers show.
        """
        resp.set_headers(_HEADERS)
        for_book = req.get_param("form") == "book"
        picture = await self._stored.open(signature, name, _WAIT_SECONDS, for_book) if self._has_secret else None
        if picture is None:
            raise Refusal(404, _NOT_SIGNED, code=Code.NOT_FOUND)
        if isinstance(picture, Pending):
            waiting = Failure(Code.UNAVAILABLE, "This picture is still being fetched. Ask again shortly.")
            raise _refusal(picture.last_error or waiting)
        if isinstance(picture, Failure):
            raise _refusal(picture)
        if {picture.etag, "*"}.intersection(map(str, req.if_none_match or ())):
            resp.status = 304
        else:
            if req.method != "HEAD":
                resp.stream = await _begun(picture.pieces())
            resp.content_type, resp.content_length = picture.media_type, picture.size
        resp.set_headers({"Cache-Control": _A_YEAR, "ETag": f'"{picture.etag}"'})


async def _begun(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """The first piece is read while a failure can still be told. After it, the answer falls short of its length."""

    async def stream(piece: bytes) -> AsyncIterator[bytes]:
        with suppress(PageError):
            while piece:
                yield piece
                piece = await anext(pieces, b"")

    try:
        return stream(await anext(pieces, b""))
    except PageError as error:
        raise _refusal(error.failure) from None


def _refusal(failure: Failure) -> Refusal:
    if failure.retryable:
        return Refusal(503, failure.message, {"Retry-After": str(failure.retry_after or _RETRY_SECONDS)}, failure.code)
    return Refusal(404 if failure.code is Code.NOT_FOUND else 422, failure.message, code=failure.code)
