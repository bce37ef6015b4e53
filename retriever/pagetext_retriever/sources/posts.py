"""Posts on X. Their pages hold only scripts, so they are read from its oEmbed endpoint."""

import re
from urllib.parse import urlencode

from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_common.urls import host_of, refuse_denied
from pagetext_retriever.model.document import Document, Redirect
from pagetext_retriever.sources.redirects import follow
from pagetext_retriever.sources.statuses import challenge, refusal
from pagetext_retriever.sources.visit import Visit

_POST = re.compile(
    r"https?://(?:(?:www|mobile|m)\.)?(?:x|twitter)\.com\.?/(?:(\w+)(?:/web)?/)?status(?:es)?/(\d+)(?:[/?#]|$)",
    re.ASCII,
)


def oembed_request(url: str, endpoint: str) -> str | None:
    """The address to fetch in place of a normalised URL, if that names a post."""
    if not (post := _POST.match(url)):
        return None
    # `lang` is the language of the date under the post, which is parsed as English.
    address = f"https://x.com/{post[1] or 'i'}/status/{post[2]}"
    query = urlencode({"url": address, "omit_script": "true", "dnt": "true", "lang": "en"})
    return f"{endpoint}{'&' if '?' in endpoint else '?'}{query}"


async def fetch_post(visit: Visit, url: str, request: str) -> Document:
    refuse_denied(host_of(url), visit.settings.deny_hosts)

    async def get(address: str) -> Document | Redirect:
        response = await visit.request(address)
        if response.location is not None:
            return Redirect(response.location)
        if not response.succeeded:
            raise challenge(response) or post_refusal(response.status) or refusal(response)
        return Document(url, response.content_type, response.body.read(), kind="post")

    return await follow(request, get, visit.settings)


def post_refusal(status: int) -> PageError | None:
    """What the endpoint means by a status, where that differs from what any site would."""
    if status in (404, 410):
        return PageError(
            Code.NOT_FOUND, "X has no such post: it was deleted, or never existed. Check the link.", status
        )
    if status in (401, 403):
        return PageError(
            Code.BLOCKED, f"X withholds this post: its account may be protected or suspended. {OPEN_IT}", status
        )
    return None
