import sqlite3
import threading
from contextlib import closing
from functools import partial

from tests.support.feeds import rss, served
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import CLIENTS, code, key, until

# Every Python process of the server loads this, and so do its extractors.
CRASH_ON_SNAPSHOTS = """
import w3lib.encoding
def decode(label, body, real=w3lib.encoding.html_to_unicode, **options):
    if b"Story old" in body:
        raise KeyError
    return real(label, body, **options)
w3lib.encoding.html_to_unicode = decode
"""


def test_an_extractor_that_crashes_on_a_snapshot_is_run_once_and_the_page_is_visited(launch, mode, origin, tmp_path):
    (rules := tmp_path / "rules").mkdir()
    server, url = launch(mode, site_rules=rules), origin.add("/a", story("old"), "ruled.localhost")
    server.one(url)
    server.stop()
    (rules / "ruled.localhost.txt").write_text("strip: //aside")
    (rules / "sitecustomize.py").write_text(CRASH_ON_SNAPSHOTS)
    server.env["PYTHONPATH"] = str(rules)
    origin.add("/a", story("new"))
    server.start()
    until(lambda: server.one(url)["cache"] != "stale")
    assert {server.one(url)["article"]["title"] for _ in range(5)} == {"Story old"}
    assert server.metric("pagetext_extract_seconds_count") == len(server.logged("a page met a fault in pagetext")) == 1
    server.stop()
    server.env["PAGETEXT_FRESH_SECONDS"] = "1"
    server.start()
    until(lambda: server.one(url)["article"]["title"] == "Story new")


def test_a_store_that_cannot_be_read_answers_from_the_site_and_replaces_nothing(launch, mode, origin):
    server, urls = launch(mode), [origin.add(f"/{name}", story(name)) for name in "ab"]
    server.batch(urls)
    server.stop()
    origin.routes = {"/a": Page(story("other"))}
    server.start()
    with closing(sqlite3.connect(server.data_dir / "retriever-1" / "store.sqlite", timeout=30)) as database:
        database.execute("ALTER TABLE pages RENAME COLUMN value TO hidden")
        a, b = server.batch(urls)
        assert (a["article"]["title"], code(b)) == ("Story other", "unavailable")
        database.execute("ALTER TABLE pages RENAME COLUMN hidden TO value")
    assert [result["article"]["title"] for result in server.batch(urls)] == ["Story other", "Story b"]
    listed = server.http.get("/1.0/revisions", params={"url": urls[0]}).json()["revisions"]
    assert [each["title"] for each in listed] == ["Story other", "Story a"]


def test_one_client_with_many_feeds_leaves_half_the_queue_to_the_others(launch, mode, origin):
    server, hold = launch(mode, clients_file=CLIENTS, queue_size=40), threading.Event()

    def is_read_or_refused(asked):
        answer = server.http.get("/1.0/feeds", params=asked, headers=key("secret"))
        return answer.status_code == 200 or code(answer.json()) == "unavailable"

    for feed in range(6):
        links = [origin.add(f"/{feed}/{n}", Page(story(n), hold=hold), f"h{feed}-{n}.localhost") for n in range(10)]
        asked = {"url": origin.add(f"/feed{feed}", served(rss(links))), "wait": 0.5}
        until(partial(is_read_or_refused, asked))
    server.http.headers.update(key("operator's secret"))
    assert len(server.jobs()) == 20
    assert code(server.one(origin.add("/mine", story("mine")))) == "ok"
