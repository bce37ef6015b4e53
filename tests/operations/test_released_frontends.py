"""Retrievers are upgraded first, so every released frontend must work against today's retriever."""

import threading

import feedparser
import pytest

from tests.support.feeds import atom, json_feed, rss, served
from tests.support.load import assert_own_stories, stories
from tests.support.mail import mail, saved
from tests.support.origin import Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, pdf, story
from tests.support.releases import RELEASES, check_out, running_from
from tests.support.server import Server, code, until

pytestmark = pytest.mark.xdist_group("released-frontends")


@pytest.fixture(scope="module")
def retriever(tmp_path_factory):
    with Server("retriever", tmp_path_factory.mktemp("retriever"), fresh_seconds=3) as running:
        yield running


@pytest.fixture(scope="module")
def started(tmp_path_factory, retriever):
    servers = {}

    def frontend(version):
        if version not in servers:
            old = running_from(check_out(version, tmp_path_factory.mktemp("release")))
            folder = tmp_path_factory.mktemp("frontend")
            servers[version] = Server("frontend", folder, retrievers={"r": retriever}, fresh_seconds=3, **old)
            servers[version].start()
        return servers[version]

    yield frontend
    for server in servers.values():
        server.__exit__()


@pytest.fixture(params=RELEASES)
def front(request, started):
    return started(request.param)


since_0_2 = pytest.mark.parametrize("front", [version for version in RELEASES if version != "0.1.0"], indirect=True)


def test_articles_of_each_kind_come_in_every_format(front, origin):
    urls = [
        origin.add("/a", story("a")),
        origin.add("/short", redirect(origin.add("/b", story("b")))),
        origin.add("/pdf", Page(pdf(), headers={"Content-Type": "application/pdf"})),
        origin.add("/text", Page("\n\n".join(PARAGRAPHS), headers={"Content-Type": "text/plain"})),
        origin.add("/mail", Page(mail())),
        origin.add("/saved", Page(saved())),
    ]
    for formats in (["html", "text", "markdown"], ["text"], ["markdown"]):
        articles = [result["article"] for result in front.batch(urls, formats=formats)]
        assert all(PARAGRAPHS[0] in article[name] for article in articles for name in formats)
        assert [article["title"] for article in articles[:2]] == ["Story a", "Story b"]
        assert articles[1]["url"] == origin.url("/b")
        assert [article["kind"] for article in articles[2:6]] == ["pdf", "text", "email", "html"]
        assert {(article["ocr"], article["archived_at"]) for article in articles} == {(False, None)}


def test_failures_keep_their_codes(front, origin):
    urls = [
        origin.url("/gone"),
        origin.add("/down", Page(status=500)),
        origin.add("/empty", "<p>"),
        origin.add("/gif", Page(b"GIF89a\0\0", headers={"Content-Type": "image/gif"})),
    ]
    for _ in range(2):
        assert list(map(code, front.batch(urls))) == ["not_found", "http_error", "no_content", "unsupported_type"]
    assert len(origin.seen) == 4


def test_links_are_handed_off_listed_and_read(front, origin):
    hold = threading.Event()
    urls = [origin.add(f"/{n}", Page(story(n), hold=hold)) for n in range(3)]
    assert list(map(code, front.batch(urls, wait=0))) == ["pending"] * 3
    assert code(front.one(urls[0], wait=0.2)) == "pending"
    assert set(urls) <= {job["url"] for job in front.jobs()}
    hold.set()
    assert_own_stories(front.batch(urls))


def test_a_refresh_replaces_the_copy_and_a_failed_one_does_not(front, origin):
    url = origin.add("/a", story("old"))
    assert front.one(url)["article"]["title"] == "Story old"
    origin.add("/a", story("new"))
    assert front.one(url, refresh=True)["article"]["title"] == "Story new"
    origin.add("/a", Page(status=404))
    assert code(front.one(url, refresh=True)) == "not_found"
    assert front.one(url)["article"]["title"] == "Story new"


def test_a_worse_copy_is_told_and_not_taken_for_a_dead_retriever(front, origin):
    url = origin.add("/a", page(body=paragraphs(f"{text} Day {day}." for day in range(6) for text in PARAGRAPHS)))
    title = front.one(url)["article"]["title"]
    origin.add("/a", page("For sale", "<p>This domain is for sale. Make an offer.</p>"))
    kept = until(lambda: (article := front.one(url)["article"])["last_error"] and article)
    assert (kept["title"], kept["last_error"]["code"]) == (title, "worse_copy")
    origin.add("/a", Page(story("slow"), hold=threading.Event()))
    assert code(front.one(url, refresh=True, wait=0.2)) == "pending"


def test_a_document_in_hand_is_extracted(front):
    def extract(source):
        return front.http.post("/1.0/extractions", params={"url": "https://a.example/"}, content=source).json()

    assert extract(story("a"))["article"]["title"] == "Story a"
    assert extract(mail())["article"]["kind"] == "email"
    assert code(extract("<p>")) == "no_content"


@since_0_2
@pytest.mark.parametrize("write", [rss, atom, json_feed])
def test_a_feed_is_filled_in(front, origin, write):
    url = origin.add("/feed", served(write(stories(origin, range(2)))))
    for options in ({}, {"auto_tags": True}):
        answer = front.http.get("/1.0/feeds", params={"url": url, "wait": 60, **options})
        assert answer.status_code == 200, answer.text
        if write is json_feed:
            contents = [item["content_html"] for item in answer.json()["items"]]
        else:
            contents = [entry.content[0].value for entry in feedparser.parse(answer.content).entries]
        assert [f"boat {n}" in html for n, html in enumerate(contents)] == [True, True]


@since_0_2
def test_a_failed_feed_has_its_code(front, origin):
    urls = [origin.url("/gone"), origin.add("/a", story("a"))]
    answers = [front.http.get("/1.0/feeds", params={"url": url, "wait": 60}) for url in urls]
    assert [code(answer.json()) for answer in answers] == ["not_found", "unsupported_type"]


@since_0_2
@pytest.mark.parametrize("by", ["url", "host"])
def test_a_snapshot_is_read_and_purged(front, origin, by):
    host = f"by-{by}.localhost"
    url = origin.add("/a", story("a"), host)
    front.one(url)
    assert front.http.get("/1.0/snapshots", params={"url": url}).text == story("a")
    origin.add("/a", Page(status=404))
    assert front.http.delete("/1.0/articles", params={by: url if by == "url" else host}).json() == {"purged": 1}
    assert front.http.get("/1.0/snapshots", params={"url": url}).status_code == 404
    assert code(front.one(url)) == "not_found"
