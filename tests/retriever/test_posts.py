from urllib.parse import parse_qs, urlsplit

import pytest

from pagetext_common.errors import Code
from pagetext_retriever.sources.posts import oembed_request, post_refusal

ENDPOINT = "https://oembed.example/oembed"


@pytest.mark.parametrize("host", ["x.com", "twitter.com", "www.x.com", "mobile.twitter.com", "m.x.com", "x.com."])
@pytest.mark.parametrize("suffix", ["", "/", "/photo/1", "?s=20&t=abc", "/video/1?lang=de"])
def test_every_spelling_of_a_post_makes_the_same_request(host, suffix):
    assert oembed_request(f"https://{host}/tide_bot/status/123{suffix}", ENDPOINT) == (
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
    assert oembed_request(url, ENDPOINT) is None


def test_an_endpoint_keeps_its_own_query():
    query = parse_qs(urlsplit(oembed_request("http://x.com/a/status/1", f"{ENDPOINT}?key=k")).query)
    assert (query["key"], query["url"]) == (["k"], ["https://x.com/a/status/1"])


@pytest.mark.parametrize(
    ("status", "code", "word"), [(404, Code.NOT_FOUND, "deleted"), (403, Code.BLOCKED, "protected")]
)
def test_a_refusal_says_what_became_of_the_post(status, code, word):
    failure = post_refusal(status).failure
    assert (failure.code, failure.origin_status) == (code, status)
    assert word in failure.message


@pytest.mark.parametrize("status", [200, 400, 429, 503])
def test_other_statuses_mean_what_they_do_anywhere(status):
    assert post_refusal(status) is None
