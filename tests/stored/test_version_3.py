import json
import re
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.stored.expectations import FORMATS, assert_each_is_a_revision, assert_snapshots, revisions
from tests.support.callbacks import Receiver
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import code, until
from tests.support.stores import count
from tests.support.upgrades import fill_as_0_3, kill_during_first_start

SAMPLES = Path(__file__).with_name("version_3")
OBJECTS = json.loads((SAMPLES / "objects.json").read_bytes())
STARTS = pytest.mark.parametrize("killed", [False, True], ids=["whole start", "killed start"])


@STARTS
def test_an_old_data_dir_opens_whole_with_its_sites_gone(opening, mode, origin, killed):
    old = json.loads((SAMPLES / f"{mode}.json").read_bytes())
    server, silent = opening(mode, f"version_3/{mode}", fetch_seconds=120), threading.Event()
    receiver = Receiver(origin, old["callback"]["url"], Page(hold=threading.Event()))
    receiver.secret = old["callback"]["secret"]
    # A feed that is over a day old does not outlast a failure, so its site is silent instead.
    origin.routes |= {url: Page(hold=threading.Event()) for url in old["feeds"]}
    origin.routes[old["claim"]] = Page(story("waiting"), hold=silent)
    if killed:
        receiver.page = Page(status=204, hold=silent)
        kill_during_first_start(server, old["articles"])
    receiver.page = Page(status=204)
    silent.set()

    assert_whole(server.start(), old)
    for path in old["feeds"].values():
        until(lambda path=path: "boat target" in server.get_from("127.0.0.1", f"/{path}&wait=0.5").text)
    told = {url: event["type"] for url, event in receiver.told(2).items()}
    assert told == dict.fromkeys([old["due"], old["claim"]], "article.ready")
    assert not server.metric("pagetext_cache_faults_total")


def test_kills_while_old_rows_are_indexed_lose_none(opening):
    server, urls = opening("serve"), [f"http://h{n % 7}.example/{n}" for n in range(5000)]
    (folder := server.data_dir / "retriever-1").mkdir(parents=True)
    fill_as_0_3(folder, urls)

    def indexed():
        with suppress(sqlite3.OperationalError):
            return count(folder, "usage")
        return 0

    whole = 2 * len(urls)  # Each page, and its snapshot.
    for _ in range(2):
        before = indexed()
        server.spawn()
        until(lambda before=before: indexed() > before, 60, step=0.002)
        server.kill()
        assert indexed() < whole
    server.start()
    until(lambda: indexed() == whole)
    assert count(folder, "pages") == count(folder, "snapshots") == len(urls)
    assert all(len(revisions(server, url)) == 1 for url in urls[::100])


@STARTS
def test_old_marks_take_the_rows_of_a_retriever_that_was_away_and_spare_later_pages(opening, old_objects, killed):
    away = opening("serve", "version_3/away", "away", object_store=old_objects)
    if killed:
        kill_during_first_start(away, OBJECTS["articles"])
    assert_purged(away.start())
    assert_whole(away, OBJECTS)
    until(lambda: not away.metric("pagetext_object_store_waiting_rows"))
    away.kill()

    # This one would find whatever the other wrote back.
    new = opening("serve", name="new", object_store=old_objects).start()
    assert_purged(new)
    assert [listed["title"] for listed in revisions(new, OBJECTS["again"])] == ["Story anew"]


def test_an_old_object_store_opens_whole_with_the_revisions_of_a_data_dir(opening, old_objects):
    secret = (SAMPLES / "away/signing-secret").read_text().strip()
    empty = opening("cluster", name="empty", object_store=old_objects, signing_secret=secret).start()
    from_objects = assert_whole(empty, OBJECTS)
    assert_purged(empty)
    articles = json.loads((SAMPLES / "serve.json").read_bytes())["articles"]
    from_data_dir = assert_each_is_a_revision(opening("serve", "version_3/serve").start(), articles)
    assert from_data_dir.items() <= from_objects.items()


def test_old_marks_spare_a_purged_page_that_is_fetched_now(opening, old_objects, origin):
    first = opening("serve", name="first", object_store=old_objects).start()
    origin.routes |= dict.fromkeys(OBJECTS["purged"], Page(story("restored")))
    assert set(map(code, first.batch(OBJECTS["purged"]))) == {"ok"}
    until(lambda: not first.metric("pagetext_object_store_waiting_rows"))
    first.kill()
    origin.routes.clear()
    away = opening("serve", "version_3/away", "away", object_store=old_objects).start()
    for url in OBJECTS["purged"]:
        assert away.one(url)["article"]["title"] == "Story restored"
        assert [listed["title"] for listed in revisions(away, url)] == ["Story restored"]


def assert_whole(server, old):
    """Gives the revisions by URL. Tags may be chosen again."""
    assert_snapshots(server, old["snapshots"])
    found = assert_each_is_a_revision(server, old["articles"])
    unseen = set(old["pictures"])
    for path, (content_type, body) in old["pictures"].items():
        answer = server.get_from("127.0.0.1", path)
        assert (answer.headers["Content-Type"], answer.content.decode("latin-1")) == (content_type, body)
    for result in server.batch(list(old["articles"]), formats=FORMATS):
        expected = old["articles"][result["url"]] | {"revision": found[result["url"]]}
        assert {name: result["article"][name] for name in expected} | {"auto_tags": expected["auto_tags"]} == expected
    for result in server.batch(list(old["articles"]), pictures="stored"):
        for path in re.findall(r'src="[^"]*(/1\.0/pictures/[^"]+)', result["article"]["html"]):
            unseen.discard(path)
    assert not unseen
    return found


def assert_purged(server):
    for url in OBJECTS["purged"]:
        assert server.http.get("/1.0/snapshots", params={"url": url}).status_code == 404
        assert "Story" not in server.http.get("/1.0/revisions", params={"url": url}).text
        assert code(server.one(url)) == "not_found"
