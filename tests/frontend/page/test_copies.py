import re
import threading
from contextlib import closing

import pytest
from selenium.webdriver import Keys

from tests.support.browser import (
    HOSTILE,
    ask,
    ask_again,
    find,
    in_reader,
    long_page,
    on_a_phone,
    says,
    texts,
)
from tests.support.origin import Page
from tests.support.pages import page, story
from tests.support.server import until
from tests.support.web_archive import StandIn


def test_an_earlier_revision_is_opened_by_keyboard_on_a_phone(browser, server, origin):
    server.one(url := origin.add("/a", page(HOSTILE)))
    origin.add("/a", story("new"))
    server.one(url, refresh=True)
    with on_a_phone(browser):
        ask(browser, server, url)
        until(find(browser, "#revision").is_displayed)
        current, earlier = texts(browser, "#revision option")
        assert re.fullmatch(r"Current · [\d-]+ [\d:]+ UTC · \d+ words · Story new", current)
        assert (earlier.endswith(HOSTILE), find(browser, "#revision-note").text) == (True, "")
        find(browser, "#revision").send_keys(Keys.DOWN)
        until(lambda: find(browser, "#revision-note").text == "This is not the current copy.")
        assert browser.switch_to.active_element == find(browser, "#revision")
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    with in_reader(browser):
        assert texts(browser, "h1") == [HOSTILE]
    find(browser, "[data-view=markdown]").click()
    assert "boat new" not in find(browser, "#source").text
    find(browser, "#revision").send_keys(Keys.UP)
    until(lambda: "boat new" in find(browser, "#source").text)
    assert (browser.title, origin.hits("/a")) == ("pagetext", 2)


@pytest.mark.only_in("serve")
def test_the_menu_of_revisions_follows_the_row_and_tells_of_one_that_is_gone(browser, server, origin):
    server.one(url := origin.add("/a", story("old")))
    origin.add("/a", story("new"))
    server.one(url, refresh=True)
    ask(browser, server, url, origin.add("/b", story("b")))
    says(browser, "2 of 2 done")
    for place, has_menu in ((1, True), (2, False), (1, True)):
        find(browser, f"#results li:nth-child({place}) button").click()
        until(lambda wanted=has_menu: find(browser, "#revision").is_displayed() == wanted)
    server.http.delete("/1.0/articles", params={"url": url}).raise_for_status()
    find(browser, "#revision").send_keys(Keys.DOWN)
    until(lambda: "was not opened" in find(browser, "#revision-note").text)
    assert texts(browser, "#revision option:checked")[0].endswith("Story new")


def test_fetch_again_says_when_its_copy_is_not_the_current_one(browser, keyed, origin):
    ask(browser, keyed, url := origin.add("/a", long_page("Weir")), key="secret")
    says(browser, "1 of 1 done")
    origin.add("/a", story("cut"))
    find(browser, "#refresh").click()
    ask_again(browser, url, key="secret")
    until(lambda: "“Fetch again” gave this copy" in find(browser, "#revision-note").text)
    assert (texts(browser, "#results bdi"), find(browser, "#caveat").text) == (["Story cut"], "")
    find(browser, "#revision").send_keys(Keys.DOWN)
    until(lambda: not find(browser, "#revision-note").text)
    with in_reader(browser):
        assert texts(browser, "h1") == ["Weir"]
    ask_again(browser, url, key="operator's secret")
    until(lambda: re.search("Current.*Story cut", find(browser, "#revision").text))
    assert find(browser, "#revision-note").text == ""


@pytest.mark.only_in("serve")
def test_a_visit_that_was_set_aside_is_told_in_the_pages_words_and_can_be_opened(browser, brief, origin):
    brief.one(url := origin.add("/a", long_page("Weir")))
    origin.add("/a", story("cut"))
    until(lambda: brief.one(url)["article"]["last_error"])
    ask(browser, brief, url)
    until(find(browser, "#revision").is_displayed)
    assert "“Fetch again” with an operator's key replaces it" in find(browser, "#caveat").text
    find(browser, "#revision").send_keys(Keys.UP)
    until(lambda: find(browser, "#revision-note").text == "This is not the current copy.")
    with in_reader(browser):
        assert texts(browser, "h1") == ["Story cut"]


@pytest.mark.only_in("serve")
def test_a_page_that_its_site_removed_says_so(browser, brief, origin):
    brief.one(url := origin.add("/a", story("a")))
    origin.add("/a", Page(status=410))

    def is_read_stale():
        ask(browser, brief, url)
        says(browser, "1 of 1 done")
        return "copy from" in find(browser, "#results").text

    until(is_read_stale)
    until(lambda: "has removed this page" in find(browser, "#caveat").text)
    assert texts(browser, "#results span") == ["removed"]


def test_a_web_archives_copy_says_so(browser, launch, origin):
    with closing(StandIn()) as archive:
        ask(browser, launch("serve", web_archive=archive.url), archive.add(origin.url("/gone"), story("a")))
        until(lambda: "a web archive's copy from 2019-03-04" in find(browser, "#caveat").text)
    assert texts(browser, "#results span") == ["archived"]


@pytest.mark.only_in("serve")
def test_fetch_again_stays_on_the_article_that_is_open(browser, server, origin):
    urls = [origin.add(f"/{n}", story(n)) for n in range(3)]
    ask(browser, server, *urls)
    says(browser, "3 of 3 done")
    find(browser, "#results li:last-child button").click()
    origin.add("/2", Page(story("renewed"), hold=(hold := threading.Event())))
    find(browser, "#refresh").click()
    find(browser, "#read").click()
    says(browser, "2 of 3 done")
    hold.set()
    says(browser, "3 of 3 done")
    with in_reader(browser):
        assert texts(browser, "h1") == ["Story renewed"]


def test_when_fetch_again_fails_the_row_has_the_failure_and_the_stored_copy(browser, server, origin):
    removed, down = (origin.add(f"/{name}", story(name)) for name in ("removed", "down"))
    server.batch([removed, down])
    origin.routes = {"/down": Page(status=500)}
    browser.get(server.url)
    find(browser, "#refresh").click()
    ask_again(browser, removed, down, f"{removed}.", origin.url("/never"))
    says(browser, "4 of 4 done")
    assert texts(browser, "#results span") == ["removed", "http_error", "removed", "not_found"]
    assert find(browser, "#status").text == "4 of 4 done, 1 failed, 3 could not be fetched again"
    for place, words, title in ((1, "removed this page", "Story removed"), (2, "answered 500", "Story down")):
        find(browser, f"#results li:nth-child({place}) button").click()
        assert words in find(browser, "#caveat").text
        with in_reader(browser):
            assert texts(browser, "h1") == [title]
    assert (origin.hits("/down"), origin.hits("/never")) == (2, 1)
