"""Posts on Bluesky, from the public AppView."""

import re
from typing import Any
from urllib.parse import unquote, urlencode

from pagetext_retriever.model.platforms.row import Platform, Requests, deleted

APP = "https://bsky.app"
_THREAD = "https://public.api.bsky.app/xrpc/app.bsky.feed.getPostThread"
_MOST_REQUESTS = 10


def _requests(link: re.Match[str]) -> Requests:
    uri = f"at://{unquote(link[1])}/app.bsky.feed.post/{link[2]}"
    for number in range(_MOST_REQUESTS):
        # The depth brings everybody's replies, so a long thread is taken in pieces.
        answer = yield f"{_THREAD}?{urlencode({'uri': uri, 'depth': 10, 'parentHeight': 0 if number else 150})}"
        if not number and answer.json().get("error") == "NotFound":
            raise deleted("Bluesky", "post", answer.status)
        if not (uri := _cut_at(answer.json().get("thread", {}))):
            return


def _cut_at(top: dict[str, Any]) -> str:
    """The author's post whose replies are counted but not listed."""
    waiting = list(top.get("replies", ()))
    while waiting:
        node = waiting.pop()
        if "post" in node and node["post"]["author"]["did"] == top["post"]["author"]["did"]:
            if "replies" not in node and node["post"].get("replyCount"):
                return str(node["post"]["uri"])
            waiting += node.get("replies", ())
    return ""


BLUESKY = Platform(
    name="Bluesky",
    link=r"https?://(?:www\.)?bsky\.app\.?/profile/([\w.:%-]+)/post/([\w.:~-]+)/?(?:[?#]|$)",
    requests=_requests,
    reader="platforms.bluesky",
)
