import time

import pytest

from tests.support.articles import assert_served, long_story, publish, purge, revisions
from tests.support.object_store import pages_in, until_written
from tests.support.origin import redirect
from tests.support.server import code, until


def assert_gone(server, urls):
    assert {server.http.get("/1.0/snapshots", params={"url": url}).status_code for url in urls} == {404}
    assert [result["status"] for result in server.batch(urls)] == ["error"] * len(urls)


@pytest.mark.parametrize(("role", "objects"), [("cluster", "s3"), ("serve", "folder")], indirect=["objects"])
def test_neither_a_new_retriever_nor_one_that_was_away_serves_a_purged_page(launch, origin, objects, role):
    single, again = publish(origin, ["single", "again"])
    hosted = [*publish(origin, ["a"], "herald.localhost"), *publish(origin, ["b"], "www.herald.localhost")]
    links = [origin.add(f"/to/{n}", redirect(url), "short.localhost") for n, url in enumerate([single, hosted[1]])]
    kept = publish(origin, ["kept"]) | publish(origin, ["neighbour"], "heralds.localhost")
    gone = [single, *hosted, *links]
    away = launch("serve", "away", **objects.options)
    assert set(map(code, away.batch([*gone, again, *kept]))) == {"ok"}
    until_written(away, objects, 8)
    objects.take_down()
    assert purge(away, url=origin.url("/other")).status_code == 503
    gone += publish(origin, ["unwritten"], "herald.localhost")
    assert code(away.one(gone[-1])) == "ok"
    away.kill()
    objects.bring_back()

    # This one has never held the pages, so only the objects can tell it of the redirects.
    server = launch(role, "purging", retrievers=2, **objects.options)
    for what in ({"url": single}, {"url": again}, {"host": "herald.localhost"}):
        assert purge(server, **what).status_code == 200
    assert len(pages_in(objects)) == 2
    origin.routes.clear()
    kept[origin.add("/again", long_story("anew"), "www.gazette.localhost")] = long_story("anew")
    assert server.one(again)["cache"] == "miss"
    until_written(server, objects, 3)
    server.kill()

    origin.routes.clear()
    for returned in (away.start(), launch("serve", "new", **objects.options)):
        assert_gone(returned, gone)
        assert_served(returned, kept, "retriever")
        until_written(returned, objects, 3)


@pytest.mark.parametrize("objects", ["folder"], indirect=True)
def test_after_a_long_stop_no_page_is_served_until_the_marks_can_be_read(launch, origin, objects):
    purged, kept = pages = publish(origin, ["purged", "kept"])
    away = launch("serve", "away", **objects.options)
    assert_served(away, pages, "miss")
    until_written(away, objects, 2)
    away.stop()
    assert purge(launch("serve", "purging", **objects.options), url=purged).status_code == 200
    origin.routes.clear()
    objects.take_down()
    (away.data_dir / "retriever-1" / "last-running").write_text(str(int(time.time()) - 600))

    for _ in range(2):  # A run without the marks does not count as running.
        away.kill()
        assert list(map(code, away.start().batch([purged, kept]))) == ["unavailable"] * 2
        assert away.http.get("/1.0/snapshots", params={"url": purged}).status_code != 200
        assert away.http.get("/1.0/revisions", params={"url": purged}).status_code == 503
    objects.bring_back()
    until(lambda: code(away.one(kept)) == "ok")
    assert_gone(away, [purged])
    assert not revisions(away, purged)
