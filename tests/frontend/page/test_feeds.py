import pytest
from selenium.webdriver import Keys

from tests.support.browser import ask, ask_again, find, says, texts
from tests.support.feeds import rss, served
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import until


def test_it_gives_a_feeds_signed_address(browser, keyed, origin):
    browser.get(keyed.url)
    ask_again(
        browser, origin.add("/feed", served(rss([origin.add("/a", story("a"))]))), key="secret", button="#subscribe"
    )
    says(browser, "Subscribe")
    assert "boat a" in keyed.http.get(find(browser, "#feeds code").text).text


def test_it_gives_the_address_of_a_feed_with_options(browser, keyed, origin):
    url = origin.add("/list", f'<h2><a href="{origin.add("/a", story("a"))}">A</a></h2>')
    browser.get(keyed.url)
    find(browser, "#feed-options summary").click()
    find(browser, "#outbound").click()
    find(browser, "#items").send_keys("h2 >")
    ask_again(browser, url, key="secret", button="#subscribe")
    says(browser, "'h2 >' is not a valid selector")
    find(browser, "#items").send_keys(" a ", Keys.ENTER)
    says(browser, "Subscribe")
    address = find(browser, "#feeds code").text
    assert "&follow=outbound&items=h2+%3E+a&" in address
    assert "<title>Story a</title>" in keyed.http.get(address).text


@pytest.mark.only_in("cluster")
def test_only_a_real_feed_gets_an_address_and_each_list_replaces_the_last(browser, keyed, origin):
    article = origin.add("/a", story("a"))
    feed = origin.add("/feed", served(rss([article])))
    ask(browser, keyed, feed, article, key="secret")
    says(browser, "2 of 2 done")
    assert "/1.0/" not in find(browser, "#results").text
    find(browser, "#results .feed button").click()
    assert "boat a" in keyed.http.get(until(lambda: texts(browser, "#results code"))[0]).text

    ask_again(browser, article, "my notes", f"{feed},", key="secret", button="#subscribe")
    says(browser, "1 of 3 gave a feed")
    none, words, _ = texts(browser, "#feeds li")
    assert ("not a feed" in none, "Feed options" in none, "holds no link" in words) == (True, True, True)
    assert (len(texts(browser, "#feeds code")), texts(browser, "#results li")) == (1, [])
    assert not find(browser, "#reader").is_displayed()

    ask_again(browser, article, key="secret")
    says(browser, "1 of 1 done")
    assert (texts(browser, "#feeds li"), texts(browser, "#results bdi")) == ([], ["Story a"])


@pytest.mark.only_in("serve")
def test_options_that_are_set_show_while_they_are_closed(browser, server, origin):
    browser.get(server.url)
    (summary := find(browser, "#feed-options summary")).click()
    find(browser, "#items").send_keys("h2 <b>")
    find(browser, "#outbound").click()
    summary.click()
    assert summary.text == "Feed options: outbound links, selector h2 <b>"
    summary.click()
    find(browser, "#outbound").click()
    find(browser, "#items").send_keys(Keys.BACKSPACE * 3, "a")
    summary.click()
    assert summary.text == "Feed options: selector h2 a"
    ask_again(browser, origin.add("/feed", served(rss([]))), button="#subscribe")
    says(browser, "clear the selector")
    summary.click()
    find(browser, "#items").send_keys(Keys.BACKSPACE * 4, " ", Keys.ENTER)
    says(browser, "Subscribe")
    assert summary.text == "Feed options"


@pytest.mark.only_in("serve")
def test_a_feeds_link_is_found_before_punctuation_and_its_row_is_no_failure(browser, server, origin):
    origin.fallback = Page(status=403)
    feed = origin.add("/feed", served(rss([])))
    ask(browser, server, feed, f"{feed}.", origin.url("/other"))
    says(browser, "3 of 3 done")
    assert find(browser, "#status").text == "3 of 3 done, 1 failed, 2 feeds"
    ask_again(browser, f"{feed},", f"{feed}.", f"{feed} private", button="#subscribe")
    says(browser, "Subscribe")
    first, *others = texts(browser, "#feeds code")
    assert others == [first] * 2
