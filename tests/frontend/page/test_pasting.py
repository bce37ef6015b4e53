import json
import os
import re
import shlex
import subprocess
from importlib.resources import files
from pathlib import Path
from urllib.parse import unquote
from zipfile import is_zipfile

import pytest

from tests.support.browser import ask, ask_again, find, says, texts
from tests.support.origin import Page, redirect
from tests.support.pages import front_page, story
from tests.support.pasted import ALONE, AMONG_TEXT, NO_LINK
from tests.support.server import PAGETEXT, environment, until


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
    script = "".join(
        files("pagetext_frontend.page").joinpath(f"{name}.js").read_text() for name in ("links", "tables", "spellings")
    )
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


WALL = Page("<title>Just a moment...</title><p>Enable JavaScript and cookies to continue", 403)
WRONG_ADDRESS = {
    **{str(status): Page(status=status) for status in (403, 404, 410, 500)},
    "redirect": redirect("/"),
    "front-page": Page(front_page()),
    "wall": WALL,
}
ENDINGS = [",", ".", ";", ")", ").", "!", " private", " (private)", " - private", " private, for Sunday"]
OWN_ENDINGS = ["/Inc.", "/Yahoo!", "/smile:)", "/annual report", "/wiki/Mercury (planet)", "/q?s=two words"]


@pytest.mark.only_in("serve")
@pytest.mark.parametrize("answer", WRONG_ADDRESS)
def test_what_follows_a_link_changes_nothing_however_its_site_answers_wrong_addresses(browser, server, origin, answer):
    origin.fallback = WRONG_ADDRESS[answer]
    origin.add("/", front_page())
    origin.add("/wiki/Mercury", story("of the god"))
    good, walled = origin.add("/good", story("good")), origin.add("/walled", WALL)
    # A wall says nothing of the address, so text that may be a note is not sent past one.
    own = [path for path in OWN_ENDINGS if answer != "wall" or path != "/annual report"]
    for path in own:
        origin.add(path.replace(" ", "%20"), story(path))
    ask(browser, server, *(link + end for link in (good, walled) for end in ENDINGS), *map(origin.url, own))
    total = 2 * len(ENDINGS) + len(own)
    says(browser, f"{total} of {total} done")
    assert texts(browser, "#results .ok bdi") == ["Story good"] * len(ENDINGS) + [f"Story {path}" for path in own]
    assert texts(browser, "#results .error span") == ["blocked"] * len(ENDINGS)
    assert not [seen.path for seen in origin.seen if "private" in seen.path]
    curled = json.loads(shlex.split(find(browser, "#curl").text)[-1])["urls"]
    assert curled[: len(ENDINGS)] + curled[-len(own) :] == [good] * len(ENDINGS) + [*map(origin.url, own)]


@pytest.mark.only_in("serve")
def test_a_plain_note_is_not_sent_even_if_its_link_is_dead(browser, server, origin):
    lines = [
        "/gone read this later",
        "/gone <- private",
        "/gone #private",
        "/gone ⭐",
        "/gone private, very",
        "/the-lock-keeper private",
        "/news/2024031 private",
        "/gone?utm_source=a private",
        "/wiki/Lock_(water) private",
        "/wiki/Canal must read",
    ]
    ask(browser, server, *map(origin.url, lines))
    says(browser, "10 of 10 done, 10 failed")
    assert {seen.path for seen in origin.seen} == {re.split("[ ?]", line)[0] for line in lines}
    for line, row in zip(lines, texts(browser, "#results li"), strict=True):
        assert f"“{line.partition(' ')[2]}” was left off" in row


# Each product's header, and rows in which LINK stands for the link and OTHER for an address that is none.
EXPORTS = {
    "URL,Title,Selection,Folder,Timestamp,Tags": [
        "LINK,Private,,Unread,1700000000,[]",
        'LINK,10 private things,"See OTHER,\nand ""OTHER""",private.example/work,1700000000,"[""private""]"',
        "LINK,,OTHER,Archive,1700000000",
    ],
    "title,url,time_added,tags,status": [
        "OTHER,LINK,1700000000,private|work,unread",
        '"Private, this",LINK,1700000000,,archive',
    ],
    "id,title,note,excerpt,url,folder,tags,created,cover,highlights,favorite": [
        '81,Private,"A line\r\nOTHER",www.private.example,LINK,Unsorted,"a, b",2024-03-01T10:00:00.000Z,OTHER,,false'
    ],
    "Title,URL,ID,Document tags,Saved date,Reading progress,Location,Seen": [
        "OTHER,LINK,01hq,['private'],2024-03-01 10:00:00+00:00,0,new,False"
    ],
    "URL;Title;Selection;Folder;Timestamp": ["LINK;Private;OTHER;Unread;1700000000"],
    "URL\tTitle\tSelection\tFolder\tTimestamp": ["LINK\tPrivate\tOTHER\tUnread\t1700000000"],
    "Link,Title,Folder": ["LINK,Private,Work", "LINK,10 things,,", "LINK,A private title"],
    "URL,Title,Selection,Folder": [
        "LINK,OTHER,,Private",
        '"LINK",OTHER,,Work',
        "LINK,private: a title,,Work",
        'LINK,1,"A,\nOTHER",Work',
    ],
}


@pytest.mark.only_in("serve")
def test_rows_of_an_export_send_nothing_but_their_links_with_or_without_the_header(browser, server, origin):
    browser.get(server.url)
    for header, rows in EXPORTS.items():
        filled = [row.replace("LINK", origin.url("/gone")).replace("OTHER", origin.url("/other")) for row in rows]
        for first, ending in (([], "failed"), ([header], "failed, 1 line with no link")):
            ask_again(browser, "\r\n".join([*first, *filled]))
            until(lambda ending=ending: find(browser, "#status").text.endswith(ending))
            assert texts(browser, "#results .error bdi") == [origin.url("/gone")] * len(rows)
            assert {seen.path for seen in origin.seen} == {"/gone"}


@pytest.mark.only_in("serve")
def test_over_a_hundred_links_get_a_file_and_the_commands_that_read_it(browser, keyed, origin, tmp_path):
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    a, b, c = (origin.add(path, story(n)) for n, path in enumerate(["/a", "/it's$(b),two", "/c%20-%20d.html"]))
    lines = ["Worth a look:", f"{a}, read this later", f"{b} - a note", f"[C](<{unquote(c)}>)"]
    ask(browser, keyed, *lines, *[f"{a},Private,,Unread,1700000000"] * 98, key="secret")
    says(browser, "That is 101 links")
    assert "secret" not in find(browser, "#asking").text
    assert "set PAGETEXT_KEY" in find(browser, "#asking").text
    find(browser, "#save-links").click()
    until(lambda: (tmp_path / "links.txt").exists() and (tmp_path / "links.txt").stat().st_size)
    env = environment(key="secret") | {"PATH": f"{Path(PAGETEXT).parent}:{os.defpath}"}
    for command in texts(browser, "#long-list pre"):
        subprocess.run(command, shell=True, cwd=tmp_path, env=env, check=True)
    assert len(list((tmp_path / "articles").glob("*.md"))) == 3
    assert is_zipfile(tmp_path / "articles.epub")
    assert {seen.path for seen in origin.seen} == set(origin.routes)
    ask_again(browser, a, key="secret")
    says(browser, "1 of 1 done")
    assert not find(browser, "#long-list").is_displayed()
