import orjson
import pytest

from pagetext_common.article import Metadata
from pagetext_common.errors import Code, PageError
from pagetext_retriever.extract.post import read_post

URL = "https://twitter.com/tide_bot/status/123/photo/1"
CANONICAL = "https://x.com/tide_bot/status/123"


def answer(text="High water", attributes='lang="en" dir="ltr"', day="March 1, 2024", **fields) -> bytes:
    html = (
        f'<blockquote class="twitter-tweet"><p {attributes}>{text}</p>&mdash; Tide Bot (@tide_bot) '
        f'<a href="{CANONICAL}">{day}</a></blockquote>\n<script async src="/widgets.js"></script>'
    )
    return orjson.dumps({"url": CANONICAL, "author_name": "Tide Bot", "html": html, "height": None} | fields)


def test_a_post_keeps_its_breaks_and_links_and_its_byline_becomes_metadata():
    text = 'Wind &amp; rain<br><br>Chart: <a href="https://t.example/a">t.example/a</a>'
    draft = read_post(answer(text), URL)
    assert draft.html == f'<p lang="en" dir="ltr">{text}</p>'
    assert draft.metadata == Metadata(
        url=URL,
        canonical_url=CANONICAL,
        kind="post",
        title="Tide Bot on X: “Wind & rain Chart: t.example/a”",
        authors=["Tide Bot"],
        published="2024-03-01",
        site_name="X",
        language="en",
    )


@pytest.mark.parametrize(("text", "start"), [("waters " * 30, " ".join(["waters"] * 11)), ("潮" * 140, "潮" * 80)])
def test_a_long_post_is_cut_short_in_its_title(text, start):
    assert read_post(answer(text), URL).metadata.title == f"Tide Bot on X: “{start}…”"


@pytest.mark.parametrize(
    ("attributes", "language", "direction"),
    [
        ("lang=ar dir=rtl", "ar", "rtl"),
        ("lang=iw dir=rtl", "he", "rtl"),
        ("lang=zh-CN", "zh", "ltr"),
        ("lang=qme", None, "ltr"),
        ("lang=und", None, "ltr"),
        ("", None, "ltr"),
    ],
)
def test_the_language_is_the_posts_own(attributes, language, direction):
    metadata = read_post(answer(attributes=attributes), URL).metadata
    assert (metadata.language, metadata.direction) == (language, direction)


def test_odd_fields_are_unknown():
    metadata = read_post(answer(day="soon", author_name=7, url="javascript:go()"), URL).metadata
    assert (metadata.title, metadata.authors, metadata.published) == ("High water", [], None)
    assert metadata.canonical_url == URL


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", Code.UNREADABLE),
        (b"<html>Sign in</html>", Code.UNREADABLE),
        (b"[]", Code.UNREADABLE),
        (b'{"html": 1}', Code.UNREADABLE),
        (b'{"html": "<a>A timeline</a>"}', Code.UNREADABLE),
        (answer(" "), Code.NO_CONTENT),
    ],
)
def test_an_answer_without_a_post_is_a_named_error(body, code):
    with pytest.raises(PageError) as raised:
        read_post(body, URL)
    assert raised.value.failure.code is code
