"""A book's pictures: each is packed once, until the book is full."""

import re
from base64 import b64decode
from collections.abc import Callable
from hashlib import sha256
from typing import NamedTuple
from zipfile import ZIP_STORED, ZipFile

from pagetext_common.urls import ASSUMED_SITE
from pagetext_frontend.books.svg import valid_svg
from pagetext_frontend.model.schemas import Article

FOLDER = "EPUB"
# Send to Kindle takes 50 MB. The rest is for the chapters that come after the last picture.
MOST_BYTES = 48_000_000

PictureSource = Callable[[Article, str], bytes | None]

_RASTERS = {b"\xff\xd8\xff": "jpeg", b"\x89PNG\r\n\x1a\n": "png", b"GIF87a": "gif", b"GIF89a": "gif"}
_INLINE = re.compile(r"data:[^,]*;base64,")


class Missing(NamedTuple):
    """A picture that the book lacks, where it first appears."""

    chapter: str
    alt: str
    url: str
    """Empty for a `data:` picture."""


class PackedPictures:
    def __init__(self, archive: ZipFile, source: PictureSource | None, most_bytes: int) -> None:
        self._archive, self._source, self._most_bytes = archive, source, most_bytes
        self._names: dict[bytes, str] = {}
        self.are_wanted = source is not None
        self.files: dict[str, str] = {}
        """The media type of each file, by name."""
        self.failed: dict[bytes, Missing] = {}
        self.linked: dict[bytes, Missing] = {}

    def pack(self, article: Article, address: str, chapter: str, alt: str) -> str | None:
        """The name of the picture's file, or None if it is not in the book."""
        key, missing = _digest(article, address), Missing(chapter, alt, "" if address.startswith("data:") else address)
        if key not in self._names and key not in self.linked:
            if self.linked:
                self.linked[key] = self.failed.pop(key, missing)
            elif not (picture := _recognised(self._read(article, address))):
                self.failed.setdefault(key, missing)
            elif name := self._write(*picture):
                self._names[key] = name
                self.failed.pop(key, None)
            else:
                self.linked[key] = self.failed.pop(key, missing)
        return self._names.get(key)

    def pack_lead(self, article: Article) -> str | None:
        """For the cover. A drawn one can take its place, so it never counts as missing."""
        picture = self.are_wanted and article["image"] and _recognised(self._read(article, article["image"]))
        return self._write(*picture) if picture else None

    def _read(self, article: Article, address: str) -> bytes:
        if not (inline := _INLINE.match(address)):
            return (self._source and self._source(article, address)) or b""
        try:
            return b64decode(address[inline.end() :] + "==")
        except ValueError:
            return b""

    def _write(self, kind: str, content: bytes) -> str | None:
        name = f"pictures/{sha256(content).hexdigest()[:24]}.{kind.removesuffix('+xml')}"
        if name not in self.files:
            if self._archive.start_dir + len(content) > self._most_bytes:
                return None
            self._archive.writestr(f"{FOLDER}/{name}", content, None if kind == "svg+xml" else ZIP_STORED)
            self.files[name] = f"image/{kind}"
        return name


def _digest(article: Article, address: str) -> bytes:
    """A `data:` address is too long to keep. Saved files have no site, and one address may differ between two."""
    scope = f"{article['url']} {article.get('revision')}" if address.startswith(ASSUMED_SITE) else ""
    return sha256(f"{scope} {address}".encode(errors="replace")).digest()


def _recognised(content: bytes) -> tuple[str, bytes] | None:
    for signature, kind in _RASTERS.items():
        if content.startswith(signature):
            return kind, content
    return ("svg+xml", svg) if (svg := valid_svg(content)) else None
