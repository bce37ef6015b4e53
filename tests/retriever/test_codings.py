import gzip
import random
import zlib

import brotli
import pytest

from pagetext_retriever.sources.codings import Decoder, Undecodable, zstd

TEXT = b"<p>" + b" ".join(random.Random(1).choices([b"lock", b"weir", b"barge", b"towpath"], k=40_000))
PACKED = {
    "gzip": gzip.compress(TEXT, 1),
    "X-GZIP": gzip.compress(TEXT[:9]) + gzip.compress(TEXT[9:], 1),
    "deflate": zlib.compress(TEXT, 1),
    "identity, deflate": zlib.compress(TEXT, 1, wbits=-15),
    "br": brotli.compress(TEXT, quality=1),
    "zstd": zstd.compress(TEXT),
    "zstd, utf-8": b"\x50\x2a\x4d\x18\x01\0\0\0!" + zstd.compress(TEXT[:9]) + zstd.compress(TEXT[9:]),
    "gzip, zstd": zstd.compress(gzip.compress(TEXT, 1)),
}


def decode(coding, body, step=16384):
    decoder = Decoder(coding, 1 << 20)
    pieces = [piece for start in range(0, len(body), step) for piece in decoder.pieces(body[start : start + step])]
    return b"".join(pieces), decoder.has_ended


@pytest.mark.parametrize("coding", PACKED)
def test_a_body_is_decoded_however_it_arrives_and_a_cut_is_seen(coding):
    body = PACKED[coding]
    assert decode(coding, body) == decode(coding, body, 1) == decode(coding, body + b"\r\n") == (TEXT, True)
    start, has_ended = decode(coding, body[:-20])
    assert (TEXT.startswith(start), has_ended) == (True, False)


@pytest.mark.parametrize("coding", ["gzip", "deflate", "br", "zstd", "none", ""])
def test_a_plain_body_passes_whatever_it_is_called(coding):
    assert decode(coding, TEXT) == (TEXT, None)


def test_the_first_byte_of_another_frame_is_a_cut():
    assert decode("zstd", PACKED["zstd"] + b"\x28") == (TEXT, False)


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("gzip", PACKED["gzip"][:-8] + bytes(8)),
        ("zstd", zstd.compress(b"") * 20_000),
        ("zstd", b"\x28\xb5\x2f\xfd\x00\x88\x01\0\0"),
        ("gzip, zstd", zstd.compress(gzip.compress(b"") + bytes(2 << 20))),
    ],
    ids=["a wrong checksum", "endless frames", "a window of 128 MB", "a bomb between layers"],
)
def test_a_damaged_or_costly_body_is_refused(coding, body):
    with pytest.raises(Undecodable):
        decode(coding, body)
