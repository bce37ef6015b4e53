"""Text that is compressed once and then spliced into any number of gzip answers."""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple, cast

from zlib_ng import zlib_ng
from zlib_ng.zlib_ng import crc32, crc32_combine

_GZIP_HEADER = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff"
_PIECE = 256 << 10
_LAST_BLOCK = b"\x03\x00"
# Short text goes into the response uncompressed, as a deflate stored block.
_LONGEST_STORED = 1024
_STORED_HEADS = [struct.pack("<xHH", length, length ^ 0xFFFF) for length in range(_LONGEST_STORED)]


class Segment(NamedTuple):
    """Deflate blocks that end on a byte boundary and refer to nothing before them."""

    deflated: bytes
    crc: int
    size: int


Part = bytes | Segment


def deflate(data: bytes) -> Segment:
    compressor = zlib_ng.compressobj(6, zlib_ng.DEFLATED, -15)
    return Segment(compressor.compress(data) + compressor.flush(zlib_ng.Z_SYNC_FLUSH), crc32(data), len(data))


class Gzip:
    """One gzip member: curl and others stop reading after the first of several."""

    def __init__(self) -> None:
        self._crc = self._size = 0
        self._started = False

    def add(self, parts: Iterable[Part]) -> list[bytes]:
        """The gzip bytes for these parts, flushed so that a client can decode them without waiting for more."""
        blocks, crc, size = [] if self._started else [_GZIP_HEADER], self._crc, self._size
        for part in parts:
            if type(part) is bytes and len(part) < _LONGEST_STORED:
                blocks.append(_STORED_HEADS[length := len(part)] + part)
                crc = crc32(part, crc)
            else:
                deflated, own_crc, length = part if type(part) is Segment else deflate(cast(bytes, part))
                blocks.append(deflated)
                crc = crc32_combine(crc, own_crc, length)
            size += length
        self._started, self._crc, self._size = True, crc, size
        return blocks

    def end(self) -> bytes:
        return _LAST_BLOCK + struct.pack("<II", self._crc, self._size & 0xFFFFFFFF)


def as_gzip(parts: Iterable[Part]) -> bytes:
    member = Gzip()
    return b"".join([*member.add(parts), member.end()])


def in_pieces(parts: Iterable[Part]) -> Iterator[bytes]:
    """Decompresses in small pieces, to bound memory."""
    for part in parts:
        if isinstance(part, bytes):
            yield part
            continue
        inflater, rest = zlib_ng.decompressobj(-15), part.deflated
        while piece := inflater.decompress(rest, _PIECE):
            yield piece
            rest = inflater.unconsumed_tail


def as_plain(parts: Iterable[Part]) -> bytes:
    return b"".join(
        part if isinstance(part, bytes) else zlib_ng.decompressobj(-15).decompress(part.deflated) for part in parts
    )
