"""POST /1.0/books."""

import io
import threading

from PIL import Image

from tests.support.articles import long_story
from tests.support.books import Book, links_of, text_of
from tests.support.illustrated import publish_illustrated
from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, page, paragraphs


def ask(server, urls, wait=40, **fields):
    return server.http.post("/1.0/books", json={"urls": urls, "wait": wait, **fields})


def test_a_book_has_its_articles_in_order_and_then_the_links_that_failed(server, origin):
    second, first, gone = origin.add("/b", long_story("b")), origin.add("/a", long_story("a")), origin.url("/gone")
    answer = ask(server, [first, gone, second, "no <url>"], title="Week 9: Łódź")

    assert (answer.status_code, answer.headers["Content-Type"]) == (200, "application/epub+zip")
    assert answer.headers["Content-Disposition"].endswith("''Week%209%20%C5%81%C3%B3d%C5%BA.epub")
    book = Book(answer.content)
    assert book.package.findtext(".//{*}title") == "Week 9: Łódź"
    assert book.titles == ["Story a", "Story b", "Links that could not be read"]
    assert links_of(book.chapters[2]) == {gone: gone}
    for url in (gone, "no <url>"):
        assert url + server.one(url)["error"]["message"] in text_of(book.chapters[2])


def test_with_no_article_or_a_pending_one_the_answer_is_the_batch(server, origin):
    gone, slow = origin.url("/gone"), origin.add("/slow", Page(long_story("slow"), hold=(hold := threading.Event())))
    answer = ask(server, [gone])
    assert (answer.status_code, answer.json()["results"][0]["error"]["code"]) == (422, "not_found")

    answer = ask(server, [gone, slow], wait=0.2)
    assert (answer.status_code, answer.json()["results"][1]) == (202, {"url": slow, "status": "pending"})
    hold.set()
    assert 'filename="Story slow.epub"' in ask(server, [gone, slow]).headers["Content-Disposition"]


def test_a_mistaken_request_is_refused_with_its_cause(server, origin):
    url = origin.url("/a")
    for urls, fields, cause in (([], {}, "urls"), ([url] * 101, {}, "urls"), ([url], {"title": "x" * 501}, "title")):
        answer = ask(server, urls, **fields)
        assert (answer.status_code, answer.json()["error"]["message"].partition(":")[0]) == (400, cause)


def drawn(form, mode="RGB", colour="teal"):
    Image.new(mode, (640, 400), colour).save(file := io.BytesIO(), form)
    return file.getvalue()


def test_a_book_waits_for_its_pictures_and_packs_them_in_kindles_formats(server, origin):
    hold = threading.Event()
    origin.add("/slow.jpg", Page(drawn("JPEG"), headers={}, hold=hold))
    origin.add("/clear.webp", Page(drawn("WEBP", "RGBA", (200, 0, 0, 90)), headers={}))
    origin.add("/damaged.png", Page(drawn("PNG")[:60], headers={}))
    names = ["slow.jpg", "clear.webp", "damaged.png", "gone.png"]
    figures = "".join(
        f'<figure><img src="{name}" alt="View {n}"><figcaption>Caption {n}.</figcaption></figure><p>{PARAGRAPHS[n]}</p>'
        for n, name in enumerate(names)
    )
    urls = [origin.add(f"/{mark}", page(mark, paragraphs() + figures)) for mark in ("One", "Two")]
    server.batch(urls)

    answer = ask(server, urls, wait=0.2)
    assert (answer.status_code, [result["status"] for result in answer.json()["results"]]) == (202, ["ok", "ok"])
    hold.set()
    book = Book(ask(server, urls).content)

    pictures = [Image.open(io.BytesIO(content)) for content in book.pictures]
    assert [(it.format in ("JPEG", "PNG"), it.has_transparency_data) for it in pictures] == [(True, False)] * 2
    assert [origin.hits(f"/{name}") for name in names] == [1] * 4
    assert set(links_of(book.chapters[2])) == {origin.url("/damaged.png"), origin.url("/gone.png")}
    for chapter in book.chapters[:2]:
        texts = [text_of(figure) for figure in chapter.iterfind(".//{*}figure")]
        assert texts == ["Caption 0.", "Caption 1.", "[View 2]Caption 2.", "[View 3]Caption 3."]


def test_a_link_in_any_spelling_is_one_chapter_and_a_lone_articles_lead_is_the_cover(server, origin):
    origin.add("/lead.jpg", Page(drawn("JPEG"), headers={}))
    url = origin.add("/a", page("Locks", paragraphs(), '<meta property="og:image" content="/lead.jpg">'))
    short, gone = origin.add("/short", Page(status=301, headers={"Location": url})), origin.url("/gone")
    spellings = [url, f" {url}#part", f"{url}?utm_source=x", url.replace("http:", "HTTP:"), short]
    book = Book(ask(server, [*spellings, gone, f"{gone}#a"]).content)
    assert book.titles == ["Locks", "Links that could not be read"]
    assert (list(links_of(book.chapters[1])), Image.open(io.BytesIO(book.cover)).size) == ([gone], (640, 400))


def test_a_book_without_pictures_fetches_none_and_keeps_their_words(server, origin):
    book = Book(ask(server, [publish_illustrated(origin)], pictures="none").content)
    assert (book.pictures, book.titles, len(origin.seen), b"The gates" in book.cover) == ([], ["The gates"], 1, True)
    assert text_of(book.chapters[0].find(".//{*}figure")) == "[View 1]The lock on day 1."
