from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetext_common.markup import in_html, in_markdown, picture_urls
from tests.support.drafts import markdown_of, sanitised

NEW = "https://read.example/1.0/pictures/a/b"
URLS = [f"https://a.example/{path}" for path in ("p.png", "p_(1).png", "p).png", "((p))", "?a=1&copy;=2&b", "é ü'")]
# OLD is a URL that stays, and PICTURE one that changes.
PIECES = [
    '<img src="PICTURE">',
    '<img alt="a [b] ](c) ` ] \\" title="&quot;) `" src="PICTURE">',
    '<img alt="![a](OLD) <img src=&quot;OLD&quot;>" src="PICTURE">',
    '<a href="PICTURE"> <img src="PICTURE" alt="[a]"> </a>',
    '<a href="OLD"><img src="PICTURE"> and words</a>',
    '<a href="https://a.example/story"><img src="PICTURE"></a>',
    '<a href="OLD">words</a>',
    '![a](b) ![ <a href="OLD">words</a> <a href="PICTURE"><img alt="[[a]]" src="PICTURE"></a>',
    '<video src="OLD" poster="PICTURE"></video>',
    '<img src="data:image/png;base64,AAAA">',
    "<code>![a](OLD)</code>",
    "<code>` | ![a](OLD)</code>",
    '<code>&lt;img src="OLD"></code>',
    "<pre>```\n![a](OLD)\n</pre>",
    "![a](OLD)",
    *("`", " 1 ``` ", "\\", "!", "[", "<br>"),
]
FRAMES = [
    "<p>{}</p><p>{}</p>",
    "<h2>{}</h2><blockquote>{}</blockquote>",
    "<ol><li>{}<ul><li>{}</li></ul></li></ol>",
    "<table><tr><td>{}</td><td>{}</td></tr></table>",
]
RUNS = st.lists(st.sampled_from(PIECES), max_size=4).map(" ".join)


def article(template, picture, old):
    return sanitised(template.replace("PICTURE", escape(picture)).replace("OLD", escape(old)))


def assert_is_as_if_written_with_the_new_address(template, url):
    (listed,) = picture_urls(article(PIECES[0], url, url))
    before, after = article(template, url, url), article(template, NEW, url)
    assert set(picture_urls(before)) == ({listed} if "PICTURE" in template else set())
    assert in_html(before, {listed: NEW}) == after
    assert in_markdown(markdown_of(before), {listed: NEW}) == markdown_of(after)


@pytest.mark.parametrize("url", URLS)
def test_each_picture_changes_and_nothing_else(url):
    for piece in PIECES:
        assert_is_as_if_written_with_the_new_address(f"<p>{piece}</p>", url)


@given(st.sampled_from(FRAMES), RUNS, RUNS, st.sampled_from(URLS))
def test_pictures_change_whatever_is_around_them(frame, first, second, url):
    assert_is_as_if_written_with_the_new_address(frame.format(first, second), url)
