import gzip
import io
import sys

import pytest

from pagetext.commands.lists import reading
from pagetext.commands.lists.reading import read_list
from pagetext_common.errors import SetupError
from tests.support.exports import EXPORTS, WITH_NO_TAGS_OR_DATES, WITH_TEXTS, Row

ROWS = [
    Row(
        "https://a.example/0,1518,123,00.html", 'Locks, "weirs" & <b>', ("long reads", "it's", "水"), html="<p>Kept</p>"
    ),
    Row("https://a.example/b?x=1&copy=2&section=a,Two", saved="2001-02-03T04:05:06Z"),
    *(Row(f"https://a.example/{n % 400}", f"Story {n}", ("canals",)) for n in range(498)),
]


@pytest.mark.parametrize("product", EXPORTS)
def test_an_export_is_known_by_its_content_and_gives_every_link_in_order(product, tmp_path, read):
    links = read(EXPORTS[product](tmp_path, ROWS).read_bytes())
    assert [(link.url, link.title, link.refusal) for link in links] == [(row.url, row.title, "") for row in ROWS]
    expected = [((), None) if product in WITH_NO_TAGS_OR_DATES else (row.tags, row.saved) for row in ROWS]
    assert [(link.tags, link.saved) for link in links] == expected
    assert ("<p>Kept</p>" in links[0].kept_html(), links[1].kept_html()) == (product in WITH_TEXTS, "")


@pytest.mark.parametrize("product", EXPORTS)
def test_what_is_no_web_link_keeps_its_place_with_a_refusal(product, tmp_path):
    others = [
        "javascript:open('https://a.example/?u=' + location, 'a')",
        "place:sort=8&maxResults=10",
        "mailto:reader-forwarded-email/abc",
        "file:///home/a/My paper.pdf",
        "private://read/01k2",
        "https://omnivore.app/no_url?q=1",
        "/etc/hostname",
        "saved.html",
        "",
    ]
    links = read_list(str(EXPORTS[product](tmp_path, [*(Row(url, "A title") for url in others), ROWS[0]])))
    assert [link.url for link in links] == [*others, ROWS[0].url]
    assert [link.refusal.endswith("holds no web link") for link in links] == [True] * len(others) + [False]


@pytest.mark.parametrize("product", EXPORTS)
@pytest.mark.parametrize("after", [" my note", "\nnote", ",https://b.example/"])
def test_a_link_with_a_note_stops_the_list(product, after, tmp_path):
    with pytest.raises(SetupError, match=r"(line|entry) \d+ has more than a URL"):
        read_list(str(EXPORTS[product](tmp_path, [ROWS[0], Row("https://a.example/b" + after)])))


def test_standard_input_may_be_a_zip(tmp_path, monkeypatch):
    content = EXPORTS["omnivore"](tmp_path, ROWS[:1]).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert ["Kept" in link.kept_html() for link in read_list("-")] == [True]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"https://a.example/"), "neither a zip nor text"),
        (b"%PDF-1.4\n/URI (https://a.example/)", "neither a zip nor text"),
        ("https://a.example/".encode("utf-16"), "UTF-8"),
        (b"https://a.example/\nhttps://a.example/\xe9", "line 2 is not UTF-8"),
        ('<!doctype html><p><a href="https://a.example/">A page</a>', "not a bookmarks file"),
        ('<?xml version="1.0"?><opml/>', "not a bookmarks file"),
        ('[{"url": "https://a.example/"},\n{"url": "ht', "not valid JSON: .* line 2"),
        ('[{"a":' * 100_000, "not valid JSON"),
        ('{"children": []}', "not a list of entries"),
        ('[{"name": "a"}]', 'entry 1 has no "url"'),
    ],
    ids=range(10),
)
def test_a_file_that_is_no_list_is_told_by_its_cause(read, content, cause):
    with pytest.raises(SetupError, match=f"^list.*{cause}"):
        read(content)


def test_a_missing_file_and_each_limit_are_named(read, tmp_path, monkeypatch):
    with pytest.raises(SetupError, match="gone cannot be read: No such file"):
        read_list("gone")
    with (tmp_path / "large").open("wb") as file:
        file.truncate(reading.MOST_BYTES + 1)
    with pytest.raises(SetupError, match="large is over 1 GiB"):
        read_list("large")
    monkeypatch.setattr(reading, "MOST_LINKS", 2)
    assert len(read("a.example\n" * 2)) == 2
    with pytest.raises(SetupError, match="over 2 links"):
        read("a.example\n" * 3)
