import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import feedparser
import pytest

from tests.support.feeds import json_feed, rss, served
from tests.support.load import stories
from tests.support.origin import Page, redirect
from tests.support.pages import PARAGRAPHS, paragraphs, story
from tests.support.server import code, key, run, until


def poll(server, url, headers=None, auth=None, **options):
    return server.http.get("/1.0/feeds", params={"url": url, **options}, headers=headers, auth=auth)


def contents(answer):
    assert answer.status_code == 200, answer.text
    return {entry.id: entry.get("content", [{}])[0].get("value") for entry in feedparser.parse(answer.content).entries}


def test_twenty_readers_cost_one_request_for_the_feed_and_one_for_each_entry(server, origin):
    url = origin.add("/feed", served(rss(stories(origin, range(5)))))
    with ThreadPoolExecutor(20) as readers:
        answers = list(readers.map(lambda _: poll(server, url, wait=60), range(20)))
    assert sorted(seen.path for seen in origin.seen) == ["/0", "/1", "/2", "/3", "/4", "/feed"]
    assert len({(answer.content, answer.headers["ETag"]) for answer in answers}) == 1
    assert [f"boat {n}" in html for n, html in enumerate(contents(answers[0]).values())] == [True] * 5
    assert (answers[0].headers["Content-Security-Policy"], answers[0].headers["X-Content-Type-Options"]) == (
        "sandbox",
        "nosniff",
    )
    unchanged = poll(server, url, {"If-None-Match": answers[0].headers["ETag"]})
    assert (unchanged.status_code, unchanged.content) == (304, b"")
    assert [bool(html) for html in contents(poll(server, url, max=2)).values()] == [True, True, False, False, False]


def test_an_entry_never_gets_worse(server, origin):
    had = paragraphs(PARAGRAPHS * 2)
    origin.add("/", story("front"))
    moved = origin.add("/moved", redirect(f"http://127.0.0.1:{origin.port}/"))
    long = rss(
        [origin.url("/gone"), origin.add("/short", story(1))],
        item=f"<content:encoded><![CDATA[{had}]]></content:encoded>",
    )
    assert contents(poll(server, origin.add("/long", served(long)))) == {"id-0": had, "id-1": had}
    assert contents(poll(server, origin.add("/feed", served(rss([moved]))))) == {"id-0": None}


def test_a_pending_entry_is_held_back_until_a_later_poll(server, origin):
    links = [
        origin.add("/slow", Page(story("slow"), hold=(release := threading.Event()))),
        origin.add("/a", story("a")),
    ]
    url = origin.add("/feed", served(rss(links)))
    first = until(lambda: (answer := poll(server, url, wait=1)).status_code == 200 and contents(answer) and answer)
    assert list(contents(first)) == ["id-1"]
    release.set()
    assert list(contents(poll(server, url, {"If-None-Match": first.headers["ETag"]}))) == ["id-0", "id-1"]


def test_a_sites_address_is_an_article_and_finds_its_feed(server, origin):
    feed = origin.add(
        "/feed.json", Page(json_feed([origin.add("/a", story("a"))]), headers={"Content-Type": "application/json"})
    )
    site = origin.add(
        "/site", story("site").replace("</head>", f'<link rel="alternate" type="application/feed+json" href="{feed}">')
    )
    assert server.one(site)["article"]["title"] == "Story site"
    assert "boat a" in poll(server, site).json()["items"][0]["content_html"]
    assert server.one(site)["article"]["title"] == "Story site"
    error = server.one(feed)["error"]
    assert (error["code"], "/1.0/feeds" in error["message"]) == ("unsupported_type", True)


def test_a_failed_feed_has_the_error_of_a_single_url(server, origin):
    urls = [origin.url("/gone"), origin.add("/a", story("a")), origin.add("/large", served(b" " * (16 << 20))), "?"]
    answers = [poll(server, url) for url in urls]
    assert {answer.status_code for answer in answers} == {422}
    assert [code(answer.json()) for answer in answers] == ["not_found", "unsupported_type", "too_large", "invalid_url"]
    down = poll(server, origin.add("/down", Page(status=503)))
    assert (down.status_code, down.headers["Retry-After"], down.json()["error"]["retry_after"]) == (503, "300", 300)
    unread = poll(server, origin.add("/slow", Page(hold=threading.Event())), wait=0)
    assert (unread.status_code, unread.headers["Retry-After"], unread.json()["status"]) == (503, "30", "pending")
    assert poll(server, urls[1], max=101).status_code == 400


def test_a_stale_feed_is_asked_for_conditionally_before_the_answer_and_outlasts_a_failure(brief, origin):
    links = stories(origin, range(2))
    url = origin.add(
        "/feed", lambda seen: Page(status=304) if seen.headers["If-None-Match"] else served(rss(links[:1]), ETag='"1"')
    )

    def poll_that_visits():
        before = origin.hits("/feed")
        return until(lambda: (answer := poll(brief, url)) and origin.hits("/feed") > before and contents(answer))

    assert list(poll_that_visits()) == list(poll_that_visits()) == ["id-0"]
    assert [seen.headers["If-None-Match"] for seen in origin.seen if seen.path == "/feed"] == [None, '"1"']
    origin.add("/feed", served(rss(links)))
    assert list(poll_that_visits()) == ["id-0", "id-1"]
    origin.add("/feed", Page(status=503))
    assert list(poll_that_visits()) == ["id-0", "id-1"]
    assert brief.http.delete("/1.0/articles", params={"url": url}).json() == {"purged": 1}
    assert code(poll(brief, url).json()) == "http_error"


def test_a_signed_address_opens_its_one_feed_and_holds_no_secret(keyed, origin):
    url = origin.add("/feed?a=1&b=2", served(rss(stories(origin, [1]))))
    address = run("feed", f" {url} ", "--max", "7", "--server", keyed.url, key="plugin-secret").stdout.strip()
    assert "plugin-secret" not in address
    assert "boat 1" in contents(keyed.http.get(address))["id-0"]
    changes = [
        ("max=7", "max=8"),
        ("%3D2", "%3D3"),
        ("=plugin", "=reader"),
        ("=plugin", "=nobody"),
        ("/feeds", "/articles"),
    ]
    assert [keyed.http.get(address.replace(*change)).status_code for change in changes] == [401] * 5


def test_a_signed_address_counts_towards_the_rate(launch, origin, tmp_path):
    (tmp_path / "clients.toml").write_text('[clients.two]\nsecret = "s"\nrate = "2/hour"')
    server, urls = launch("serve", clients_file=tmp_path / "clients.toml"), [origin.add("/feed", served(rss([])))]
    path = server.http.post("/1.0/feed-addresses", json={"urls": urls}, headers=key("s")).json()["results"][0]["path"]
    assert [server.http.get(path).status_code for _ in range(2)] == [200, 429]


def test_http_basic_is_taken_on_this_route_alone(keyed, origin):
    url = origin.add("/feed", served(rss([])))
    assert poll(keyed, url).headers["WWW-Authenticate"].startswith("Basic ")
    assert [poll(keyed, url, auth=("reader", secret)).status_code for secret in ("secret", "wrong")] == [200, 401]
    assert poll(keyed, url, {"Sec-Fetch-Site": "cross-site"}, ("reader", "secret")).status_code == 403
    assert keyed.http.get("/1.0/articles", params={"url": url}, auth=("reader", "secret")).status_code == 401


@pytest.mark.parametrize("way", ["opml", "basic"])
def test_newsboat_shows_whole_articles(keyed, origin, tmp_path, way):
    url = origin.add("/feed", served(rss(stories(origin, range(2)))))
    newsboat = ["newsboat", "-u", tmp_path / "urls", "-c", tmp_path / "cache.db", "-C", "/dev/null"]
    if way == "opml":
        (tmp_path / "old.opml").write_text(
            f'<opml><body><outline text="Boats & locks"><outline xmlUrl="{url}"/></outline></body></opml>'
        )
        (tmp_path / "new.opml").write_text(
            run("feed", "--opml", tmp_path / "old.opml", "--server", keyed.url, key="secret").stdout
        )
        subprocess.run([*newsboat, "-i", tmp_path / "new.opml"], env={"HOME": tmp_path}, check=True)
        assert "Boats & locks" in (tmp_path / "urls").read_text()
    else:
        (tmp_path / "urls").write_text(f"{keyed.url.replace('//', '//reader:secret@')}/1.0/feeds?url={url}\n")
    subprocess.run([*newsboat, "-x", "reload"], env={"HOME": tmp_path}, check=True)
    with closing(sqlite3.connect(tmp_path / "cache.db")) as cache:
        assert [PARAGRAPHS[-1] in content for (content,) in cache.execute("SELECT content FROM rss_item")] == [True] * 2


def test_an_opml_file_can_be_rewritten_twice_and_a_bad_address_is_told(keyed, tmp_path):
    outlines = "".join(f'<outline text="É{n}" xmlUrl="https://a.example/{n}"/>' for n in range(120))
    (path := tmp_path / "list.opml").write_text(
        f'\ufeff<opml>\r\n<body>{outlines}<outline xmlUrl="exec:x"/></body></opml>'
    )
    first = run("feed", "--opml", path, "--server", keyed.url, key="secret")
    assert (first.returncode, first.stdout.count("signature="), first.stderr.split(": ")[0]) == (1, 120, "exec:x")
    assert 'xmlUrl="exec:x"' in first.stdout
    path.write_text(first.stdout)
    assert run("feed", "--opml", path, "--server", keyed.url, key="secret").stdout == first.stdout
