import json
from pathlib import Path

import pytest

from tests.stored.expectations import FORMATS, assert_each_is_a_revision, assert_revision_is, revisions
from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.releases import check_out, running_from
from tests.support.server import until

HERE = Path(__file__).parent


def first_article(file):
    answers = json.loads((HERE / file).read_bytes())
    return next(iter(answers.get("articles", answers).items()))


def edit(server, origin, url, old, day):
    """Gives the article, once the server has read it and written it to any object store."""
    origin.routes[url] = Page(
        page(old["title"], paragraphs([*old["text"].split("\n\n"), f"On {day}: {PARAGRAPHS[0]}"]))
    )
    article = server.one(url, refresh=True, formats=FORMATS)["article"]
    assert f"On {day}" in article["text"]
    until(lambda: not server.metric("pagetext_object_store_waiting_rows"))
    return article


def assert_history(server, url, newest_first):
    listed = revisions(server, url)
    assert [each["current"] for each in listed] == [True] + [False] * (len(newest_first) - 1)
    for each, article in zip(listed, newest_first, strict=True):
        assert_revision_is(server, url, each["revision"], article)


@pytest.mark.parametrize(
    ("sample", "answers"),
    [
        ("version_1", "version_1/articles.json"),
        ("version_2/serve", "version_2/serve.json"),
        ("version_3/serve", "version_3/serve.json"),
    ],
)
def test_an_old_row_stays_a_revision_when_its_page_changes(opening, origin, sample, answers):
    server, (url, old) = opening("serve", sample).start(), first_article(answers)
    new = edit(server, origin, url, old, "Monday")
    server.kill()
    assert_history(server.start(), url, [new, old])


def test_a_running_server_of_0_3_cannot_overwrite_revisions(opening, origin, old_objects, tmp_path):
    url, old = first_article("version_3/objects.json")
    (checkout := tmp_path / "release").mkdir()
    release = running_from(check_out("0.3.0", checkout))
    older = opening("serve", name="older", object_store=old_objects, **release).start()
    newer = opening("serve", name="newer", object_store=old_objects).start()
    assert_each_is_a_revision(newer, {url: old})
    new = edit(newer, origin, url, old, "Monday")
    newer.kill()

    before = {path: path.read_bytes() for path in old_objects.glob("pages/**/*.page")}
    origin.routes[url] = Page(story("casino"))
    assert older.one(url, refresh=True)["article"]["title"] == "Story casino"
    until(lambda: any(path.read_bytes() != content for path, content in before.items()))

    empty = opening("serve", name="empty", object_store=old_objects).start()
    kept = [each["revision"] for each in revisions(empty, url) if each["title"] == old["title"]]
    for revision, article in zip(kept, [new, old], strict=True):
        assert_revision_is(empty, url, revision, article)
