"""A book's pictures: each is packed once, until the book is full."""

import re
from base64 import b64decode
from collections.abc import Callable
from hashlib import sha256
from zipfile import ZIP_STORED, ZipFile

from pagetext_frontend.books.svg import valid_svg
from pagetext_frontend.model.schemas import Article

FOLDER = "EPUB"
# Send to Kindle takes 50 MB. The rest is for the chapters that come after the last picture.
MOST_BYTES = 48_000_000

PictureSource = Callable[[Article, str], bytes | None]

_RASTERS = {b"\xff\xd8\xff": "jpeg", b"\x89PNG\r\n\x1a\n": "png", b"GIF87a": "gif", b"GIF89a": "gif"}
_INLINE = re.compile(r"data:[^,]*;base64,")


class PackedPictures:
    def __init__(self, archive: ZipFile, source: PictureSource, most_bytes: int) -> None:
        self._archive, self._source, self._most_bytes = archive, source, most_bytes
        self._names: dict[bytes, str] = {}
        self.files: dict[str, str] = {}
        """The media type of each file, by name."""
        self.failed: set[bytes] = set()
        self.linked: set[bytes] = set()

    def pack(self, article: Article, address: str) -> str | None:
        """The name of the picture's file, or None if it is not in the book."""
        key = _digest(address)
        if key not in self._names and key not in self.linked:
            if self.linked:
                self.linked.add(key)
            elif not (picture := _recognised(self._read(article, address))):
                self.failed.add(key)
            elif name := self._write(*picture):
                self._names[key] = name
                self.failed.discard(key)
            else:
                self.linked.add(key)
        return self._names.get(key)

    def _read(self, article: Article, address: str) -> bytes:
        if not (inline := _INLINE.match(address)):
            return self._source(article, address) or b""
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


def _digest(address: str) -> bytes:
    """A `data:` address is too long to keep."""
    return sha256(address.encode()).digest()


def _recognised(content: bytes) -> tuple[str, bytes] | None:
    for signature, kind in _RASTERS.items():
        if content.startswith(signature):
            return kind, content
    return ("svg+xml", svg) if (svg := valid_svg(content)) else None
