"""The text that an export kept of a link, where the site no longer gives the article."""

import re

from selectolax.lexbor import LexborHTMLParser

from pagetext.commands.api import Api, failed
from pagetext.commands.lists.link import Link
from pagetext_common.article import Metadata
from pagetext_common.errors import NO_SUCH_NAME
from pagetext_common.front_matter import front_matter
from pagetext_common.urls import ASSUMED_SITE, host_of
from pagetext_frontend.books.repeats import link_key
from pagetext_frontend.model.schemas import Article, Result
from pagetext_retriever.policy.likeness import are_unlike, share_a_title, shingles

_GONE, _PARTIAL, _TAKEN_OVER = "can no longer be read", "gives only a part of it", "leads to another page"
_NOTICES = {"html": "<p><em>{}</em></p>", "markdown": "*{}*\n\n", "text": "{}\n\n"}
# In Markdown, a blank line would end the block of HTML.
_BLANK_LINE = re.compile(r"\n(?=[ \t]*\n)")


def may_pass(result: Result) -> bool:
    """Whether a later run may still get the page. A domain that has lapsed counts as gone."""
    error = result["error"] if result["status"] == "error" else None
    return bool(error and error["retryable"] and not error["message"].endswith(NO_SUCH_NAME))


async def best_result(api: Api, link: Link, result: Result, formats: list[str], pictures: str) -> tuple[Result, str]:
    """The site's `result`, or else the export's text with the reason for it."""
    own = result["article"] if result["status"] == "ok" else None
    reason = _doubt(link, own) if own else "" if may_pass(result) else _GONE
    if not reason or not (body := link.kept_html()):
        return result, ""
    is_on_web = result["status"] != "error" or result["error"]["code"] != "invalid_url"
    url = link_key(link.url) if is_on_web else ASSUMED_SITE
    kept = await api.extraction(url, "text/markdown", _whole(link, body), formats, pictures)
    if kept["status"] == "error" and result["status"] == "error":
        message = f"{result['error']['message']} The export's text failed too: {kept['error']['message']}"
        return failed(link.url, result["error"]["code"], message), ""
    if kept["status"] != "ok" or (own and _stands(own, kept["article"], reason, formats[-1])):
        return result, ""
    kept["url"], article = link.url, kept["article"]
    article["url"], article["kind"] = url if is_on_web else link.url, "html"
    article["last_error"] = result["error"] if result["status"] == "error" else None
    for form in formats:
        notice = _NOTICES[form].format(f"This is the text that the export kept, since the link {reason}.")
        article[form] = notice + article[form]  # type: ignore[literal-required]
    return kept, reason


def _doubt(link: Link, own: Article) -> str:
    if own.get("archived_at"):
        return _GONE
    if own["paywalled"] or own["incomplete"]:
        return _PARTIAL
    saved = Metadata(url=link_key(link.url), title=link.title)
    return (
        _TAKEN_OVER if host_of(own["url"]) != host_of(saved.url) and not share_a_title(saved, Metadata.of(own)) else ""
    )


def _stands(own: Article, kept: Article, doubt: str, form: str) -> bool:
    if doubt == _TAKEN_OVER:
        return not are_unlike(shingles(str(own.get(form))), shingles(str(kept.get(form))))
    return doubt == _PARTIAL and own["word_count"] >= kept["word_count"]


def _whole(link: Link, body: str) -> bytes:
    """As Markdown, of which all is the article. From a web page, only some blocks would be chosen."""
    front = front_matter({"title": link.title, "authors": list(link.authors), "date": link.published})
    tree = LexborHTMLParser(body).body
    markup = _BLANK_LINE.sub("&#10;", (tree and tree.inner_html) or "")
    return f"{front}<div>{markup}</div>\n".encode(errors="replace")
