import json
import subprocess
import threading

import pytest

from tests.support.browser import chromium
from tests.support.origin import Page
from tests.support.pages import page, paragraphs, story
from tests.support.server import until

HOSTILE = """"><img src=x onerror="document.title='owned'"></iframe><script>alert(1)</script>"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


def find(browser, selector):
    return browser.find_element("css selector", selector)


def ask(browser, server, *urls, key=""):
    browser.get(server.url)
    browser.execute_script("arguments[0].value = arguments[1]", find(browser, "#urls"), " \n\n".join(urls))
    find(browser, "#key").send_keys(key)
    find(browser, "#read").click()


def test_results_arrive_one_by_one_and_can_be_read_in_each_view(browser, server, origin):
    hold = threading.Event()
    slow = origin.add("/slow", Page(story("slow"), hold=hold))
    ask(browser, server, slow, origin.add("/it's", story("a")), origin.url("/gone"))
    until(lambda: find(browser, "#status").text == "2 of 3 done")
    badges = browser.find_elements("css selector", "#results span")
    assert [badge.text for badge in badges] == ["pending…", "cache: miss", "not_found"]
    hold.set()
    until(lambda: find(browser, "#status").text == "3 of 3 done")
    find(browser, "[data-view=markdown]").click()
    assert "*boat a*" in find(browser, "#source").text
    find(browser, "[data-view=json]").click()
    assert json.loads(find(browser, "#source").text)["article"]["title"] == "Story a"
    find(browser, "#copy").click()
    assert find(browser, "#copy").text == "Copied"
    curled = subprocess.run(find(browser, "#curl").text, shell=True, capture_output=True, check=True)
    assert [result["status"] for result in json.loads(curled.stdout)["results"]] == ["ok", "ok", "error"]


def test_a_hostile_title_stays_text_and_the_reader_is_sealed(browser, server, origin):
    picture = f'<figure><img src="{origin.url("/lock.jpg")}" width="1600" height="900"></figure>'
    browser.get_log("browser")
    ask(
        browser,
        server,
        origin.add("/a", page(HOSTILE, paragraphs() + picture + paragraphs(["The end of it all. " * 9]))),
    )
    until(lambda: find(browser, "#status").text == "1 of 1 done")
    assert find(browser, "#results bdi").text == HOSTILE
    frame = find(browser, "#reader")
    assert not {"allow-scripts", "allow-same-origin"} & set(frame.get_attribute("sandbox").split())
    until(lambda: origin.hits("/lock.jpg"))
    assert not any(seen.headers["Referer"] for seen in origin.seen)
    browser.switch_to.frame(frame)
    assert find(browser, "h1").text == HOSTILE
    assert "Georgia" in find(browser, "body").value_of_css_property("font-family")
    browser.switch_to.default_content()
    assert browser.title == "pagetext"
    assert not [line for line in browser.get_log("browser") if line["source"] != "network"]


def test_an_article_that_comes_at_once_is_drawn(browser, server, origin):
    server.one(url := origin.add("/a", story("a")))
    for _ in range(3):
        ask(browser, server, url)
        until(lambda: find(browser, "#status").text == "1 of 1 done")
        browser.switch_to.frame(find(browser, "#reader"))
        until(
            lambda: (
                "boat a" in browser.execute_script("return document.body?.offsetHeight ? document.body.innerText : ''")
            ),
            10,
        )
        browser.switch_to.default_content()


def test_it_fits_a_phone_follows_dark_mode_and_takes_a_key(browser, keyed, origin):
    browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride", {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    )
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    )
    url = origin.add("/" + "long" * 60, story("a"))
    ask(browser, keyed, url)
    until(lambda: "needs a key" in find(browser, "#status").text)
    ask(browser, keyed, url, key="secret")
    until(lambda: find(browser, "#status").text == "1 of 1 done")
    assert "secret" not in find(browser, "#curl").text
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    assert find(browser, "body").value_of_css_property("background-color") == "rgba(23, 25, 26, 1)"
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_another_sites_page_gets_nothing_fetched(browser, server, origin):
    target = origin.add("/target", story("a"))
    script = f"""Promise.allSettled([
        fetch("{server.url}/1.0/articles", {{method: "POST", mode: "no-cors", body: '{{"urls": ["{target}"]}}'}}),
        fetch("{server.url}/parser?url={target}", {{mode: "no-cors", referrerPolicy: "no-referrer"}}),
    ]).then((answers) => document.title = answers.map((answer) => answer.status))"""
    browser.get(origin.add("/other", f"<script>{script}</script>", "other.localhost"))
    until(lambda: browser.title == "fulfilled,fulfilled")
    assert not origin.hits("/target")
