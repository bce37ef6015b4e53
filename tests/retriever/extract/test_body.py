"""Kinds of markup that stand between an article's paragraphs, and what a reader gets of each."""

from base64 import b64decode

import lxml.html
import pytest
from lxml import etree

from pagetext_retriever.extract.finish.article import finish
from tests.support.drafts import draft, furnished
from tests.support.pages import PARAGRAPHS, page, paragraphs

BEFORE, AFTER = paragraphs(PARAGRAPHS[:2]), paragraphs(PARAGRAPHS[2:])
SITE = "https://gazette.example"

KINDS = {
    "a post whose text is all link": (
        '<div class=social><blockquote class=instagram-media><a href="/p">At the weir</a></blockquote></div>',
        f'<blockquote><p><a href="{SITE}/p">At the weir</a></p></blockquote>',
    ),
    "a post in an aside": (
        '<aside><blockquote class="bluesky-embed"><p>Gates open.</p></blockquote></aside>',
        "<blockquote><p>Gates open.</p></blockquote>",
    ),
    "a blurred preview before its picture": (
        '<figure><div><img alt="Weir" width="600" src="/blur.png"></div>'
        '<noscript><img alt="Weir" width="600" src="/weir.png"></noscript></figure>',
        f'<figure><img src="{SITE}/weir.png" alt="Weir" width="600"></figure>',
    ),
    "a picture whose height a script fills in": (
        '<figure><img src="/weir.png" width="600" height="0"></figure>',
        f'<figure><img src="{SITE}/weir.png" width="600"></figure>',
    ),
    "a folded part": (
        "<details><summary>Depths</summary><p>The chamber is three metres deep at the gates.</p></details>",
        '<details open=""><summary>Depths</summary><p>The chamber is three metres deep at the gates.</p></details>',
    ),
    "line numbers with no telling class": (
        "<pre><div><span>1</span><div>import os</div></div><div><span>2</span><div>print(2)</div></div></pre>",
        "<pre><code>import os\nprint(2)</code></pre>",
    ),
    "a field's name and its type": (
        '<h3><span class="a">depth</span><span class="b">integer</span></h3>',
        "<h3>depth integer</h3>",
    ),
    "ingredients in an aside": (
        "<aside><h2>You need</h2><ul><li>500 g flour</li><li>2 eggs</li><li>½ lemon</li></ul></aside>",
        "<h2>You need</h2><ul><li>500 g flour</li><li>2 eggs</li><li>½ lemon</li></ul>",
    ),
    "tabs with no roles": (
        "<div><button>Oak</button><button>Steel</button></div><div><div>Swells.</div><div hidden>Rusts.</div></div>",
        "<p><strong>Oak</strong></p><p>Swells.</p><p><strong>Steel</strong></p><p>Rusts.</p>",
    ),
    "a quoted post with no telling class": (
        '<blockquote class="x9"><a href="https://social.example/crew/status/1101">Gates open.</a></blockquote>',
        '<blockquote><p><a href="https://social.example/crew/status/1101">Gates open.</a></p></blockquote>',
    ),
    "an advert's label": ("<p>Advertisement</p>", ""),
    "a pointer to another story": ('<p>Read more: <a href="/herons">Ten herons that you must see</a></p>', ""),
    "a labelled link": ('<p>Populair: <a href="/herons">Tien reigers die je dit jaar gezien moet hebben</a></p>', ""),
    "a heading over what was dropped": (
        '<h2>Herons</h2><div class="related"><a href="/a">Ten herons</a></div><h2>Gates</h2>',
        "<h2>Gates</h2>",
    ),
    "a doubled rule": ("<hr><p>Advertisement</p><hr>", "<hr>"),
    "a quotation pulled from the text": (f"<blockquote>{PARAGRAPHS[0][:60]}</blockquote>", ""),
    "an advert's frame": ('<div><iframe src="https://adverts.example/x"></iframe></div>', ""),
}


@pytest.mark.parametrize("semantic", [True, False])
@pytest.mark.parametrize(("markup", "kept"), KINDS.values(), ids=KINDS)
def test_a_reader_gets_the_article_and_no_more(markup, kept, semantic):
    body = BEFORE + markup + AFTER
    source = page(body=body) if semantic else furnished("The lock", f'<h1>The lock</h1><div class="txt">{body}</div>')
    assert finish(draft(source)).html == BEFORE + kept + AFTER


@pytest.mark.parametrize(
    "teaser",
    [
        '<div><h3><a href="/a">Herons</a></h3><time datetime="2020-01-02">2 January 2020</time></div>',
        paragraphs() + '<div><a href="/a">Herons</a> <span class="date">2 January 2020</span></div>',
    ],
)
def test_a_teasers_date_does_not_overrule_the_articles_own(teaser):
    dates = '{"@type": "Article", "datePublished": "2024-05-06", "dateModified": "2024-05-06"}'
    source = page(body=teaser + paragraphs(), head=f'<script type="application/ld+json">{dates}</script>')
    assert draft(source).metadata.published == "2024-05-06"


def test_a_diagram_brings_no_script_and_no_outside_reference():
    svg = (
        '<svg width="400" onload="go()"><script>go()</script><style>@import "//a.example"</style>'
        '<image href="//a.example/i"/><use xlink:href="//a.example/u#x"/><use xlink:href="#own"/>'
        '<a href="javascript:go()"><text x="1" style="fill: url(//a.example/p)">dusk&nbsp;&amp; dawn</text></a></svg>'
    )
    [picture] = lxml.html.fromstring(finish(draft(page(body=BEFORE + svg + AFTER))).html).iter("img")
    drawn = etree.fromstring(b64decode(picture.get("src").removeprefix("data:image/svg+xml;base64,")))
    assert [(etree.QName(each).localname, dict(each.attrib), each.text) for each in drawn.iter()] == [
        ("svg", {"width": "400"}, None),
        ("image", {}, None),
        ("use", {}, None),
        ("use", {"href": "#own"}, None),
        ("g", {}, None),
        ("text", {"x": "1"}, "dusk\xa0& dawn"),
    ]


def test_a_discussion_names_its_speakers():
    post = '<div class="c"><div>[-] <a href="/user/{0}">{0}</a> 12 points</div><div class="t"><p>{1}</p></div></div>'
    names = ["coot", "grebe", "rail", "tern"]
    source = furnished("Leaky lock", "<h1>Leaky lock</h1>" + "".join(map(post.format, names, PARAGRAPHS)))
    assert finish(draft(source)).text.split("\n\n") == [
        part for pair in zip(names, PARAGRAPHS, strict=True) for part in pair
    ]


def test_a_publishers_internal_keywords_are_not_tags():
    head = '<meta name="keywords" content="ctp_video, Canals, type:article, Covid-19, 4f9c2a71d0">'
    assert draft(page(head=head)).metadata.tags == ["Canals", "Covid-19"]
