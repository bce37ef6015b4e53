"""From X's oEmbed answer to a draft. Its `html` is a quotation: the post's paragraph, a byline, and a dated link."""

import re
from datetime import datetime

import orjson
from lxml.html import HtmlElement, tostring

from pagetext_common.article import Metadata
from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_common.urls import resolve
from pagetext_retriever.extract.draft import Draft, Reading
from pagetext_retriever.extract.html.parse import parse
from pagetext_retriever.extract.platforms.writer import post_title

_RETIRED_LANGUAGES = {"in": "id", "iw": "he"}
# What X calls a post of only links, tags, mentions or emoji.
_NO_LANGUAGE = re.compile(r"und|zxx|art|q[a-t][a-z]|")


def read(reading: Reading) -> Draft:
    return read_post(reading.document.body, reading.document.url)


def read_post(body: bytes, url: str) -> Draft:
    answer = _strings(body)
    quote = parse(answer["html"]).find(".//blockquote") if answer.get("html", "").strip() else None
    if quote is None:
        raise PageError(Code.UNREADABLE, f"X's oEmbed endpoint answered with something other than a post. {OPEN_IT}")
    paragraphs = quote.findall("p")
    pieces = quote.xpath("p//text() | p//br | p")
    text = " ".join("".join(piece if isinstance(piece, str) else " " for piece in pieces).split())
    if not text:
        raise PageError(Code.NO_CONTENT, f"The post has no text. {OPEN_IT}")
    author = " ".join(answer.get("author_name", "").split())
    language = paragraphs[0].get("lang", "").lower().partition("-")[0]
    metadata = Metadata(
        url=url,
        canonical_url=resolve(url, answer.get("url")) or url,
        kind="post",
        title=post_title(author, "X", text),
        authors=[author] if author else [],
        published=_day(quote),
        site_name="X",
        language=None if _NO_LANGUAGE.fullmatch(language) else _RETIRED_LANGUAGES.get(language, language),
        direction="rtl" if paragraphs[0].get("dir") == "rtl" else "ltr",
    )
    return Draft(metadata, "".join(tostring(each, encoding="unicode", with_tail=False) for each in paragraphs))


def _strings(body: bytes) -> dict[str, str]:
    try:
        answer = orjson.loads(body)
    except orjson.JSONDecodeError:
        return {}
    fields = answer.items() if isinstance(answer, dict) else ()
    return {name: value for name, value in fields if isinstance(value, str)}


def _day(quote: HtmlElement) -> str | None:
    try:
        return datetime.strptime(quote.xpath("normalize-space(a[last()])"), "%B %d, %Y").date().isoformat()
    except ValueError:
        return None
