import json
import random
import re
from base64 import b64encode
from html import unescape
from pathlib import Path

import httpx
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from pagetext.commands.local_pictures import picture_beside
from tests.support.books import PNG, Book
from tests.support.illustrated import publish_illustrated
from tests.support.origin import Page
from tests.support.server import LOOPBACK, run


def assert_opens_offline(html, folder, lost):
    *links, failed = map(unescape, re.findall(r'<img[^>]* src="([^"]+)"', html))
    assert [Path(link).suffix for link in links] == [".jpg", ".webp", ".svg"]
    assert not any(Path(link).is_absolute() for link in links)
    for link, expected in zip(links, [("JPEG", 900), ("WEBP", 700)], strict=False):
        with Image.open(folder / link) as picture:
            assert (picture.format, picture.width) == expected
    assert "<circle" in (folder / links[2]).read_text()
    assert (failed, 'alt="View 4"' in html, "The lock on day 4." in html) == (lost, True, True)


def test_markdown_and_its_pictures_are_saved_with_no_server(origin, tmp_path):
    url, lost = publish_illustrated(origin, "水門 and its gates", ["/lost (2.png"]), origin.url("/lost%20%282.png")
    got = run("get", url, "--output-dir", tmp_path / "my notes", "--pictures", "--front-matter", **LOOPBACK)
    assert (got.returncode, got.stderr.count("\n"), "was not saved: not_found" in got.stderr) == (0, 1, True)
    moved = (tmp_path / "my notes").rename(tmp_path / "moved")
    [note] = moved.glob("*.md")
    assert_opens_offline(MarkdownIt().render(note.read_text()), moved, lost)


@pytest.mark.only_in("cluster")
def test_html_and_json_link_to_pictures_from_a_server(keyed, origin, tmp_path):
    url, lost = publish_illustrated(origin, missing=["/lost.png?a=1&b=2"]), origin.url("/lost.png?a=1&b=2")
    command = "get", url, "--server", keyed.url, "--output-dir", tmp_path, "--pictures", "--format"
    html, saved = (Path(run(*command, form, key="secret").stdout.strip()).read_text() for form in ("html", "json"))
    article = json.loads(saved)["article"]
    for form in (html, article["html"], MarkdownIt().render(article["markdown"])):
        assert_opens_offline(form, tmp_path, lost)
    assert (tmp_path / article["image"]).is_file()
    assert keyed.url not in html + saved


def test_pictures_that_cannot_be_saved_are_refused_with_the_cause(origin, tmp_path):
    refusal = {"error": {"code": "bad_request", "message": "pictures: unknown option; the options are urls."}}
    origin.add("/1.0/articles", Page(json.dumps(refusal), 400, {"Content-Type": "application/json"}))
    for options, words in [
        ([], "Name a folder with --output-dir"),
        (["--output-dir", tmp_path, "--format", "text"], "Plain text has no pictures"),
        (["--output-dir", tmp_path, "--server", origin.url("")], "too old to store pictures"),
    ]:
        got = run("get", origin.url("/a"), "--pictures", *options)
        assert (got.returncode, words in got.stderr) == (2, True)


@pytest.mark.only_in("serve")
def test_a_saved_files_pictures_are_saved_or_left_out(server, origin, tmp_path):
    inline = PNG + random.Random(0).randbytes(3000)
    picture = f'<p><img alt="A form" src="data:image/png;base64,{b64encode(inline).decode()}"></p>'
    bars = "".join(f'<rect x="{n}0" width="9" height="{n}9"/><text x="{n}0" y="9">Day {n}</text>' for n in range(30))
    picture += f'<figure><svg width="600" height="400">{bars}</svg><figcaption>Boats a day.</figcaption></figure>'
    source = httpx.get(publish_illustrated(origin)).text.replace("<figure>", picture + "<figure>", 1)
    (saved := tmp_path / "saved.html").write_text(source)
    given = saved, "--url", origin.url("/saved"), "--server", server.url

    bare = run("get", *given, "--no-pictures").stdout
    assert ("![" in bare, "View 1" in bare, len(origin.seen)) == (False, True, 1)
    got = run("get", *given, "--output-dir", tmp_path, "--pictures", "--format", "json")
    article = json.loads(Path(got.stdout.strip()).read_text())["article"]
    for html in (article["html"], MarkdownIt().render(article["markdown"])):
        files = [tmp_path / link for link in re.findall(r'<img[^>]* src="([^"]+)"', html)]
        assert [file.suffix for file in files if file.is_file()] == [".png", ".svg", ".jpg", ".webp", ".svg"]
        assert (files[0].read_bytes(), got.stderr) == (inline, "")


@pytest.mark.only_in("serve")
def test_a_book_has_a_lone_articles_lead_as_its_cover_unless_it_has_no_pictures(server, origin, tmp_path):
    url, output = publish_illustrated(origin), tmp_path / "a.epub"
    run("book", url, "--server", server.url, "-o", output, "--pictures", "none")
    assert (Book(output.read_bytes()).pictures, len(origin.seen)) == ([], 1)
    run("book", url, url + "?utm_source=a", "--server", server.url, "-o", output)
    book = Book(output.read_bytes())
    assert (book.titles, book.cover) == (["The gates"], book.pictures[0])


def test_a_saved_page_can_name_only_pictures_in_its_own_folder(tmp_path):
    (folder := tmp_path / "saved" / "a_files").mkdir(parents=True)
    for file in (folder / "é 1.png", tmp_path / "outside.png"):
        file.write_bytes(PNG)
    (folder / "link.png").symlink_to(tmp_path / "outside.png")
    (folder / "notes.png").write_text("private")
    page = tmp_path / "saved" / "a.html"
    assert picture_beside(page, "http://localhost/a_files/%C3%A9%201.png?v=2") == ("image/png", PNG)
    for path in ("..%2Foutside.png", f"%2F{tmp_path}/outside.png", "a_files/link.png", "%00", ""):
        assert "is beside the file" in picture_beside(page, f"http://localhost/{path}")
    assert "is not JPEG" in picture_beside(page, "http://localhost/a_files/notes.png")
