import json
import signal
import subprocess
import threading
from zipfile import ZipFile

import pytest

from pagetext.commands.files import replacing
from tests.support.illustrated import publish_illustrated
from tests.support.origin import Page
from tests.support.pages import story
from tests.support.server import LOOPBACK, PAGETEXT, environment, run, until
from tests.support.terminal import on_a_terminal


def read(path):
    """The book's chapters as one text, and its pictures' names."""
    with ZipFile(path) as book:
        chapters = [book.read(name).decode() for name in book.namelist() if name.endswith((".xhtml", ".opf"))]
        return "".join(chapters), [name for name in book.namelist() if "/pictures/" in name]


def test_a_book_needs_no_server_and_names_what_failed(origin, tmp_path):
    (tmp_path / "a page.html").write_text(story("file"))
    url, gone, output = (
        publish_illustrated(origin, missing=["/lost.png"]),
        origin.url("/gone"),
        tmp_path / "a b/週.epub",
    )
    made = run(
        "book", url, gone, tmp_path / "a page.html", "--output", output, "--title", "Locks & <weirs>", **LOOPBACK
    )
    assert (made.returncode, made.stdout, list(output.parent.iterdir())) == (1, f"{output}\n", [output])
    assert f"{gone}: not_found" in made.stderr
    assert f"the picture {origin.url('/lost.png')} was not saved: not_found" in made.stderr
    text, pictures = read(output)
    assert text.index("The lock on day 4") < text.index("boat file") < text.index(gone)
    assert "Locks &amp; &lt;weirs&gt;" in text
    assert f'href="{origin.url("/lost.png")}"' in text
    assert sorted(name.rpartition(".")[2] for name in pictures) == ["jpeg", "jpeg", "svg"]
    assert not any(address in text for address in ("/1.0/pictures", "http://localhost"))


@pytest.mark.only_in("cluster")
def test_more_than_a_batch_goes_to_a_server_and_comes_back_in_order(keyed, origin, tmp_path):
    urls = [
        *(origin.add(f"/{n}", story(n % 3)) for n in range(102)),
        origin.url("/0#again"),
        publish_illustrated(origin),
    ]
    made = run("book", "--server", keyed.url, "-o", tmp_path / "a.epub", stdin="\r\n".join(urls), key="secret")
    assert (made.returncode, made.stderr) == (0, "pagetext: 103 read.\n")
    text, pictures = read(tmp_path / "a.epub")
    assert ([part[0] for part in text.split("<em>boat ")[1:]], len(pictures)) == (list("012" * 34), 3)


@pytest.mark.only_in("serve")
def test_an_earlier_book_outlasts_a_run_that_fails_or_is_stopped(server, origin, tmp_path):
    (output := tmp_path / "a.epub").write_text("earlier")
    command = [PAGETEXT, "book", "--server", server.url, "--output", output]
    made = run(*command[1:], origin.url("/gone"))
    assert (made.returncode, "was not written" in made.stderr) == (1, True)
    slow = origin.add("/slow", Page(story("slow"), hold=threading.Event()))
    with subprocess.Popen([*command, slow], env=environment()) as stopped:
        until(lambda: origin.hits("/slow"))
        stopped.send_signal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt), replacing(output) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (stopped.returncode, list(tmp_path.iterdir()), output.read_text()) == (130, [output], "earlier")


def test_a_busy_server_is_waited_for_while_a_terminal_shows_progress(origin, tmp_path):
    article = {"url": "http://a.example/", "title": "A", "authors": [], "html": "<p>At last.</p>", "direction": "ltr"}
    article |= dict.fromkeys(["image", "language", "published", "site_name", "paywalled", "incomplete"])
    answers = [
        {"status": "pending"},
        {"status": "error", "error": {"code": "unavailable", "message": "The queue is full.", "retry_after": 1}},
        {"status": "ok", "article": article},
    ]
    lines = (json.dumps({"index": 0, "url": article["url"], **answer}) + "\n" for answer in answers)
    origin.add("/1.0/articles", lambda _: Page(next(lines), headers={"Content-Type": "application/x-ndjson"}))
    shown = on_a_terminal("book", "--server", origin.url(""), article["url"], "-o", tmp_path / "a.epub")
    assert (b"Reading" in shown, b"Binding" in shown, "At last." in read(tmp_path / "a.epub")[0]) == (True, True, True)


def test_an_output_that_cannot_be_used_is_refused_before_any_work(origin, tmp_path):
    (saved := tmp_path / "a.html").write_text(story("a"))
    for output, words in [(tmp_path, "is not a file"), (saved, "files to read"), (saved / "a", "cannot be written")]:
        made = run("book", origin.url("/a"), saved, "--output", output, **LOOPBACK)
        assert (made.returncode, words in made.stderr, origin.seen) == (2, True, [])
