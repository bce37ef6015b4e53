"""The message inside S/MIME's signed data (RFC 5652), which wraps it without encrypting it. No signature is checked."""

from collections.abc import Iterator

from pagetext_retriever.extract.zips import damaged

_SIGNED_DATA = bytes.fromhex("2a864886f70d010702")
_PLAIN_DATA = bytes.fromhex("2a864886f70d010701")
_IDENTIFIER, _OCTETS, _CONSTRUCTED = 6, 4, 0x20


def signed_content(wrapped: bytes) -> bytes | None:
    """None for any other type of content, such as encrypted."""
    values = _values(wrapped)
    if next(values, None) != (_IDENTIFIER, _SIGNED_DATA):
        return None
    if (_IDENTIFIER, _PLAIN_DATA) not in values:
        raise damaged()
    pieces: list[bytes] = []
    for tag, value in values:
        if tag != _OCTETS:
            return b"".join(pieces)
        pieces.append(value)
    raise damaged()


def _values(ber: bytes) -> Iterator[tuple[int, bytes]]:
    """The tag and bytes of each primitive value in order. Their nesting is not needed."""
    at = 0
    while at + 2 <= len(ber):
        tag, size = ber[at : at + 2]
        at += 2
        if size & 0x80:
            size, at = int.from_bytes(ber[at : at + size - 0x80]), at + size - 0x80
        if not tag & _CONSTRUCTED:
            yield tag, ber[at : at + size]
            at += size
