"""Feeds that are made from a page's links, and the addresses that carry a feed's options."""

import hmac
import threading
import time
from calendar import timegm
from urllib.parse import parse_qsl, urlencode, urlsplit

import feedparser
import pytest
from lxml import etree

from tests.support.apps import BROWSER
from tests.support.feeds import rss, served
from tests.support.origin import Page
from tests.support.pages import page, story
from tests.support.server import code, run, until


def poll(server, url, items, wait=30):
    return server.http.get("/1.0/feeds", params={"url": url, "items": items, "wait": wait})


def parsed(answer):
    assert answer.status_code == 200, answer.text
    etree.fromstring(answer.content)
    return feedparser.parse(answer.content)


def titles(answer):
    return [entry.title for entry in parsed(answer).entries]


def listing(origin, *marks):
    """A page with a heading that links to each story."""
    links = (f'<h2 id="{mark}"><a href="{origin.add(f"/{mark}", story(mark))}">More</a></h2>' for mark in marks)
    return origin.add("/list", page("News\x01", "".join(links)))


def test_articles_give_titles_and_dates_and_a_failed_one_has_stand_ins(server, origin):
    dated = page("Locks & <weirs>", head='<meta property="article:published_time" content="2024-03-05">')
    links = [origin.add("/a?x=1&y=2", dated), origin.url("/gone")]
    body = '<h2><a href="a?x=1&amp;y=2">More</a></h2><h2><a href="gone"> A &lt;lost&gt;\n\x01page </a></h2>'
    url, began = origin.add("/list", page("Boats & <locks>", body)), int(time.time())
    answer = poll(server, url, "h2 a")
    feed, (read, failed) = parsed(answer).feed, parsed(answer).entries
    assert (parsed(answer).version, feed.title, feed.link) == ("atom10", "Boats & <locks>", url)
    assert [read.id, failed.id] == [read.link, failed.link] == links
    assert (read.title, read.updated) == ("Locks & <weirs>", "2024-03-05T00:00:00+00:00")
    assert ("<p>" in read.content[0].value, failed.title, "content" in failed) == (True, "A <lost> page", False)
    assert began <= timegm(failed.updated_parsed) == timegm(feed.updated_parsed) <= time.time()
    assert poll(server, url, " h2 a\n").content == answer.content
    assert origin.hits("/list") == 1


def test_an_entry_is_held_back_until_its_article_is_read(server, origin):
    url = listing(origin, "slow", "a")
    origin.add("/slow", Page(story("slow"), hold=(release := threading.Event())))
    assert until(lambda: (answer := poll(server, url, "h2", 1)).status_code == 200 and titles(answer)) == ["Story a"]
    release.set()
    assert titles(poll(server, url, "h2")) == ["Story slow", "Story a"]


def test_two_selectors_are_two_feeds_and_a_purge_takes_both(server, origin):
    url, selectors = listing(origin, "a", "b"), ["#a", 'h2:not(#a, [title="é/%:?"]) > a']
    for purge in {"url": url}, {"host": urlsplit(url).hostname}, None:
        before = origin.hits("/list")
        answers = [poll(server, url, selector) for selector in selectors * 2]
        assert list(map(titles, answers)) == [["Story a"], ["Story b"]] * 2
        assert len({parsed(answer).feed.id for answer in answers}) == origin.hits("/list") - before == 2
        assert not purge or server.http.delete("/1.0/articles", params=purge).json()["purged"] >= 2


def test_the_queue_shows_the_pages_address(server, origin):
    url = origin.add("/list", Page(page(), hold=(release := threading.Event())))
    poll(server, url, "nav a", 0)
    until(lambda: url in [job["url"] for job in server.jobs()])
    release.set()


def test_a_link_that_leaves_the_page_stays_in_the_feed(brief, origin):
    url = listing(origin, "a")
    first = parsed(poll(brief, url, "h2")).entries[0]
    listing(origin, "b")
    entries = until(lambda: "Story b" in titles(answer := poll(brief, url, "h2")) and parsed(answer).entries)
    assert [entry.title for entry in entries] == ["Story b", "Story a"]
    assert (entries[1].id, entries[1].updated) == (first.id, first.updated)


def test_a_selector_that_finds_no_link_is_no_content(server, origin):
    answers = [poll(server, origin.add("/list", page()), selector) for selector in (".absent", "footer")]
    assert [(answer.status_code, code(answer.json())) for answer in answers] == [(422, "no_content")] * 2
    assert "'.absent'" in answers[0].json()["error"]["message"]


def test_a_wall_in_place_of_the_page_is_blocked(server, origin):
    wall = "<title>Just a moment...</title><h1>Checking your browser</h1><p>Verify you are human to continue.</p>"
    assert code(poll(server, origin.add("/list", wall), "h2 a").json()) == "blocked"


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ({"items": "h2 >"}, "'h2 >' is not a valid selector"),
        ({"items": "//a[@href]"}, "'//a[@href]' is not a valid selector"),
        ({"items": "a " * 101}, "at most 200 characters"),
        ({"follow": "inbound"}, "Send outbound"),
    ],
)
def test_a_bad_option_is_refused_before_any_fetch(server, origin, option, said):
    url = origin.add("/list", page())
    for answer in (
        server.http.get("/1.0/feeds", params={"url": url, **option}),
        server.http.post("/1.0/feed-addresses", json={"urls": [url], **option}),
    ):
        assert (answer.status_code, said in answer.json()["error"]["message"]) == (400, True)
    assert not origin.seen


def test_links_that_scripts_draw_are_found_by_a_browser(launch, origin):
    origin.add("/a", story("a"))
    script = """<script>document.querySelector("div").innerHTML = '<h2><a href="a">More</a></h2>'</script>"""
    url = origin.add("/list", f"<!doctype html><title>News</title><div></div>{script}")
    assert titles(poll(launch("serve", **BROWSER), url, "h2", 60)) == ["Story a"]


def options_of(address):
    return dict(parse_qsl(urlsplit(address).query))


def test_options_are_signed_and_cannot_be_moved_into_another_field(keyed, origin):
    url = listing(origin, "a")
    made = run("feed", url, "--items", " h2 a ", "--follow", "Outbound", "--server", keyed.url, key="secret").stdout
    signed = options_of(made.strip())
    assert titles(keyed.http.get("/1.0/feeds", params=signed)) == ["Story a"]
    changes = [
        {"items": "h2"},
        {"items": ""},
        {"follow": ""},
        {"follow": "", "items": "", "url": f"{url}\n100\nfollow=outbound&items=h2+a"},
    ]
    assert [keyed.http.get("/1.0/feeds", params=signed | change).status_code for change in changes] == [401] * 4


def test_an_address_that_was_signed_without_options_opens_and_takes_none(keyed, origin):
    url = origin.add("/feed", served(rss([])))
    signature = hmac.new(b"secret", f"feed\nreader\n{url}\n100".encode(), "sha256").hexdigest()
    signed = {"url": url, "client": "reader", "signature": signature}
    additions = [{}, {"follow": "outbound"}, {"items": "a"}]
    assert [keyed.http.get("/1.0/feeds", params=signed | each).status_code for each in additions] == [200, 401, 401]


def test_addresses_in_a_list_keep_the_options_that_are_not_given(server, tmp_path):
    lines = [
        {"url": "https://a.example/", "max": "7", "items": "h2 > a", "auto_tags": "true"},
        {"url": "https://b.example/", "follow": "outbound", "wait": "3"},
        {"url": "https://c.example/", "max": "7", "items": "h2 > a", "auto_tags": "true"},
    ]
    addresses = [f"https://old.example/1.0/feeds?{urlencode(line)}" for line in lines] + ["https://d.example/"]
    root = etree.Element("opml")
    root.extend(etree.Element("outline", xmlUrl=address) for address in addresses)
    (path := tmp_path / "list.opml").write_bytes(etree.tostring(root))

    def rewritten(*flags):
        output = run("feed", "--opml", path, "--server", server.url, *flags).stdout
        return list(map(options_of, etree.fromstring(output.encode()).xpath("//@xmlUrl")))

    lines.append({"url": "https://d.example/"})
    assert rewritten() == lines
    assert rewritten("--max", "3", "--items", "li") == [line | {"max": "3", "items": "li"} for line in lines]
