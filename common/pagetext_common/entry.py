"""The stored form of an article: finished JSON, in segments that a frontend splices and never parses.

Its list of pictures follows the segments, where releases before 0.4 wrote nothing.
Data dirs hold these bytes, so a change of layout needs a new version and a reader for the old one.
"""

import hashlib
import struct
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import orjson
from zlib_ng import zlib_ng

from pagetext_common.article import Article, Format, Metadata
from pagetext_common.segments import Segment, as_plain, deflate

_MAGIC = b"PTX1"
# These positions are part of the stored layout, and must not change when the API's formats do.
_ROWS: dict[Format, int] = {"html": 1, "text": 2, "markdown": 3}
# The length of the host list; then stored length, CRC and size of the metadata and of each format.
_TABLE = struct.Struct("<I" + "III" * 4)
_CLOSE = deflate(b"}").deflated


class DamagedEntry(Exception):
    """The bytes are not what was stored for this URL."""


class Opened(NamedTuple):
    """An entry whose metadata and hosts can be changed. Its formats stay compressed."""

    metadata: Metadata
    hosts: Sequence[str]
    formats: Sequence[Segment]
    pictures: bytes = b""
    """A packed `Listing`."""

    def body(self, name: Format) -> str:
        return str(orjson.loads(as_plain([self.formats[_ROWS[name] - 1]]).partition(b":")[2]))

    @property
    def text_checksum(self) -> int:
        return self.formats[_ROWS["text"] - 1].crc

    def revision(self) -> str:
        """A digest of the title and the body. Clients keep it, so it must stay the same in every release."""
        content = orjson.dumps(self.metadata.title) + as_plain([self.formats[_ROWS["html"] - 1]])
        return hashlib.blake2b(content, digest_size=8).hexdigest()

    def text_start(self, characters: int) -> str:
        """The start of the text: about `characters` long, or more. The rest is not decompressed."""
        from pydantic_core import from_json  # Extractors import this file, and are smaller without pydantic.

        segment, name = self.formats[_ROWS["text"] - 1], b',"text":'
        start = zlib_ng.decompressobj(-15).decompress(segment.deflated, len(name) + 1 + 4 * characters)
        json = start.removeprefix(name).decode(errors="ignore")
        return str(from_json(json, allow_partial="trailing-strings"))

    def pack(self, url: str) -> bytes:
        segments = [deflate(orjson.dumps(self.metadata).removesuffix(b"}")), *self.formats]
        visited = " ".join(sorted(self.hosts)).encode()
        table = _TABLE.pack(len(visited), *(n for s in segments for n in (len(s.deflated), s.crc, s.size)))
        content = b"".join([table, visited, *(segment.deflated for segment in segments), self.pictures])
        return _MAGIC + checksum(url, content) + content


def checksum(url: str, content: bytes | memoryview) -> bytes:
    """It is seeded with the URL, so that another page's entry fails it too."""
    return zlib_ng.crc32(content, zlib_ng.crc32(url.encode())).to_bytes(4, "little")


def pack(url: str, article: Article, hosts: Iterable[str], pictures: bytes = b"") -> bytes:
    """Fills in the article's revision."""
    formats = [deflate(b',"%b":%b' % (name.encode(), orjson.dumps(getattr(article, name)))) for name in _ROWS]
    opened = Opened(article.metadata, list(hosts), formats, pictures)
    opened.metadata.revision = opened.revision()
    return opened.pack(url)


def is_whole(url: str, entry: bytes) -> bool:
    return len(entry) >= 8 + _TABLE.size and entry[:8] == _MAGIC + checksum(url, memoryview(entry)[8:])


def unpack(entry: bytes) -> Opened:
    """Fields that are newer than the entry get their defaults. The checksum is not verified."""
    try:
        table = _TABLE.unpack_from(entry, 8)
        starts = list(accumulate(table[1::3], initial=8 + _TABLE.size + table[0]))
        blocks = (entry[start:end] for start, end in pairwise(starts))
        first, *formats = map(Segment, blocks, table[2::3], table[3::3])
        hosts = entry[8 + _TABLE.size : starts[0]].decode().split()
        return Opened(Metadata.of(orjson.loads(as_plain([first, b"}"]))), hosts, formats, entry[starts[-1] :])
    except (struct.error, zlib_ng.error, ValueError, TypeError):  # type: ignore[misc]
        raise DamagedEntry from None


def pictures_in(entry: bytes) -> bytes:
    """Its packed `Listing`."""
    table = _TABLE.unpack_from(entry, 8)
    return entry[8 + _TABLE.size + table[0] + sum(table[1::3]) :]


def render(url: str, entry: bytes, formats: Iterable[Format]) -> tuple[Segment, bytes]:
    """The article's JSON in these formats, and the hosts (space-separated) that were visited for it."""
    if not is_whole(url, entry):
        raise DamagedEntry
    content = memoryview(entry)[8:]
    table = _TABLE.unpack_from(content)
    lengths, crcs, sizes = table[1::3], table[2::3], table[3::3]
    starts = list(accumulate(lengths, initial=_TABLE.size + table[0]))
    blocks, crc, size = [content[starts[0] : starts[1]]], crcs[0], sizes[0]
    for row in map(_ROWS.__getitem__, formats):
        blocks.append(content[starts[row] : starts[row + 1]])
        crc, size = zlib_ng.crc32_combine(crc, crcs[row], sizes[row]), size + sizes[row]
    json = Segment(b"".join([*blocks, _CLOSE]), zlib_ng.crc32(b"}", crc), size + 1)
    return json, bytes(content[_TABLE.size : starts[0]])
