import pickle
from pathlib import Path

import pytest

from pagetext_common.errors import SetupError
from pagetext_retriever.model.reader_settings import ReaderSettings
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import Link, Rule, SiteRules
from pagetext_retriever.version import Versions

CLEAN = """# The paper
body: //div[@id='story']
title: //h1
strip_id_or_class: café
replace_string(<p />): <br>
http_header(User-Agent): Reader/1
prune: no
"""


def load(folder: Path, files: dict[str, str | bytes]) -> SiteRules:
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return SiteRules.load(folder)


def read(folder: Path, text: str | bytes) -> tuple[Rule, list[str]]:
    rules = load(folder, {"a.example.txt": text})
    return rules.for_host("a.example"), rules.warnings


def test_a_file_becomes_a_rule_that_can_cross_processes(tmp_path):
    rule, warnings = read(tmp_path, CLEAN)
    assert warnings == []
    assert pickle.loads(pickle.dumps(rule)) == Rule(
        prune=False,
        body=("//div[@id='story']",),
        title=("//h1",),
        strip_id_or_class=("café",),
        replacements=(("<p />", "<br>"),),
        headers=("User-Agent: Reader/1",),
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.example.txt", CLEAN.encode("utf-8-sig")),
        ("a.example.txt", CLEAN.encode("utf-16")),
        ("a.example.txt", CLEAN.replace("\n", "\r\n")),
        ("a.example.txt", CLEAN.replace("\n", "\r")),
        ("a.example.txt", CLEAN.replace("\n", " \t\n\n  ").replace(": ", " :\xa0 ")),
        ("a.example.txt", CLEAN.replace("body", "BODY").replace("http_header(User-Agent)", "HTTP_Header(user-agent)")),
        ("a.example.txt", CLEAN.replace("café", "'café'").rstrip()),
        ("A.Example.TXT", CLEAN),
    ],
    ids=["bom", "utf-16", "crlf", "cr", "spaces", "case", "quotes", "file-name"],
)
def test_the_way_a_file_was_saved_changes_nothing(tmp_path, name, content):
    assert load(tmp_path / "saved", {name: content}) == load(tmp_path / "clean", {"a.example.txt": CLEAN})


@pytest.mark.parametrize(
    ("host", "site"),
    [
        ("a.example", "a.example"),
        ("www.a.example", "a.example"),
        ("news.a.example", ".a.example"),
        ("m.news.a.example", ".a.example"),
        ("blog.a.example", "blog.a.example"),
        ("m.blog.a.example", ".blog.a.example"),
        ("www.b.example", "www.b.example"),
        ("xn--bcher-kva.example", "bücher.example"),
        ("nota.example", None),
        ("c.example", None),
        ("www.c.example", None),
    ],
)
def test_the_nearest_file_names_a_host(tmp_path, host, site):
    sites = ["a.example", ".a.example", "blog.a.example", ".blog.a.example", "www.b.example", "bücher.example"]
    rules = load(tmp_path, {f"{name}.txt": f"title: '{name}'" for name in [*sites, ".c.example"]})
    assert rules.for_host(host) == (Rule(title=(f"'{site}'",)) if site else Rule())


def test_global_rules_follow_a_sites_own_unless_it_declines_them(tmp_path):
    rules = load(
        tmp_path,
        {
            "global.txt": "title: //title\nhttp_header(cookie): all=1\nhttp_header(referer): https://r.example/",
            "a.example.txt": "title: //h1\nhttp_header(Cookie): own=1",
            "b.example.txt": "title: //h2\nautodetect_on_failure: No",
        },
    )
    assert rules.for_host("a.example").title == ("//h1", "//title")
    assert rules.for_host("a.example").headers == ("Cookie: own=1", "Referer: https://r.example/")
    assert rules.for_host("b.example").title == ("//h2",)
    assert rules.for_host("c.example").title == ("//title",)


@pytest.mark.parametrize(
    ("text", "pairs", "warnings"),
    [
        (
            "find_string: a\nreplace_string:\nreplace_string(url(http://b)): c: d",
            [("a", ""), ("url(http://b)", "c: d")],
            [],
        ),
        ("find_string: a\nfind_string: b\nreplace_string: 1\nreplace_string: 2", [("a", "1"), ("b", "2")], []),
        ("find_string: a\nfind_string: b\nreplace_string: 2", [("b", "2")], ["1: find_string has no replace_string"]),
        ("replace_string: 1\nreplace_string(b): 2", [("b", "2")], ["1: replace_string has no find_string"]),
        ("find_string:\nreplace_string: 1", [], ["1: the string to find is empty"]),
    ],
)
def test_strings_pair_with_their_replacements(tmp_path, text, pairs, warnings):
    assert read(tmp_path, text) == (Rule(replacements=tuple(pairs)), [f"a.example.txt:{each}" for each in warnings])


def test_a_condition_belongs_to_the_link_before_it(tmp_path):
    rule, _ = read(tmp_path, "single_page_link: //a\nnext_page_link: //b\nnext_page_link: //i\nif_page_contains: //nav")
    assert rule == Rule(single_page_link=(Link("//a"),), next_page_link=(Link("//b"), Link("//i", "//nav")))


@pytest.mark.parametrize("lines", ["//b\nif_page_contains: //[", "//[\nif_page_contains: //nav"])
def test_a_link_and_its_condition_fail_together(tmp_path, lines):
    rule, _ = read(tmp_path, f"next_page_link: //a\nnext_page_link: {lines}")
    assert rule.next_page_link == (Link("//a"),)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"bodi: //p", "unknown directive bodi"),
        (b"body //p", 'not "directive: value"'),
        (b"body: //p[", "does not compile"),
        (b"body:", "does not compile"),
        (b"body: //p\0", "does not compile"),
        (b"strip_id_or_class: ''", "has no value"),
        (b"strip_id_or_class: caf\xe9", "not UTF-8"),
        (b"if_page_contains: //p", "follows no"),
        (b"http_header(Host): b.example", "may not set"),
        (b"http_header( transfer-encoding ): chunked", "may not set"),
        (b"http_header(Content-Length): 1", "may not set"),
        (b"http_header(If-None-Match): *", "may not set"),
        (b"http_header(Host: b.example): 1", "plain name"),
        (b"http_header(Cookie): a\x0bb", "printable ASCII"),
        (b"http_header(Cookie):", "printable ASCII"),
    ],
)
def test_a_bad_line_is_named_and_the_others_apply(tmp_path, line, cause):
    rule, [warning] = read(tmp_path, b"title: //h1\r\n\r\n" + line + b"\r\ndate: //time")
    assert rule == Rule(title=("//h1",), date=("//time",))
    assert warning.startswith("a.example.txt:3: ")
    assert cause in warning


def test_other_files_are_not_rules(tmp_path):
    names = ["LICENSE.txt", "README.md", "._a.example.txt", "a.example copy.txt"]
    rules = load(tmp_path, dict.fromkeys(names, "Some words."))
    assert rules.for_host("a.example") == Rule()
    assert rules.warnings == ["a.example copy.txt:1: the file is not named for a host, as example.com.txt is"]


def test_the_version_follows_a_sites_own_rule_and_not_its_comments(tmp_path):
    def version(text, host="a.example"):
        return Versions(load(tmp_path, {"a.example.txt": text}), ReaderSettings()).of("html", [host])

    assert version(CLEAN + "# A note") == version(CLEAN) != version(CLEAN + "strip: //nav")
    assert version(CLEAN, "b.example") == version(CLEAN + "strip: //nav", "b.example") != version(CLEAN)


def test_without_a_folder_there_are_no_rules():
    rules = SiteRules.load()
    assert (rules.warnings, rules.for_host("a.example")) == ([], Rule())


@pytest.mark.parametrize("name", ["missing", "file.txt"])
def test_a_path_that_is_no_folder_stops_the_start(tmp_path, name):
    (tmp_path / "file.txt").touch()
    with pytest.raises(SetupError, match=f"PAGETEXT_SITE_RULES: cannot read .*{name}"):
        SiteRules.load(tmp_path / name)


def test_the_first_folder_with_a_rule_for_the_host_wins_and_crawlers_are_named(tmp_path, monkeypatch):
    files = {"mine/.a.example.txt": "body: //mine", "public/x.a.example.txt": "body: //public"}
    for name, text in (files | {"public/b.example.txt": "http_header(user-agent): Googlebot/2.1"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setenv("PAGETEXT_SITE_RULES", f"{tmp_path}/mine , {tmp_path}/public,")
    rules = SiteRules.load(*RetrieverSettings().site_rules)
    assert rules.for_host("x.a.example").body == ("//mine",)
    assert "crawler: b.example." in rules.crawler_warning()
