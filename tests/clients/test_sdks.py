"""The same behaviour is asked of both SDKs, as they are packaged today and as every release had them."""

import ast
import io
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest

from pagetext_frontend.model import schemas
from tests.support.books import Book
from tests.support.illustrated import publish_illustrated
from tests.support.mail import mail
from tests.support.origin import Page, free_port
from tests.support.pages import page, story
from tests.support.server import until

SOURCES = Path(__file__).parents[2] / "clients"
pytestmark = pytest.mark.xdist_group("sdks")
EPUB = {"Content-Type": "application/epub+zip"}


def test_more_urls_than_a_batch_or_the_queue_holds_come_back_in_order(sdk, reader, origin):
    def refusals():
        return reader.metric("pagetext_results_total", code="unavailable")

    hold, before, plain = threading.Event(), refusals(), {"Content-Type": "text/plain"}
    urls = [
        origin.add(f"/{n}", Page(f"Text {n}\u2028ends.", headers=plain, hold=hold), f"h{n}.localhost")
        for n in range(130)
    ]
    with ThreadPoolExecutor() as client:
        asked = client.submit(list, sdk([*urls, "no url", urls[0]], formats=["text"]))
        until(lambda: refusals() > before)
        hold.set()
    results = asked.result()
    assert [result["index"] for result in results] == list(range(132))
    assert [result["article"]["text"].split()[1] for result in results[:130]] == list(map(str, range(130)))
    assert (results[130]["error"]["code"], results[131]["url"], len(origin.seen)) == ("invalid_url", urls[0], 130)


def test_a_stream_does_not_wait_for_its_slowest_page(sdk, origin):
    hold = threading.Event()
    stream = sdk([origin.add("/slow", Page(story("slow"), hold=hold)), origin.add("/a", page("A\u2028b"))], "stream")
    assert next(stream)["index"] == 1
    hold.set()
    assert [result["article"]["title"] for result in stream] == ["Story slow"]


def test_what_is_not_done_within_the_wait_is_pending(sdk, origin):
    urls = [origin.add("/slow", Page(story("slow"), hold=threading.Event()))]
    assert [result["status"] for result in sdk(urls, wait=0.2)] == ["pending"]


def test_a_rate_limit_is_waited_out(sdk, request):
    slow = f"slow-{request.node.callspec.params['sdk']}"
    assert [result["status"] for result in sdk(["x"] * 101, key=slow)] == ["error"] * 101


def test_a_refusal_is_raised(sdk):
    assert list(sdk(["x"], key="wrong")) == [{"raised": "unauthorized", "status": 401}]
    assert list(sdk(["x"] * 101, key="once-secret", wait=30))[-1] == {"raised": "rate_limited", "status": 429}
    assert list(sdk(["x"], url=f"http://127.0.0.1:{free_port()}")) == [{"raised": "no_answer", "status": None}]


def test_kinds_and_fields_of_a_later_release_are_passed_on_or_passed_over(sdk, reader, origin, request):
    url = origin.add("/mail", Page(mail()))
    [result] = sdk([url])
    assert (result["article"]["kind"], result["article"]["authors"]) == ("email", ["Ada Quill"])

    answer, later = reader.one(url), {"ocr": True, "archived_at": "2019-05-04T03:02:01Z"}
    kinds = enumerate(("docx", "epub"))
    results = [answer | {"index": n, "article": answer["article"] | later | {"kind": kind}} for n, kind in kinds]
    lines = "".join(f"{json.dumps(result)}\n" for result in results)
    origin.add("/1.0/articles", Page(lines, headers={"Content-Type": "application/x-ndjson"}))
    articles = [result["article"] for result in sdk([url, f"{url}2"], url=origin.url(""))]
    assert [article["kind"] for article in articles] == ["docx", "epub"]
    # A released Python SDK keeps only the fields that it knows.
    is_kept = not request.node.callspec.params["sdk"].startswith(("python-0.1", "python-0.2"))
    assert {name: articles[0][name] for name in later if name in articles[0]} == (later if is_kept else {})


def test_a_document_in_hand_is_extracted(sdk_since_0_2):
    sdk = sdk_since_0_2
    [result] = sdk(["https://a.example/", page("Écluse")], "extraction", formats=["text"])
    assert (result["article"]["title"], result["article"]["text"][:8]) == ("Écluse", "The lock")
    assert [result["error"]["code"] for result in sdk(["https://a.example/", "<p>"], "extraction")] == ["no_content"]
    assert list(sdk(["x", "x"], "extraction", key="wrong")) == [{"raised": "unauthorized", "status": 401}]


def test_an_operator_reads_a_snapshot(sdk_since_0_2, origin):
    sdk = sdk_since_0_2
    url, operator = origin.add("/a", story("é")), "operator's secret"
    assert list(sdk([url], "snapshot", operator)) == [None]
    assert [result["status"] for result in sdk([url])] == ["ok"]
    assert list(sdk([url], "snapshot", operator)) == [["text/html;charset=utf-8", story("é")]]
    assert list(sdk([url], "snapshot")) == [{"raised": "forbidden", "status": 403}]


def test_pictures_are_stored_only_on_request(sdk_since_0_3, reader, origin):
    url = publish_illustrated(origin)
    [stored] = sdk_since_0_3([url], pictures="stored")
    assert stored["article"]["html"].count(f'src="{reader.url}/1.0/pictures/') == 3
    origin.add("/1.0/articles", Page(status=400))
    for options in ({}, {"pictures": "original"}):
        list(sdk_since_0_3([url], url=origin.url(""), **options))
        *_, asked = (seen for seen in origin.seen if seen.path == "/1.0/articles")  # Pictures are still being fetched.
        assert json.loads(asked.body).keys() <= {"urls", "formats", "refresh", "wait"}


def test_pictures_can_be_left_out_or_stored_for_a_document(sdk_today, reader, origin):
    url = publish_illustrated(origin)
    [bare], [book] = sdk_today([url], pictures="none"), sdk_today([url], "book", pictures="none")
    assert ("<img" in bare["article"]["html"], "View 1" in bare["article"]["html"]) == (False, True)
    assert (Book(bytes.fromhex(book)).pictures, len(origin.seen)) == ([], 1)
    for pictures, count in (("stored", 3), ("none", 0)):
        [result] = sdk_today([url, httpx.get(url).text], "extraction", pictures=pictures)
        html = result["article"]["html"]
        assert (html.count("<img"), html.count(f'src="{reader.url}/1.0/pictures/')) == (count, count)


def test_a_book_is_followed_until_it_is_ready(sdk_since_0_3, origin):
    hold, gone = threading.Event(), origin.url("/gone")
    urls = [publish_illustrated(origin), origin.add("/slow", Page(story("slow"), hold=hold)), gone]
    assert list(sdk_since_0_3(urls, "book", wait=0)) == [{"raised": "pending", "status": 202}]
    hold.set()
    [book] = sdk_since_0_3(urls, "book", title="Écluses")
    with ZipFile(io.BytesIO(bytes.fromhex(book))) as archive:
        everything = b"".join(map(archive.read, archive.namelist()))
        assert sum("/pictures/" in name for name in archive.namelist()) == 3
    assert all(words.encode() in everything for words in ("Écluses", "boat slow", gone))
    assert list(sdk_since_0_3([gone], "book")) == [{"raised": "no_articles", "status": 422}]
    origin.add("/1.0/books", lambda _: Page("{}", 202) if origin.hits("/1.0/books") == 1 else Page(b"PK", headers=EPUB))
    assert list(sdk_since_0_3(urls, "book", url=origin.url(""))) == [b"PK".hex()]


def test_an_edited_pages_revisions_are_listed_and_the_earlier_one_is_read(sdk_today, origin):
    url = origin.add("/a?b=c&d=e", story("old"))
    [old] = sdk_today([url], formats=["text"])
    origin.add("/a?b=c&d=e", story("new"))
    [new] = sdk_today([url], formats=[], refresh=True)
    [listed] = sdk_today([url], "revisions")
    assert listed == [
        {name: result["article"][name] for name in ("revision", "fetched_at", "title", "word_count")}
        | {"current": result is new}
        for result in (new, old)
    ]
    [earlier] = sdk_today([url, old["article"]["revision"]], "revision", formats=["text"])
    assert (earlier["article"]["text"], earlier["article"].get("html")) == (old["article"]["text"], None)
    assert len(origin.seen) == 2


def test_a_revision_can_point_at_stored_pictures(sdk_today, reader, origin):
    [result] = sdk_today([url := publish_illustrated(origin)])
    [stored] = sdk_today([url, result["article"]["revision"]], "revision", pictures="stored")
    assert stored["article"]["html"].count(f'src="{reader.url}/1.0/pictures/') == 3


def test_a_page_that_is_not_stored_has_no_revisions_and_is_not_fetched(sdk_today, origin):
    url, refused = origin.add("/a", story("a")), [{"raised": "unauthorized", "status": 401}]
    assert list(sdk_today([url], "revisions")) == [[]]
    assert [result["error"]["code"] for result in sdk_today([url, "0" * 16], "revision")] == ["not_found"]
    assert list(sdk_today([url], "revisions", key="wrong")) == refused
    assert list(sdk_today([url, "0" * 16], "revision", key="wrong")) == refused
    assert not origin.seen


@pytest.mark.parametrize("name", ["Article", "Failure", "Revision"])
def test_both_have_the_fields_of_the_schema(name):
    python = ast.parse((SOURCES / "python/pagetext_client/_results.py").read_text())
    [declared] = [node for node in python.body if getattr(node, "name", "") == name]
    typescript = (
        (SOURCES / "typescript/src/results.ts").read_text().partition(f"interface {name} {{")[2].partition("}")[0]
    )
    expected = set(getattr(schemas, name).__annotations__)
    assert {line.target.id for line in declared.body if isinstance(line, ast.AnnAssign)} == expected
    assert set(re.findall(r"(\w+)\??:", typescript)) == expected
