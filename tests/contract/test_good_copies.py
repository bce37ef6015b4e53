import threading

from tests.support.origin import Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import code, until

LONG = page(body=paragraphs(f"{text} That was day {day}." for day in range(6) for text in PARAGRAPHS))
PAID = '<script type="application/ld+json">{"@type": "NewsArticle", "isAccessibleForFree": false}</script>'


def article(server, url):
    return server.one(url, formats=["text"])["article"]


def part(number):
    link = f'<a rel="next" href="serial?page={number + 1}">Next page</a>' if number < 3 else ""
    return page(body=paragraphs(f"Part {number}. {text}" for text in PARAGRAPHS) + link)


def serial(origin):
    origin.routes |= {f"/serial?page={number}": Page(part(number)) for number in (2, 3)}
    return origin.add("/serial", part(1))


def test_a_worse_page_or_a_failure_replaces_nothing_and_is_told(brief, origin):
    origin.add("/home", page("The Towpath Gazette"))
    faults = {
        "/database": Page(page("Fault", "<p>Row 17 is locked today.</p>")),
        "/parked": Page(page("gazette.example", paragraphs(PARAGRAPHS[:2]))),
        "/moved": redirect(origin.url("/home")),
        "/teaser": Page(page(body=paragraphs(PARAGRAPHS[:2]) + "<p>Subscribe to continue reading.</p>", head=PAID)),
        "/removed": Page(status=410),
    }
    good = {path: article(brief, origin.add(path, LONG)) for path in faults}
    origin.routes |= faults
    for path, before in good.items():
        url = origin.url(path)
        after = until(lambda url=url: (found := article(brief, url))["last_error"] and found)
        assert after | {"last_error": None} == before
        assert after["last_error"]["code"] == ("not_found" if path == "/removed" else "worse_copy")
        assert brief.http.get("/1.0/snapshots", params={"url": url}).text == LONG
    forced = brief.one(origin.url("/parked"), refresh=True)["article"]
    assert (forced["title"], forced["last_error"]) == ("gazette.example", None)
    origin.add("/removed", LONG)
    until(lambda: article(brief, origin.url("/removed"))["last_error"] is None)


def test_two_visits_that_agree_on_a_shorter_text_are_believed(brief, origin):
    url = origin.add("/cut", LONG)
    words = article(brief, url)["word_count"]
    origin.add("/cut", page())
    until(lambda: article(brief, url)["word_count"] < words / 2)
    assert origin.hits("/cut") >= 3


def test_a_later_page_that_fails_does_not_cut_a_stored_article(brief, origin):
    url = serial(origin)
    assert article(brief, url)["page_count"] == 3
    origin.add("/serial?page=2", Page(status=503))
    kept = until(lambda: (found := article(brief, url))["last_error"] and found)
    assert (kept["page_count"], kept["incomplete"], kept["last_error"]["code"]) == (3, False, "worse_copy")


def test_an_incomplete_article_is_completed_with_no_further_request(brief, origin):
    url = serial(origin)
    origin.add("/serial?page=2", lambda _: Page(status=503) if origin.hits("/serial?page=2") == 1 else Page(part(2)))
    assert article(brief, url)["incomplete"]
    until(lambda: origin.hits("/serial?page=3"))
    until(lambda: article(brief, url)["page_count"] == 3)


def test_the_visit_that_started_last_wins(brief, origin):
    url, hold = origin.add("/race", story("first")), threading.Event()
    brief.one(url)
    origin.add("/race", Page(story("slow"), hold=hold))
    until(lambda: brief.one(url) and origin.hits("/race") == 2)
    origin.add("/race", story("last"))
    assert brief.one(url, refresh=True)["article"]["title"] == "Story last"
    origin.add("/race", Page(status=500))
    hold.set()
    until(lambda: article(brief, url)["last_error"])
    assert article(brief, url)["title"] == "Story last"


def test_a_handed_off_link_is_tried_again_three_times_and_keeps_its_reason(brief, origin):
    def jobs():
        return [line for line in brief.logged("job") if line["host"] == "never.localhost"]

    failure = Page(status=502, hold=(handed_off := threading.Event()))
    never = origin.add("/never", failure, "never.localhost")
    late = origin.add("/late", lambda _: Page(story("late")) if origin.hits("/late") > 2 else failure)
    assert list(map(code, brief.batch([never, late], wait=0))) == ["pending"] * 2
    handed_off.set()
    until(lambda: len(jobs()) == 4 and not brief.metric("pagetext_retries_waiting"))
    assert (origin.hits("/never"), origin.hits("/late")) == (4, 3)
    result = brief.one(never, wait=0)
    assert (result.get("error") or result["last_error"])["origin_status"] == 502
    assert code(brief.one(late, wait=0)) == "ok"
