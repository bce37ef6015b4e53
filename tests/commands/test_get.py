import json
import subprocess
import threading

import pytest

from pagetext.commands.inputs import gather
from pagetext_common.errors import SetupError
from tests.support.illustrated import publish_illustrated
from tests.support.origin import Page, free_port
from tests.support.pages import page, pdf, story
from tests.support.pasted import ALONE, NO_LINK
from tests.support.server import LOOPBACK, PAGETEXT, environment, run, until
from tests.support.terminal import on_a_terminal


def test_urls_and_files_come_in_order_with_no_server_and_a_failure_is_told(origin, tmp_path):
    (tmp_path / "a page.html").write_text(story("file"))
    (tmp_path / "paper.pdf").write_bytes(pdf())
    slow = origin.add("/slow", lambda _: until(lambda: origin.hits("/missing")) and Page(story("slow")))
    missing = origin.url("/missing")
    got = run("get", slow, tmp_path / "a page.html", missing, tmp_path / "paper.pdf", "gone.html", **LOOPBACK)
    assert got.stdout.startswith("# Story slow\n\nThis is the account of *boat slow*")
    assert got.stdout.count("The lock keeper") == 3
    assert [line.split(": ")[:2] for line in got.stderr.splitlines()] == [
        [missing, "not_found"],
        ["gone.html", "not_read"],
        ["pagetext", "3 read, 2 failed (1 not_read, 1 not_found)."],
    ]
    assert got.returncode == 1


def test_a_long_list_on_standard_input_goes_to_a_server_with_its_key(keyed, origin):
    urls = [origin.add(f"/{n % 3}", story(n % 3)) for n in range(120)]
    command = "get", "--server", keyed.url, "--format", "JSON"
    got = run(*command, stdin="\ufeff# mine\r\n\r\n" + " \r\n".join(urls), key="slow-secret")
    assert [json.loads(line)["url"] for line in got.stdout.splitlines()] == urls
    assert (got.returncode, got.stderr) == (0, "pagetext: 120 read.\n")
    assert "PAGETEXT_KEY" in run(*command, urls[0]).stderr


def test_a_pages_text_reaches_neither_the_terminal_nor_a_file_name_raw(server, origin, tmp_path):
    hostile = page("../../-rf \x9d0;owned\x07 <b>", "<p>The gate \x1b[2J opens \x9b31m at seven every morning.</p>" * 9)
    urls = [origin.add(f"/{n}", hostile) for n in range(2)]
    for form in ("text", "json"):
        printed = run("get", "--server", server.url, "--format", form, urls[0]).stdout
        assert "at seven" in printed
        assert not set("\x1b\x9b\x9d\x07") & set(printed)
    saved = run("get", "--server", server.url, "--format", "html", "--output-dir", tmp_path / "out", *urls)
    files = sorted((tmp_path / "out").iterdir())
    assert sorted(saved.stdout.split()) == list(map(str, files))
    assert [file.name[:2] for file in files] == ["rf", "rf"]
    assert "&lt;b&gt;</h1>" in files[0].read_text()


def test_an_earlier_revision_is_printed_and_an_unknown_one_lists_them_all(server, origin):
    old = server.one(url := origin.add("/a", story("old \x9b")))["article"]["revision"]
    origin.add("/a", story("new"))
    new = server.one(url, refresh=True)["article"]["revision"]
    got = run("get", "--server", server.url, url, "--revision", old)
    assert (got.returncode, got.stdout.startswith("# Story old"), got.stderr) == (0, True, "")
    unknown = run("get", "--server", server.url, url, "--revision", "list")
    failure, *listed = unknown.stderr.splitlines()
    assert (unknown.returncode, unknown.stdout, failure.startswith(f"{url}: not_found")) == (1, "", True)
    assert [(line.split()[0], " current " in line) for line in listed] == [(new, True), (old, False)]
    assert "\x9b" not in unknown.stderr
    assert origin.hits("/a") == 2


@pytest.mark.only_in("serve")
def test_a_revision_is_saved_with_its_pictures_under_the_usual_name(server, origin, tmp_path):
    revision = server.one(url := publish_illustrated(origin))["article"]["revision"]
    for folder, more in (("usual", ()), ("named", ("--revision", revision))):
        run("get", "--server", server.url, url, "--pictures", "--output-dir", tmp_path / folder, *more)
    usual, named = ({file.name for file in (tmp_path / folder).rglob("*.*")} for folder in ("usual", "named"))
    assert (named, len(named)) == (usual, 4)


@pytest.mark.only_in("serve")
def test_with_no_server_a_revision_is_given_only_while_the_site_still_has_it(server, origin):
    revision = server.one(url := origin.add("/a", story("old")))["article"]["revision"]
    assert run("get", url, "--revision", revision, **LOOPBACK).stdout.startswith("# Story old")
    origin.add("/a", story("new"))
    got = run("get", url, "--revision", revision, **LOOPBACK)
    assert (got.returncode, got.stdout, "--server" in got.stderr, "Story new" in got.stderr) == (1, "", True, True)
    origin.add("/a", Page(status=403))
    assert "403" in run("get", url, "--revision", revision, **LOOPBACK).stderr


@pytest.mark.parametrize("sources", [["http://127.0.0.1/a", "http://127.0.0.1/b"], ["saved.html"]])
def test_a_revision_is_of_one_url(sources):
    got = run("get", *sources, "--revision", "0" * 16)
    assert (got.returncode, "--revision names a copy of one page" in got.stderr) == (2, True)


def test_a_terminal_shows_progress(server, origin):
    assert b"0/1" in on_a_terminal("get", "--server", server.url, origin.add("/a", story("a")))


def test_a_server_that_is_not_there_is_named():
    got = run("get", "--server", f"127.0.0.1:{free_port()}", "http://127.0.0.1/")
    assert got.returncode == 2
    assert "gave no answer" in got.stderr


@pytest.mark.parametrize(
    "line",
    [
        b"http://a/ http://b/",
        b"http://a/\tTitle",
        b"http://a/,http://b/",
        b"http://a/\xe9",
        b"http://a/b - Title",
        b"See http://a/b",
    ],
)
def test_an_ambiguous_line_of_a_list_is_named(tmp_path, line):
    (tmp_path / "list").write_bytes(b"http://a/\n" + line)
    with pytest.raises(SetupError, match="line 2"):
        gather([], [str(tmp_path / "list")])


def test_a_list_gives_the_same_links_as_on_the_page_and_keeps_lines_with_none(tmp_path):
    lines = [f"<{line}>" if line == link and " " in line else line for line, link in ALONE.items()]
    (tmp_path / "list").write_text("\r\n".join([*lines, *NO_LINK[:3]]))
    assert [link.url for link in gather([], [str(tmp_path / "list")])] == [*ALONE.values(), *NO_LINK[:3]]


@pytest.mark.only_in("serve")
def test_a_files_name_keeps_vowel_signs_and_a_line_with_no_link_is_told(server, origin, tmp_path):
    names = {"हिन्दी: ข่าววันนี้ தமிழ் ❤️": "हिन्दी-ข่าววันนี้-தமிழ்", "क" + "कि" * 30: "क" + "कि" * 24}
    lines = [origin.add(f"/{n}", page(title)) for n, title in enumerate(names)]
    got = run("get", "--server", server.url, "--output-dir", tmp_path, stdin="\n".join([*lines, "Node.js is good"]))
    assert {file.name.rpartition("-")[0] for file in tmp_path.iterdir()} == set(names.values())
    assert (got.returncode, "Node.js is good: invalid_url" in got.stderr) == (1, True)


def test_each_file_is_written_as_it_is_ready(origin, tmp_path):
    urls = [origin.add("/slow", Page(story("slow"), hold=(hold := threading.Event()))), origin.add("/a", story("a"))]
    command = [PAGETEXT, "get", "--output-dir", tmp_path, *urls]
    with subprocess.Popen(command, env=environment(fetch_seconds=90, **LOOPBACK), stdout=subprocess.PIPE) as get:
        until(lambda: list(tmp_path.glob("story-a-*.md")), 60)
        hold.set()
        assert [b"story-slow" in line for line in get.stdout] == [True, False]


def test_a_file_past_the_limit_fails_alone_and_url_places_a_saved_one(server, tmp_path):
    (tmp_path / "huge.pdf").write_bytes(b"%PDF-1.4" + b" " * (60 << 20))
    (saved := tmp_path / "a.html").write_text(story("a").replace("<em>boat a</em>", '<a href="/boats">boat</a>'))
    got = run("get", "--server", server.url, tmp_path / "huge.pdf", saved)
    assert (got.returncode, "413" in got.stderr, got.stdout.startswith("# Story a")) == (1, True, True)
    placed = run("get", "--server", server.url, saved, "--url", "https://gazette.example/a")
    assert "(https://gazette.example/boats)" in placed.stdout
