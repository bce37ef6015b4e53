import json
from xml.dom import minidom

import feedparser
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagetext_common.errors import PageError
from pagetext_frontend.feeds.writing import write
from pagetext_retriever.extract.feeds import read_feed
from pagetext_retriever.model.document import Document, Redirect
from tests.support.feeds import atom, json_feed, rdf, rss

SITE = "https://lock.example"
LINKS = [f"{SITE}/a", f"{SITE}/b"]


def read(source, content_type="text/xml"):
    body = source.encode() if isinstance(source, str) else source
    return read_feed(Document(f"{SITE}/news/feed", content_type, body), None, 0)


def filled(source, html="<p>Whole.</p>", held=(), tags=None):
    feed = read(source)
    written = write(feed, dict.fromkeys(feed.newest, html), tags or {}, held)
    if feed.dialect == "json":
        return json.loads(written)
    minidom.parseString(written)
    return feedparser.parse(written)


@pytest.mark.parametrize(
    "source", [rss(LINKS), rdf(LINKS), atom(LINKS), atom(LINKS, "a")], ids=["rss", "rdf", "atom", "a:"]
)
def test_each_dialect_gets_its_content_and_categories_and_keeps_its_summary(source):
    before, after = feedparser.parse(source), filled(source, tags={1: ["r&d"]})
    assert [entry.id for entry in after.entries] == [entry.id for entry in before.entries]
    assert [([each.value for each in entry.content], entry.summary) for entry in after.entries] == [
        (["<p>Whole.</p>"], "A teaser.")
    ] * 2
    assert [tag.term for tag in after.entries[1].tags] == ["r&d"]
    assert [entry.id for entry in filled(source, held={0}).entries] == [before.entries[1].id]


def test_a_json_feed_keeps_its_extensions_and_loses_its_own_address():
    after = filled("\ufeff\r\n" + json_feed(LINKS), held={0}, tags={1: ["boats"]})
    added = {"content_html": "<p>Whole.</p>", "tags": ["boats"]}
    assert after["items"] == [json.loads(json_feed(LINKS))["items"][1] | added]
    assert "feed_url" not in after


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Bread & butter", "Bread & butter"),
        ("Caf&eacute;&nbsp;&mdash; &#233;", "Café\xa0— é"),
        ("1 < 2 ]]> 0", "1 < 2 ]]> 0"),
        ("Bell\x07 &#8;rung", "Bell rung"),
        ("<![CDATA[a & b]]>", "a & b"),
        ("Open <b>tag<br>", "Open tag"),
        ("Stray</i> end", "Stray end"),
    ],
)
def test_messy_text_is_read_and_costs_no_entry(title, expected):
    feed = read("\n<b>Warning</b>: junk" + rss(LINKS).replace("Entry 0", title))
    titles = minidom.parseString(write(feed, {}, {}, ())).getElementsByTagName("title")

    def text(node):
        return node.nodeValue or "".join(map(text, node.childNodes))

    assert list(map(text, titles)) == ["Lock news", expected, "Entry 1"]
    assert [entry.link for entry in feed.entries] == LINKS


def test_entities_are_neither_expanded_nor_fetched_and_stylesheets_go(tmp_path):
    (tmp_path / "private").write_text("private words")
    doctype = f'<!DOCTYPE rss [<!ENTITY a "expanded"><!ENTITY b SYSTEM "file://{tmp_path}/private">]>'
    source = rss(LINKS).replace("?>", f'?><?xml-stylesheet href="x.xsl"?>{doctype}').replace("Entry 0", "&a;&b;")
    written = write(read(source), {}, {}, ()).decode()
    assert "<title>&amp;a;&amp;b;</title>" in written
    assert not any(word in written for word in ("expanded", "private", "stylesheet"))


def test_extensions_stay_and_ways_back_to_the_short_feed_go():
    channel = (
        '<atom:link rel="self" href="/f"/><atom:link rel="hub" href="/h"/><itunes:new-feed-url>x</itunes:new-feed-url>'
    )
    item = '<enclosure url="a.mp3?x=1&y=2" length=5 type="audio/mpeg"/>'
    item += "<itunes:duration>9:59</itunes:duration><own:mark>7</own:mark>"
    after = filled(rss(LINKS, channel, item))
    assert not after.feed.keys() & {"links", "itunes_new-feed-url"}
    entry = after.entries[0]
    assert entry.enclosures == [{"href": f"{SITE}/news/a.mp3?x=1&y=2", "length": "5", "type": "audio/mpeg"}]
    assert (entry.itunes_duration, entry.own_mark) == ("9:59", "7")


def test_relative_links_follow_xml_base():
    source = (
        atom(["a", "../b"]).replace("<entry>", '<entry xml:base="2026/">').replace("<feed ", '<feed xml:base="/log/" ')
    )
    links = [f"{SITE}/log/2026/a", f"{SITE}/log/b"]
    assert [entry.link for entry in read(source).entries] == [entry.link for entry in filled(source).entries] == links


def test_the_newest_entries_come_first_whatever_their_order():
    source = rss([*LINKS, f"{SITE}/c"])
    for number, date in enumerate(["Mon, 02 Mar 2026 09:00:00 GMT", "2026-03-04", "Tue, 3 Mar 2026 09:00 +0100"]):
        source = source.replace(f"Entry {number}</title>", f"</title><pubDate>{date}</pubDate>")
    assert read(source).newest == [1, 2, 0]


def test_a_page_that_entries_share_is_no_entrys_article():
    links = [f"{SITE}/changes#v1", f"{SITE}/changes#v2", f"{SITE}/show", f"{SITE}/a#more"]
    assert read(rss(links, f"<link>{SITE}/show</link>")).newest == [3]


def test_a_page_leads_to_its_feed_and_not_to_its_comments():
    head = """<link rel="alternate" type="application/json" href="/api"><link rel="alternate" hreflang="fr" href="/fr">
    <link rel="alternate" type="application/rss+xml" title="Comments" href="/talk">
    <link rel="Alternate" type="application/atom+xml" href="all">"""
    assert read(f"<!doctype html><html>{head}<script>'<rss >'</script>", "text/html") == Redirect(f"{SITE}/news/all")


@pytest.mark.parametrize("source", ["", "<html><p>Words", '{"items": 3}', "[]", "<svg/>", b"\x89PNG\r\n\x1a\n\0\0"])
def test_what_is_no_feed_says_so(source):
    with pytest.raises(PageError, match="not a feed"):
        read(source)


SCRAPS = st.sampled_from(
    [
        *"<>&;\"'=/ \x00\x0b\ufffea:",
        "<![CDATA[",
        "]]>",
        "<!--",
        "<?cut here?>",
        "<item>",
        "</item>",
        "<x:y ",
        "&#",
        "xmlns:",
        "<b ",
    ]
)


@given(st.lists(SCRAPS).map("".join), st.text())
def test_whatever_a_title_or_an_article_holds_the_feed_is_well_formed(title, html):
    assert filled(rss(LINKS).replace("Entry 1", title), html + "]]>\x02").entries[0].id == "id-0"
