"""The texts that Wallabag and Omnivore kept."""

import re

from selectolax.lexbor import LexborHTMLParser

_PLACEHOLDER = re.compile(
    r"wallabag can.t retrieve contents for this article|\[unable to retrieve full-text content\]"
    r"|Your link is being saved\.\.\.",
    re.IGNORECASE,
)
# Omnivore's proxy is gone. A picture's own address follows the size and the signature.
_PICTURE_PROXY = re.compile(r"https?://[^/\s\"'<>]+(?:/images)?/\d+x\d+,s[\w=-]{40,}/(?=https?:|data:)")


def from_wallabag(html: str) -> str:
    return html if _is_article(html) else ""


def from_omnivore(html: str) -> str:
    return _PICTURE_PROXY.sub("", html) if _is_article(html) else ""


def _is_article(html: str) -> bool:
    page = LexborHTMLParser(html)
    text = page.body.text().strip() if page.body else ""
    return not _PLACEHOLDER.match(text) if text else page.css_first("img") is not None
