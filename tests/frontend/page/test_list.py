import json
import re
import subprocess
import threading
from zipfile import ZipFile

import pytest

from tests.support.books import PNG
from tests.support.browser import (
    ask,
    ask_again,
    ask_with_pictures,
    find,
    says,
    texts,
)
from tests.support.feeds import rss, served
from tests.support.illustrated import publish_illustrated
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import until


def test_results_arrive_one_by_one_and_can_be_read_in_each_view(browser, server, origin):
    hold = threading.Event()
    slow = origin.add("/slow", Page(story("slow"), hold=hold))
    ask(browser, server, slow, origin.add("/it's", story("a")), origin.url("/gone"))
    until(lambda: find(browser, "#status").text == "2 of 3 done, 1 failed")
    badges = browser.find_elements("css selector", "#results span")
    assert [badge.text for badge in badges] == ["pending…", "cache: miss", "not_found"]
    hold.set()
    until(lambda: find(browser, "#status").text == "3 of 3 done, 1 failed")
    find(browser, "[data-view=markdown]").click()
    assert "*boat a*" in find(browser, "#source").text
    find(browser, "[data-view=json]").click()
    assert json.loads(find(browser, "#source").text)["article"]["title"] == "Story a"
    find(browser, "#copy").click()
    assert find(browser, "#copy").text == "Copied"
    curled = subprocess.run(find(browser, "#curl").text, shell=True, capture_output=True, check=True)
    assert [result["status"] for result in json.loads(curled.stdout)["results"]] == ["ok", "ok", "error"]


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


def test_a_failed_row_shows_its_whole_url_and_what_to_do(browser, server, origin):
    server.one(gone := origin.url("/" + "long" * 40))
    ask(browser, server, gone, origin.add("/down", Page(status=503)))
    says(browser, "2 of 2 done, 2 failed")
    assert browser.execute_script(
        "const {scrollWidth, clientWidth} = arguments[0]; return scrollWidth <= clientWidth", find(browser, "bdi")
    )
    first, second = texts(browser, "#results li")
    assert ("remembered" in first, "remembered" in second) == (True, False)
    assert ("Check the link." in first, "Try again in 30 s." in second, "later" in second) == (True, True, False)
    for place, advice in ((1, "Check the link."), (2, "Try again in 30 s.")):
        find(browser, f"#results li:nth-child({place}) button").click()
        assert not find(browser, "#source").is_displayed()
        assert re.fullmatch(rf"The site answered [^.]+\. {advice}", find(browser, "#problem p").text)
        find(browser, "[data-view=json]").click()
        assert json.loads(find(browser, "#source").text)["status"] == "error"


def test_a_refused_read_is_explained_and_leaves_only_the_rows_of_the_same_list(browser, keyed, origin):
    ask(browser, keyed, url := origin.add("/a", story("a")), key="“secret”")
    says(browser, "1 of 1 done")
    assert "set PAGETEXT_KEY" in find(browser, "#command").text
    for urls, key, words, rows in [
        ([url], "wrong", "The key is wrong", ["Story a"]),
        ([url], "sec’ret", "Copy it again", ["Story a"]),
        ([url] * 101, "secret", "That is 101 links", []),
        (["only some words"], "secret", "No link was found", ["only some words"]),
    ]:
        ask_again(browser, *urls, key=key)
        says(browser, words)
        assert texts(browser, "#results bdi") == rows
        assert find(browser, "#reader").is_displayed() == (rows == ["Story a"])


@pytest.mark.only_in("serve")
def test_the_results_download_as_a_book(browser, keyed, origin, tmp_path):
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    ask(browser, keyed, gone := origin.url("/gone"), key="secret")
    says(browser, "1 failed")
    assert not find(browser, "#book").is_displayed()
    ask_again(browser, publish_illustrated(origin), gone, key="secret")
    says(browser, "2 of 2 done")
    find(browser, "#book").click()
    says(browser, "names the links that failed")
    with ZipFile(until(lambda: next(tmp_path.glob("articles-*.epub"), None))) as book:
        assert sum("/pictures/" in name for name in book.namelist()) == 3
        assert gone.encode() in b"".join(map(book.read, book.namelist()))
    find(browser, "#key").send_keys("x")
    find(browser, "#book").click()
    says(browser, "The key is wrong")


@pytest.mark.only_in("serve")
def test_a_server_that_refuses_to_store_pictures_is_explained(browser, server, origin):
    refusal = {"error": {"code": "bad_request", "message": "pictures: set PAGETEXT_SIGNING_SECRET."}}
    origin.add("/1.0/articles", Page(json.dumps(refusal), 400, {"Content-Type": "application/json"}))
    ask_with_pictures(browser, origin.add("/", server.http.get("/").text), origin.url("/a"))
    says(browser, "set PAGETEXT_SIGNING_SECRET. Untick “Store pictures”")


PENDING = Page(
    b'{"index":0,"url":"https://a.example/","status":"pending"}\n', headers={"Content-Type": "application/x-ndjson"}
)
LIMITED = Page(
    '{"error":{"code":"rate_limited","message":"Ask again in 9 s."}}', 429, {"Content-Type": "application/json"}
)
CUT = Page([b'{"ind'], headers=PENDING.headers | {"Content-Length": "99"})


@pytest.mark.only_in("serve")
@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ([PENDING, LIMITED], "Ask again in 9 s"),
        ([CUT], "connection to the server failed"),
        ([PENDING, Page("<h1>Bad", 502)], "answered 502"),
    ],
)
def test_rows_stop_pending_when_a_proxy_ends_the_request(browser, server, origin, answers, words):
    left = iter(answers)
    origin.add("/1.0/articles", lambda _: next(left))
    browser.get(origin.add("/", server.http.get("/").text))
    ask_again(browser, "https://a.example/")
    says(browser, words)
    assert texts(browser, "#results span") == ["not read"]


@pytest.mark.only_in("serve")
def test_the_curl_line_gives_the_list_without_fetching_it_again(browser, server, origin):
    browser.get(server.url)
    find(browser, "#refresh").click()
    ask_again(browser, origin.add("/a", story("a")), origin.add("/b", story("b")))
    says(browser, "2 of 2 done")
    assert "leaves out “Fetch again”" in find(browser, "#command").text
    origin.add("/b", Page(story("b"), hold=threading.Event()))
    curled = subprocess.run(find(browser, "#curl").text, shell=True, capture_output=True, check=True)
    assert [result["status"] for result in json.loads(curled.stdout)["results"]] == ["ok", "ok"]
    assert len(origin.seen) == 2


@pytest.mark.only_in("serve")
def test_a_book_has_the_links_that_won_and_is_never_told_as_the_next_lists(browser, server, origin, tmp_path):
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    late = origin.add("/b", story("b")) + "."
    origin.add("/b.", Page(status=403, hold=(answer := threading.Event())))
    origin.add("/late.png", Page(PNG, headers={}, hold=(picture := threading.Event())))
    ask(browser, server, publish_illustrated(origin, missing=["/late.png"]), late, origin.add("/f", served(rss([]))))
    says(browser, "2 of 3 done")
    find(browser, "#book").click()
    answer.set()
    until(lambda: origin.hits("/late.png"))
    ask_again(browser, origin.add("/c", story("c")), origin.url("/gone"))
    says(browser, "2 of 2 done")
    assert find(browser, "#book").get_attribute("aria-disabled") is None
    picture.set()
    with ZipFile(until(lambda: next(tmp_path.glob("articles-*.epub"), None))) as book:
        content = b"".join(map(book.read, book.namelist()))
    assert (b"Story b" in content, origin.url("/f").encode() in content) == (True, False)
    assert find(browser, "#status").text == "2 of 2 done, 1 failed"
    assert re.fullmatch(r"For the previous list: .+\.epub\.", find(browser, "#previous-book").text)


@pytest.mark.only_in("serve")
def test_a_long_wait_is_told_in_minutes_or_hours(browser, server, origin):
    waits = {45: "45 s", 600: "10 minutes", 3601: "61 minutes", 86398: "24 hours"}
    error = {"code": "http_error", "message": "The site answered 429. Try again later."}
    results = (
        {"index": index, "url": "https://a.example/", "status": "error", "error": error | {"retry_after": seconds}}
        for index, seconds in enumerate(waits)
    )
    origin.add("/1.0/articles", Page("".join(f"{json.dumps(each)}\n" for each in results), headers=PENDING.headers))
    browser.get(origin.add("/", server.http.get("/").text))
    ask_again(browser, *["https://a.example/"] * 4)
    says(browser, "4 of 4 done")
    assert re.findall(r"Try again in (.+)\.", find(browser, "#results").text) == [*waits.values()]
