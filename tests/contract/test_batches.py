import gzip
import json
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.support.origin import Page, redirect
from tests.support.pages import PARAGRAPHS, pdf, story
from tests.support.server import code


def test_twenty_clients_asking_at_once_cost_one_fetch_a_page(server, origin):
    urls = {origin.add(f"/{n}", Page(story(n), delay=0.05), f"h{n % 10}.localhost"): f"boat {n} " for n in range(99)}
    urls[origin.add("/paper", pdf())] = PARAGRAPHS[0]

    def client(seed):
        chance = random.Random(seed)
        order = chance.sample(sorted(urls), len(urls))
        sent = [url + chance.choice(["", "#top", "?utm_source=feed&fbclid=1", "?UTM_Medium=x#end"]) for url in order]
        return order, sent, server.batch(sent, formats=["text"], wait=60)

    with ThreadPoolExecutor(20) as clients:
        for order, sent, results in clients.map(client, range(20)):
            assert [result["url"] for result in results] == sent
            assert all(urls[url] in result["article"]["text"] for url, result in zip(order, results, strict=True))
    assert len(origin.seen) == 100


def test_duplicates_each_get_a_result(server, origin):
    url = origin.add("/a", story("a"))
    assert [result["article"]["title"] for result in server.batch([url, f" {url}\r\n", url])] == ["Story a"] * 3
    assert len(origin.seen) == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_a_restart_fetches_nothing_again(launch, mode, origin, stop):
    server = launch(mode, retrievers=2)
    urls = [origin.add(f"/{n}", story(n)) for n in range(10)]
    before = server.batch(urls)
    server.stop(stop)
    after = server.start().batch(urls)
    assert [result["article"] for result in after] == [result["article"] for result in before]
    assert {result["cache"] for result in after} == {"retriever"}
    assert len(origin.seen) == 10


def test_a_cached_page_comes_in_the_formats_asked_for_now(server, origin):
    url = origin.add("/a", story("a"))
    first = server.one(url)
    assert first["cache"] == "miss"
    assert "boat a" in first["article"]["html"]
    for formats in (["text"], ["markdown", "html"], ["text", "html", "markdown"], ["html"]):
        article = server.one(url, formats=formats)["article"]
        assert {"html", "text", "markdown"} & set(article) == set(formats)
        assert all("boat a" in article[name] for name in formats)
    assert "frontend" in {server.one(url)["cache"] for _ in range(4)}
    assert len(origin.seen) == 1


@pytest.mark.parametrize(
    ("typed", "sent"),
    [
        ("/a%2Fb", "/a%2Fb"),
        ("/q?next=../../../../x&y=%2F+%20", "/q?next=../../../../x&y=%2F+%20"),
        ("/été/日本 語", "/%C3%A9t%C3%A9/%E6%97%A5%E6%9C%AC%20%E8%AA%9E"),
        ("/long?" + "%2F&" * 1750, "/long?" + "%2F&" * 1750),
        ("//twice/$x/100%", "//twice/$x/100%"),
    ],
    ids=["slash", "dots", "unicode", "long", "odd"],
)
def test_urls_arrive_whole_and_are_cached(server, origin, typed, sent):
    origin.add(sent, story("a"))
    assert code(server.one(origin.url(typed))) == "ok"
    assert server.one(origin.url(typed), formats=["text"])["cache"] == "retriever"
    assert server.http.get("/1.0/articles", params={"url": origin.url(typed)}).status_code == 200
    assert [seen.path for seen in origin.seen] == [sent]


def test_the_single_url_routes_give_one_result_and_its_status(server, origin):
    url = origin.add("/a?b=c%2Fd", story("a"))
    by_path = server.http.get(f"/1.0/articles/{quote(url, safe='')}?formats=text, Markdown")
    assert by_path.json()["url"] == url
    assert {"text", "markdown"} <= set(by_path.json()["article"])
    missing = server.http.get("/1.0/articles", params={"url": origin.url("/none")})
    assert (missing.status_code, code(missing.json())) == (422, "not_found")


def test_gzip_and_plain_answers_say_the_same(server, origin):
    body = {"urls": [origin.add("/a", story("a")), "nonsense", origin.add("/b", redirect(origin.url("/a")))]}

    def ask(encoding):
        with server.http.stream("POST", "/1.0/articles", json=body, headers={"Accept-Encoding": encoding}) as answer:
            return b"".join(answer.iter_raw())

    plain, zipped = json.loads(ask("gzip;q=0"))["results"], json.loads(gzip.decompress(ask("br, gzip")))["results"]
    assert [result.get("article") for result in plain] == [result.get("article") for result in zipped]
    assert plain[2]["article"]["url"] == origin.url("/a")


def test_a_supplied_document_is_extracted_and_never_cached(server, origin):
    url = origin.add("/a", story("real"))
    answer = server.http.post("/1.0/extractions", params={"url": url}, content=story("forged"))
    assert answer.json()["article"]["title"] == "Story forged"
    assert not origin.seen
    assert server.one(url)["article"]["title"] == "Story real"
    paper = server.http.post("/1.0/extractions", params={"url": url, "formats": "text"}, content=pdf()).json()
    assert paper["article"]["kind"] == "pdf"
    assert server.http.post("/1.0/extractions", params={"url": url}, content=b"\0" * 99).status_code == 422
