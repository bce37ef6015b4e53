import threading

import pytest

from tests.support.articles import purge, revisions, tale, text_at, title_of, titles
from tests.support.origin import Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import code, key, until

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
    assert text_at(brief, origin.url("/parked"), good["/parked"]["revision"]) == good["/parked"]["text"]
    origin.add("/removed", LONG)
    until(lambda: article(brief, origin.url("/removed"))["last_error"] is None)


@pytest.mark.only_in("serve")
def test_another_page_at_a_stored_address_is_set_aside_however_often_it_is_seen(brief, origin):
    another = origin.add("/2031/another-story", tale("another", site="Gazette"))
    takeovers = {
        "/nameless": Page(tale("casino")),
        "/renamed": Page(tale("casino", site="Lucky Spins")),
        "/never-named": Page(tale("casino")),
        "/moved": redirect(another, 301),
        "/moved-for-now": redirect(another),
        "/moved-away": redirect(origin.add("/casino", tale("casino", site="Gazette"), "casino.localhost")),
        "/section": redirect(origin.add("/news/", tale("news", site="Gazette")), 301),
    }
    pages = {path: tale(path, site="" if path == "/never-named" else "Gazette") for path in takeovers}
    urls = [origin.add(path, body) for path, body in pages.items()]
    good = [result["article"] for result in brief.batch(urls, formats=["text"])]
    origin.routes |= takeovers
    until(lambda: brief.batch(urls) and min(map(origin.hits, takeovers)) > 4)
    for url, body, before in zip(urls, pages.values(), good, strict=True):
        after = article(brief, url)
        assert after | {"last_error": None} == before
        assert after["last_error"]["code"] == "worse_copy"
        assert brief.http.get("/1.0/snapshots", params={"url": url}).text == body
        assert [each["current"] for each in revisions(brief, url)] == [False, True]


@pytest.mark.only_in("serve")
def test_an_edit_a_daily_page_and_a_link_to_the_latest_move_on_and_keep_their_past(brief, origin):
    correction = paragraphs(["An earlier version of this story gave the wrong day for the opening of the lock."])
    issues = [origin.add(f"/issues/{n}", tale(f"issue {n}")) for n in range(2)]
    changes = {
        "/edited": (Page(tale("edited")), Page(tale("edited", more=correction))),
        "/retitled": (Page(tale("draft")), Page(tale("draft").replace(title_of("draft"), "A better headline"))),
        "/daily": (Page(tale("monday", site="Gazette")), Page(tale("tuesday", site="Gazette"))),
        "/latest": tuple(map(redirect, issues)),
        "/moved": (Page(tale("moved")), redirect(origin.add("/new-home", tale("moved", more=correction)), 301)),
    }
    first = {path: article(brief, origin.add(path, before)) for path, (before, _) in changes.items()}
    origin.routes |= {path: after for path, (_, after) in changes.items()}
    for path, old in first.items():
        url = origin.url(path)
        until(lambda url=url, old=old: article(brief, url)["revision"] != old["revision"])
        new = article(brief, url)
        assert new["last_error"] is None
        listed = [(each["revision"], each["current"]) for each in revisions(brief, url)]
        assert listed == [(new["revision"], True), (old["revision"], False)]
        assert text_at(brief, url, old["revision"]) == old["text"]


@pytest.mark.only_in("serve")
def test_an_address_that_gives_three_unlike_texts_is_not_frozen(brief, origin):
    url = origin.add("/daily", lambda _: Page(tale(f"day {origin.hits('/daily')}")))
    first = article(brief, url)
    moved_on = until(lambda: (found := article(brief, url))["revision"] != first["revision"] and found)
    assert moved_on["title"] in (title_of("day 3"), title_of("day 4"))
    assert text_at(brief, url, first["revision"]) == first["text"]


def test_a_clients_refresh_shows_it_a_worse_page_and_changes_nobody_elses_copy(keyed, origin):
    def ask(url, secret, **options):
        body = {"urls": [url], "wait": 40, "formats": ["text"], **options}
        return keyed.http.post("/1.0/articles", json=body, headers=key(secret)).json()["results"][0]["article"]

    operator = "operator's secret"
    for path, worse in {"/cut": tale("whole", length=3), "/casino": tale("casino")}.items():
        whole = ask(url := origin.add(path, tale("whole")), "secret")
        origin.add(path, worse)
        for _ in range(4):
            seen = ask(url, "secret", refresh=True)
            assert seen["text"] != whole["text"]
            assert ask(url, operator)["text"] == whole["text"]
        assert ask(url, operator, refresh=True)["text"] == seen["text"]
        until(lambda url=url, seen=seen: ask(url, "secret")["text"] == seen["text"])
        assert text_at(keyed, url, whole["revision"], headers=key("secret")) == whole["text"]


@pytest.mark.only_in("serve")
def test_a_page_keeps_eight_revisions_with_its_first_and_its_current_one(server, origin):
    for day in range(11):
        server.one(url := origin.add("/daily", tale(day, site="Gazette")), refresh=True)
    listed = revisions(server, url)
    assert len(listed) == 8
    assert [(each["title"], each["current"]) for each in listed[::7]] == [(title_of(10), True), (title_of(0), False)]


@pytest.mark.parametrize("by", ["url", "host"])
def test_a_purge_of_a_redirects_target_takes_only_the_revisions_read_through_it(server, origin, by):
    own = article(server, url := origin.add("/story", tale("own")))
    target = {
        "url": origin.add("/casino", tale("casino"), "purged-target.localhost"),
        "host": "purged-target.localhost",
    }
    origin.add("/story", redirect(target["url"]))
    assert server.one(url, refresh=True)["article"]["title"] == title_of("casino")
    origin.routes.clear()
    assert purge(server, **{by: target[by]}).status_code == 200
    assert titles(server, url) == [own["title"]]
    until(lambda: server.one(url).get("article", {}).get("revision") == own["revision"])
    assert server.http.get("/1.0/snapshots", params={"url": url}).text == tale("own")
    assert purge(server, url=url).status_code == 200
    assert not revisions(server, url)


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
