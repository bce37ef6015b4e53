"""The binder, on articles that have been through the sanitiser."""

import io
import random
from base64 import b64encode

import pytest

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
    assert [len(chapter.findall(".//{*}img")) for chapter in book.chapters] == [3, 3]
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
