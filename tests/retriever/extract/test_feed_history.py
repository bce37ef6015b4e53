import json
import re
from itertools import product
from xml.dom import minidom

import feedparser
import orjson
import pytest

from pagetext_common.errors import Code, Failure
from pagetext_common.feed import Feed
from pagetext_frontend.feeds.holding import expired, held_back, links_to_fill
from pagetext_frontend.feeds.writing import write
from pagetext_frontend.model.outcomes import Pending
from pagetext_retriever.extract.feeds import read_feed
from pagetext_retriever.model.document import Document
from tests.support.feeds import atom, json_feed, rdf, rss

SITE, DAY = "https://lock.example", 86400
DIALECTS = {
    "rss": rss,
    "rdf": rdf,
    "atom": atom,
    "prefixed": lambda links: atom(links, "a"),
    "atom03": lambda links: atom(links).replace("http://www.w3.org/2005/Atom", "http://purl.org/atom/ns#"),
    "json": json_feed,
}


def listing(names, dialect=rss):
    """Each entry's id is its link's last part."""
    names = list(names)
    return re.sub(r"id-(\d+)", lambda n: f"id-{names[int(n[1])]}", dialect([f"{SITE}/{name}" for name in names]))


def read(source, previous=None, now=0):
    feed = read_feed(Document(f"{SITE}/feed", "text/xml", source.encode()), previous, now)
    return Feed.from_json(orjson.dumps(feed))


def shown(feed):
    """The id, link and content of each entry, with an article in each."""
    written = write(feed, dict.fromkeys(links_to_fill(feed, 100, False, 0), "<p>Whole.</p>"), {}, ())
    if feed.dialect == "json":
        return [(item["id"], item["url"], item["content_html"]) for item in json.loads(written)["items"]]
    minidom.parseString(written)
    return [(each.id, each.get("link", each.id), each.content[0].value) for each in feedparser.parse(written).entries]


@pytest.mark.parametrize(("first", "second"), list(product(DIALECTS, repeat=2)))
@pytest.mark.parametrize("later", ["", "cb"])
def test_an_entry_that_left_stays_once_under_its_id_in_any_dialect(first, second, later):
    old = read(listing("ba", DIALECTS[first]))
    new = read(source := listing(later, DIALECTS[second]), old, 1)
    assert [link[-1] for _, link, _ in shown(new)] == list("cba" if later else "ba")
    assert shown(new)[-1] == shown(old)[-1]
    assert shown(read(source, new, 2)) == shown(new)


def test_a_retained_entry_keeps_its_namespaces():
    def with_note(name, namespace):
        return listing(name).replace("<rss", f'<rss xmlns:x="{namespace}"').replace("</item>", "<x:note/></item>")

    feed = read(listing("c"), read(with_note("b", "urn:b"), read(with_note("a", "urn:a"))))
    notes = minidom.parseString(write(feed, {}, {}, ())).getElementsByTagName("x:note")
    assert [note.namespaceURI for note in notes] == ["urn:b", "urn:a"]


@pytest.mark.parametrize(
    ("old", "new", "count"),
    [
        ("<guid>1</guid><link>/a</link>", "<guid>1</guid><link>/b</link>", 1),
        ("<guid>1</guid><link>/a</link>", "<guid>2</guid><link>/a</link>", 2),
        ("<link>/a</link>", "<guid>1</guid><link>/a</link>", 1),
        ("<title>A</title><link>/a</link>", "<title>B</title><link>/a</link>", 1),
        ("<description>A</description>", "<description>A</description>", 1),
        ("<description>A</description>", "<description>B</description>", 2),
    ],
)
def test_identity_is_the_id_else_the_link_else_the_content(old, new, count):
    assert len(read(rss([], f"<item>{new}</item>"), read(rss([], f"<item>{old}</item>"))).entries) == count


def test_an_entry_is_retained_until_two_days_after_it_was_first_seen():
    feed = read(listing("b"), read(listing("a")), DAY)
    assert [expired(feed, now) for now in (2 * DAY - 1, 2 * DAY)] == [set(), {1}]
    assert [len(read(listing("b"), feed, now).entries) for now in (2 * DAY - 1, 2 * DAY)] == [2, 1]


def test_an_entry_is_held_for_ten_minutes_while_its_page_may_yet_come():
    feed = read(listing("abc"), read(listing("a"), now=1000), now=1300)
    outcomes = {0: Pending(), 1: Failure(Code.HTTP_ERROR, "", 429), 2: Failure(Code.NOT_FOUND, "")}
    assert [held_back(feed, outcomes, now) for now in (1599, 1601, 1901)] == [{0, 1}, {1}, set()]


@pytest.mark.parametrize("size", [10, 65, 100, 130])
def test_a_held_entry_goes_out_before_it_is_dropped_however_busy_the_feed(size):
    feed, delivered = None, set()
    for poll in range(14):
        feed = read(listing(range(poll * size, (poll + 1) * size)), feed, poll)
        held = held_back(feed, dict.fromkeys(links_to_fill(feed, 100, False, poll), Pending()), poll)
        delivered |= {entry.link for place, entry in enumerate(feed.entries) if place not in held}
        assert len(feed.entries) <= size + 100
    assert len(delivered | {entry.link for entry in read(rss([]), feed, DAY).entries}) == 14 * size


def test_max_does_not_take_the_article_from_an_entry_that_newer_ones_displaced():
    feed = read(listing("dcb"), read(listing("baz")), 1)
    assert [link[-1] for link in links_to_fill(feed, 2, False, 1).values()] == list("dcba")
