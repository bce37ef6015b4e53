"""One parsed article, for the protocols that reshape it."""

import asyncio
from typing import Any, NamedTuple

import orjson

from pagetext_common.article import Format, Metadata
from pagetext_common.async_spool import AsyncSpool
from pagetext_common.errors import Failure, PageError
from pagetext_common.listing import Listing
from pagetext_common.segments import as_plain
from pagetext_common.spool import Spool
from pagetext_common.tasks import spawn
from pagetext_frontend.lookup.articles import Articles
from pagetext_frontend.model.options import Options
from pagetext_frontend.model.outcomes import Found, Outcome, Pending
from pagetext_frontend.model.refusals import Refusal


class NoArticle(Exception):
    """Its text is the message for the client."""


class ParsedArticle(NamedTuple):
    about: Metadata
    content: str

    @property
    def author(self) -> str | None:
        return ", ".join(self.about.authors) or None


def fields_of(found: Found) -> dict[str, Any]:
    return dict(orjson.loads(as_plain([found.article])))


def chat_fields(found: Found) -> dict[str, Any]:
    """A `data:` picture leaves its alt text, since its base64 would fill a model's context."""
    return Listing.unpack(found.pictures).without_data_pictures(fields_of(found))


def caveats(about: Metadata) -> list[str]:
    """The article's flags as sentences, for protocols that have no field for them."""
    sentences = {
        "The page is paywalled, so this may be only its opening.": about.paywalled,
        "Part of the article could not be read.": about.incomplete,
        "This is a stored copy: the latest visit to the page failed.": about.last_error and not about.archived_at,
        f"The link is dead. This is a web archive's copy from {(about.archived_at or '')[:10]}.": about.archived_at,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


async def spooled(html: str) -> Spool:
    try:
        return await AsyncSpool.of(html.encode())
    except PageError as error:
        raise Refusal(503, error.failure.message, {"Retry-After": "5"}) from None


async def read(articles: Articles, url: str, form: Format = "html", html: Spool | None = None) -> ParsedArticle:
    """The article at `url`, or the one in `html` if the client sent the page itself."""
    options = Options(formats=[form])
    outcome: Outcome
    if html is None:
        outcome = await articles.one(url, options)
    else:
        work = spawn(articles.extract(url, "text/html; charset=utf-8", html, options.wanted))
        await asyncio.wait([work], timeout=options.wait)
        outcome = work.result() if work.done() else Pending()
    fields = fields_of(found_in(outcome, options))
    return ParsedArticle(Metadata.of(fields), fields[form])


def found_in(outcome: Outcome, options: Options) -> Found:
    if isinstance(outcome, Found):
        return outcome
    if isinstance(outcome, Failure):
        raise NoArticle(f"{outcome.message} ({outcome.code})")
    cause = f" Its last try failed: {outcome.last_error.message}" if outcome.last_error else ""
    raise NoArticle(f"The page was not ready in {options.wait:g} s.{cause} Ask again shortly. (pending)")
