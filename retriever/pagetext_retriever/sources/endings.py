"""Whether a body is whole, when neither its connection nor its compression ended in good order."""

import re
import struct
import zlib
from collections.abc import Iterator

from pagetext_common.spool import Spool

_TAIL_BYTES, _PIECE_BYTES = 4096, 64 << 10
_CLOSING_TAG = re.compile(rb"</(?:html|rss|(?:\w+:)?feed|rdf:RDF)\s*>(?:\s|<!--(?:(?!-->).)*+-->)*+\Z", re.I | re.S)


def has_closing_tag(body: Spool) -> bool:
    """Whether the root element of a page or a feed ends it. Caches often add a comment after that."""
    return bool(_CLOSING_TAG.search(body.read(_TAIL_BYTES, max(0, len(body) - _TAIL_BYTES))))


class Inflater:
    """Decodes gzip or zlib. Unlike curl, it can tell a missing trailer from a stream that was cut."""

    def __init__(self) -> None:
        self._stream = zlib.decompressobj(zlib.MAX_WBITS | 32)
        self._crc, self._adler, self._size = 0, 1, 0

    def pieces(self, chunk: bytes) -> Iterator[bytes]:
        """Raises zlib.error."""
        while not self._stream.eof and (piece := self._stream.decompress(chunk, _PIECE_BYTES)):
            self._crc, self._adler = zlib.crc32(piece, self._crc), zlib.adler32(piece, self._adler)
            self._size += len(piece)
            chunk = self._stream.unconsumed_tail
            yield piece

    @property
    def has_ended(self) -> bool:
        """The deflate stream has ended if the rest of the right trailer is all that zlib still wants."""
        trailers = struct.pack("<II", self._crc, self._size % 2**32), struct.pack(">I", self._adler)
        return any(self._ends_with(trailer[start:]) for trailer in trailers for start in range(len(trailer)))

    def _ends_with(self, rest: bytes) -> bool:
        trial = self._stream.copy()
        try:
            return not trial.decompress(rest) and trial.eof
        except zlib.error:
            return False
