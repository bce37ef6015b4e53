"""Gists. The raw address gives only a gist's first file, and no name, so they are read from GitHub's API."""

import re

from pagetext_retriever.model.platforms.row import Platform, Requests


def _requests(link: re.Match[str]) -> Requests:
    yield f"https://api.github.com/gists/{link[1]}"


GIST = Platform(
    name="GitHub",
    noun="gist",
    # A short word alone is a user's name.
    link=r"https?://gist\.github\.com/(?:[\w-]+/|(?=\w{20}))([0-9a-f]+(?:/[0-9a-f]{40})?)/?(?:[?#]|$)",
    requests=_requests,
    reader="gist",
    deleted=(404,),
)
