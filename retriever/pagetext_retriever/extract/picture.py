"""A picture, recognised by its bytes: turned upright, shrunk, and stripped of its metadata."""

import ctypes
import re
import struct
from contextlib import suppress
from functools import cache
from typing import Any

from pagetext_common.errors import OPEN_IT, Code, PageError
from pagetext_common.picture import SVG, Rendition, pack
from pagetext_retriever.extract.document.svg import clean_svg
from pagetext_retriever.extract.draft import Reading

_WIDTH, _MOST_PIXELS, _SMALL_BYTES = 1600, 50_000_000, 200_000
_JPEG, _PNG, _GIF, _WEBP, _AVIF = (f"image/{name}" for name in ("jpeg", "png", "gif", "webp", "avif"))
_BMP, _ICO = "image/bmp", "image/x-icon"
_SIGNATURES = {
    _JPEG: rb"\xff\xd8\xff",
    _PNG: rb"\x89PNG\r\n\x1a\n",
    _GIF: rb"GIF8[79]a",
    _WEBP: rb"RIFF....WEBP",
    _AVIF: rb"....ftyp(?:avi[fs]|mif1|msf1)",
    _BMP: rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    _ICO: rb"\0\0[\1\2]\0[^\0]\0",
}
_SVG_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?>\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>)*+<(?:\w+:)?svg[\s/>]", re.DOTALL
)
_METADATA = re.compile(r"exif-data|xmp-data|iptc-data|png-comment-")
_LONGEST_JPEG_SIDE = 65_500
_M_ARENA_MAX = -8


def read(reading: Reading) -> bytes:
    return prepared(reading.document.body)


def prepared(body: bytes) -> bytes:
    """The content of the picture's envelope."""
    head = body[: 1 << 16]
    if _SVG_START.match(head.decode("utf-16", "ignore").encode() if head[:2] in (b"\xff\xfe", b"\xfe\xff") else head):
        return pack(Rendition(SVG, clean_svg(body)))
    media_type = next((name for name, start in _SIGNATURES.items() if re.match(start, body, re.DOTALL)), None)
    if media_type is None:
        raise PageError(
            Code.UNSUPPORTED_TYPE, f"The picture is not JPEG, PNG, GIF, WebP, AVIF, BMP, ICO or SVG. {OPEN_IT}"
        )
    try:
        if media_type in (_BMP, _ICO):
            _check_size(*(_bmp_size if media_type == _BMP else _ico_size)(body))
            return pack(Rendition(media_type, body))
        if media_type == _AVIF and b"avis" in body[8 : int.from_bytes(body[:4])]:
            return pack(*_avif_animation(body))
        return pack(*_renditions(Rendition(media_type, body)))
    except (struct.error, load_vips().Error):
        raise _damaged() from None


def _check_size(width: int, height: int) -> None:
    if width * height > _MOST_PIXELS:
        size = f"{width:,} by {height:,}"
        raise PageError(Code.TOO_LARGE, f"The picture is {size} pixels; the limit is 50 megapixels. {OPEN_IT}")


def _bmp_size(body: bytes) -> tuple[int, int]:
    start, header = struct.unpack_from("<II", body, 10)
    width, height, _, bits = struct.unpack_from("<HHHH" if header == 12 else "<iiHH", body, 18)
    _check_size(width, height := abs(height))
    is_compressed = header > 16 and body[30:31] not in (b"\0", b"\3")
    if width <= 0 or not height or len(body) < start + (1 if is_compressed else width * bits // 8 * height):
        raise _damaged()
    return width, height


def _ico_size(body: bytes) -> tuple[int, int]:
    """Of its largest picture. Only one that is a PNG can be over 256 pixels wide."""
    sizes = [(256, 256)]
    for entry in range(body[4]):
        length, start = struct.unpack_from("<II", body, 14 + 16 * entry)
        if not length or start + length > len(body):
            raise _damaged()
        if body.startswith(b"\x89PNG", start):
            sizes.append(struct.unpack_from(">II", body, start + 16))
    return max(sizes, key=lambda size: size[0] * size[1])


def _avif_animation(body: bytes) -> tuple[Rendition, Rendition | None]:
    """libvips reads at most the still picture that it may hold, which then serves for books."""
    end = 0
    while end < len(body):
        (length,) = struct.unpack_from(">I", body, end)
        length = struct.unpack_from(">Q", body, end + 8)[0] if length == 1 else length or len(body) - end
        end += max(length, 8)
    # A track's header ends with its size, in 16.16 fixed point.
    if end > len(body) or (track := body.find(b"tkhd") - 4) < 0:
        raise _damaged()
    _check_size(*struct.unpack_from(">H2xH", body, track + int.from_bytes(body[track : track + 4]) - 8))
    original = Rendition(_AVIF, body)
    with suppress(load_vips().Error):
        still, for_book = _renditions(original)
        return original, for_book or still
    return original, None


def _renditions(original: Rendition) -> tuple[Rendition, Rendition | None]:
    """The usual one and, if an e-reader could not show that, one for books."""
    media_type, body = original
    header = load_vips().Image.new_from_buffer(body, "", access="sequential")
    _check_size(header.width, header.height)
    fields = header.get_fields()
    # libvips reads an animated PNG as a still one.
    is_animated = (media_type in (_GIF, _WEBP) and header.get_n_pages() > 1) or (
        media_type == _PNG and b"acTL" in body[: body.find(b"IDAT")]
    )
    may_pass = header.width <= _WIDTH and media_type != _AVIF and not any(map(_METADATA.match, fields))
    # Decoding also proves that a picture which is passed on is whole.
    image = _shrunk(body)
    is_transparent = image.hasalpha() and image[image.bands - 1].min() < 255
    opaque = image.flatten(background=255) if image.hasalpha() else image
    is_lossless = media_type in (_PNG, _GIF)
    if is_animated or (may_pass and len(body) <= _SMALL_BYTES):
        usual = original
    else:
        usual = _encoded(image, is_lossless=True) if is_transparent else _encoded(opaque, is_lossless)
        usual = original if may_pass and len(body) <= len(usual.content) else usual
    suits_book = not (is_animated or is_transparent or usual.media_type == _WEBP)
    suits_book &= not (usual is original and (image.hasalpha() or header.interpretation == "cmyk"))
    return usual, None if suits_book else _encoded(opaque, is_lossless)


def _shrunk(body: bytes) -> Any:
    """Upright, in 8-bit sRGB or grey. Of an animation, the first frame."""
    image = load_vips().Image.thumbnail_buffer(
        body,
        _WIDTH,
        height=_LONGEST_JPEG_SIDE,
        size="down",
        option_string="fail_on=truncated",
        fail_on="truncated",
    )
    if image.get_typeof("icc-profile-data") and image.interpretation in ("srgb", "cmyk"):
        image = image.icc_transform("srgb")
    return image.colourspace("b-w" if image.bands < 3 else "srgb").copy_memory()


def _encoded(image: Any, is_lossless: bool) -> Rendition:
    if is_lossless:
        return Rendition(_PNG, image.pngsave_buffer(keep="none", compression=4, filter="up"))
    return Rendition(_JPEG, image.jpegsave_buffer(keep="none", Q=82))


def _damaged() -> PageError:
    return PageError(Code.UNREADABLE, f"The picture is damaged or cut short. {OPEN_IT}")


@cache
def load_vips() -> Any:
    # glibc would reserve 64 MB of the process's limited address space for each of libvips's threads.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
    import pyvips

    pyvips.concurrency_set(1)
    pyvips.cache_set_max(0)
    pyvips.operation_block_set("VipsForeignLoad", True)
    for loader in ("Jpeg", "Png", "Webp", "Nsgif", "Heif"):
        pyvips.operation_block_set(f"VipsForeignLoad{loader}", False)
    return pyvips
