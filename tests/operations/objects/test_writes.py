import re

import pytest

from tests.support.articles import PARKED, assert_served, park, publish, tale, titles
from tests.support.object_store import until_written
from tests.support.server import code, until
from tests.support.stores import sql


def test_a_page_is_one_write_and_keeps_its_snapshot_whatever_is_written_later(launch, origin, objects):
    pages = publish(origin, ["private-letter", "private-diary", "private-will"])
    server = launch("serve", **objects.options)
    puts_at_start = server.metric("pagetext_object_store_calls_total", call="put")
    assert code(server.one(origin.url("/missing"))) != "ok"
    assert_served(server, pages, "miss")
    until_written(server, objects, 3)
    assert server.metric("pagetext_object_store_calls_total", call="put") == puts_at_start + 3
    assert all(re.fullmatch(r"pages/localhost/gazette/www/[0-9a-f]+\.copies/[^/]+", name) for name in objects.names())
    first_objects = {name: objects.read(name) for name in objects.names()}
    server.kill()

    sql(server.data_dir / "retriever-1", "DELETE FROM snapshots")
    park(origin)
    server = launch("serve", fresh_seconds=1, **objects.options)
    until(lambda: all(result["article"]["last_error"] for result in server.batch(list(pages))))
    assert_served(server, pages, "stale", "retriever")
    pages[refreshed := next(iter(pages))] = PARKED
    assert server.one(refreshed, refresh=True)["article"]["title"] == "Moorings to let"
    until_written(server, objects, 3)
    server.kill()

    assert first_objects.items() < {name: objects.read(name) for name in objects.names()}.items()
    assert_served(empty := launch("serve", "empty", **objects.options), pages, "retriever", "stale")
    assert titles(empty, refreshed) == ["Moorings to let", "Story private-letter"]


@pytest.mark.parametrize("objects", ["folder"], indirect=True)
def test_a_new_extractor_reads_a_visits_own_snapshot_from_the_object_store_and_no_other(
    launch, origin, objects, tmp_path
):
    def text(server, url):
        return server.one(url, formats=["text"])["article"]["text"]

    def report(mark, day):
        return tale(mark, more=f"<p>The lock will open on {day}, as the keeper told the crews this morning.</p>")

    plain, corrected = (
        origin.add(f"/{mark}", report(mark, "Monday"), "a.localhost") for mark in ("plain", "corrected")
    )
    server = launch("serve", **objects.options)
    assert all("keeper" in text(server, url) for url in (plain, corrected))
    until_written(server, objects, 2)
    objects.take_down()
    origin.add("/corrected", report("corrected", "Friday"))
    assert code(server.one(corrected, refresh=True)) == "ok"
    server.stop()
    sql(server.data_dir / "retriever-1", "DELETE FROM snapshots")
    objects.bring_back()
    origin.routes.clear()

    (rules := tmp_path / "rules").mkdir()
    (rules / "a.localhost.txt").write_text("replace_string(keeper): warden")
    for name in ("", "empty"):
        server = launch("serve", name, site_rules=rules, **objects.options)
        until_written(server, objects, 2)
        until(lambda server=server: text(server, corrected) and "warden" in text(server, plain))
        until(lambda server=server: not server.jobs())
        assert "Friday" in text(server, corrected)
        assert server.http.get("/1.0/snapshots", params={"url": corrected}).status_code == 404
        server.kill()
    assert origin.hits("/plain") == 1
