import re

import pytest

from tests.support.articles import PARKED, assert_served, park, publish
from tests.support.object_store import until_written
from tests.support.server import code, until
from tests.support.stores import sql

pytestmark = pytest.mark.xdist_group("objects")


def test_a_page_is_one_write_and_keeps_its_snapshot_until_a_refresh_replaces_both(launch, origin, objects):
    pages = publish(origin, ["private-letter", "private-diary", "private-will"])
    server = launch("serve", **objects.options)
    puts_at_start = server.metric("pagetext_object_store_calls_total", call="put")
    assert code(server.one(origin.url("/missing"))) != "ok"
    assert_served(server, pages, "miss")
    until_written(server, objects, 3)
    assert server.metric("pagetext_object_store_calls_total", call="put") == puts_at_start + 3
    assert all(re.fullmatch(r"pages/localhost/gazette/www/[0-9a-f]+\.page", name) for name in objects.names())
    server.kill()

    sql(server.data_dir / "retriever-1", "DELETE FROM snapshots")
    park(origin)
    server = launch("serve", fresh_seconds=1, **objects.options)
    until(lambda: all(result["article"]["last_error"] for result in server.batch(list(pages))))
    assert_served(server, pages, "stale", "retriever")
    pages[refreshed := next(iter(pages))] = PARKED
    objects_before = set(map(objects.read, objects.names()))
    assert server.one(refreshed, refresh=True)["article"]["title"] == "Moorings to let"
    until(lambda: set(map(objects.read, objects.names())) != objects_before)
    until_written(server, objects, 3)
    server.kill()

    assert_served(launch("serve", "empty", **objects.options), pages, "retriever", "stale")
