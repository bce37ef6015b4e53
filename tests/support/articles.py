"""Pages on an origin that are long enough to be told from a parked site, and what a server should say of them."""

from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, page, paragraphs

PARKED = page("Moorings to let")


def long_story(mark):
    return page(f"Story {mark}", paragraphs(f"Boat {mark}, day {n}. {text}" for n in range(4) for text in PARAGRAPHS))


def publish(origin, marks, host="www.gazette.localhost"):
    """Gives each page's body by its URL."""
    return {origin.add(f"/{mark}", long_story(mark), host): long_story(mark) for mark in marks}


def park(origin):
    origin.routes = dict.fromkeys(origin.routes, Page(PARKED))


def assert_served(server, pages, *caches):
    """Each page's article and snapshot. Gives the results."""
    results = server.batch(list(pages))
    for result, (url, body) in zip(results, pages.items(), strict=True):
        assert result.get("cache") in caches, result
        assert f"<h1>{result['article']['title']}</h1>" in body
        assert server.http.get("/1.0/snapshots", params={"url": url}).text == body
    return results
