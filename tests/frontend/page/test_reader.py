import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.support.books import PNG
from tests.support.browser import HOSTILE, ask, ask_again, ask_with_pictures, find, in_reader, long_page, says, texts
from tests.support.feeds import rss, served
from tests.support.illustrated import PICTURES, publish_illustrated
from tests.support.mail import mail
from tests.support.origin import Page, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import until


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
    assert frame.get_attribute("sandbox") == "allow-scripts allow-popups allow-popups-to-escape-sandbox"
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


def shown_pictures(browser):
    """The address and real width of each, once all have loaded or failed."""
    until(lambda: browser.execute_script("return [...document.images].every((image) => image.complete)"))
    return browser.execute_script("return [...document.images].map((image) => [image.src, image.naturalWidth])")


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


@pytest.mark.only_in("serve")
def test_markdown_has_its_title_and_source_and_its_file_keeps_vowel_signs(browser, server, origin, tmp_path):
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    article = origin.add("/a", page('हिन्दी "ข่าววันนี้" தமிழ் ❤️'))
    ask(browser, server, url := origin.add("/short", redirect(article)))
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


@pytest.mark.only_in("serve")
def test_escape_leads_from_an_article_to_its_row(browser, server, origin):
    def escapes_to(row):
        assert browser.switch_to.active_element != row

        def has_escaped():
            ActionChains(browser).send_keys(Keys.ESCAPE).perform()
            return browser.switch_to.active_element == row

        until(has_escaped)

    ask(browser, server, origin.add("/a", story("a")), origin.add("/b", long_page("Weir")), origin.url("/gone"))
    says(browser, "3 of 3 done")
    _, article, failure = browser.find_elements("css selector", "#results button")
    for row in (failure, article):
        row.send_keys(Keys.ENTER)
        escapes_to(row)
    ActionChains(browser).click(find(browser, "#reader")).perform()
    escapes_to(article)
    find(browser, "[data-view=markdown]").click()
    escapes_to(article)
    find(browser, "#urls").send_keys(Keys.ESCAPE)
    assert browser.switch_to.active_element == find(browser, "#urls")


@pytest.mark.only_in("serve")
def test_no_script_of_an_article_would_run_even_if_it_passed_the_sanitiser(browser, server, origin):
    mark = "document.body.dataset.ran = 1"
    html = f"""<script>{mark}</script><script src="{origin.add("/a.js", mark)}"></script>
        <img src="data:," onerror="{mark}"><svg onload="{mark}"></svg>
        <a id="link" target="_self" href="javascript:void({mark})">A link</a>"""
    browser.get(server.url)
    browser.execute_script(
        "const [parse, given] = [JSON.parse, arguments[0]];"
        "JSON.parse = (text) => parse(text, (name, value) => (name === 'html' ? given : value));",
        html,
    )
    ask_again(browser, origin.add("/a", story("a")))
    says(browser, "1 of 1 done")
    with in_reader(browser):
        find(browser, "#link").click()
        assert browser.execute_script("return [origin, document.body.dataset.ran]") == ["null", None]
    assert not origin.hits("/a.js")
