import json
from xml.dom import minidom

import feedparser
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from pagetext_common.errors import PageError
from pagetext_common.feed import Feed
from pagetext_frontend.feeds.writing import write
from pagetext_retriever.extract import feeds
from pagetext_retriever.extract.draft import Reading
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule
from tests.support.feeds import atom, json_feed, rss
from tests.support.pages import page

SITE = "https://lock.example"
LINKS = [f"{SITE}/a", f"{SITE}/b"]


def mended(source, content_type="text/xml"):
    document = Document(f"{SITE}/news/feed", content_type, source.encode() if isinstance(source, str) else source)
    return write(Feed.from_json(feeds.read(Reading(document, Rule()))), {}, {}, ())


def parsed(source, content_type="text/xml"):
    minidom.parseString(written := mended(source, content_type))
    return feedparser.parse(written)


@pytest.mark.parametrize("in_header", [False, True])
@pytest.mark.parametrize(
    ("label", "codec", "title"),
    [
        ("Shift_JIS", "cp932", "①髙橋の水門"),
        ("x-sjis", "cp932", "水門の朝"),
        ("euc-kr", "cp949", "똠방각하 갑문"),
        ("big5", "big5hkscs", "恒嘅船閘"),
        ("windows-874", "cp874", "ประตูน้ำ…"),
        ("gb2312", "gbk", "朱镕基船闸"),
        ("ISO-8859-1", "cp1252", "“Écluse”"),
        ("koi8-r", "koi8-r", "Шлюз"),
        ("utf-16", "utf-16", "Écluse"),
    ],
)
def test_a_label_means_what_it_does_to_a_browser(label, codec, title, in_header):
    source = "\r\n" + rss(LINKS).replace("Entry 0", title)
    source = source if in_header else source.replace('"1.0"', f'"1.0" encoding="{label}"')
    assert parsed(source.encode(codec), f"text/xml; charset={label}" if in_header else "").entries[0].title == title


def test_a_stray_byte_costs_one_character():
    source = rss(LINKS).replace('"1.0"', '"1.0" encoding="UTF-8"').replace("Entry 0", "Écluse").encode()
    titles = [entry.title for entry in parsed(source.replace(b"Entry 1", b"It\x92s")).entries]
    assert titles == ["Écluse", "It\ufffds"]


@pytest.mark.parametrize(
    "summary",
    [
        '<summary type="html">&lt;a href="/r/x?a=1&amp;amp;b=2"&gt;x&lt;/a&gt;</summary>',
        "<summary type='html'><![CDATA[<A title='>' HREF=../r/x?a=1&b=2>x</A>]]></summary>",
        '<summary type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">'
        '<a href="/r/x?a=1&amp;b=2">x</a></div></summary>',
    ],
)
def test_links_in_an_entry_become_absolute_and_ids_stay(summary):
    entries = "".join(f"<entry>{summary}<id>t3_{n}</id><link href='/{n}'/></entry>" for n in range(3))
    after = parsed(f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>').entries
    assert [entry.id for entry in after] == ["t3_0", "t3_1", "t3_2"]
    assert all(f'href="{SITE}/r/x?a=1&amp;b=2"' in entry.summary for entry in after)


def test_pictures_become_absolute_and_quoted_markup_stays():
    html = '<img srcset="a.jpg 1x, /b,c.jpg 2x"><code>&lt;a href="x"&gt;</code> href="y" <a href="#note">1</a>'
    expected = html.replace("a.jpg", f"{SITE}/news/a.jpg").replace("/b,c", f"{SITE}/b,c")
    document = minidom.parseString(mended(rss(LINKS).replace("A teaser.", f"<![CDATA[{html}]]>")))
    assert document.getElementsByTagName("description")[-1].firstChild.data == expected


def test_a_count_of_comments_is_no_address():
    item = "<comments>talk</comments><slash:comments>12</slash:comments><own:url>none</own:url>"
    entry = parsed(rss(LINKS, item=item)).entries[0]
    assert (entry.comments, entry.slash_comments, entry.own_url) == (f"{SITE}/news/talk", "12", "none")


def test_no_link_leads_to_another_page_of_the_short_feed():
    relations = [
        "next",
        "Previous",
        "first",
        "prev-archive",
        "http://www.iana.org/assignments/relation/last",
        "license",
    ]
    links = "".join(f'<link rel="{relation}" href="?page=2"/>' for relation in relations)
    after = parsed(atom(LINKS).replace("<entry>", f"{links}<entry>", 1))
    assert [link.rel for link in after.feed.links] == ["license"]
    assert "next_url" not in json.loads(mended(json.dumps(json.loads(json_feed(LINKS)) | {"next_url": "?page=2"})))


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999"])
def test_a_json_feed_holds_no_number_that_json_lacks(number):
    written = mended(json_feed(LINKS).replace('"url"', f'"_size": {number}, "url"'))
    assert [item["_size"] for item in json.loads(written)["items"]] == [None, None]


NAMES = st.sampled_from(
    ["a", "p:a", "q:a", "xmlns", "xmlns:p", "xmlns:q", "xmlns:xml", "xmlns:xmlns", "xml:a", "aˆ", "ˆ:a", "語", "aǅ"]
)
VALUES = st.sampled_from(["", "u", "&#8;", "http://www.w3.org/2000/xmlns/", "http://www.w3.org/XML/1998/namespace"])


@given(st.lists(st.tuples(NAMES, st.lists(st.tuples(NAMES, VALUES), max_size=5)), max_size=4))
@example([("a", [("xmlns:p", "u"), ("xmlns:q", "u"), ("p:a", ""), ("q:a", "")])])
def test_any_names_and_namespaces_come_out_well_formed_with_their_text(elements):
    tags = (" ".join([name, *(f'{key}="{value}"' for key, value in pairs)]) for name, pairs in elements)
    written = mended(rss(LINKS, item="".join(f"<{tag}>kept" for tag in tags)))
    minidom.parseString(written)
    assert written.count(b"kept") == 2 * len(elements)


@pytest.mark.parametrize(
    ("title", "body", "code"),
    [
        ("Just a moment...", "<p>Checking your browser before accessing the site.</p>", "blocked"),
        ("Sign in", '<p>Please sign in to continue.</p><input type="password">', "blocked"),
        ("Page not found", "<p>We could not find that page.</p>", "not_found"),
        ("A morning at the lock", None, "unsupported_type"),
    ],
)
def test_a_wall_in_a_feeds_place_is_named(title, body, code):
    with pytest.raises(PageError) as raised:
        mended(page(title, body), "text/html")
    assert raised.value.failure.code == code
