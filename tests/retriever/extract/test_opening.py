"""The standfirst and the lead picture."""

import pytest

from pagetext_retriever.extract.finish.article import finish
from tests.support.drafts import bare
from tests.support.drafts import draft as read
from tests.support.pages import PARAGRAPHS, paragraphs

SUMMARY = "Eleven minutes of water and a loaf from the cottage: how a barge climbs past the mill."
HEADER = f"<header><p>{SUMMARY}</p></header>"
PICTURE = '<figure><img src="https://pictures.example/lock-at-dawn-800x600.jpg"><figcaption>Dawn.</figcaption></figure>'


def article(top, text="", above="", description=SUMMARY, image="https://pictures.example/lock-at-dawn.jpg"):
    head = f'<meta property="og:description" content="{description}"><meta property="og:image" content="{image}">'
    menu = '<div><a href="/"><img src="/mark.png" width="600"></a> <a href="/n">News</a> <a href="/r">River</a></div>'
    story = f'<div class="k1">{above}<h1>The lock</h1>{top}</div><div class="k2">{text}{paragraphs()}</div>'
    return finish(read(bare("The lock", f"{menu}<div>{story}</div>", head)))


@pytest.mark.parametrize(
    ("top", "text", "description"),
    [
        (f"<p>{SUMMARY}</p><div>4 May 2026</div>", "", SUMMARY),
        (f"<h2>{SUMMARY}</h2>", "", SUMMARY[:60] + "…"),
        (f'<div class="standfirst">{SUMMARY}</div>', "", "News from the river."),
        (f"<p>{SUMMARY}</p>", f"<p>{SUMMARY}</p>", SUMMARY),
    ],
)
def test_the_standfirst_opens_the_article_once(top, text, description):
    found = article(top, text, description=description)
    assert (found.metadata.standfirst, found.html) == (SUMMARY, HEADER + paragraphs())


def test_a_description_that_copies_the_first_paragraph_is_no_standfirst():
    found = article("", description=PARAGRAPHS[0])
    assert (found.metadata.standfirst, found.html) == (None, paragraphs())


@pytest.mark.parametrize("place", ["top", "above"])
def test_the_lead_picture_follows_the_standfirst_wherever_the_page_shows_it(place):
    parts = {"top": "", "above": ""} | {place: PICTURE}
    assert article(f"{parts['top']}<p>{SUMMARY}</p>", above=parts["above"]).html == HEADER + PICTURE + paragraphs()


def test_the_lead_picture_is_never_there_twice_nor_one_that_is_not_shown():
    assert article(PICTURE.replace("800x600", "1600x1200"), PICTURE).html.count("<img") == 1
    assert "<img" not in article("").html


@pytest.mark.parametrize("box", ["<div><div>{}</div></div>", '<section class="intro">{}</section>'])
def test_a_paragraph_after_the_text_has_begun_keeps_its_place(box):
    first = "Every barge that goes up the river has to wait below the mill. " * 12
    found = article(box.format(f"<p>{first.strip()}</p><p>{SUMMARY}</p>"))
    assert found.metadata.standfirst is None
    assert found.html.index("Every barge") < found.html.index(SUMMARY)
