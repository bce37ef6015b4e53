import json

import pytest

from tests.support.exports import WALLABAG_NOTICE

A = "https://a.example/one"


def test_wallabag_gives_authors_and_dates_and_no_broken_character(read):
    entry = {"url": A, "title": "Cut\0\x1b\n\ud83d", "published_by": ["A. Keeper", ""], "tags": [{"label": "a, b"}]}
    one, two = read(json.dumps([{**entry, "published_at": at} for at in ("2020-01-01T01:00:00+0200", "-0001-11-30")]))
    assert (one.title, one.authors, one.tags) == ("Cut ?", ("A. Keeper",), ("a, b",))
    assert (one.published, two.published) == ("2019-12-31T23:00:00Z", None)


@pytest.mark.parametrize(
    "content", [None, "", "<div> <p>&nbsp;</p></div>", WALLABAG_NOTICE, f"<p>{WALLABAG_NOTICE}</p>"]
)
def test_an_empty_body_or_a_notice_is_no_text(read, content):
    assert read(json.dumps([{"url": A, "is_archived": 0, "content": content}]))[0].kept_html() == ""


@pytest.mark.parametrize("content", ['<img src="https://a.example/comic.png">', f"<p>It says: {WALLABAG_NOTICE}</p>"])
def test_a_picture_alone_or_an_article_that_quotes_the_notice_is_a_text(read, content):
    assert read(json.dumps([{"url": A, "is_archived": 0, "content": content}]))[0].kept_html() == content


def test_omnivores_metadata_alone_gives_links_with_no_text(read):
    (link,) = read(json.dumps([{"url": A, "slug": "one", "labels": ["x"], "author": "A. Keeper"}]))
    assert (link.url, link.tags, link.authors, link.kept_html()) == (A, ("x",), ("A. Keeper",), "")
