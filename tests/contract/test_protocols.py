import base64
import hmac
import time

import pytest
from mercury_parser.client import MercuryParser

from pagetext_frontend.api.golden_hill import sign
from tests.support.pages import PARAGRAPHS, page, story
from tests.support.server import key

HEAD = """<meta name="author" content="Ada Quill"><meta property="og:image" content="/lock.jpg">
<meta property="article:published_time" content="2018-09-11T02:30:00+02:00">"""
CREDENTIALS = {"client_id": "reader", "client_secret": "secret", "grant_type": "client_credentials", "scope": "any"}


def signed(url, secret="secret", client="reader"):
    signature = hmac.new(secret.encode(), url.encode(), "sha1").hexdigest()
    return f"/parser/{client}/{signature}?base64_url={base64.urlsafe_b64encode(url.encode()).decode()}"


def retrieve(server, url, token=None):
    token = token or server.http.post("/1.0/tokens", json=CREDENTIALS).json()["access_token"]
    return server.http.post("/1.0/retrievals", json={"url": url}, headers=key(token))


def test_one_url_through_every_protocol_costs_one_visit(keyed, origin):
    url = origin.add("/c++", page(head=HEAD))
    mercury = MercuryParser("secret", f"{keyed.url}/").parse_article(url).json()
    assert keyed.http.get(signed(url)).json() == mercury
    content = mercury.pop("content")
    assert PARAGRAPHS[0] in content
    assert mercury == {
        "title": "A morning at the lock",
        "author": "Ada Quill",
        "date_published": "2018-09-11T00:30:00.000Z",
        "dek": None,
        "lead_image_url": f"http://127.0.0.1:{origin.port}/lock.jpg",
        "next_page_url": None,
        "url": url,
        "domain": "127.0.0.1",
        "excerpt": mercury["excerpt"],
        "word_count": len(" ".join(PARAGRAPHS).split()),
        "direction": "ltr",
        "total_pages": 1,
        "rendered_pages": 1,
    }
    expected = {"response_url": url, "title": mercury["title"], "author": "Ada Quill", "html": content}
    assert retrieve(keyed, url).json() == expected
    assert len(origin.seen) == 1


@pytest.mark.parametrize(
    ("form", "mark"), [("html", "<em>boat a</em>"), ("Markdown", "*boat a*"), ("text", "of boat a")]
)
def test_mercury_picks_the_format_and_ignores_other_parameters(server, origin, form, mark):
    url = origin.add("/a", story("a"))
    assert mark in server.http.get("/parser", params={"url": url, "contentType": form, "x": "y"}).json()["content"]
    for query, body in (({"contentType": form}, {}), ({}, {"contentType": form})):
        answer = server.http.post("/parse-html", params=query, json={"url": url, "html": story("a"), **body})
        assert mark in answer.json()["content"]


def test_posted_html_is_neither_fetched_nor_cached(keyed, origin):
    url, html = origin.add("/a", story("real")), story("é").replace("utf-8", "koi8-r")
    posted = keyed.http.post("/parse-html", json={"url": url, "html": html}, headers={"x-api-key": "secret"})
    assert posted.json()["title"] == keyed.http.post(signed(url), json={"body": html}).json()["title"] == "Story é"
    assert not origin.seen
    assert keyed.http.get(signed(url)).json()["title"] == "Story real"


def test_a_failed_page_comes_in_each_protocols_shape(keyed, origin):
    url = origin.url("/missing")
    mercury, feedbin = MercuryParser("secret", f"{keyed.url}/").parse_article(url), keyed.http.get(signed(url))
    message = mercury.json()["message"]
    assert "not_found" in message
    assert (mercury.status_code, mercury.json()) == (200, {"error": True, "message": message, "failed": True})
    assert (feedbin.status_code, feedbin.json()) == (400, {"error": True, "messages": message})
    assert retrieve(keyed, url).status_code == 500
    assert MercuryParser(None, f"{keyed.url}/").parse_article(url).status_code == 401


@pytest.mark.parametrize("padding", ["", "==", "%3D%3D"])
def test_feedbins_published_signature_is_accepted(keyed, padding):
    encoded = "aHR0cHM6Ly9mZWVkYmluLmNvbS9ibG9nLzIwMTgvMDkvMTEvcHJpdmF0ZS1ieS1kZWZhdWx0Lw"
    path = f"/parser/reader/e4696f8630bb68c21d77a9629ce8d063d8e5f81c?base64_url={encoded}{padding}"
    assert keyed.http.post(path, json={"body": story("a")}).json()["domain"] == "feedbin.com"


def test_feedbin_refuses_with_400_and_fetches_nothing(keyed, origin):
    url = origin.add("/a", story("a"))
    paths = signed(url, "wrong"), signed(url, "", "nobody"), signed(url) + "!", signed(url).partition("?")[0]
    for answer in (*map(keyed.http.get, paths), keyed.http.post(signed(url), json={})):
        assert (answer.status_code, set(answer.json())) == (400, {"error", "messages"})
    assert not origin.seen


def test_golden_hill_leaves_out_what_is_unknown(keyed, origin):
    assert set(retrieve(keyed, origin.add("/a", story("a"))).json()) == {"response_url", "title", "html"}


def test_a_token_needs_only_the_secret_and_the_clock(keyed, origin):
    url, now = origin.add("/a", story("a")), int(time.time())
    assert retrieve(keyed, url, sign("secret", now + 60)).status_code == 200
    stretched = sign("secret", now - 5).replace(str(now - 5), str(now + 60))
    for token in (sign("secret", now - 5), sign("wrong", now + 60), stretched, "secret", "."):
        assert retrieve(keyed, url, token).status_code == 401
    for wrong in ({"client_secret": "wrong"}, {"client_id": "nobody", "client_secret": ""}, {"grant_type": "password"}):
        assert keyed.http.post("/1.0/tokens", json=CREDENTIALS | wrong).status_code == 400


def test_an_open_server_takes_any_credentials(server, origin):
    url = origin.add("/a", story("a"))
    assert server.http.get(signed(url, "any", "anyone")).json()["title"] == retrieve(server, url).json()["title"]


@pytest.mark.parametrize(
    "query",
    [
        "url={}?section=a%26b&amp;id=4+2&contentType=text",
        "contentType=text&url={}?section=a%26b&id=4+2",
        "url={}?section=a%26b&contentType=text&id=4+2&fetchAllPages=false",
        "url={}%3Fsection%3Da%2526b%26id%3D4%2B2&contentType=text&other=1",
    ],
)
def test_the_rest_of_an_unencoded_query_belongs_to_the_url(server, origin, query):
    origin.add("/story.php?section=a%26b&id=4+2", story(42))
    answer = server.http.get("/parser?" + query.format(origin.url("/story.php"))).json()
    assert answer["content"].startswith("This is the account of boat 42")
