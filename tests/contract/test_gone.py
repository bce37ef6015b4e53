"""A story's address that now leads to a list of other stories."""

import pytest

from tests.support.origin import redirect
from tests.support.pages import front_page, story
from tests.support.server import code, until

pytestmark = pytest.mark.only_in("serve")


@pytest.mark.parametrize("is_stored", [False, True])
def test_the_story_is_not_found_and_the_list_keeps_its_own_address(server, origin, is_stored):
    news = origin.add("/news/", front_page())
    if is_stored:
        assert server.one(news)["status"] == "ok"
    assert code(server.one(origin.add("/2015/new-gates", redirect(news, 301)))) == "not_found"
    for url in news, origin.add("/x7Kq2", redirect(news, 301)):
        assert server.one(url)["article"]["url"] == news


def test_a_stored_story_keeps_its_copy(server, origin):
    url = origin.add("/2015/new-gates", story("kept"))
    assert server.one(url)["status"] == "ok"
    origin.add("/2015/new-gates", redirect(origin.add("/news/", front_page()), 301))
    server.one(url, refresh=True)
    kept = server.one(url)["article"]
    assert (kept["title"], kept["last_error"]["code"]) == ("Story kept", "not_found")


def test_a_snapshot_remembers_the_way_to_the_list(launch, origin, tmp_path):
    """The first rule hides the links, so that the list is stored as the story."""
    news = origin.add("/news/", front_page())
    url = origin.add("/2015/new-gates", redirect(news, 301))
    (rules := tmp_path / "rules").mkdir()
    (rules / "global.txt").write_text("replace_string(<a href): <i title\n")
    server = launch("serve", site_rules=rules)
    before = server.one(url)["article"]["title"]
    server.stop()
    (rules / "global.txt").write_text("title: 'Ruled'\n")
    server = launch("serve", site_rules=rules)
    until(lambda: server.one(news)["article"]["title"] == "Ruled")
    until(lambda: server.one(url)["cache"] != "stale")
    assert server.one(url)["article"]["title"] == before
