"""The pictures that a file carries inside it, as data: addresses within the limits of a page's inline ones."""

import re
from base64 import b64encode
from collections.abc import Callable
from html import escape, unescape

from pagetext_retriever.extract.document.pictures import LARGEST, LARGEST_TOGETHER

INSIDE = "https://inside.invalid/"
"""Starts the address that a reader gives a picture which has none on the web."""

_IMG = re.compile(r'<img(?> [\w-]+="[^"]*+")*+>')
_ATTRIBUTE = re.compile(r' ([\w-]+)="([^"]*)"')
_FORMATS = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF.{4}WEBP)|(?P<avif>.{4}ftypavif)"
    rb"|(?P<svg>.{0,1000}?<svg\s)",
    re.DOTALL,
)
# The sanitiser may add to a tag.
_SLACK = 100


def with_own_pictures(html: str, find: Callable[[str], bytes | None]) -> str:
    """`find` gives the bytes at an address, if the file has them.

    A picture that is missing, too large or of a type that browsers do not show keeps its address on the web. With
    none, it leaves a mark.
    """
    room = LARGEST_TOGETHER

    def placed(img: re.Match[str]) -> str:
        nonlocal room
        attributes = {name: unescape(value) for name, value in _ATTRIBUTE.findall(img[0])}
        address, most = attributes.get("src", ""), min(LARGEST, room) - len(img[0]) - _SLACK
        if (content := find(address)) and len(content) * 4 // 3 < most and (match := _FORMATS.match(content)):
            subtype = "svg+xml" if match.lastgroup == "svg" else match.lastgroup
            attributes["src"] = f"data:image/{subtype};base64,{b64encode(content).decode()}"
            tag = "<img" + "".join(f' {name}="{escape(value)}"' for name, value in attributes.items()) + ">"
            room -= len(tag) + _SLACK
            return tag
        if not address.startswith(INSIDE):
            return img[0]
        alt = attributes.get("alt", "").strip()
        return f"[Picture: {escape(alt)}]" if alt else "[Picture]"

    return _IMG.sub(placed, html)
