from html import escape
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from tests.support.entries import (
    SITE,
    STORY,
    atom_entry,
    in_atom,
    in_encoded,
    in_json,
    in_rdf,
    in_rss,
    in_xhtml,
    json_item,
    rss_item,
    shown,
    stored,
    text_of,
)
from tests.support.feeds import rss

FIRST = "The mill’s wheel turned again on Sunday, after forty years in which only the moss on it had moved."
SECOND = "Volunteers cut its new paddles from a single oak that fell across the race in last winter's storm."
LAST = "Flour will be sold at the gate from June, and comments on its taste are welcome in the fog or the sun."
ENGLISH = f"<p>{FIRST}</p><h2>Oak</h2><p>{SECOND}</p><p>{LAST}</p>"
FILLER = "<p>Filler.</p>" * 250
OPENING = "村の水車が四十年ぶりに回り始め、日曜日には大勢の住民が川沿いに集まった。"
JAPANESE = f"<p>{OPENING}</p><p>新しい羽根は去年の嵐で倒れた樫の木から作られ、六月からは門の前で小麦粉も売られる。</p>"
ERSTER = "Das Mühlrad dreht sich seit Sonntag wieder, nachdem es vierzig Jahre lang stillgestanden hatte."
GERMAN = (
    f"<p>{ERSTER}</p><p>Freiwillige sägten die Schaufeln aus einer Eiche, die im Winter in den Bach gefallen war.</p>"
)
THAI_FIRST = "กังหันน้ำของหมู่บ้านกลับมาหมุนอีกครั้งในวันอาทิตย์หลังจากหยุดไปสี่สิบปี"
THAI = f"<p>{THAI_FIRST}</p><p>อาสาสมัครทำใบพัดใหม่จากต้นไม้ที่ล้มลงในพายุเมื่อปีที่แล้วและจะเริ่มขายแป้งในเดือนมิถุนายน</p>"
FORUM = "https://forum.example"
THREAD = f"{FORUM}/t/7"
REMARK = "My grandfather swore that this wheel would never move, and he was seldom wrong about anything made of wood."
WALLED = f"<p>{FIRST}</p><p>Subscribe now.</p>"


class Case(NamedTuple):
    feed: str
    article: str = ENGLISH
    once: tuple[str, ...] = (FIRST,)
    has: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    outbound: bool = False


CASES = {
    "comments: a score in paragraphs": Case(
        in_rdf(f'<p>Article URL: <a href="{STORY}">{STORY}</a></p><p><a href="{THREAD}">Comments</a></p><p>Points: 9'),
        has=(THREAD, "Points: 9"),
        lacks=("Article URL",),
    ),
    "comments: after a teaser": Case(
        in_json(f'{ERSTER[:60]}… <a href="{THREAD}">12 Kommentare</a>'), GERMAN, ("Das Mühlrad",), (THREAD,)
    ),
    "comments: a word that the article has as a heading": Case(in_rss(f'<a href="{THREAD}">Oak</a>'), has=(THREAD,)),
    "picture: relative, within the teaser": Case(
        in_xhtml(f'<p><a href="{STORY}"><img src="/i/wheel.jpg"/></a>{FIRST}</p>'),
        ENGLISH + FILLER,
        has=(f"{SITE}/i/wheel.jpg",),
    ),
    "picture: a figure and a pixel": Case(
        in_encoded(
            f'<figure><img srcset="a.jpg 1x, /b.jpg 2x" src="{SITE}/a.jpg"><figcaption>撮影・山田</figcaption></figure>'
            f'<div>{OPENING[:20]}...<img src="{SITE}/count" width="1px" height="1px"></div>'
        ),
        JAPANESE + FILLER,
        ("撮影・山田", OPENING[:9]),
        (f"{SITE}/a.jpg", f"{SITE}/b.jpg 2x"),
        ("/count", "..."),
    ),
    "picture: the article has the file": Case(
        in_rss('<img src="https://cdn.example/mill.example/up/wheel-300x200.jpg?w=300"><img src="/up/oak.jpg">'),
        f'{ENGLISH}<img src="{SITE}/up/wheel.jpg">',
        has=("oak.jpg",),
        lacks=("300x200",),
    ),
    "picture: the article opens with one": Case(
        in_rss('<img src="/p.gif" width="1" height="1"><img src="/thumb/9.jpg"><img src="/map.png">'),
        f'<figure><img src="{SITE}/large/77.jpg"></figure>{ENGLISH}',
        has=("map.png",),
        lacks=("thumb", "p.gif"),
    ),
    "link blog: a quotation and a remark": Case(
        in_atom(
            f'<blockquote><p>{FIRST}</p></blockquote><p><a href="{STORY}">It</a>. {REMARK}</p><a href="{THREAD}">★</a>'
        ),
        once=(FIRST, REMARK),
        has=("★",),
        lacks=("blockquote",),
    ),
    "link blog: plain text": Case(
        json_item(content_text="祖父は<b>絶対に</b>回らないと言っていた。\n\n見に行きたい。"),
        JAPANESE,
        (OPENING, "祖父は<b>絶対に</b>回らない", "見に行きたい。"),
    ),
    "link blog: a remark that ends a quotation": Case(
        in_rss(f'{FIRST} Hardly! <a href="{STORY}">Link</a>'), once=("Hardly!", LAST)
    ),
    "notes: Media RSS": Case(
        atom_entry(
            "<media:group><media:title>Wheel</media:title>"
            "<media:description>Why 1 &lt;b 2.\n00:10 Moss\nFog</media:description></media:group>"
        ),
        once=(FIRST, "Why 1 <b 2. 00:10 Moss Fog"),
        has=("Moss<br",),
    ),
    "notes: iTunes": Case(
        rss_item(
            f'<description> </description><media:content url="{SITE}/1.mp3"/><itunes:subtitle>Kurz</itunes:subtitle>'
            "<itunes:summary><![CDATA[<p>Eine Müllerin erzählt.</p><ol><li>Eiche<li>Mehl</ol>]]></itunes:summary>"
        ),
        GERMAN,
        (ERSTER, "Eine Müllerin erzählt. Eiche Mehl"),
    ),
    "notes: a player": Case(
        in_xhtml(f'<p>{FIRST}<iframe src="/play/1"/></p><p>Thanks to Ann.</p>'),
        ENGLISH + FILLER,
        (FIRST, "Thanks to Ann."),
        (f'{SITE}/play/1"></iframe>',),
    ),
    "teaser: tracked links and a footer in one paragraph": Case(
        in_encoded(
            f'{ERSTER[:50]} [&#8230;] Der Beitrag <a href="{STORY}/?utm_source=rss">Das Rad</a> erschien zuerst auf '
            '<a href="http://www.mill.example">Mühlenpost</a>.'
        ),
        GERMAN,
        ("Das Mühlrad",),
        lacks=("Beitrag", "<hr"),
    ),
    "teaser: without spaces": Case(
        in_rdf(f'<div>{THAI_FIRST[:40]}<a href="/2026/wheel?source=rss#more">อ่านต่อ</a></div>'),
        THAI,
        (THAI_FIRST[:20],),
        lacks=("อ่านต่อ", "<hr"),
    ),
    "teaser: other quotes, across a heading": Case(
        atom_entry(f"<summary>{FIRST.replace('’', chr(39))} {SECOND[:18]}... Read more</summary>"), lacks=("<hr",)
    ),
    "submitted: a table": Case(
        in_atom(
            '<table><tr><td><a href="/t/7"><img src="https://img.example/7.jpg"></a></td><td>by '
            f'<a href="https://www.forum.example/u/ann">ann</a><br><span><a href="{STORY}">[link]</a></span> '
            f'<span><a href="{THREAD}">[comments]</a></span></td></tr></table>'.replace('"/t/7', f'"{THREAD}'),
            THREAD,
        ),
        has=(THREAD, "7.jpg", "/u/ann"),
        outbound=True,
    ),
    "submitted: no link to the discussion": Case(
        in_json(f'<a href="mailto:a@b.example">Ann</a><p><a href="{STORY}">Quelle</a></p>', THREAD),
        GERMAN,
        (ERSTER,),
        (f'href="{THREAD}"',),
        outbound=True,
    ),
    "submitted: an address in plain text": Case(
        json_item(THREAD, content_text=f"Look ({STORY})."), has=(f'href="{THREAD}"',), outbound=True
    ),
    "subscriber: XHTML": Case(in_xhtml(ENGLISH), WALLED, (FIRST, LAST), lacks=("Subscribe",)),
    "subscriber: without spaces": Case(
        in_json(JAPANESE), f"<p>{OPENING}</p><p>続きは有料です。</p>", (OPENING, "六月から"), lacks=("有料",)
    ),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_an_entry_keeps_what_its_article_lacks_and_repeats_nothing(case):
    html = shown(case.feed, case.article, case.outbound)
    assert {each: text_of(html).count(each) for each in case.once} == dict.fromkeys(case.once, 1)
    assert [each for each in case.has if each not in html] == []
    assert [each for each in case.lacks if each in html] == []


def test_what_is_left_stands_above_a_rule_and_cannot_swallow_the_article():
    source = in_json(f"<div><b>Mine<p>{FIRST}</p><!-- x --><style>p{{}}</style><ul><li>{SECOND}</ul><plaintext>too")
    above, article = shown(source, ENGLISH).split("<hr>")
    assert (text_of(above), article) == ("Mine too", ENGLISH)
    assert {each.tag for each in etree.fromstring(above).iter()} == {"div", "b"}


def test_a_link_to_where_the_entry_redirects_leads_to_the_article():
    source = in_json(f'<a href="{STORY}">More</a> at <a href="{SITE}">Mill</a>', "https://short.example/1")
    assert shown(source, ENGLISH, url=STORY) == ENGLISH


def test_the_neighbours_of_a_dropped_block_stay_apart():
    assert text_of(shown(in_json(f"Mine<p>{FIRST}</p>too"), ENGLISH)).startswith("Mine too")


def test_only_entries_that_may_get_their_article_are_cut_into_blocks():
    entries = stored(rss([f"{SITE}/{n}" for n in range(102)]))["entries"]
    assert [bool(entry["blocks"]) for entry in entries] == [True] * 100 + [False] * 2


def test_another_query_is_another_page():
    assert "?p=8" in shown(in_json(f'<a href="{SITE}/?p=8">Part two</a>', f"{SITE}/?p=7"), ENGLISH)


def test_relative_links_follow_xml_base():
    source = in_atom('<a href="map">Map</a> <a href="#n">1</a>').replace("<entry>", '<entry xml:base="/log/">')
    assert f'<a href="{SITE}/log/map">Map</a>' in shown(source, ENGLISH)


@pytest.mark.parametrize("depth", [100, 3000])
def test_deep_markup_loses_nothing(depth):
    assert "Mine" in shown(in_json("<div>" * depth + "Mine"), ENGLISH)


@pytest.mark.parametrize("dialect", [in_rss, in_encoded, in_rdf, in_atom, in_xhtml, in_json])
def test_a_feed_stored_without_blocks_keeps_all_its_own_content(dialect):
    feed = stored(dialect(f'<p>Mine &amp; <a href="{THREAD}">yours</a></p>'))
    feed["entries"][0].pop("blocks", None)
    html = shown(feed, ENGLISH)
    assert (text_of(html), THREAD in html) == (f"Mine & yours {text_of(ENGLISH)}", True)


def _own(words, link, picture):
    """A block that must stay, with the words and addresses that must be shown."""
    anchor = f' <a href="{FORUM}/{link}">own{link}</a>' if link else ""
    image = f'<img src="{FORUM}/{picture}.png"/>' if picture else ""
    addresses = [f"{FORUM}/{link}"] * bool(link) + [f"{FORUM}/{picture}.png"] * bool(picture)
    return f"{image}{escape(' '.join(words))}{anchor}", words, addresses


_WORDS = st.lists(
    st.sampled_from(["wheel", "the", "Oak", "a<b", "R&D", "水車", "żółć", "so…", "no.", "★"]), max_size=20
)
_OWN = st.builds(_own, _WORDS.map(lambda words: ["own", *words]), st.integers(0, 3), st.integers(0, 3))
_DROPPED = st.one_of(
    st.integers(30, len(FIRST)).map(lambda length: f"{FIRST[:length]}…"),
    st.sampled_from([SECOND, f'<a href="{STORY}">Onward</a>', f'<img src="{SITE}/pixel" width="1" height="1"/>']),
).map(lambda html: (html, [], []))
_WRAPPERS = ["<p>{}</p>", "{}<br/>", "<div><div><em>{}</em></div></div>", "<ul><li>{}</li></ul>", "<h3>{}</h3>"]
_WRAPPERS += ["<blockquote><p>{}</p></blockquote>", "<table><tr><td>{}</td></tr></table>"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from(_WRAPPERS), _OWN | _DROPPED), min_size=1, max_size=6),
    st.sampled_from([in_rss, in_encoded, in_rdf, in_atom, in_xhtml, in_json]),
)
def test_every_word_and_link_is_shown_but_for_the_blocks_that_go(blocks, dialect):
    article = ENGLISH + FILLER
    html = shown(dialect("".join(wrapper.format(block[0]) for wrapper, block in blocks)), article)
    assert html.endswith(article)
    above = html.removesuffix(article)
    words = iter(text_of(above).split())
    assert all(word in words for _, block in blocks for word in block[1]), "in their order"
    addresses = [node.attrs.get("href") or node.attrs["src"] for node in LexborHTMLParser(above).css("a, img")]
    assert sorted(addresses) == sorted(address for _, block in blocks for address in block[2])
    assert [each for each in ("turned", "Volunteers", "Onward") if each in above] == []
    etree.fromstring(f"<div>{above}</div>".replace("<br>", "").replace("<hr>", "").replace('.png">', '.png"/>'))
