"""Kinds of markup that stand between an article's paragraphs, and what a reader gets of each."""

import pytest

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
