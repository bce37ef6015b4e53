"""Mail and saved pages through the routes."""

import feedparser

from tests.support.books import PNG, Book, text_of
from tests.support.feeds import rss, served
from tests.support.mail import file, html, mail, multi, saved
from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import code


def test_a_mail_is_an_article_on_every_route(server, origin):
    picture = file(PNG, "image/png", "Content-ID: <a>\n")
    content = mail(multi("related", html(paragraphs() + '<img src="cid:a" alt="Lock">'), picture))
    url = origin.add("/letter", Page(content, headers={"Content-Type": "application/octet-stream"}))
    article = server.one(url)["article"]
    assert (article["kind"], article["title"], article["html"].count("data:image/png")) == (
        "email",
        "News from the lock",
        1,
    )
    posted = server.http.post("/1.0/extractions", params={"url": url}, content=content)
    assert posted.json()["article"]["html"] == article["html"]

    assert server.http.get("/parser", params={"url": url}).json()["author"] == "Ada Quill"
    assert PARAGRAPHS[0] in server.http.post("/v2/scrape", json={"url": url}).json()["data"]["markdown"]
    assert PARAGRAPHS[0] in server.http.post("/open-webui/load", json={"urls": [url]}).json()[0]["page_content"]
    feed = server.http.get("/1.0/feeds", params={"url": origin.add("/feed", served(rss([url]))), "wait": 60})
    assert PARAGRAPHS[0] in feedparser.parse(feed.content).entries[0].content[0].value
    book = Book(server.http.post("/1.0/books", json={"urls": [url], "wait": 40}).content)
    assert PARAGRAPHS[0] in text_of(book.chapters[0])


def test_a_saved_page_has_nothing_fetched_and_is_not_stored_as_the_page_it_names(server, origin):
    named, second = origin.add("/story", story("real")), origin.add("/story/2", story("second"))
    paged = page(body=paragraphs() + f'<a rel="next" href="{second}">Next page</a>')
    forwards = f'<html><meta http-equiv="refresh" content="0;url={second}">'
    urls = [origin.add(f"/{n}.mhtml", Page(saved(source, address=named))) for n, source in enumerate((paged, forwards))]
    first, other = server.batch(urls)

    about = [first["article"][name] for name in ("kind", "url", "canonical_url", "incomplete")]
    assert about == ["html", urls[0], named, True]
    assert (code(other), len(origin.seen)) == ("no_content", 2)
    assert server.one(named)["article"]["title"] == "Story real"
