import json
import shutil
import threading
from pathlib import Path

import pytest

from tests.stored.expectations import assert_each_is_a_revision, assert_snapshots
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import code, key, until
from tests.support.upgrades import kill_during_first_start

SAMPLES = Path(__file__).with_name("version_2")


@pytest.mark.parametrize("killed", [False, True], ids=["whole start", "killed start"])
def test_an_old_data_dir_opens_whole_with_its_sites_gone(launch, mode, origin, killed):
    old = json.loads((SAMPLES / f"{mode}.json").read_bytes())
    server = launch(
        mode,
        started=False,
        retrievers=2,
        clients_file=SAMPLES / "clients.toml",
        vocabulary=SAMPLES / "vocabulary.toml",
        fetch_proxy=f"http://127.0.0.1:{origin.port}",
        fetch_proxy_filters=True,
        fetch_seconds=120,
        fresh_seconds=1,  # So the samples are stale at any date.
    )
    server.http.headers.update(key("admin-secret"))
    shutil.copytree(SAMPLES / mode, server.data_dir)
    # Sites are gone with a 410, but the feeds' are silent: a feed that is over a day old does not outlast a failure.
    origin.fallback, claimed_sites_answer = Page(status=410), threading.Event()
    origin.routes |= {url: Page(hold=threading.Event()) for url in old["feeds"]}
    origin.routes |= {url: Page(story(url), hold=claimed_sites_answer) for url in old["claims"]}
    if killed:
        kill_during_first_start(server, old["articles"])
    server.start()

    assert_snapshots(server, old["snapshots"])
    assert_each_is_a_revision(server, old["articles"])
    assert_articles(server, old["articles"])
    assert_signed_feeds(server, old["feeds"])
    # A newer extractor asks the site again after a failure, so only a purge shows that one is held.
    assert server.http.delete("/1.0/articles", params={"url": old["failure"]}).json() == {"purged": 1}

    # Nobody has asked for these pages, so only their claims can have started the jobs.
    until(lambda: set(old["claims"]) <= {job["url"] for job in server.jobs()}, 60)
    claimed_sites_answer.set()
    assert list(map(code, server.batch(old["claims"]))) == ["ok", "ok"]
    assert not server.metric("pagetext_cache_faults_total")


def assert_articles(server, articles):
    """Tags may be chosen again, but by the operator's vocabulary."""
    results = server.batch(list(articles), formats=["html", "text", "markdown"])
    for result, old in zip(results, articles.values(), strict=True):
        assert result["cache"] == "stale", result
        assert {name: result["article"][name] for name in old} | {"auto_tags": old["auto_tags"]} == old
    tags = {result["url"].rpartition("/")[2]: result["article"]["auto_tags"] for result in results}
    assert {"Sport", "football"} <= set(tags["match"])
    assert ("football" in tags["friendly"], "bees" in tags["bees"]) == (False, True)


def assert_signed_feeds(server, feeds):
    def is_whole(path):
        """Asked with no key. The wait is short, since it is spent on the silent site."""
        answer = server.get_from("127.0.0.1", f"/{path}&wait=0.5")
        assert answer.status_code == 200, answer.text
        return all(words in answer.text for words in ("Lock news", "id-0", "boat target", "id-1", "the beekeeper"))

    until(lambda: all(map(is_whole, feeds.values())))
