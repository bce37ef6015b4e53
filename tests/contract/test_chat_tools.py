"""Firecrawl's routes and Open WebUI's loader. MCP is in test_mcp.py."""

import ssl
import threading
import warnings
from contextlib import closing

import pytest
import requests
import trustme

from tests.support.origin import Origin, Page
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import key

with warnings.catch_warnings(action="ignore"):  # Its models raise warnings as they are defined.
    from firecrawl import Firecrawl
    from firecrawl.v2.utils.error_handler import FirecrawlError

LOAD = "/open-webui/load"


def sdk(server, secret=None):
    return Firecrawl(api_url=server.url, api_key=secret)


def scrape(server, url, **fields):
    return server.http.post("/v2/scrape", json={"url": url, **fields})


def test_both_firecrawl_clients_get_the_article_under_the_url_as_sent(server, origin):
    origin.add("/a", story("a"))
    url = origin.url("/a#top").replace("http", "HTTP")
    article = server.one(url, formats=["markdown", "html"])["article"]
    new = sdk(server).scrape(url, formats=["markdown", "html"])
    old = sdk(server).v1.scrape_url(url, formats=["markdown", "html"])
    assert (new.markdown, new.html) == (old.markdown, old.html) == (article["markdown"], article["html"])
    assert (new.metadata.url, new.metadata.source_url, new.metadata.title) == (url, url, "Story a")
    assert (old.metadata["url"], old.metadata["sourceURL"], old.metadata["statusCode"]) == (url, url, 200)
    assert (new.warning, origin.hits("/a")) == (None, 1)


def test_both_firecrawl_clients_need_the_key(keyed, origin):
    url = origin.add("/a", story("a"))
    assert "boat a" in sdk(keyed, "secret").scrape(url).markdown
    assert "boat a" in sdk(keyed, "secret").v1.scrape_url(url).markdown
    with pytest.raises(FirecrawlError, match="needs a key") as refused:
        sdk(keyed).scrape(url)
    assert refused.value.status_code == 401
    with pytest.raises(requests.HTTPError, match="key is wrong"):
        sdk(keyed, "wrong").v1.scrape_url(url)


@pytest.mark.parametrize(
    ("formats", "given"),
    [
        (None, {"markdown"}),
        ([], {"markdown"}),
        ([{"type": "html"}], {"html"}),
        ([" HTML ", {"type": "markdown"}], {"markdown", "html"}),
        (["markdown", "rawHtml"], {"markdown", "warning"}),
        (["rawHtml", {"type": "screenshot", "fullPage": True}], {"markdown", "warning"}),
    ],
)
@pytest.mark.only_in("serve")
def test_only_the_article_s_formats_are_given(server, origin, formats, given):
    url = f" {origin.add('/a', story('a'))}\n"
    answer = scrape(server, url, formats=formats)
    data = answer.json()["data"]
    assert data.keys() == {"metadata", *given}
    assert data["metadata"]["url"] == data["metadata"]["sourceURL"] == url
    assert ("rawHtml" in data.get("warning", "")) == ("warning" in given)
    assert "towpath. All rights" not in answer.text


def test_a_data_picture_leaves_its_alt_text_on_every_route(server, origin):
    data = f"data:image/png;base64,{'iVBORw0K' * 300}"
    pictures = f'<p><img alt="The form" src="{data}"></p><p><img alt="The quay" src="/quay.jpg" width="600"></p>'
    url = origin.add("/a", page("Vans", paragraphs(PARAGRAPHS[:2]) + pictures + paragraphs(PARAGRAPHS[2:])))
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "read_article", "arguments": {"url": url}},
    }
    for answer in (
        scrape(server, url),
        scrape(server, url, formats=["html"], removeBase64Images=None),
        server.http.post(LOAD, json={"urls": [url]}),
        server.http.post("/mcp", json=call),
    ):
        assert [part in answer.text for part in ("base64", "The form", "/quay.jpg")] == [False, True, True]
    kept = sdk(server).scrape(url, formats=["markdown", "html"], remove_base64_images=False)
    assert data in kept.markdown
    assert data in kept.html


def test_links_are_the_article_s_own_each_once(server, origin):
    links = '<a href="./b?x=1&amp;y=2">one</a>, <a href="https://other.example/#c">two</a>, <a href="b?x=1&y=2">one</a>'
    body = f'<p id="n">{PARAGRAPHS[0]} See {links} and <a href="#n">this</a>.</p>{paragraphs(PARAGRAPHS[1:])}'
    scraped = sdk(server).scrape(origin.add("/a", page("Links", body)), formats=["links"])
    assert scraped.links == [origin.url("/b?x=1&y=2"), "https://other.example/#c"]
    assert (scraped.markdown, scraped.html, scraped.warning) == (None, None, None)


def test_of_the_other_fields_only_max_age_0_is_obeyed(server, origin):
    url = origin.add("/a", story("a"))
    others = {"headers": {"Cookie": "who=me", "X-Mine": "1"}, "waitFor": 5, "actions": [{"type": "click"}], "new": None}
    assert scrape(server, url, **others).json()["success"]
    assert not {"Cookie", "X-Mine"} & set(origin.seen[0].headers)
    origin.add("/a", story("b"))
    assert "boat a" in sdk(server).scrape(url, max_age=1).markdown
    assert "boat b" in sdk(server).scrape(url, max_age=0).markdown


def test_a_caller_cannot_turn_off_tls_verification(server):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with closing(Origin(context)) as untrusted:
        assert scrape(server, untrusted.add("/a", story("a")), skipTlsVerification=True).json()["code"] == "tls_error"


def test_a_failed_page_is_a_422(server, origin):
    url = origin.url("/gone")
    answer, error = scrape(server, url), server.one(url)["error"]
    assert answer.status_code == 422
    assert answer.json() == {"success": False, "error": error["message"], "code": "not_found"}
    with pytest.raises(FirecrawlError, match="404"):
        sdk(server).scrape(url)


def test_a_pending_page_is_a_408_before_the_caller_hangs_up(server, origin):
    url = origin.add("/a", Page(story("a"), hold=(hold := threading.Event())))
    answer = server.http.post("/v1/scrape", json={"url": url, "timeout": 3000}, timeout=3)
    hold.set()
    assert answer.status_code == 408
    assert answer.json() | {"error": ""} == {
        "success": False,
        "error": "",
        "code": "SCRAPE_TIMEOUT",
        "details": {"state": "processing_continues", "retryAfterSeconds": 5},
    }
    assert scrape(server, url, timeout=10**9).json()["success"]
    assert origin.hits("/a") == 1


@pytest.mark.only_in("cluster")
def test_firecrawl_s_client_waits_out_a_pending_page(server, origin):
    url = origin.add("/a", Page(story("a"), delay=1.5))
    assert "boat a" in sdk(server).scrape(url, timeout=1000).markdown
    assert origin.hits("/a") == 1


@pytest.mark.parametrize("body", ["{", "[]", "{}", '{"url": 1}', '{"url": "a.example", "timeout": "soon"}'])
def test_a_bad_scrape_request_is_refused_in_firecrawl_s_shape(server, body):
    answer = server.http.post("/v2/scrape", content=body)
    assert (answer.status_code, answer.json()["success"], answer.json()["code"]) == (400, False, "bad_request")


def load(server, urls, secret=""):
    """As Open WebUI sends it. httpx would refuse the header's trailing space."""
    return requests.post(server.url + LOAD, json={"urls": urls}, headers={"Authorization": f"Bearer {secret}"})


def test_open_webui_gets_the_good_pages_in_order_as_sent(server, origin):
    first, second = f" {origin.add('/a', story('a'))}\r\n", origin.add("/b", page("Écluse “b”")) + "#top"
    answer = load(server, [origin.url("/gone"), first, "", "no link", second, first])
    assert answer.json() == [
        {
            "page_content": server.one(url, formats=["markdown"])["article"]["markdown"],
            "metadata": {"source": url, "title": title},
        }
        for url, title in [(first, "Story a"), (second, "Écluse “b”"), (first, "Story a")]
    ]
    assert load(server, []).json() == load(server, [origin.url("/gone")]).json() == []


def test_open_webui_is_told_the_limit_of_a_batch(server, origin):
    url = origin.add("/a", story("a"))
    refused = load(server, [url] * 101)
    assert (refused.status_code, origin.hits("/a")) == (400, 0)
    assert "at most 100" in refused.json()["error"]["message"]
    assert len(load(server, [url] * 100).json()) == 100


def test_open_webui_needs_the_key_and_an_empty_one_is_none(keyed, origin):
    urls = [origin.add("/a", story("a"))]
    assert "boat a" in load(keyed, urls, "secret").json()[0]["page_content"]
    assert load(keyed, urls, "wrong").status_code == 401
    assert "needs a key" in load(keyed, urls).json()["error"]["message"]


@pytest.mark.parametrize(
    ("path", "code_in"),
    [
        ("/v1/scrape", lambda body: body["success"] or body["code"]),
        ("/v2/scrape", lambda body: body["success"] or body["code"]),
        (LOAD, lambda body: body["error"]["code"]),
        ("/mcp", lambda body: body["jsonrpc"] and body["error"]["data"]["code"]),
    ],
    ids=["v1", "v2", "open-webui", "mcp"],
)
def test_keys_and_rates_are_refused_in_each_protocol_s_shape(keyed, path, code_in):
    refused = keyed.http.post(path, json={})
    assert (refused.status_code, code_in(refused.json())) == (401, "unauthorized")
    _, limited = (keyed.http.post(path, json={}, headers=key("chat-secret")) for _ in range(2))
    assert (limited.status_code, code_in(limited.json())) == (429, "rate_limited")
    assert int(limited.headers["Retry-After"]) > 60
