import json

import pytest

from tests.support.drafts import bare, draft, verdict
from tests.support.pages import PARAGRAPHS, page, paragraphs

OPENING = paragraphs(PARAGRAPHS[:2])
LONG = [f"{text} That was in week {week}." for week in range(8) for text in PARAGRAPHS]


def linked(**fields):
    return f'<script type="application/ld+json">{json.dumps({"@type": "NewsArticle", **fields})}</script>'


@pytest.mark.parametrize(
    "head",
    [
        linked(isAccessibleForFree=False),
        linked(hasPart={"@type": "WebPageElement", "isAccessibleForFree": "False"}),
        '<meta property="article:content_tier" content="locked">',
    ],
)
def test_a_short_text_that_is_declared_paid_is_a_teaser(head):
    assert verdict(page(body=OPENING, head=head)) == "paywalled"


@pytest.mark.parametrize(
    "gate",
    [
        '<div class="paywall"><h2>There is more</h2><p>Members get every story, from £2 a month.</p></div>',
        '<section class="offer"><p>Subscribe to continue reading.</p><a href="/join">See plans</a></section>',
        '<div class="box"><h3>This story is for subscribers</h3><p>Join today and cancel any time.</p></div>',
        "<div><p>Want the rest? Become a member to read the whole piece.</p><a href='/in'>Log in</a></div>",
        '<div class="angebot"><p>Jetzt weiterlesen mit dem Digitalabo.</p></div>',
        "<p>La suite de cet article est réservée aux abonnés.</p>",
    ],
)
def test_a_text_that_ends_at_a_gate_is_a_teaser_without_the_pitch(gate):
    teaser = draft(page(body=OPENING + gate))
    assert teaser.metadata.paywalled
    assert teaser.html == OPENING


@pytest.mark.parametrize(
    "source",
    [
        page(body=paragraphs(LONG), head=linked(isAccessibleForFree=False)),
        page(body=OPENING + '<div class="newsletter"><p>Subscribe to our weekly letter.</p></div>'),
        page(body=OPENING + '<div class="paywall"></div>'),
        page(body=paragraphs(["Papers that say “subscribe to continue reading” lose me at once.", *PARAGRAPHS])),
        page(body=OPENING + '<ul><li><a href="/club">Members only: story of the week</a></ul>'),
        page(body=OPENING + "<div>Subscribe to continue reading.</div>", head=linked(isAccessibleForFree=True)),
    ],
    ids=["paid but whole", "newsletter", "unused gate", "about paywalls", "a menu", "declared free"],
)
def test_a_whole_article_is_no_teaser(source):
    assert verdict(source) == "ok"


def test_a_paid_page_that_shows_nothing_is_blocked():
    assert (
        verdict(bare("Lock", "<p>Subscribe to continue reading.</p>", linked(isAccessibleForFree=False))) == "blocked"
    )


def test_a_teaser_is_not_completed_from_structured_data():
    teaser = draft(page(body=OPENING, head=linked(isAccessibleForFree=False, articleBody="\n".join(LONG))))
    assert (teaser.metadata.paywalled, teaser.html) == (True, OPENING)


@pytest.mark.parametrize("stated", ["\n\n".join(PARAGRAPHS), paragraphs(), paragraphs().replace("<", "&lt;")])
@pytest.mark.parametrize("shown", ['<div id="app"></div><script src="/a.js"></script>', "<p>Loading…</p>"])
def test_structured_data_gives_the_text_that_the_page_leaves_to_a_script(stated, shown):
    assert draft(page(body=shown, head=linked(articleBody=stated))).html == paragraphs()


def test_the_pages_own_markup_is_preferred_to_structured_data():
    body = paragraphs(["It <em>is</em> a quiet place to moor, and the water at the cottage tap is free.", *PARAGRAPHS])
    assert draft(page(body=body, head=linked(articleBody=" ".join(PARAGRAPHS)))).html == body


JOURNAL = '<meta name="citation_journal_title" content="Inland Waters">'
ABSTRACT = f"<h2>Abstract</h2><p>{' '.join(PARAGRAPHS)}</p>"
LICENCE = '<a href="https://creativecommons.org/licenses/by/4.0/">Licence</a>'


def sections(count):
    return "".join(f"<h2>Trial {n}</h2><p>In trial {n}: {' '.join(PARAGRAPHS)}</p>" for n in range(count))


@pytest.mark.parametrize(
    ("head", "body", "expected"),
    [
        (JOURNAL, ABSTRACT, "paywalled"),
        (JOURNAL, f"{ABSTRACT}<h2>References</h2>{sections(25)}", "paywalled"),
        (JOURNAL, f"{ABSTRACT}{sections(12)}<button>Purchase PDF</button>", "paywalled"),
        (JOURNAL, ABSTRACT + sections(12), "ok"),
        (JOURNAL, f'{ABSTRACT}{sections(25)}<a href="/in">Access through your institution</a>', "ok"),
        (JOURNAL, ABSTRACT + sections(2) + LICENCE, "ok"),
        (JOURNAL, paragraphs(), "ok"),
        ('<meta name="citation_arxiv_id" content="2101.00001">', ABSTRACT, "ok"),
    ],
    ids=["abstract", "references", "snippets", "whole", "long", "open", "editorial", "repository"],
)
def test_a_journals_page_without_the_full_text_is_a_teaser(head, body, expected):
    assert verdict(page(body=body, head=head)) == expected
