"""Pages that only send their reader on, by a meta refresh or a Refresh header."""

import re
from html import escape
from typing import NamedTuple
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from pagetext_common.urls import resolve
from pagetext_retriever.extract.html.body import Body
from pagetext_retriever.extract.html.notices import FORWARDING

_REFRESH = re.compile(r"""\s*(\d{1,9})?[\d.]*+\s*+[;,]?\s*+(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.I | re.S)


class Refresh(NamedTuple):
    seconds: int
    url: str


def find_refresh(root: HtmlElement, header: str | None, url: str, base: str) -> Refresh | None:
    """One inside noscript is for browsers without scripts, and mostly leads to a page that complains of that."""
    metas = (meta for meta in root.iter("meta") if meta.get("http-equiv", "").strip().lower() == "refresh")
    stated = [(meta.get("content", ""), base) for meta in metas if next(meta.iterancestors("noscript"), None) is None]
    for value, relative_to in [(header or "", url), *stated[:5]]:
        parts = _REFRESH.match(value)
        target = resolve(relative_to, parts[2] or parts[3] or parts[4]) if parts else None
        if parts and target and target.partition("#")[0] != url.partition("#")[0]:
            return Refresh(int(parts[1] or 0), target)
    return None


def only_forwards(refresh: Refresh, body: Body, *, is_wall: bool) -> bool:
    """The longer a page lets its reader stay, the less text it needs to count as an article."""
    # A soft 404 often sends its reader to the front page, which is not what was asked for.
    if len(body.text) > 1000 or (is_wall and urlsplit(refresh.url).path == "/"):
        return False
    own = sum(len(line) for line in body.text.split("\n") if len(line) > 200 or not FORWARDING.touches(line))
    if refresh.seconds > 15:
        return not body.text and not body.has_media
    return own < (200 if refresh.seconds <= 1 or f'href="{escape(refresh.url)}' in body.html else 60)
