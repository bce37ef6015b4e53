"""Pictures within the text, however they are wrapped or loaded."""

import pytest

from tests.support.drafts import draft
from tests.support.pages import PARAGRAPHS, page, paragraphs

PHOTO = "https://cdn.example/weir.jpg"
IMAGE, CAPTION = f'<img src="{PHOTO}">', "<figcaption>The weir in flood.</figcaption>"


def around(markup):
    return draft(page(body=paragraphs(PARAGRAPHS[:2]) + markup + paragraphs(PARAGRAPHS[2:]))).html


@pytest.mark.parametrize(
    "markup",
    [
        f"<aside><figure>{IMAGE}{CAPTION}</figure></aside>",
        f'<div class="paywall"><figure>{IMAGE}{CAPTION}</figure></div>',
        f'<div><div><figure><a href="/photos/7">{IMAGE}</a>{CAPTION}</figure></div></div>',
        f'<figure><div data-src="{PHOTO}"></div>{CAPTION}</figure>',
        f'<figure><div style="background-image: url({PHOTO})"></div>{CAPTION}</figure>',
        f'<figure><picture><source srcset="{PHOTO} 800w"><img src="/fallback.png"></picture>{CAPTION}</figure>',
    ],
)
def test_a_captioned_picture_within_the_text_is_kept(markup):
    html = around(markup)
    assert PHOTO in html
    assert "The weir in flood." in html


@pytest.mark.parametrize(
    "markup",
    [
        f'<aside><figure><a href="/x">{IMAGE}</a>{CAPTION}</figure>'
        '<a href="/x">Herons are back on the lower reach</a></aside>',
        f'<div class="related"><figure>{IMAGE}{CAPTION}</figure></div>',
        f"<aside><figure>{IMAGE}</figure></aside>",
    ],
)
def test_a_teasers_picture_is_not(markup):
    assert PHOTO not in around(markup)
