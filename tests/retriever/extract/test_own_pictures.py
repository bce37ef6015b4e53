import pytest

from pagetext_retriever.extract.own_pictures import INSIDE, with_own_pictures
from tests.support.drafts import sanitised

PNG = b"\x89PNG\r\n\x1a\n"


def finished(html, content):
    return sanitised(with_own_pictures(html, lambda _: content))


@pytest.mark.parametrize(
    ("content", "media_type"),
    [(PNG, "png"), (b"\xff\xd8\xff\xe0", "jpeg"), (b'<?xml version="1.0"?>\n<svg width="9"><g/></svg>', "svg+xml")],
)
def test_a_picture_is_inlined_under_the_type_of_its_bytes(content, media_type):
    assert f'src="data:image/{media_type};base64,' in finished(f'<p><img src="{INSIDE}a.gif"></p>', content)


@pytest.mark.parametrize("content", [None, b"\x01\0\0\0 a Windows metafile", PNG + bytes(200_000)], ids=range(3))
def test_a_picture_that_cannot_be_kept_leaves_a_mark_or_its_web_address(content):
    html = f'<p><img src="{INSIDE}1" alt="a &lt;b&gt;"> <img src="{INSIDE}2"> <img src="https://a.example/3"></p>'
    assert finished(html, content) == '<p>[Picture: a &lt;b&gt;] [Picture] <img src="https://a.example/3"></p>'


def test_pictures_past_the_total_leave_marks():
    html = finished(f'<p><img src="{INSIDE}1"></p>' * 10, PNG + bytes(150_000))
    assert (html.count("data:image/png"), html.count("[Picture]")) == (5, 5)
