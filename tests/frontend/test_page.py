import json
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from importlib.resources import files
from zipfile import ZipFile

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.support.books import PNG
from tests.support.browser import chromium
from tests.support.feeds import rss, served
from tests.support.illustrated import PICTURES, publish_illustrated
from tests.support.mail import mail
from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.pasted import ALONE, AMONG_TEXT, NO_LINK
from tests.support.server import until
from tests.support.web_archive import StandIn

HOSTILE = """"><img src=x onerror="document.title='owned'"></iframe><script>alert(1)</script>"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


def find(browser, selector):
    return browser.find_element("css selector", selector)


def ask(browser, server, *urls, key=""):
    browser.get(server.url)
    ask_again(browser, *urls, key=key)


def ask_again(browser, *urls, key="", button="#read"):
    browser.execute_script("arguments[0].value = arguments[1]", find(browser, "#urls"), " \n\n".join(urls))
    find(browser, "#key").clear()
    find(browser, "#key").send_keys(key)
    find(browser, button).click()


def says(browser, words):
    until(lambda: words in find(browser, "#status").text)


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector)]


@contextmanager
def in_reader(browser):
    browser.switch_to.frame(find(browser, "#reader"))
    try:
        until(lambda: texts(browser, "h1"))
        yield
    finally:
        browser.switch_to.default_content()


def long_page(title):
    return page(title, paragraphs(f"{title} {n}. {PARAGRAPHS[n % 4]}" for n in range(120)))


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


@pytest.mark.only_in("serve")
def test_a_mail_is_shown_in_the_reader(browser, server, origin):
    ask(browser, server, origin.add("/letter.eml", Page(mail())))
    says(browser, "1 of 1 done")
    with in_reader(browser):
        assert texts(browser, "h1") == ["News from the lock"]
        assert PARAGRAPHS[0] in texts(browser, "p")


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
            )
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


@pytest.mark.only_in("cluster")
def test_choosing_a_row_by_keyboard_lets_keys_scroll_its_article(browser, server, origin):
    ask(browser, server, origin.add("/a", long_page("Weir")))
    says(browser, "1 of 1 done")
    find(browser, "#results button").send_keys(Keys.ENTER)
    assert browser.switch_to.active_element == find(browser, "#reader")

    def scrolls():
        ActionChains(browser).send_keys(Keys.PAGE_DOWN).perform()
        with in_reader(browser):
            return browser.execute_script("return scrollY")

    def tabs_back_to_the_row():
        ActionChains(browser).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
        return browser.switch_to.active_element == find(browser, "#results button")

    until(scrolls)
    until(tabs_back_to_the_row)


@pytest.mark.only_in("cluster")
def test_the_reader_links_the_original_marks_derived_tags_and_backs_pictures_in_dark_mode(browser, server, origin):
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    )
    figure = '<figure><img src="plan.svg" width="900" height="600"></figure>'
    url = origin.add(
        "/a",
        page(
            body=paragraphs() + figure + paragraphs(["The end of it all. " * 9]),
            head='<meta name="keywords" content="locks">',
        ),
    )
    ask(browser, server, url)
    says(browser, "1 of 1 done")
    with in_reader(browser):
        assert find(browser, "header a").get_attribute("href") == url
        assert find(browser, "img").value_of_css_property("background-color") == "rgba(255, 255, 255, 1)"
        assert texts(browser, ".tags li") == [
            "locks",
            *(f"{tag} auto" for tag in server.one(url)["article"]["auto_tags"]),
        ]


@pytest.mark.only_in("serve")
@pytest.mark.parametrize(("confidence", "warns"), [(0, True), (0.3, True), (1, False), (None, False)])
def test_a_doubtful_article_offers_the_original(browser, server, origin, confidence, warns):
    browser.get(server.url)
    # The answer's own confidence moves with each training.
    browser.execute_script(
        "const [parse, given] = [JSON.parse, arguments[0]];"
        "JSON.parse = (text) => parse(text, (name, value) => (name === 'confidence' ? given : value));",
        confidence,
    )
    ask_again(browser, url := origin.add("/a", page()))
    says(browser, "1 of 1 done")
    with in_reader(browser):
        assert [link.get_attribute("href") for link in browser.find_elements("css selector", ".doubt a")] == [
            url
        ] * warns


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


@contextmanager
def on_a_phone(browser):
    metrics = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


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


def shown_pictures(browser):
    """The address and real width of each, once all have loaded or failed."""
    until(lambda: browser.execute_script("return [...document.images].every((image) => image.complete)"))
    return browser.execute_script("return [...document.images].map((image) => [image.src, image.naturalWidth])")


def ask_with_pictures(browser, address, *urls, key=""):
    browser.get(address)
    find(browser, "#pictures").click()
    ask_again(browser, *urls, key=key)


def test_stored_pictures_outlast_a_site_that_refuses_hotlinks(browser, server, origin):
    url = publish_illustrated(origin)
    ask(browser, server, url)
    says(browser, "1 of 1 done")
    with in_reader(browser):
        assert [width for _, width in shown_pictures(browser)] == [0, 0, 0]
    origin.seen.clear()

    with ThreadPoolExecutor(6) as readers:
        for result in readers.map(lambda _: server.one(url, pictures="stored"), range(6)):
            addresses = re.findall(r'src="([^"]+)', result["article"]["html"])
            assert [answer.status_code for answer in readers.map(server.http.get, addresses)] == [200] * 3
    assert sorted(seen.path for seen in origin.seen) == sorted(PICTURES)

    # The site is gone, but its port still records who asks.
    origin.routes, connections = {}, origin.connections
    ask_with_pictures(browser, server.url, url)
    says(browser, "1 of 1 done")
    with in_reader(browser):
        assert shown_pictures(browser) == [list(pair) for pair in zip(addresses, (900, 700, 640), strict=True)]
    assert (len(origin.seen), origin.connections) == (3, connections)


@pytest.mark.only_in("serve")
def test_a_picture_that_could_not_be_stored_is_a_link_however_late_it_fails(browser, server, origin):
    def links():
        return re.findall(r'<a href="([^"]+)">(View \d)</a>', find(browser, "#reader").get_attribute("srcdoc"))

    origin.add("/late.png", Page(b"no picture", headers={}, hold=(hold := threading.Event())))
    ask_with_pictures(browser, server.url, publish_illustrated(origin, missing=["/lost.png?a=%C3%A9", "/late.png"]))
    drawn = "return document.getElementById('reader').srcdoc.includes(arguments[0])"
    until(lambda: browser.execute_script(drawn, ">View 4</a>"))
    hold.set()
    until(lambda: browser.execute_script(drawn, ">View 5</a>"))
    assert links() == [(origin.url("/lost.png?a=%C3%A9"), "View 4"), (origin.url("/late.png"), "View 5")]
    with in_reader(browser):
        assert [width for _, width in shown_pictures(browser)] == [900, 700, 640]
        assert texts(browser, "figure a") == ["View 4", "View 5"]
    assert not [seen.path for seen in origin.seen if "HeadlessChrome" in seen.headers["User-Agent"]]


@pytest.mark.only_in("serve")
def test_what_was_not_stored_is_not_asked_for_either(browser, server, origin):
    many = "".join(f'<figure><img src="{n}.png" width="900" height="600" alt="Boat {n}"></figure>' for n in range(101))
    video = '<video src="film.mp4" poster="poster.png" controls></video>'
    origin.routes |= {f"/{n}.png": Page(PNG, headers={}) for n in range(101)}
    ask_with_pictures(browser, server.url, origin.add("/a", page(body=paragraphs() + many + video + paragraphs())))
    says(browser, "1 of 1 done")
    with in_reader(browser):
        assert len(shown_pictures(browser)) == 100
        assert (texts(browser, "figure a"), len(texts(browser, "video"))) == (["Boat 100"], 1)
    assert not [seen.path for seen in origin.seen if "HeadlessChrome" in seen.headers["User-Agent"]]
    ask_again(browser, origin.add("/feed", served(rss([]))), button="#subscribe")
    assert "pictures=stored" in until(lambda: texts(browser, "#feeds code"))[0]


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


@pytest.mark.only_in("cluster")
def test_links_are_found_in_what_people_paste(browser, server, origin):
    a, b = origin.add("/a", story("a")), origin.add("/Lock_(water)?x=1,2", story("b"))
    lines = [
        f"{a}, {b}",
        f"{a},{b};",
        f"1. {a}",
        f"- {b} (a note)",
        "Worth a look:",
        f"<{a}>",
        f"[{a}]({b})",
        f"(see {a}).",
        f"“{b}”",
    ]
    ask(browser, server, *lines)
    says(browser, "10 of 10 done, 1 line with no link")
    assert "".join(title[-1] for title in texts(browser, "#results bdi")) == "ababab:abab"
    assert "holds no link" in find(browser, "#results .skipped").text


@pytest.mark.only_in("cluster")
def test_markdown_and_json_can_be_copied_and_downloaded_and_start_at_the_top(browser, server, origin, tmp_path):
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    ask(browser, server, origin.add("/a", long_page("Weir")), origin.add("/b", long_page("Mill race")))
    says(browser, "2 of 2 done")
    for view, name in (("markdown", "mill-race.md"), ("json", "mill-race.json")):
        find(browser, f"[data-view={view}]").click()
        assert browser.execute_script(
            "arguments[0].scrollTop = 300; return arguments[0].scrollTop", find(browser, "#source")
        )
        find(browser, "#results li:last-child button").click()
        assert find(browser, "#source").get_property("scrollTop") == 0
        find(browser, "#copy-source").click()
        assert find(browser, "#copy-source").text == "Copied"
        find(browser, "#download").click()
        until(lambda name=name: (tmp_path / name).exists() and "Mill race 119" in (tmp_path / name).read_text())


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


def test_each_line_gives_its_links_or_says_that_it_has_none(browser):
    script = files("pagetext_frontend.page").joinpath("links.js").read_text()
    expected = {line: [link] for line, link in ALONE.items()} | AMONG_TEXT | {line: [None] for line in NO_LINK}
    browser.get("about:blank")
    found = browser.execute_script(
        f"{script}; return arguments[0].map((text) => findLinks(text).map((entry) => entry.url))", list(expected)
    )
    assert dict(zip(expected, found, strict=True)) == expected


@pytest.mark.only_in("serve")
def test_a_link_alone_on_its_line_is_read_whole_and_only_shortened_if_that_finds_nothing(browser, server, origin):
    paths = {"/Inc.": "/Inc.", "/a b": "/a%20b", "/q?a=1&amp;b=2": "/q?a=1&b=2", "/Inc is good": "/Inc"}
    for mark, path in enumerate(paths.values()):
        origin.add(path, story(mark))
    ask(browser, server, *map(origin.url, paths), origin.url("/gone!"), "We moved to Node.js last year.")
    says(browser, "5 of 5 done, 1 failed, 1 line with no link")
    assert texts(browser, "#results bdi")[:5] == [*(f"Story {mark}" for mark in range(4)), origin.url("/gone!")]
    assert ["was left off" in row for row in texts(browser, "#results li")] == [False] * 3 + [True, False, False]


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
def test_markdown_has_its_title_and_source_and_its_file_keeps_vowel_signs(browser, server, origin, tmp_path):
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    ask(browser, server, url := origin.add("/a", page('हिन्दी "ข่าววันนี้" தமிழ் ❤️')))
    says(browser, "1 of 1 done")
    expected = server.http.get("/1.0/articles", params={"url": url}, headers={"Accept": "text/markdown"}).text
    find(browser, "[data-view=markdown]").click()
    find(browser, "#download").click()
    until(lambda: (file := tmp_path / "हिन्दी-ข่าววันนี้-தமிழ்.md").exists() and file.read_text() == expected)
    find(browser, "#copy-source").click()
    find(browser, "#urls").clear()
    find(browser, "#urls").send_keys(Keys.CONTROL, "v")
    assert find(browser, "#urls").get_property("value").strip() == expected.strip()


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
def test_on_a_phone_both_back_buttons_lead_to_the_list(browser, server, origin):
    def is_on_screen(selector):
        script = "const box = arguments[0].getBoundingClientRect(); return box.top >= 0 && box.bottom <= innerHeight"
        return browser.execute_script(script, find(browser, selector))

    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        ask(browser, server, origin.add("/a", long_page("Weir")))
        says(browser, "1 of 1 done")
        for go_back in (find(browser, "#back").click, browser.back):
            find(browser, "#results button").click()
            assert (is_on_screen("#back"), is_on_screen("#results button")) == (True, False)
            go_back()
            until(lambda: is_on_screen("#results button"))
            assert browser.switch_to.active_element == find(browser, "#results button")
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


@pytest.mark.only_in("serve")
def test_the_keyboards_focus_outlasts_arriving_results(browser, server, origin):
    holds = [threading.Event(), threading.Event()]
    ask(browser, server, *(origin.add(f"/{n}", Page(story(n), hold=hold)) for n, hold in enumerate(holds)))
    _, second = until(lambda: browser.find_elements("css selector", "#results button"))
    browser.execute_script("arguments[0].focus()", second)
    holds[0].set()
    says(browser, "1 of 2 done")
    assert browser.switch_to.active_element == second
    second.send_keys(Keys.ENTER)
    holds[1].set()
    says(browser, "2 of 2 done")
    assert browser.switch_to.active_element == find(browser, "#reader")
