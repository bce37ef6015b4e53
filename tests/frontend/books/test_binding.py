"""The binder, on articles that have been through the sanitiser."""

import io
import random
from base64 import b64encode

import pytest
from lxml import etree

from pagetext_frontend.api.books import attachment
from pagetext_frontend.books.binding import bind
from tests.support.books import AWKWARD, PNG, Book, links_of, lost_words, sanitised_article, text_of


def bound(*articles, pictures=None, title=None, **options):
    file = io.BytesIO()
    bind(file, title, articles, [], lambda _, address: (pictures or {}).get(address), **options)
    return Book(file.getvalue())


def test_a_chapter_has_its_title_authors_date_source_language_and_direction():
    facts = {"authors": ["Ann <A>", "Bo"], "published": "2026-03-02T09:00:00Z", "site_name": "Gazette"}
    book = bound(
        sanitised_article("<p>שלום</p>", title="A & B", language="he", direction="rtl", **facts), sanitised_article("x")
    )
    first = book.chapters[0]
    assert (first.get("lang"), first.get("dir")) == ("he", "rtl")
    assert text_of(first.find(".//{*}p")) == "Ann <A>, Bo · 2026-03-02 · Gazettehttps://gazette.example/a"
    contents = {"A & B": "chapter-1.xhtml", "https://gazette.example/a": "chapter-2.xhtml"}
    assert links_of(book.parsed("nav.xhtml")) == contents
    assert {text_of(point): point[1].get("src") for point in book.parsed("toc.ncx").find("{*}navMap")} == contents


@pytest.mark.parametrize("name", AWKWARD)
def test_no_word_is_lost_from_awkward_markup(name):
    source = sanitised_article(AWKWARD[name])
    assert lost_words(source, bound(source).chapters[0]) == []


def test_a_picture_is_packed_once_and_a_failed_one_leaves_its_words():
    sources = ["https://a.example/1", "https://b.example/2", f"data:image/png;base64,{b64encode(PNG).decode()}"]
    failed = '<figure><img src="https://a.example/x" alt="A heron"><figcaption>At dawn</figcaption></figure>'
    source = sanitised_article("".join(f'<img src="{source}">' for source in sources) + failed)
    book = bound(source, source, pictures={sources[0]: PNG, sources[1]: PNG, "https://a.example/x": b"<html>"})
    assert book.pictures == [PNG]
    assert [len(chapter.findall(".//{*}img")) for chapter in book.chapters] == [3, 3, 0]
    assert text_of(book.chapters[1].find(".//{*}figure")) == "[A heron]At dawn"


def test_pictures_past_the_books_size_become_links_and_it_says_so():
    pictures = {f"https://a.example/{n}": PNG + random.Random(n).randbytes(400_000) for n in range(5)}
    source = sanitised_article("".join(f'<img src="{url}" alt="No. {url[-1]}">' for url in pictures))
    book = bound(source, pictures=pictures, most_bytes=1_000_000)
    assert (len(book.pictures), len(book.content) < 1_000_000) == (2, True)
    assert links_of(book.chapters[0]).items() >= {(f"[No. {n}]", f"https://a.example/{n}") for n in (2, 3, 4)}
    assert "reached 1 MB" in text_of(book.chapters[1])
    assert "3 in all" in text_of(book.chapters[1])


def test_players_become_links():
    links = links_of(bound(sanitised_article(AWKWARD["players"])).chapters[0].find(".//{*}div"))
    assert links == {
        "[The regatta]": "https://www.youtube.com/embed/abcdefghijk",
        "[Video]": "https://a.example/v.mp4",
        "[Picture]": "https://a.example/v.png",
        "[Audio]": "https://a.example/a.mp3",
    }


def test_links_within_a_chapter_keep_their_targets():
    chapter = bound(sanitised_article(AWKWARD["ids"])).chapters[0].find(".//{*}div")
    targets = {f"#{element.get('id')}": text_of(element) for element in chapter.iterfind(".//*[@id]")}
    assert {text: targets[href] for text, href in links_of(chapter).items()} == {"one": "First", "two": "Second"}


@pytest.mark.parametrize(
    ("title", "plain", "full"),
    [
        ('../a"b\r\nSet-Cookie: c', "a b Set-Cookie c", "a%20b%20Set-Cookie%20c"),
        ("Café\u202e", "Cafe", "Caf%C3%A9"),
        ("水" * 300, "book", "%E6%B0%B4" * 66),
        ("क" + "कि" * 40 + " ❤️", "book", "%E0%A4%95" + "%E0%A4%95%E0%A4%BF" * 32),
        ("...", "book", "book"),
        ("--nul", "nul book", "nul%20book"),
    ],
)
def test_any_title_gives_a_safe_file_name(title, plain, full):
    assert attachment(title) == f"attachment; filename=\"{plain}.epub\"; filename*=UTF-8''{full}.epub"


def test_headings_are_nested_under_their_chapter_and_lead_to_their_places():
    body = '<h3>Before</h3><h2 id="s">A &amp; <em>B</em></h2><h4>Deep<br>er</h4><h3>Fares</h3><h2>Fares</h2>'
    book = bound(sanitised_article(f'{body}<p><a href="#s">Up</a></p>', title="Ferry"))
    expected = [(0, "Ferry"), (1, "Before"), (1, "A & B"), (2, "Deep er"), (2, "Fares"), (1, "Fares")]
    links, points = book.parsed("nav.xhtml").findall(".//{*}a"), book.parsed("toc.ncx").findall(".//{*}navPoint")
    assert [(len(list(link.iterancestors("{*}li"))) - 1, link.text) for link in links] == expected
    assert [(len(list(point.iterancestors("{*}navPoint"))), text_of(point[0])) for point in points] == expected
    places = [book.chapters[0].find(f".//*[@id='{link.get('href').partition('#')[2]}']") for link in links[1:]]
    assert places == book.chapters[0].xpath("//*[contains('h2 h3 h4', local-name())]")


def test_of_too_many_headings_the_deepest_are_left_out():
    book = bound(sanitised_article("".join(f"<h2>Part {n}</h2><h3>Detail</h3><p>x</p>" for n in range(300)), title="A"))
    assert list(links_of(book.parsed("nav.xhtml"))) == ["A", *(f"Part {n}" for n in range(300))]


@pytest.mark.parametrize(
    "title", ["<script>&amp;</text>", "水門、" * 160, "W" * 500, "مرحبا بالعالم " * 20 + "!", "किताब " * 80 + "क", "a"]
)
def test_a_drawn_cover_holds_the_whole_title_as_text(title):
    cover = etree.fromstring(bound(sanitised_article("x", image="https://a.example/lost"), title=title).cover)
    lines = cover.findall(".//{*}text")
    assert "".join(line.text for line in lines) == title
    assert all(200 < int(line.get("y")) < 1440 and len(line) == 0 for line in lines)


def test_only_a_lone_articles_lead_is_the_cover():
    source, pictures = sanitised_article("x", image="https://a.example/1"), {"https://a.example/1": PNG}
    assert bound(source, pictures=pictures).cover == PNG
    assert b"<svg" in bound(source, source, pictures=pictures).cover


def test_a_book_names_the_pictures_that_it_lacks_and_keeps_its_articles_language():
    source = sanitised_article('<img src="https://a.example/x" alt="A <heron>">' * 2, title="Birds", language="he")
    bind(file := io.BytesIO(), None, [source], [("a", "b")], lambda *_: None)
    book = Book(file.getvalue())
    assert text_of(book.chapters[1]).endswith("1 in all.Birds[A <heron>] https://a.example/x")
    assert book.package.findtext(".//{*}language") == "he"
