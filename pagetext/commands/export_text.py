"""The text that an export kept of a link, where the site no longer gives the article."""

import html
import json
import re

from selectolax.lexbor import LexborHTMLParser

from pagetext.commands.api import Api
from pagetext.commands.lists.link import Link
from pagetext_common.errors import NO_SUCH_NAME
from pagetext_common.urls import ASSUMED_SITE
from pagetext_frontend.books.repeats import link_key
from pagetext_frontend.model.schemas import Found, Result

_NOTICE = "This is the text that the export kept, since the link {}."
# In Markdown, a blank line would end the block of HTML.
_BLANK_LINE = re.compile(r"\n(?=[ \t]*\n)")


def may_pass(result: Result) -> bool:
    """Whether a later run may still get the page. A domain that has lapsed counts as gone."""
    error = result["error"] if result["status"] == "error" else None
    return bool(error and error["retryable"] and not error["message"].endswith(NO_SUCH_NAME))


async def export_result(api: Api, link: Link, result: Result, formats: list[str], pictures: str) -> Found | None:
    """None if the site's `result` stands."""
    own = result["article"] if result["status"] == "ok" else None
    is_live = own is not None and not own.get("archived_at")
    is_partial = is_live and own is not None and (own["paywalled"] or own["incomplete"])
    if may_pass(result) or (is_live and not is_partial) or not (body := link.kept_html()):
        return None
    is_on_web = result["status"] != "error" or result["error"]["code"] != "invalid_url"
    url = link_key(link.url) if is_on_web else link.url
    kept = await api.extraction(
        url if is_on_web else ASSUMED_SITE, "text/markdown", _whole(link, body), formats, pictures
    )
    if kept["status"] != "ok" or (own and is_partial and kept["article"]["word_count"] <= own["word_count"]):
        return None
    kept["url"], article = link.url, kept["article"]
    article["url"], article["kind"] = url, "html"
    article["last_error"] = result["error"] if result["status"] == "error" else own and own["last_error"]
    notice = _NOTICE.format("gives only part of it" if is_partial else "can no longer be read")
    if "html" in article:
        article["html"] = f"<p><em>{html.escape(notice)}</em></p>{article['html']}"
    if "markdown" in article:
        article["markdown"] = f"*{notice}*\n\n{article['markdown']}"
    if "text" in article:
        article["text"] = f"{notice}\n\n{article['text']}"
    return kept


def _whole(link: Link, body: str) -> bytes:
    """As Markdown, of which all is the article. From a web page, only some blocks would be chosen."""
    fields = {"title": link.title, "authors": link.authors, "date": link.published or ""}
    front = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items())
    tree = LexborHTMLParser(body).body
    markup = _BLANK_LINE.sub("&#10;", (tree and tree.inner_html) or "")
    return f"---\n{front}---\n\n<div>{markup}</div>\n".encode(errors="replace")
