import json
import shutil
from pathlib import Path

import pytest

from tests.support.articles import assert_served, park, publish
from tests.support.object_store import until_written
from tests.support.origin import Page
from tests.support.server import until

SAMPLES = Path(__file__).parents[2] / "stored/version_2"


def test_pages_outlast_more_retrievers_fewer_and_empty_disks(launch, origin, objects):
    pages = publish(origin, range(24))
    server = launch("cluster", retrievers=3, **objects.options)
    articles = [result["article"] for result in assert_served(server, pages, "miss")]
    until_written(server, objects, 24)
    visits = len(origin.seen)
    park(origin)

    for name, retrievers in [("", 4), ("", 2), ("empty", 2)]:
        server.kill()
        server = launch("cluster", name, retrievers=retrievers, **objects.options)
        assert [result["article"] for result in assert_served(server, pages, "retriever")] == articles
        assert len(origin.seen) == visits
        assert not server.metric("pagetext_object_store_faults_total")
    until(lambda: server.metric("pagetext_store_rows") == 24)
    assert server.metric("pagetext_store_bytes") > 24 * 500
    server.kill()

    server = launch("serve", "stale", fresh_seconds=1, **objects.options)
    assert_served(server, pages, "stale", "retriever")
    until(lambda: all(result["article"]["last_error"] for result in server.batch(list(pages))))
    assert len(origin.seen) >= visits + 24
    until_written(server, objects, 24)
    server.kill()

    assert_served(launch("serve", "after parking", **objects.options), pages, "retriever", "stale")


@pytest.mark.parametrize(("old_mode", "objects"), [("serve", "s3"), ("cluster", "folder")], indirect=["objects"])
def test_an_old_data_dir_is_copied_unasked(launch, origin, objects, old_mode):
    old = json.loads((SAMPLES / f"{old_mode}.json").read_bytes())
    origin.fallback = Page(status=410)
    options = objects.options | {"fetch_proxy": f"http://127.0.0.1:{origin.port}", "fetch_proxy_filters": True}
    server = launch(old_mode, started=False, retrievers=2, **options)
    shutil.copytree(SAMPLES / old_mode, server.data_dir)
    server.start()
    until_written(server, objects, len(old["articles"]))  # So no feed is among them, and no failure.
    server.kill()

    server = launch("serve", "empty", **options)
    for url, (content_type, body) in old["snapshots"].items():
        answer = server.http.get("/1.0/snapshots", params={"url": url})
        assert (answer.headers["Content-Type"], answer.content.decode("latin-1")) == (content_type, body)
    results = server.batch(list(old["articles"]), formats=["text"])
    for result, article in zip(results, old["articles"].values(), strict=True):
        assert (result["article"]["title"], result["article"]["text"]) == (article["title"], article["text"])
