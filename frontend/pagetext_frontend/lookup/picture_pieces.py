"""A stored picture's bytes, read from its retriever no faster than they are taken."""

from collections.abc import AsyncGenerator
from contextlib import suppress
from itertools import islice

from zlib_ng import zlib_ng

from pagetext_common.errors import Code, PageError
from pagetext_common.exchange import Unreachable
from pagetext_common.picture import PIECE_BYTES, Outline
from pagetext_frontend.lookup.neighbours import NEIGHBOURS
from pagetext_frontend.lookup.ring import Member, Ring


class StoredPicture:
    """One rendition. Nothing of it is read until its pieces are."""

    def __init__(self, ring: Ring, key: str, outline: Outline, for_book: bool) -> None:
        self._ring, self._key, self._outline = ring, key, outline
        self.media_type, self._start, self.size = outline.renditions[-1 if for_book else 0]
        self.etag = outline.revision
        self._holder: Member | None = None

    async def read(self) -> bytes:
        return b"".join([piece async for piece in self.pieces()])

    async def pieces(self) -> AsyncGenerator[bytes]:
        """Raises PageError if the picture goes meanwhile, as by a purge."""
        inflater, left = zlib_ng.decompressobj(-15), self._outline.deflated_bytes
        position = -self._start
        while position < self.size:
            if not (plain := inflater.decompress(inflater.unconsumed_tail, PIECE_BYTES)):
                deflated = await self._deflated(left)
                left -= len(deflated)
                plain = inflater.decompress(deflated, PIECE_BYTES)
            if piece := plain[max(0, -position) : self.size - position]:
                yield piece
            position += len(plain)

    async def _deflated(self, left: int) -> bytes:
        members = islice(self._ring.candidates(self._key), 1 + NEIGHBOURS)
        for member in sorted(members, key=lambda each: each is not self._holder) if left > 0 else ():
            with suppress(Unreachable):
                if piece := await member.retriever.picture_piece(self._key, self._outline.revision, left):
                    self._holder = member
                    return piece
        raise PageError(Code.UNAVAILABLE, "This picture went while it was read. Ask again shortly.", retry_after=1)
