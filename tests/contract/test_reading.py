"""Walls, forwarding pages and articles in several pages, as an origin serves them."""

import threading
from contextlib import closing

import orjson
import pytest

from tests.support.drafts import bare
from tests.support.origin import HTML, Origin, Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import Server, code, until

CHECK = bare("Just a moment", "<h1>One more step</h1><p>Please confirm that you are human.</p>")


def forwarding(target):
    return bare("Moved", "<p>Redirecting…</p>", f'<meta http-equiv="refresh" content="0; url={target}">')


def part(number, onward=None):
    pager = f'<nav class="pager"><a href="{onward}">Next page</a></nav>' if onward else ""
    return page(body=paragraphs([f"{text} So ends part {number}." for text in PARAGRAPHS[:3]]) + pager)


def serial(origin, name, pages, host=None):
    paths = [name, *(f"{name}/{number}" for number in range(2, pages + 1))]
    for number, path in enumerate(paths, 1):
        origin.add(path, part(number, origin.url(paths[number], host) if number < pages else None))
    return origin.url(name, host)


def extent(result):
    return result["article"]["page_count"], result["article"]["incomplete"]


def test_a_wall_is_named_whatever_its_status(server, origin):
    consent = bare("Before you continue", "<p>We use cookies to choose adverts.</p><button>Accept all</button>")
    expected = {
        **{origin.add(f"/{status}", Page(CHECK, status)): "blocked" for status in (200, 403, 429, 503)},
        origin.add("/header", Page("", 403, HTML | {"cf-mitigated": "challenge"})): "blocked",
        origin.add("/story", redirect(origin.add("/consent", consent))): "blocked",
        origin.add("/outage", Page(bare("Unavailable", "<p>Please wait and try again.</p>"), 503)): "http_error",
        origin.add("/private", Page(bare("403 Forbidden", "<h1>Forbidden</h1>"), 403)): "http_error",
        origin.add("/gone", page("Page not found", "<p>We could not find that page.</p>")): "not_found",
        origin.add("/shell", bare("Gazette", '<div id="root"></div><script src="/a.js"></script>')): "no_content",
    }
    results = server.batch(list(expected))
    assert [code(result) for result in results] == list(expected.values())
    assert [result["error"].get("origin_status") for result in results[:4]] == [None, 403, 429, 503]


def test_forwarding_pages_lead_to_the_article_and_loops_end(server, origin):
    target = origin.add("/story", story("a"))
    header = origin.add("/header", Page("", headers={"Refresh": f"0; url={target}"}))
    origin.add("/pong", forwarding("ping"))
    *found, loop = server.batch(
        [header, origin.add("/meta", forwarding(header)), origin.add("/ping", forwarding("pong"))]
    )
    assert [result["article"]["url"] for result in found] == [target, target]
    assert code(loop) == "too_many_redirects"
    assert origin.hits("/ping") + origin.hits("/pong") == 11


def test_pages_are_joined_in_order_and_each_is_fetched_once(server, origin):
    url = serial(origin, "/lock", 3)
    origin.add("/lock/3", part(3).replace("</article>", '<a rel="next" href="../weir">Next</a></article>'))
    first, again = server.one(url, formats=["text"]), server.one(url, formats=["text"])
    assert extent(first) == extent(again) == (3, False)
    assert [line[-2] for line in first["article"]["text"].splitlines() if line] == list("111222333")
    assert [seen.path for seen in origin.seen] == ["/lock", "/lock/2", "/lock/3"]


def test_an_article_is_incomplete_past_ten_pages_or_a_failed_one(server, origin):
    urls = [serial(origin, *each) for each in (("/ten", 10), ("/long", 12), ("/torn", 3), ("/walled", 2))]
    origin.add("/torn/3", Page(status=500))
    origin.add("/walled/2", CHECK)
    assert [extent(result) for result in server.batch(urls)] == [(10, False), (10, True), (2, True), (1, True)]
    assert origin.hits("/long/11") == 0


def test_a_supplied_document_fetches_nothing(server, origin):
    def extract(document):
        return server.http.post("/1.0/extractions", params={"url": origin.url("/a")}, content=document).json()

    assert extent(extract(part(1, origin.url("/a/2")))) == (1, True)
    refused = extract(forwarding(origin.url("/b")))
    assert code(refused) == "no_content"
    assert origin.url("/b") in refused["error"]["message"]
    assert origin.connections == 0


RULE = """
body: //div[@id='chosen']
title: //span[@id='name']
strip_id_or_class: aside-note
single_page_link: //a[@id='print']
next_page_link: //a[@id='more']
http_header(Cookie): consent=yes
"""


@pytest.fixture(scope="module")
def oembed():
    with closing(Origin()) as running:
        yield running


@pytest.fixture(scope="module")
def configured(tmp_path_factory, oembed):
    folder = tmp_path_factory.mktemp("configured")
    (folder / "rules").mkdir()
    (folder / "rules" / "ruled.localhost.txt").write_text(RULE)
    settings = {"site_rules": folder / "rules", "x_oembed_url": oembed.url("/oembed?key=k"), "host_concurrency": 1}
    with Server("serve", folder, fetch_allow_networks="127.0.0.1/32", **settings) as running:
        yield running


@pytest.mark.xdist_group("configured")
class TestWithSettings:
    def test_later_pages_and_forwards_meet_the_guard(self, configured, origin):
        with closing(Origin(address="127.0.0.2")) as private:
            url = serial(origin, "/lock", 2)
            origin.add("/lock/2", redirect(private.url("/a")))
            paged, forwarded = configured.batch([url, origin.add("/out", forwarding(private.url("/a")))])
            assert (extent(paged), code(forwarded)) == ((1, True), "forbidden_address")
            assert private.connections == 0

    def test_a_later_page_takes_its_hosts_turn(self, configured, origin):
        url, hold = serial(origin, "/lock", 2), threading.Event()
        origin.add("/lock/2", Page(part(2), hold=hold))
        configured.one(url, wait=0)
        until(lambda: origin.hits("/lock/2"))
        configured.one(origin.add("/other", story("a")), wait=0)
        until(lambda: any(job["waiting_for"] == "host_slot" for job in configured.jobs()))
        hold.set()
        assert extent(configured.one(url)) == (2, False)

    def test_a_rule_chooses_the_text_and_its_headers_stay_on_its_host(self, configured, origin):
        chosen = (
            '<div id="chosen"><p>Only this.</p><p class="aside-note">Not this.</p></div><span id="name">Named</span>'
        )
        ruled = origin.add("/a", page(body=paragraphs() + chosen), "ruled.localhost")
        article = configured.one(ruled)["article"]
        assert (article["title"], article["html"]) == ("Named", "<p>Only this.</p>")
        configured.one(origin.add("/away", redirect(origin.url("/a")), "ruled.localhost"))
        assert [seen.headers["Cookie"] for seen in origin.seen] == ["consent=yes", "consent=yes", None]

    def test_a_rule_that_no_longer_matches_falls_back(self, configured, origin):
        article = configured.one(origin.add("/a", page(), "ruled.localhost"))["article"]
        assert (article["title"], article["html"]) == ("A morning at the lock", paragraphs())

    def test_a_rule_names_the_next_page_or_the_whole_article(self, configured, origin):
        def start(path, links):
            return origin.add(path, part(1).replace("<nav>", f"<nav>{links}"), "ruled.localhost")

        origin.add("/rest", part(2))
        origin.add("/whole", bare("Print", paragraphs([f"{text} In print." for text in PARAGRAPHS * 2])))
        more = '<a id="more" href="rest">+</a>'
        paged, whole, unprintable = configured.batch(
            [
                start("/a", more),
                start("/b", f'{more}<a id="print" href="whole">Print</a>'),
                start("/c", f'{more}<a id="print" href="missing">Print</a>'),
            ]
        )
        assert [extent(result) for result in (paged, whole, unprintable)] == [(2, False), (1, False), (2, False)]
        assert "In print." in whole["article"]["html"]
        assert whole["article"]["title"] == "A morning at the lock"

    def test_a_post_costs_one_oembed_request(self, configured, oembed):
        post = {"author_name": "Tide Bot", "html": '<blockquote><p lang="en">High water at six</p></blockquote>'}
        answer = Page(orjson.dumps(post), headers={"Content-Type": "application/json"})
        oembed.fallback = lambda seen: answer if "status%2F1&" in seen.path else Page(status=404)
        found, deleted = configured.batch(
            ["https://mobile.twitter.com/tide/status/1/photo/1?s=2", "x.com/tide/status/2"]
        )
        assert (found["article"]["kind"], found["article"]["authors"]) == ("post", ["Tide Bot"])
        assert "High water at six" in found["article"]["html"]
        assert code(deleted) == "not_found"
        assert [seen.path.startswith("/oembed?key=k&url=") for seen in oembed.seen] == [True, True]
