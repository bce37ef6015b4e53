"""Dead links that still answer 200."""

import pytest

from pagetext_common.errors import PageError
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule
from pagetext_retriever.workers.task import Task
from tests.support.drafts import bare, furnished, verdict
from tests.support.pages import PARAGRAPHS, front_page, page, paragraphs

SITE = "https://gazette.example"
DATED = f"{SITE}/2015/03/02/new-gates"
BYLINE = '<meta name="author" content="Ada Reed"><meta property="article:published_time" content="2015-03-02">'
SALESMANSHIP = paragraphs(
    f"A short name is remembered by customer number {n}, and lends a young firm the air of an old one."
    for n in range(20)
)

PARKED = [
    ("gazette.example", "gazette.example", ["This domain may be for sale."]),
    ("Towpath.com is for sale | Names", "Towpath.com", ["Buy now for $2,495, or in monthly payments."]),
    ("towpath.net - This website is for sale! - towpath Resources", "", ["Related searches: boats, loans."]),
    ("Premium names", "Own it today", ["The domain name gazette.example is for sale. Get a price in 24 hours."]),
    ("towpath.org", "", ["towpath.org is parked free, courtesy of its registrar.", "Get this domain"]),
    ("Expired", "This domain has expired", ["If you are the owner, renew it now."]),
    ("towpath.org", "towpath.org", ["This domain was recently registered at a shop. Please check back later."]),
    ("towpath.io", "A great name for your next venture", ["Interested in this domain? Make an offer. We use escrow."]),
    ("towpath.de", "towpath.de", ["Diese Domain steht zum Verkauf. Jetzt ein Angebot abgeben."]),
    ("halage.fr", "Ce nom de domaine est à vendre", ["Faites une offre dès aujourd’hui."]),
    ("sirga.es", "sirga.es", ["Este dominio está a la venta."]),
    ("alzaia.it", "Dominio in vendita", ["Questo dominio è in vendita. Fai un'offerta."]),
    ("jaagpad.nl", "jaagpad.nl", ["Deze domeinnaam is te koop. Doe een bod."]),
    ("bechevnik.ru", "Домен продаётся", ["Вы можете купить этот домен."]),
    ("qiandao.cn", "qiandao.cn", ["您访问的域名正在出售，欢迎报价。"]),
]


@pytest.mark.parametrize("parked", PARKED, ids=lambda parked: parked[2][0])
@pytest.mark.parametrize("more", ["", SALESMANSHIP], ids=["short", "long"])
def test_a_parked_domain_is_not_found(parked, more):
    title, headline, texts = parked
    body = (headline and f"<h1>{headline}</h1>") + paragraphs(texts) + more
    assert [verdict(layout(title, body, BYLINE), DATED) for layout in (bare, furnished)] == ["not_found"] * 2


@pytest.mark.parametrize(
    ("title", "sentence"),
    [
        ("Boats.com is for sale", "The domain name boats.com is for sale, and anyone may make an offer."),
        ("What became of my old blog", "All it says now is: this domain may be for sale. Buy this domain, it begs."),
        ("Why this domain is not for sale", "People write each week to make an offer, and I always decline."),
        ("The cottage is for sale", "This site is for sale with its moorings. The asking price is high."),
        ("Domain parking", "A parked domain shows related searches and sponsored listings."),
        ("Node.js", "Our example prints “this domain is for sale” and exits."),
        ("This post was deleted, and other regrets", "I took it down in a temper."),
    ],
)
def test_an_article_about_such_things_is_an_article(title, sentence):
    assert verdict(page(title, paragraphs([sentence, *PARAGRAPHS]))) == "ok"
    assert verdict(furnished(title, f"<h1>{title}</h1>{paragraphs([sentence, *PARAGRAPHS])}")) == "ok"


@pytest.mark.parametrize(
    "notice",
    [
        "This post has been deleted by its author.",
        "Sorry, this article is no longer available.",
        "The author has removed this story.",
        "Dieser Beitrag wurde vom Verfasser gelöscht.",
        "Cet article a été supprimé.",
        "Esta entrada ha sido eliminada por su autor.",
        "Questo articolo è stato rimosso.",
        "Este conteúdo foi removido.",
        "Dit artikel is verwijderd.",
        "Ten artykuł został usunięty.",
        "Artikeln har tagits bort.",
        "Tämä artikkeli on poistettu.",
        "Эта запись была удалена автором.",
        "Bu içerik yayından kaldırıldı.",
        "该内容已被发布者删除",
        "この記事は削除されました。",
        "삭제된 게시물입니다.",
        "تم حذف هذا المقال",
    ],
)
def test_a_notice_of_deletion_is_not_found(notice):
    pages = [bare("", f"<p>{notice}</p>"), furnished("Gazette", f"<h2>{notice}</h2>")]
    pages.append(page("New gates for the top lock", f"<p>{notice}</p>", BYLINE))
    assert [verdict(source, DATED) for source in pages] == ["not_found"] * 3


def test_a_short_post_may_quote_a_deleted_one():
    assert verdict(page(body=paragraphs([PARAGRAPHS[0], "This post has been deleted."]))) == "ok"


def after(way, source):
    visited = [address if "://" in address else SITE + address for address in way]
    try:
        Task(visited[0], Document(visited[-1], "text/html", source.encode(), kind="html"), Rule(), visited=visited)()
    except PageError as error:
        return error.failure.code.value
    return "ok"


STORIES = [
    "/2015/03/02/gates",
    "/news/2015/new-gates-for-the-top-lock",
    "/new-gates",
    "/?p=731",
    "/index.php?id=12",
    "/article/17",
    "/news/48213",
    "/river/gates.html",
    "/p/3fa9c1",
    "/新闻/上游船闸换新门",
    "https://old.example/blog/new-gates",
]
LISTS = ["/", "/en/", "/de-at/index.html", "/news/", "/category/old-canal-boats", "/2015/", "/river", "/?from=gone"]


@pytest.mark.parametrize("story", STORIES)
def test_a_storys_address_that_leads_to_a_list_is_not_found(story):
    assert {target: after([story, target], front_page()) for target in LISTS} == dict.fromkeys(LISTS, "not_found")


@pytest.mark.parametrize(
    "card",
    [
        '<li><a href="/s/{0}">News of boat number {0} at the lock</a> 3 May</li>',
        '<a href="/s/{0}"><h3>Boat {0}</h3><p>{1}</p></a>',
        '<article><h2><a href="/s/{0}">Boat {0}</a></h2><p>{1}</p><p>{1}</p></article>',
        '<div><div><a href="/s/{0}">News of boat number {0} at the lock</a></div><div>{1}</div></div>',
    ],
)
@pytest.mark.parametrize("target", ["/news/", "/river-life"])
def test_a_list_is_known_in_any_markup(card, target):
    cards = "".join(card.format(number, text) for number, text in enumerate(PARAGRAPHS))
    assert after([DATED, target], furnished("River", f"<h1>River</h1><div>{cards}</div>")) == "not_found"


@pytest.mark.parametrize("source", [page("Welcome"), bare("", '<div id="app"></div><script src="a.js"></script>')])
def test_a_front_page_is_never_the_story(source):
    assert after(["https://sho.rt/x7Kq2", DATED, "/"], source) == "not_found"


@pytest.mark.parametrize(
    "way",
    [
        ["/"],
        ["/index.html", "/"],
        ["/", "/en/"],
        ["/home", "/"],
        ["/category/old-canal-boats", "/news/"],
        ["/news/canals/", "/news/"],
        ["/canal-news", "/news/"],
        ["/news/page/2", "/news/"],
        ["/news?p=2", "/news/"],
        ["/2015/03/", "/"],
        ["/x7Kq2", "/"],
        ["/go/spring-offer", "/"],
        ["https://sho.rt/48213", "/"],
        ["https://sho.rt/the-gazette", "/"],
        [f"https://forum.example/you-are-leaving?to={SITE}/", "/"],
        ["http://gazette.example/best-river-walks", "/best-river-walks/"],
    ],
    ids=" ".join,
)
def test_other_ways_to_a_list_are_fine(way):
    assert after(way, front_page()) == "ok"


@pytest.mark.parametrize("target", ["/gates", "/?p=9", "/river/2031/another-story", "/news/", "/category/river/gates"])
def test_a_redirect_to_an_article_is_fine(target):
    related = "".join(f'<h3><a href="/s/{number}">Boat {number} is back</a></h3>' for number in range(6))
    source = page().replace("</main>", f"<div>{related}</div></main>") if target != "/news/" else page()
    assert after([DATED, target], source) == "ok"


def test_a_story_may_move_to_a_site_of_its_own():
    assert after(["/2015/a-morning-at-the-lock", "https://morning.example/"], page()) == "ok"


def test_a_wall_at_a_front_page_is_still_a_wall():
    wall = bare("Sign in", '<h1>Sign in</h1><p>Please sign in to continue.</p><input type="password">')
    assert after([DATED, "https://login.gazette.example/"], wall) == "blocked"
