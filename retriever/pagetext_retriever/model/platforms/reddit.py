"""Threads on Reddit, from their Atom feeds. Its JSON is refused without a key."""

import re

from pagetext_retriever.model.platforms.row import Platform, Requests, private


def _requests(link: re.Match[str]) -> Requests:
    answer = yield f"https://www.reddit.com/comments/{link[1]}/.rss?limit=500"
    # A 403 that is a web page is the wall again.
    if answer.status == 403 and "xml" in answer.content_type:
        raise private("Reddit", "thread", answer.status)


REDDIT = Platform(
    name="Reddit",
    link=r"https?://(?:(?:www|old|new|np|m|sh)\.)?reddit\.com\.?/(?:(?:r|u|user)/[\w-]+/)?comments/([a-z\d]+)(?:[/?#]|$)",
    requests=_requests,
    reader="platforms.reddit",
    only_if_walled=True,
    deleted=(404,),
    noun="thread",
)
