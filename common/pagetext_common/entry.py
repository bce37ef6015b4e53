"""The stored form of an article: finished JSON, in segments that a frontend splices and never parses.

Data dirs hold these bytes, so a change of layout needs a new version and a reader for the old one.
"""

import struct
from collections.abc import Iterable
from itertools import accumulate

import orjson
from zlib_ng import zlib_ng

from pagetext_common.article import FORMATS, Article, Format
from pagetext_common.segments import Segment, deflate

_MAGIC = b"PTX1"
# The length of the host list; then stored length, CRC and size of the metadata and of each format.
_TABLE = struct.Struct("<I" + "III" * (1 + len(FORMATS)))
_ROWS = {name: row for row, name in enumerate(FORMATS, 1)}
_CLOSE = deflate(b"}").deflated


class DamagedEntry(Exception):
    """The bytes are not what was stored for this URL."""


def _seal(url: str, content: bytes | memoryview) -> bytes:
    """The checksum starts from the URL, so that another page's entry fails it too."""
    return _MAGIC + zlib_ng.crc32(content, zlib_ng.crc32(url.encode())).to_bytes(4, "little")


def pack(url: str, article: Article, hosts: Iterable[str]) -> bytes:
    segments = [deflate(orjson.dumps(article.metadata).removesuffix(b"}"))]
    segments += [deflate(b',"%b":%b' % (name.encode(), orjson.dumps(getattr(article, name)))) for name in FORMATS]
    visited = " ".join(sorted(hosts)).encode()
    table = _TABLE.pack(len(visited), *(n for s in segments for n in (len(s.deflated), s.crc, s.size)))
    content = b"".join([table, visited, *(segment.deflated for segment in segments)])
    return _seal(url, content) + content


def render(url: str, entry: bytes, formats: Iterable[Format]) -> tuple[Segment, bytes]:
    """The article's JSON in these formats, and the hosts (space-separated) that were visited for it."""
    content = memoryview(entry)[8:]
    if len(content) < _TABLE.size or entry[:8] != _seal(url, content):
        raise DamagedEntry
    table = _TABLE.unpack_from(content)
    lengths, crcs, sizes = table[1::3], table[2::3], table[3::3]
    starts = list(accumulate(lengths, initial=_TABLE.size + table[0]))
    blocks, crc, size = [content[starts[0] : starts[1]]], crcs[0], sizes[0]
    for row in map(_ROWS.__getitem__, formats):
        blocks.append(content[starts[row] : starts[row + 1]])
        crc, size = zlib_ng.crc32_combine(crc, crcs[row], sizes[row]), size + sizes[row]
    json = Segment(b"".join([*blocks, _CLOSE]), zlib_ng.crc32(b"}", crc), size + 1)
    return json, bytes(content[_TABLE.size : starts[0]])
