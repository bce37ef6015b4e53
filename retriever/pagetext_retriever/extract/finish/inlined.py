"""Pictures that a page holds as data: addresses. Large ones would outweigh the article in every cache and answer."""

import re
from html import escape, unescape

LARGEST, LARGEST_TOGETHER = 256 << 10, 1 << 20
_PICTURE = re.compile(r'<img(?: [\w-]+="[^"]*+")*+>')
_ALT = re.compile(r' alt="([^"]*)"')


def without_large_pictures(html: str) -> str:
    """Takes sanitised HTML. A picture past the limits gives way to its alt text."""
    room = LARGEST_TOGETHER

    def judged(picture: re.Match[str]) -> str:
        nonlocal room
        if ' src="data:' not in (tag := picture[0]):
            return tag
        if len(tag) <= min(LARGEST, room):
            room -= len(tag)
            return tag
        return escape(unescape(alt[1]), quote=False) if (alt := _ALT.search(tag)) else ""

    return _PICTURE.sub(judged, html) if len(html) > LARGEST else html
