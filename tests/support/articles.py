"""Pages on an origin that are long enough to be told from a parked site, and what a server should say of them."""

import random

from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, page, paragraphs

PARKED = page("Moorings to let")
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def long_story(mark):
    return page(f"Story {mark}", paragraphs(f"Boat {mark}, day {n}. {text}" for n in range(4) for text in PARAGRAPHS))


def tale(mark, length=12, site="", more=""):
    """A page in invented words, which shares neither text nor title with that of another mark."""
    chance = random.Random(str(mark))

    def sentence():
        words = ("".join(chance.choices(SYLLABLES, k=3)) for _ in range(11))
        return "The {} {} of {} was {} {} in a {} {}, and {} {} with {} {}.".format(*words)

    head = f'<meta property="og:site_name" content="{site}">' if site else ""
    return page(title_of(mark), paragraphs(f"{sentence()} {sentence()}" for _ in range(length)) + more, head)


def title_of(mark):
    chance = random.Random(f"title {mark}")
    return " ".join("".join(chance.choices(SYLLABLES, k=4)).title() for _ in range(3))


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


def revisions(server, url, **request):
    """Newest first. It starts no visit."""
    answer = server.http.get("/1.0/revisions", params={"url": url}, **request)
    return [] if answer.status_code == 404 else answer.raise_for_status().json()["revisions"]


def titles(server, url, **request):
    return [each["title"] for each in revisions(server, url, **request)]


def text_at(server, url, revision, **request):
    answer = server.http.get("/1.0/articles", params={"url": url, "revision": revision, "formats": "text"}, **request)
    return answer.raise_for_status().json()["article"]["text"]


def purge(server, **what):
    return server.http.delete("/1.0/articles", params=what)
