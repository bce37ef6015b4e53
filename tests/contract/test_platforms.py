import pytest

from tests.support.origin import Page
from tests.support.pages import story
from tests.support.platforms import as_json
from tests.support.server import code

OEMBED = "https://publish.x.com/oembed"
POST = {"author_name": "<b>Tide</b> Bot", "html": '<blockquote><p lang="en">High &lt;i&gt;water</p></blockquote>'}
SHELL = '<!doctype html><title>App</title><div id="root"></div><script src="/app.js"></script>'


def test_a_post_keeps_its_link_and_its_markup_stays_text(platforms):
    platforms.add(OEMBED, as_json(POST))
    article = platforms.server.one(link := "https://x.com/tide/status/1")["article"]
    assert (article["url"], article["authors"]) == (link, ["<b>Tide</b> Bot"])
    assert "High &lt;i&gt;water" in article["html"]
    assert len(platforms.seen) == 1


@pytest.mark.parametrize(("status", "expected", "word"), [(404, "not_found", "deleted"), (403, "blocked", "protected")])
def test_a_refusal_says_what_became_of_the_post(platforms, status, expected, word):
    platforms.add(OEMBED, Page(status=status))
    error = platforms.server.one(f"https://x.com/tide/status/{status}")["error"]
    assert (error["code"], error["origin_status"], platforms.hits("x.com")) == (expected, status, 0)
    assert word in error["message"]


@pytest.mark.parametrize(
    ("number", "answer"), list(enumerate([as_json({"v": 2}), as_json([]), Page(status=400), Page(status=500)], 10))
)
def test_the_page_is_read_once_when_the_other_address_fails(platforms, number, answer):
    platforms.add(OEMBED, answer)
    assert code(platforms.server.one(platforms.add(f"https://x.com/tide/status/{number}", story("a")))) == "ok"
    assert platforms.hits("x.com") == platforms.hits("publish.x.com") == 1


def test_an_outage_stays_retryable_when_the_page_is_a_shell(platforms):
    platforms.add(OEMBED, Page(status=502))
    error = platforms.server.one(platforms.add("https://x.com/tide/status/20", SHELL))["error"]
    assert (error["origin_status"], error["retryable"]) == (502, True)
