import pytest

from pagetext_retriever.model.platforms.table import platform_of

ENDPOINT = "https://publish.x.com/oembed"


@pytest.mark.parametrize("host", ["x.com", "twitter.com", "www.x.com", "mobile.twitter.com", "m.x.com", "x.com."])
@pytest.mark.parametrize("suffix", ["", "/", "/photo/1", "?s=20&t=abc", "/video/1?lang=de"])
def test_every_spelling_of_a_post_makes_the_same_request(host, suffix):
    row, link = platform_of(f"https://{host}/tide_bot/status/123{suffix}")
    assert next(row.requests(link)) == (
        f"{ENDPOINT}?url=https%3A%2F%2Fx.com%2Ftide_bot%2Fstatus%2F123&omit_script=true&dnt=true&lang=en"
    )


@pytest.mark.parametrize(
    "url",
    [
        "https://x.com/tide_bot",
        "https://x.com/tide_bot/status/",
        "https://x.com/tide_bot/status/12a",
        "https://x.com/i/lists/123",
        "https://x.com/search?q=/a/status/1",
        "https://help.x.com/a/status/1",
        "https://box.com/a/status/1",
        "https://x.com.example/a/status/1",
        "https://a.example/https://x.com/a/status/1",
    ],
)
def test_other_pages_are_not_posts(url):
    assert platform_of(url) is None


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/a/b",
        "https://github.com/a/b/tree/main/docs",
        "https://github.com/a/b/blob/main/docs/",
        "https://github.com/a/b/blob/main/a.ipynb",
        "https://github.com/a/b/issues/1?from=/blob/a",
        "https://gist.github.com/abc123",
        "https://gist.github.com/a/abc123/raw/a.py",
        "https://docs.google.com/document/d/e/2PACX-1/pub",
        "https://docs.google.com/document/d/abc/pub",
        "https://docs.google.com/document/d/abc/export?format=pdf",
        "https://docs.google.com/spreadsheets/d/e/2PACX-1/pubhtml",
        "https://docs.google.com/spreadsheets/d/abc/export?format=csv",
        "https://docs.google.com/forms/d/abc/edit",
        "https://drive.google.com/drive/folders/abc",
        "https://www.dropbox.com/scl/fo/abc/h?dl=0",
        "https://www.dropbox.com/s/abc/a.pdf?dl=1",
    ],
)
def test_other_pages_of_file_hosts_have_no_row(url):
    assert platform_of(url) is None
