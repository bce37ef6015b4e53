import io
import struct
import zlib

import PIL.Image
import pytest
from pyvips import Image

from pagetext_common.errors import Code, PageError
from pagetext_common.picture import unpack
from pagetext_retriever.extract.draft import Reading
from pagetext_retriever.extract.picture import read
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule


def photo(width, height):
    return (
        Image.gaussnoise(width, height, sigma=20, seed=1)
        .linear(1, [60, 0, -60], uchar=True)
        .copy(interpretation="srgb")
    )


def stored(body):
    """The usual rendition, and the one for books."""
    packed = read(Reading(Document("https://example.com/a.txt", "text/html", body), Rule()))
    return unpack(packed), unpack(packed, for_book=True)


def opened(rendition):
    return Image.new_from_buffer(rendition.content, "")


def saved(image, suffix, **options):
    return image.write_to_buffer(suffix, **{"keep": "none"} | options)


def png_of_size(width, height):
    png = saved(photo(8, 8), ".png")
    header = b"IHDR" + struct.pack(">II", width, height) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".gif", ".avif"])
@pytest.mark.parametrize(("size", "shrunk"), [((3200, 40), (1600, 20)), ((20, 3200), (20, 3200))])
def test_only_the_width_is_limited_and_books_get_a_plain_type(suffix, size, shrunk):
    usual, for_book = stored(saved(photo(*size), suffix))
    assert {(image.width, image.height) for image in map(opened, (usual, for_book))} == {shrunk}
    assert for_book.media_type in ("image/jpeg", "image/png", "image/gif")


@pytest.mark.parametrize(("size", "upright"), [((60, 40), (40, 60)), ((100, 3200), (1600, 50))])
def test_it_is_turned_upright_and_loses_its_metadata(size, upright):
    image = photo(*size).copy()
    image.set_type(Image.black(1, 1).get_typeof("width"), "orientation", 6)
    result = opened(stored(image.jpegsave_buffer())[0])
    assert (result.width, result.height) == upright
    assert "exif-data" not in result.get_fields()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".gif"])
def test_a_small_one_is_passed_on(suffix):
    body = saved(photo(60, 40), suffix)
    assert stored(body)[0].content == body


@pytest.mark.parametrize("suffix", [".png", ".webp", ".gif"])
@pytest.mark.parametrize("width", [40, 2000])
def test_transparency_stays_but_is_white_in_a_book(suffix, width):
    usual, for_book = map(opened, stored(saved(photo(width, 20).bandjoin(0), suffix)))
    assert usual(5, 5)[3] == 0
    assert for_book(5, 5) == [255] * 3


@pytest.mark.parametrize("space", ["cmyk", "rgb16", "grey16", "b-w"])
def test_other_colour_spaces_keep_their_brightness(space):
    image = (Image.black(2000, 20, bands=3) + 200).cast("uchar").copy(interpretation="srgb").colourspace(space)
    result = opened(stored(saved(image, ".jpg" if space == "cmyk" else ".png"))[0])
    assert result.interpretation in ("srgb", "b-w")
    assert result.avg() == pytest.approx(200, abs=12)


@pytest.mark.parametrize("suffix", [".gif", ".webp"])
def test_an_animation_is_passed_on_but_is_still_in_a_book(suffix):
    body = saved(photo(2000, 30), suffix, page_height=10)
    usual, for_book = stored(body)
    assert usual.content == body
    assert (opened(for_book).get_n_pages(), opened(for_book).height) == (1, 8)


def by_pillow(kind):
    frames = [PIL.Image.new("RGB", (64, 64), colour) for colour in ("red", "blue")]
    frames[0].save(
        file := io.BytesIO(), kind, **({"save_all": True, "append_images": frames} if kind == "AVIF" else {})
    )
    return file.getvalue()


@pytest.mark.parametrize(("kind", "subtype"), [("BMP", "bmp"), ("ICO", "x-icon"), ("AVIF", "avif")])
def test_what_only_browsers_read_is_passed_on_if_it_is_whole(kind, subtype):
    body = by_pillow(kind)
    assert stored(body)[0] == (f"image/{subtype}", body)
    for end in (20, len(body) - 9):
        with pytest.raises(PageError) as error:
            stored(body[:end])
        assert error.value.failure.code is Code.UNREADABLE


@pytest.mark.parametrize(
    "prolog", ["", '\ufeff<?xml version="1.0"?>\r\n<!-- a -->', '<!DOCTYPE svg [<!ENTITY a "b">]>\n']
)
def test_an_svg_is_cleaned(prolog):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="a()"><script>a()</script><circle r="4"/></svg>\n'
    clean = b'<svg xmlns="http://www.w3.org/2000/svg"><circle r="4"/></svg>'
    assert stored((prolog + svg).encode())[0] == ("image/svg+xml", clean)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".gif", ".avif"])
@pytest.mark.parametrize("width", [100, 2000])
def test_one_that_is_cut_short_fails(suffix, width):
    body = saved(photo(width, 50), suffix)
    with pytest.raises(PageError) as error:
        stored(body[: len(body) * 2 // 3])
    assert error.value.failure.code is Code.UNREADABLE


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", Code.UNSUPPORTED_TYPE),
        (b"<html><p>No hotlinks<svg></svg>", Code.UNSUPPORTED_TYPE),
        (b"II*\0\x08\0\0\0", Code.UNSUPPORTED_TYPE),
        (png_of_size(10_000, 5_001), Code.TOO_LARGE),
        (b"BM" + struct.pack("<8xIIiiHHI", 54, 40, 10_000, -5_001, 1, 8, 1), Code.TOO_LARGE),
    ],
    ids=["empty", "page", "tiff", "too many pixels", "too large a bitmap"],
)
def test_what_is_no_usable_picture_is_refused(body, code):
    with pytest.raises(PageError) as error:
        stored(body)
    assert error.value.failure.code is code
