import pytest

from pagetext_common.article import Metadata
from pagetext_retriever.extract.draft import Draft, NextPage
from pagetext_retriever.extract.html.joining import join
from tests.support.drafts import URL, draft, furnished
from tests.support.pages import PARAGRAPHS, page, paragraphs

SITE = "https://gazette.example"
FIRST, SECOND = paragraphs(PARAGRAPHS[:2]), paragraphs(PARAGRAPHS[2:])


def next_url(pager, url=URL, head=""):
    link = draft(page(body=FIRST + pager, head=head), url).next_page
    return link and link.url.removeprefix(SITE)


@pytest.mark.parametrize(
    ("here", "there"),
    [
        ("/river/lock", "/river/lock/2"),
        ("/river/lock/", "/river/lock/page/2/"),
        ("/river/lock", "/river/lock?page=2"),
        ("/river/lock", "/river/lock?p=2"),
        ("/river/lock.html", "/river/lock-2.html"),
        ("/river/lock", "/river/lock/seite-2"),
        ("/read.php?id=7", "/read.php?id=7&page=2"),
        ("/river/lock?page=2", "/river/lock?page=3"),
    ],
)
@pytest.mark.parametrize("label", ["Next page", "Next ›", "Nächste Seite", "Continue reading"])
def test_the_next_page_is_found(here, there, label):
    assert next_url(f'<div class="pager"><a rel="next" href="{there}">{label}</a></div>', SITE + here) == there


@pytest.mark.parametrize(("count", "found"), [("Page 1 of 2", "/river/lock-continued"), ("Page 1 of 1", None)])
def test_a_count_of_pages_vouches_for_any_address(count, found):
    assert next_url(f'<div>{count} <a href="lock-continued">Next</a></div>') == found


def test_a_first_page_may_carry_its_number():
    pager = '<div class="pager"><a href="lock-2.html">Next page</a></div>'
    assert next_url(pager, f"{SITE}/river/lock-1.html") == "/river/lock-2.html"


def test_a_page_number_or_a_link_in_the_head_is_enough():
    assert next_url('<p>Pages: 1 <a href="lock/2/">2</a> <a href="lock/3/">3</a></p>') == "/river/lock/2/"
    assert next_url("", head='<link rel="next" href="?page=2">') == "/river/lock?page=2"


@pytest.mark.parametrize(
    ("here", "link"),
    [
        ("/river/lock", '<a rel="next" href="/river/weir">Next</a>'),
        ("/river/lock", '<a href="/river/weir">Next page</a>'),
        ("/river/lock", '<a rel="next" href="/river/lock-2">Next story: the lock again</a>'),
        ("/river/lock", '<a rel="next" href="/river/lock-2">The lock again</a>'),
        ("/river/1", '<a rel="next" href="/river/2">Next</a>'),
        ("/?p=1", '<a rel="next" href="/?p=2">Next</a>'),
        ("/river/lock", '<div id="comments"><a href="/river/lock?page=2">Next page</a></div>'),
        ("/river/lock", '<a href="/river/lock/comment-page-2">2</a>'),
        ("/river/lock", '<a href="https://elsewhere.example/river/lock/2">Next page</a>'),
        ("/tag/locks", '<a href="/tag/locks/page/2">Next page</a>'),
    ],
)
def test_a_link_to_something_else_is_not_the_next_page(here, link):
    assert next_url(link, SITE + here) is None


def test_a_list_of_stories_is_not_continued():
    cards = "".join(f'<div><h2><a href="/s{n}">Story {n}</a></h2><p>{p}</p></div>' for n, p in enumerate(PARAGRAPHS))
    assert draft(furnished("River", f'{cards}<a href="?page=2">Next page</a>')).next_page is None


def test_a_list_of_goods_is_not_continued():
    goods = paragraphs([f"Mooring rope, {metres} metres, braided, £{metres * 2}" for metres in range(5, 25)])
    assert draft(page("Ropes", f'{goods}<a href="?page=2">Next page</a>')).next_page is None


def joined(second, there="/river/lock/2", label="Next page"):
    first = draft(page(body=f'{FIRST}<div class="pager"><a rel="next" href="{there}">{label}</a></div>'))
    return join(first, draft(second, SITE + there, number=2))


def test_what_a_later_page_repeats_is_kept_once():
    whole = joined(page("A morning at the lock (page 2)", paragraphs(PARAGRAPHS[:1]) + SECOND))
    assert (whole.html, whole.metadata.page_count) == (FIRST + SECOND, 2)
    assert whole.metadata.title == "A morning at the lock"


@pytest.mark.parametrize(("one", "other", "mean"), [(1, 0.5, 0.6), (None, 0.5, 0.5), (None, None, None)])
def test_joined_pages_have_their_mean_confidence_by_words(one, other, mean):
    first = Draft(Metadata(url=URL, confidence=one), f"<p>{'lock ' * 10}</p>", NextPage(f"{URL}/2", 2, sure=True))
    second = Draft(Metadata(url=f"{URL}/2", confidence=other), f"<p>{'weir ' * 40}</p>")
    assert join(first, second).metadata.confidence == mean


def test_a_site_that_ignores_the_page_number_gives_one_page():
    whole = joined(page(body=FIRST))
    assert (whole.html, whole.metadata.page_count, whole.metadata.incomplete) == (FIRST, 1, False)


def test_a_doubtful_link_to_another_headline_ends_the_article():
    whole = joined(page("An evening at the weir", SECOND), label="Next")
    assert (whole.html, whole.next_page, whole.metadata.incomplete) == (FIRST, None, False)
