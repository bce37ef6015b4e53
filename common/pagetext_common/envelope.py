"""The stored form of what is no article, such as a feed: its bytes, the hosts that were visited, and a checksum.

Data dirs hold these bytes, so a change of layout needs a new version and a reader for the old one.
"""

import struct
from collections.abc import Iterable, Iterator

from zlib_ng import zlib_ng

from pagetext_common.entry import DamagedEntry, checksum
from pagetext_common.segments import Segment, deflate

_MAGIC = b"PTE1"
# The length of the host list, and the content's CRC and size.
_HEAD = struct.Struct("<III")
_START = 8 + _HEAD.size


def pack(key: str, content: bytes, hosts: Iterable[str]) -> bytes:
    segment, visited = deflate(content), " ".join(sorted(hosts)).encode()
    rest = b"".join([_HEAD.pack(len(visited), segment.crc, segment.size), visited, segment.deflated])
    return _MAGIC + checksum(key, rest) + rest


def is_whole(key: str, packed: bytes) -> bool:
    return packed.startswith(_MAGIC) and len(packed) >= _START and packed[4:8] == checksum(key, memoryview(packed)[8:])


def are_whole(key: str, chunks: Iterator[bytes]) -> bool:
    """As `is_whole`, for an envelope in chunks. The first holds its head."""
    first = next(chunks, b"")
    crc = int.from_bytes(checksum(key, first[8:]), "little")
    for chunk in chunks:
        crc = zlib_ng.crc32(chunk, crc)
    return len(first) >= _START and first[:8] == _MAGIC + crc.to_bytes(4, "little")


def hosts_and_offset(start: bytes) -> tuple[list[str], int]:
    """The hosts, and where the deflated content begins. It needs only the envelope's start, and checks nothing."""
    offset = _START + _HEAD.unpack_from(start, 8)[0]
    return start[_START:offset].decode().split(), offset


def revision(packed: bytes) -> str:
    """The content's checksum and size."""
    return packed[12:_START].hex()


def unpack(key: str, packed: bytes) -> tuple[Segment, bytes]:
    """The content, and the hosts (space-separated)."""
    if not is_whole(key, packed):
        raise DamagedEntry
    length, crc, size = _HEAD.unpack_from(packed, 8)
    return Segment(packed[_START + length :], crc, size), packed[_START : _START + length]
