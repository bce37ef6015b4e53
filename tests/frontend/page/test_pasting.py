from importlib.resources import files

import pytest

from tests.support.browser import ask, find, says, texts
from tests.support.pages import story
from tests.support.pasted import ALONE, AMONG_TEXT, NO_LINK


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
