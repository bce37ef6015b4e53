"""Decompresses a body as it arrives. Not every curl has zstd, or tells a whole stream from one that was cut."""

import struct
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"
_PIECE_BYTES = 64 << 10
_MOST_LAYERS, _MOST_STREAMS = 3, 10_000
_MAGIC_BYTES = 2
_GZIP_MAGIC = (b"\x1f\x8b",)
_ZSTD_MAGIC = (b"\x28\xb5", *(bytes([first, 0x2A]) for first in range(0x50, 0x60)))  # A frame, or a skippable one.
_ZSTD_WINDOW_LOG = 23  # RFC 9659 allows 8 MB.
_BROTLI_TAIL_BYTES = 64


class Undecodable(Exception):
    pass


_ERRORS = (zlib.error, brotli.error, zstd.ZstdError)


class _Deflate:
    magic: tuple[bytes, ...] = _GZIP_MAGIC

    def __init__(self, head: bytes) -> None:
        is_wrapped = head.startswith(_GZIP_MAGIC) or (head[0] & 15 == 8 and int.from_bytes(head[:2]) % 31 == 0)
        self._stream = zlib.decompressobj(zlib.MAX_WBITS | 32 if is_wrapped else -zlib.MAX_WBITS)
        self._crc, self._adler, self._size = 0, 1, 0

    def pieces(self, chunk: bytes) -> Iterator[bytes]:
        while not self._stream.eof and (piece := self._stream.decompress(chunk, _PIECE_BYTES)):
            self._crc, self._adler = zlib.crc32(piece, self._crc), zlib.adler32(piece, self._adler)
            self._size += len(piece)
            chunk = self._stream.unconsumed_tail
            yield piece

    @property
    def rest(self) -> bytes | None:
        """What came after the stream, once that is closed."""
        return self._stream.unused_data if self._stream.eof else None

    @property
    def lacks_only_trailer(self) -> bool:
        trailers = struct.pack("<II", self._crc, self._size % 2**32), struct.pack(">I", self._adler)
        return any(self._ends_with(trailer[start:]) for trailer in trailers for start in range(len(trailer)))

    def _ends_with(self, rest: bytes) -> bool:
        trial = self._stream.copy()
        with suppress(zlib.error):
            return not trial.decompress(rest) and trial.eof
        return False


class _Brotli:
    magic: tuple[bytes, ...] = ()
    lacks_only_trailer = False

    def __init__(self, _head: bytes) -> None:
        self._stream = brotli.Decompressor()

    def pieces(self, chunk: bytes) -> Iterator[bytes]:
        # The library fails if it is given a byte past the end, such as a stray newline, so the last go in singly.
        for part in (chunk[:-_BROTLI_TAIL_BYTES], *(bytes([byte]) for byte in chunk[-_BROTLI_TAIL_BYTES:])):
            data = part
            while self.rest is None and (piece := self._stream.process(data, output_buffer_limit=_PIECE_BYTES)):
                data = b""
                yield piece

    @property
    def rest(self) -> bytes | None:
        return b"" if self._stream.is_finished() else None


class _Zstd:
    magic: tuple[bytes, ...] = _ZSTD_MAGIC
    lacks_only_trailer = False

    def __init__(self, _head: bytes) -> None:
        self._stream = zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG})

    def pieces(self, chunk: bytes) -> Iterator[bytes]:
        while not self._stream.eof and (chunk or not self._stream.needs_input):
            piece, chunk = self._stream.decompress(chunk, _PIECE_BYTES), b""
            if piece:
                yield piece

    @property
    def rest(self) -> bytes | None:
        return self._stream.unused_data if self._stream.eof else None


_Stream = _Deflate | _Brotli | _Zstd
_CODINGS: dict[str, type[_Stream]] = {
    "gzip": _Deflate,
    "x-gzip": _Deflate,
    "deflate": _Deflate,
    "br": _Brotli,
    "zstd": _Zstd,
}


class _Layer:
    """One coding: a stream, or several end to end. Other bytes after them are dropped, as browsers do."""

    def __init__(self, coding: type[_Stream]) -> None:
        self._coding = coding
        self._stream: _Stream | None = None
        self._held, self._streams, self._size = b"", 0, 0
        self.is_mislabelled = self._is_over = False

    def pieces(self, chunks: Iterable[bytes], most_bytes: int) -> Iterator[bytes]:
        for chunk in chunks:
            self._size += len(chunk)
            if self._size > most_bytes:
                raise Undecodable
            yield from self._decode(chunk)

    def _decode(self, chunk: bytes) -> Iterator[bytes]:
        while chunk and not self._is_over:
            if not (self._stream or self.is_mislabelled):
                chunk, self._held = self._held + chunk, b""
                if len(chunk) < _MAGIC_BYTES:
                    self._held = chunk
                    return
                self._begin(chunk)
            if self.is_mislabelled:
                yield chunk
            if not self._stream:
                return
            yield from self._stream.pieces(chunk)
            if (rest := self._stream.rest) is None:
                return
            self._stream, chunk = None, rest

    def _begin(self, head: bytes) -> None:
        if not head.startswith(self._coding.magic):
            if self._streams:
                self._is_over = True
                return
            try:
                next(self._coding(head).pieces(head), None)
            except _ERRORS:
                self.is_mislabelled = True
                return
        self._stream, self._streams = self._coding(head), self._streams + 1
        if self._streams > _MOST_STREAMS:
            raise Undecodable

    @property
    def has_ended(self) -> bool:
        if self._stream:
            return self._stream.lacks_only_trailer
        return not (self._held and any(magic.startswith(self._held) for magic in self._coding.magic))


class Decoder:
    """Like a browser, it ignores a coding that it does not know."""

    def __init__(self, content_encoding: str, most_bytes: int) -> None:
        """`most_bytes` bounds what each layer takes in, since a bomb may hide between two and give nothing."""
        names = [name.strip() for name in content_encoding.lower().split(",")]
        self._layers = [_Layer(_CODINGS[name]) for name in reversed(names) if name in _CODINGS]
        self._most_bytes = most_bytes
        self.is_zstd = "zstd" in names

    def pieces(self, chunk: bytes) -> Iterator[bytes]:
        """Each is small, so that the caller can stop a bomb. Raises Undecodable."""
        if len(self._layers) > _MOST_LAYERS:
            raise Undecodable
        pieces: Iterable[bytes] = [chunk]
        for layer in self._layers:
            pieces = layer.pieces(pieces, self._most_bytes)
        try:
            yield from pieces
        except _ERRORS:
            raise Undecodable from None

    @property
    def has_ended(self) -> bool | None:
        """None if the body is not compressed."""
        ends = [layer.has_ended for layer in self._layers if not layer.is_mislabelled]
        return all(ends) if ends else None
