import json
import re
from html import unescape
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from PIL import Image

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
