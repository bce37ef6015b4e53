"""The table of platforms. A new platform is one row here, and at most one reader in `extract/`."""

import re

from pagetext_retriever.model.platforms.bluesky import BLUESKY
from pagetext_retriever.model.platforms.gist import GIST
from pagetext_retriever.model.platforms.mastodon import MASTODON
from pagetext_retriever.model.platforms.reddit import REDDIT
from pagetext_retriever.model.platforms.row import Platform
from pagetext_retriever.model.platforms.stack_exchange import STACK_EXCHANGE
from pagetext_retriever.model.platforms.x import X

_GOOGLE_SIGN_IN = r"https://accounts\.google\.com/"
# Links that were shared before 2021 open only with it.
_RESOURCE_KEY = r"(?:.*?[?&](resourcekey=[\w-]+))?"


def _google_editor(name: str, noun: str, path: str, export: str) -> Platform:
    return Platform(
        name=name,
        noun=noun,
        link=rf"https?://docs\.google\.com/(?:a/[^/]+/)?{path}/(?:u/\d+/)?d/([\w-]+)"
        r"(?:/(?:edit|view|preview|htmlview|present)?)?(?=[?#]|$)" + _RESOURCE_KEY,
        requests=rf"https://docs.google.com/{path}/d/\1/export?format={export}&\2",
        deleted=(404, 410),
        # A 403 may only mean that its owner allows no downloads.
        private=(401,),
        sign_in=_GOOGLE_SIGN_IN,
    )


PLATFORMS: tuple[Platform, ...] = (
    X,
    BLUESKY,
    REDDIT,
    STACK_EXCHANGE,
    GIST,
    Platform(
        name="GitHub",
        # A notebook's page shows more than its source would.
        link=r"https?://(?:www\.)?github\.com/([^/?#]+/[^/?#]+)/blob/([^?#]++)(?<!/)(?<!\.ipynb)",
        # Its 404 does not say "deleted": a folder gives one too.
        requests=r"https://raw.githubusercontent.com/\1/\2",
        placeholder=b"version https://git-lfs.github.com/spec/",
    ),
    _google_editor("Google Docs", "document", "document", "docx"),
    _google_editor("Google Sheets", "spreadsheet", "spreadsheets", "xlsx"),
    _google_editor("Google Slides", "presentation", "presentation", "pptx"),
    Platform(
        name="Google Drive",
        noun="file",
        link=r"https?://drive\.google\.com/(?:a/[^/]+/)?file/(?:u/\d+/)?d/([\w-]+)" + _RESOURCE_KEY,
        requests=r"https://drive.usercontent.google.com/download?id=\1&export=download&\2",
        deleted=(404, 410),
        private=(401,),
        sign_in=_GOOGLE_SIGN_IN,
    ),
    Platform(
        name="Dropbox",
        noun="file",
        link=r"(?!.*[?&](?:dl|raw)=1)https?://(?:www\.)?dropbox\.com/((?:s/(?!dl/|raw/)|scl/fi/)[^?#]+)"
        r"(?:.*?[?&](rlkey=[\w-]+))?",
        requests=r"https://www.dropbox.com/\1?dl=1&\2",
        redirects_within_site=True,
        deleted=(404, 410),
        sign_in=r"https://www\.dropbox\.com/(?:login|sm/password)",
    ),
    # Last, since it takes any host.
    MASTODON,
)


def platform_of(url: str) -> tuple[Platform, re.Match[str]] | None:
    """The first row that takes a normalised URL."""
    return next(((row, link) for row in PLATFORMS if (link := re.match(row.link, url, re.ASCII))), None)
