import uuid
from dataclasses import dataclass

import pytest

from tests.support.articles import purge
from tests.support.office import pptx, shape, text_row, xlsx
from tests.support.origin import Page, redirect
from tests.support.pages import story
from tests.support.platforms import as_json
from tests.support.server import code
from tests.support.zips import docx, para, run

SOURCE = "# Tides\n\nif a <b> c:\n    print('<script>')\n"
SIGN_IN = "https://accounts.google.com/ServiceLogin?continue=x"
ROWS = {
    "docs": (
        "https://docs.google.com/document/u/0/d/{}/edit?usp=sharing",
        "https://docs.google.com/document/d/{}/export?format=docx",
    ),
    "sheets": (
        "https://docs.google.com/spreadsheets/d/{}/edit?gid=0",
        "https://docs.google.com/spreadsheets/d/{}/export?format=xlsx",
    ),
    "slides": (
        "https://docs.google.com/presentation/d/{}/edit?slide=id.p",
        "https://docs.google.com/presentation/d/{}/export?format=pptx",
    ),
    "drive": (
        "https://drive.google.com/file/d/{}/view?resourcekey=0-k",
        "https://drive.usercontent.google.com/download?id={}&export=download&resourcekey=0-k",
    ),
    "dropbox": (
        "https://www.dropbox.com/scl/fi/{}/tide.py?rlkey=k&dl=0",
        "https://www.dropbox.com/scl/fi/{}/tide.py?dl=1&rlkey=k",
    ),
    "github": ("https://github.com/a/{}/blob/main/tide.py", "https://raw.githubusercontent.com/a/{}/main/tide.py"),
    "gist": ("https://gist.github.com/keeper/{}", "https://api.github.com/gists/{}"),
}


@dataclass
class Shared:
    link: str
    other: str

    @classmethod
    def on(cls, row, name="tide.py"):
        key = uuid.uuid4().hex
        return cls(*(address.format(key).replace("tide.py", name) for address in ROWS[row]))


def file(body, media="text/plain; charset=utf-8", disposition=""):
    return Page(body, headers={"Content-Type": media, "Content-Disposition": f"attachment; {disposition}"})


def test_a_google_document_is_its_export_under_its_name(platforms):
    shared, named = Shared.on("docs"), "filename=\"bEbbe.docx\"; filename*=UTF-8''%3Cb%3EEbbe%20%C3%BC.docx"
    export = file(docx(para(run("High water is at six."))), "application/octet-stream", named)
    platforms.add(shared.other, redirect(platforms.add("https://doc-0.googleusercontent.com/export/a", export), 307))
    article = platforms.server.one(shared.link)["article"]
    assert (article["url"], article["kind"], article["title"]) == (shared.link, "docx", "<b>Ebbe ü")
    assert "High water is at six." in article["html"]
    assert platforms.hits("docs.google.com") == 1


@pytest.mark.parametrize(
    ("row", "answer"),
    [
        ("github", file(SOURCE)),
        ("drive", file(SOURCE, "application/octet-stream", 'filename="tide.py"')),
        ("dropbox", redirect("/s/dl/tide")),
        ("gist", as_json({"files": {"tide.py": {"content": SOURCE, "new_field": 1}}, "description": None})),
    ],
)
def test_shared_source_code_is_one_listing(platforms, row, answer):
    platforms.add((shared := Shared.on(row)).other, answer)
    platforms.add("https://www.dropbox.com/s/dl/tide", file(SOURCE, "application/binary"))
    article = platforms.server.one(shared.link, formats=["markdown"])["article"]
    assert (article["url"], article["kind"], article["title"]) == (shared.link, "text", "tide.py")
    assert article["markdown"].strip() == f"```python\n{SOURCE}```"
    assert shared.link not in platforms.seen


@pytest.mark.parametrize(
    ("row", "answer", "kind", "piece"),
    [
        ("sheets", file(xlsx(text_row("Tide", "Ebb"))), "table", "<th>Ebb</th>"),
        ("slides", file(pptx(shape("Ebb"))), "slides", "<p>Ebb</p>"),
        ("github", file("Tide,Ebb\n1,2\n"), "table", "<th>Ebb</th>"),
        ("drive", file("Tide;Ebb\n", "application/octet-stream", 'filename="a.csv"'), "table", "<th>Ebb</th>"),
    ],
)
def test_shared_sheets_and_slides_are_read(platforms, row, answer, kind, piece):
    platforms.add((shared := Shared.on(row, "tides.csv")).other, answer)
    article = platforms.server.one(shared.link)["article"]
    assert (article["url"], article["kind"], piece in article["html"]) == (shared.link, kind, True)


def test_markdown_on_github_links_to_pages_and_shows_pictures(platforms):
    shared = Shared.on("github", "README.md")
    platforms.add(shared.other, file("# Tides\n\nSee [the table](table.md) for today.\n\n![A chart](chart.png)\n"))
    article = platforms.server.one(shared.link)["article"]
    assert article["title"] == "Tides"
    assert shared.link.replace("README.md", "table.md") in article["html"]
    assert shared.other.replace("README.md", "chart.png") in article["html"]


def test_a_gist_has_all_of_its_files(platforms):
    files = {"<i>a.py": {"content": SOURCE}, "b.md": {"content": "# Ebb\n\nIt is **low**.", "truncated": True}}
    gist = {"files": files, "description": "<b>Tides", "owner": {"login": "keeper"}}
    platforms.add((shared := Shared.on("gist")).other, as_json(gist))
    article = platforms.server.one(shared.link)["article"]
    assert (article["title"], article["authors"], article["incomplete"]) == ("<b>Tides", ["keeper"], True)
    for piece in ("&lt;i&gt;a.py</h2>", "language-python", "Ebb", "<strong>low</strong>"):
        assert piece in article["html"]


@pytest.mark.parametrize(
    ("row", "answer", "expected"),
    [
        *((row, Page(status=404), "not_found") for row in ROWS),
        ("docs", redirect(SIGN_IN), "blocked"),
        ("docs", Page(status=401), "blocked"),
        ("drive", redirect(SIGN_IN), "blocked"),
        ("dropbox", redirect("/login?cont=x"), "blocked"),
    ],
)
def test_what_is_deleted_or_private_is_named(platforms, row, answer, expected):
    platforms.add((shared := Shared.on(row)).other, answer)
    assert code(platforms.server.one(shared.link)) == expected
    assert platforms.seen == ([shared.other, shared.link] if row == "github" else [shared.other])


@pytest.mark.parametrize(
    ("row", "answer"),
    [
        *((row, Page("<!doctype html><title>Notice</title><p>This cannot be scanned for viruses.")) for row in ROWS),
        ("docs", Page(status=403)),
        ("docs", file(b"PK\x03\x04 cut short", "application/zip")),
        ("docs", redirect("/document/elsewhere")),
        ("gist", as_json({"files": ["a.py"]})),
        ("gist", as_json({"message": "API rate limit exceeded"}, 403)),
        ("github", Page(status=404)),
        ("github", redirect("https://denied.example/a")),
        ("github", file(b"\x89PNG\r\n\x1a\n" + bytes(4000), "image/png")),
        ("github", file("<!DOCTYPE html><html><body><p>A page's source.")),
        ("github", file("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")),
    ],
)
def test_anything_else_costs_one_request_and_the_page_is_read(platforms, row, answer):
    platforms.add((shared := Shared.on(row)).other, answer)
    assert platforms.server.one(platforms.add(shared.link, story("a")))["article"]["kind"] == "html"
    assert platforms.seen == [shared.other, shared.link]


@pytest.mark.parametrize("row", ROWS)
def test_a_rate_limit_is_retryable_and_spares_the_page(platforms, row):
    platforms.add((shared := Shared.on(row)).other, Page(status=429))
    error = platforms.server.one(shared.link)["error"]
    assert (error["origin_status"], error["retryable"], shared.link in platforms.seen) == (429, True, False)


def test_a_rate_limit_pauses_the_other_host(platforms):
    busy = platforms.add("https://busy.example/file", Page(status=429, headers={"Retry-After": "600"}))
    for shared in Shared.on("drive"), Shared.on("drive"):
        platforms.add(shared.other, redirect(busy))
        error = platforms.server.one(shared.link)["error"]
        assert (error["retryable"], error["retry_after"] > 500) == (True, True)
    assert platforms.hits("busy.example") == 1


@pytest.mark.parametrize("host", ["github.com", "raw.githubusercontent.com"])
def test_a_purge_of_either_host_takes_the_copy(platforms, host):
    platforms.add((shared := Shared.on("github")).other, file(SOURCE))
    assert code(platforms.server.one(shared.link)) == "ok"
    purge(platforms.server, host=host).raise_for_status()
    platforms.add(shared.other, file("ebb = 1"))
    assert "ebb = 1" in platforms.server.one(shared.link)["article"]["html"]
