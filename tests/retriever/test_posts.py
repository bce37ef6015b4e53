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
