"""Posts on X. Their pages hold only scripts, so they are read from its oEmbed endpoint."""

import re
from urllib.parse import urlencode

from pagetext_retriever.model.platforms.row import Platform, Requests

OEMBED = "https://publish.x.com/oembed"


def _requests(link: re.Match[str]) -> Requests:
    address = f"https://x.com/{link[1] or 'i'}/status/{link[2]}"
    # `lang` is the language of the date under the post, which is parsed as English.
    yield f"{OEMBED}?{urlencode({'url': address, 'omit_script': 'true', 'dnt': 'true', 'lang': 'en'})}"


X = Platform(
    name="X",
    link=r"https?://(?:(?:www|mobile|m)\.)?(?:x|twitter)\.com\.?/(?:(\w+)(?:/web)?/)?status(?:es)?/(\d+)(?:[/?#]|$)",
    requests=_requests,
    reader="post",
    deleted=(404, 410),
    private=(401, 403),
    endpoint=(OEMBED, "x_oembed_url"),
)
