import pytest
from selenium.webdriver import Keys

from tests.support.browser import ask, ask_again, find, says, texts
from tests.support.feeds import rss, served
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
