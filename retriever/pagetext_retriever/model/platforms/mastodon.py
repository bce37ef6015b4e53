"""Posts on any Mastodon server. Any site may have such links, so only a status is believed, and never a refusal."""

import re
from collections import Counter

from pagetext_retriever.model.platforms.row import Platform, Requests, Unexpected

_MOST_CONTEXTS = 5


def _requests(link: re.Match[str]) -> Requests:
    statuses = f"{link[1]}/api/v1/statuses"
    status = (yield f"{statuses}/{link[2]}").json()
    if status.get("id") != link[2] or "content" not in status:
        raise Unexpected
    last = status.get("reblog") or status
    for _ in range(_MOST_CONTEXTS):
        # A context ends 20 replies down, so a long thread is taken in pieces.
        below = (yield f"{statuses}/{int(last['id'])}/context").json().get("descendants", ())
        asked, own = last, {last["id"]}
        for each in below:
            if each["account"]["id"] == asked["account"]["id"] and each["in_reply_to_id"] in own:
                own.add((last := each)["id"])
        replies = Counter(each["in_reply_to_id"] for each in below)
        if last is asked or last.get("replies_count", 0) <= replies[last["id"]]:
            return


MASTODON = Platform(
    name="Mastodon",
    # On the usual port Mastodon redirects http to https, and is asked after that.
    link=r"(https://[^/]+|http://[^/]+:\d+)/@[\w.-]+(?:@[\w.-]+)?/(\d+)(?=(?:/|/embed)?(?:[?#]|$))",
    requests=_requests,
    reader="platforms.mastodon",
)
