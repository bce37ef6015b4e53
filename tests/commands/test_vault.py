import json
import os
import subprocess
import threading
from hashlib import blake2b
from pathlib import Path

import pytest
import yaml

from pagetext.commands.lists.link import Link
from pagetext.commands.notes import obsidian_tag
from pagetext.commands.vault import Vault
from tests.support import mail
from tests.support.books import Book, links_of, text_of
from tests.support.illustrated import PICTURES, publish_illustrated
from tests.support.origin import Page, free_port, redirect
from tests.support.pages import PARAGRAPHS, page, paragraphs, story
from tests.support.server import PAGETEXT, environment, run, until

pytestmark = pytest.mark.only_in("serve")
PAID = '<script type="application/ld+json">{"@type": "NewsArticle", "isAccessibleForFree": false}</script>'
STUB = page("Paid", paragraphs(PARAGRAPHS[:2]) + '<div class="paywall">Subscribe to continue reading.</div>', PAID)


def get(server, vault, *arguments, **options):
    got = run("get", "--server", server.url, "--output-dir", vault, *arguments, **options)
    got.notes = [Path(line) for line in got.stdout.splitlines()]
    return got


def front(note):
    return yaml.safe_load(note.read_text().split("---\n")[1])


def contents(vault):
    return {file: file.read_bytes() for file in vault.rglob("*") if file.is_file()}


def wallabag(folder, *entries):
    (export := folder / "wallabag.json").write_text(json.dumps([{"is_archived": 0, **entry} for entry in entries]))
    return export


def test_a_second_run_leaves_every_note_and_asks_for_none_until_told_to_overwrite(server, origin, tmp_path):
    urls = [publish_illustrated(origin), origin.add("/a", story("a")), origin.add("/b", story("b"))]
    first, second, third = get(server, tmp_path, *urls, "--front-matter", "--pictures").notes
    (tmp_path / "read").mkdir()
    notes = [first.rename(tmp_path / "read" / first.name), second.rename(tmp_path / "My own name.md"), third]
    for note in notes:
        note.write_text(note.read_text() + "\nMy remark.\n")
    before, _ = contents(tmp_path), origin.add("/b", story("retitled"))
    server.one(urls[2], refresh=True)

    again = run("get", "--server", f"127.0.0.1:{free_port()}", "--output-dir", tmp_path, *urls[:2], f"{urls[2]}#top")
    assert (again.returncode, again.stdout.splitlines(), contents(tmp_path)) == (0, list(map(str, notes)), before)
    assert "0 written, 3 already had a note." in again.stderr

    replaced = get(server, tmp_path, *urls, "--pictures", "--overwrite")
    assert (replaced.notes, contents(tmp_path).keys(), replaced.stderr) == (
        notes,
        before.keys(),
        "pagetext: 3 written.\n",
    )
    assert not any("My remark" in note.read_text() for note in notes)
    assert ("](../pictures/" in notes[0].read_text(), "Story retitled" in third.read_text()) == (True, True)


def test_a_note_is_known_by_the_name_of_any_release_or_by_its_front_matter(tmp_path):
    def found(name, text="", url="https://example.com/a", extension="md"):
        (note := tmp_path / name).parent.mkdir(exist_ok=True)
        note.write_bytes(text.encode())
        is_found = Vault(tmp_path, extension).note_for(Link(url)) == note
        note.unlink()
        return is_found

    for name in ("a-morning-fb1cef92a2.md", "old/水門-fb1cef92a2.md", "article-fb1cef92a2 (conflict 1).md"):
        assert found(name)
    assert found("a-fb1cef92a2.md", url=" HTTPS://Example.com/a?utm_source=x#top")
    assert found("a-fb1cef92a2.json", extension="json")
    assert not any(
        [
            found("a-fb1cef92a2.html"),
            found(".trash/a-fb1cef92a2.md"),
            found("a-fb1cef92a2.md", url="https://example.com/b"),
        ]
    )
    # As Obsidian writes it again after an edit of its properties.
    assert found("b.md", "\ufeff---\r\nurl: https://example.com/b\r\nlink: example.com/a\r\nauto_tags:\r\n  - c\r\n---")
    assert not found("mine.md", "---\nurl: https://example.com/a\n---\nMy thoughts on auto_tags.")
    assert not found("broken.md", "---\nauto_tags: " + "[" * 40_000 + "\n---\n")


def test_a_killed_run_leaves_no_note_without_its_pictures_and_the_next_does_the_rest(server, origin, tmp_path):
    urls, late = [origin.add("/a", story("a")), publish_illustrated(origin)], "/plan.svg"
    origin.add(late, Page(PICTURES[late], hold=(hold := threading.Event())))
    server.one(urls[0])
    command = [PAGETEXT, "get", "--server", server.url, "--output-dir", tmp_path, "--pictures", *urls]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL) as killed:
        until(lambda: len(list(tmp_path.glob("pictures/*/[!.]*"))) == 2)
        killed.kill()
    assert [note.name[:7] for note in tmp_path.glob("*.md")] == ["story-a"]
    drafts = [tmp_path / f".pagetext-{pid}-{'0' * 12}.part" for pid in (killed.pid, os.getpid())]
    for draft in drafts:
        draft.write_text("Half")
    hold.set()
    again = get(server, tmp_path, "--pictures", *urls)
    assert ("1 written, 1 already had a note." in again.stderr, again.notes[1].read_text().count("](pictures/")) == (
        True,
        3,
    )
    assert [draft.exists() for draft in drafts] == [False, True]


def test_two_files_of_one_name_get_two_notes_and_neither_is_overwritten(server, tmp_path):
    saved, vault, notes = tmp_path / "a.html", tmp_path / "vault", []
    for text in ("The first file.", "The second file.", "The first file."):
        saved.write_text(page(body=paragraphs([*PARAGRAPHS, f"{text} {PARAGRAPHS[0]}"])))
        [note] = get(server, vault, saved).notes
        assert text in note.read_text()
        note.write_text(note.read_text() + "My remark.")
        notes.append(note)
    assert (notes[2], notes[0].read_text().count("My remark."), len(list(vault.iterdir()))) == (notes[0], 2, 2)

    mark = blake2b(bytes(saved), digest_size=5).hexdigest()
    (released := tmp_path / "old" / f"a-morning-at-the-lock-{mark}.md").parent.mkdir()
    released.write_text("Written by 0.3.")
    (other := tmp_path / "b.mhtml").write_bytes(mail.saved(page(head='<link rel="canonical" href="/elsewhere">')))
    old, new = get(server, released.parent, saved, other, "--front-matter").notes
    assert (old, old.read_text(), front(new)["url"]) == (released, "Written by 0.3.", mail.SAVED_AT)


def test_front_matter_has_the_persons_own_tags_and_date_and_says_what_is_missing(server, origin, tmp_path):
    target = origin.add("/a", page(head='<meta property="article:tag" content="Canal Life">'))
    short, paid = origin.add("/short", redirect(target)), origin.add("/paid", STUB)
    export = wallabag(
        tmp_path,
        {"url": short, "tags": ["long reads", 'a: "b"'], "created_at": "2021-05-06T07:08:09+00:00"},
        {"url": paid, "tags": []},
        {"url": f"{short}?utm_source=x", "tags": ["Long Reads", "2020"], "created_at": "2020-01-02T03:04:05+00:00"},
    )
    got = get(server, tmp_path / "vault", "--input", export)
    whole, partial = map(front, got.notes)
    assert (whole["url"], whole["link"], whole["saved"]) == (target, short, "2020-01-02T03:04:05Z")
    assert whole["tags"] == ["long-reads", "a-b", "_2020", "Canal-Life"]
    assert whole["revision"] == server.one(short)["article"]["revision"]
    assert (whole.keys() & {"paywalled", "incomplete"}, partial["paywalled"], "link" in partial) == (set(), True, False)
    assert "2 written (1 only in part)." in got.stderr
    as_json = json.loads(run("get", "--server", server.url, "-i", export, "--format", "json").stdout.splitlines()[0])
    assert (as_json["saved"], as_json["article"]["tags"]) == (
        "2021-05-06T07:08:09Z",
        ["long reads", 'a: "b"', "Canal Life"],
    )


@pytest.mark.parametrize(
    ("typed", "spelt"),
    [
        (" long  reads ", "long-reads"),
        ("#to-read", "to-read"),
        ("work / Node.js/", "work/Node-js"),
        ("C++", "Cpp"),
        ("C# tips", "C-sharp-tips"),
        ("R&D, misc.", "R-D-misc"),
        ("children’s books", "childrens-books"),
        ("हिन्दी ❤️", "हिन्दी-❤️"),
        ("1984", "_1984"),
        ("???", "_"),
    ],
)
def test_a_tag_is_spelt_as_obsidian_takes_it(typed, spelt):
    assert obsidian_tag(typed) == spelt


def test_an_exports_text_stands_in_whole_for_a_link_that_is_gone_and_for_no_other(server, origin, tmp_path):
    body = '<p>Yes.</p>\n\n<pre>a = 1\n\n\n    *b*</pre><p><a\n\nhref="/more">More</a></p><script>alert(1)</script>'
    body += "<ul><li><a href='/x'>Share this</a></li></ul><h2>Comments</h2>" + paragraphs()
    urls = [origin.url("/gone"), origin.add("/paid", STUB), origin.add("/live", story("live"))]
    urls += [origin.add("/down", Page(status=503))]
    entries = [{"url": url, "title": 'Kept: "it"', "content": body, "published_by": ["Ada Quill"]} for url in urls]
    export = wallabag(tmp_path, *entries, {"url": origin.url("/lost"), "content": ""})
    got = get(server, tmp_path / "vault", "--input", export, "--front-matter")
    gone, paid, live = got.notes
    for words in ("the export kept", "Yes.", "```\na = 1\n\n\n    *b*\n```", "/more)", "Share this", *PARAGRAPHS):
        assert words in gone.read_text()
    wanted = {"title": 'Kept: "it"', "url": urls[0], "authors": ["Ada Quill"], "from_export": True}
    assert (wanted.items() <= front(gone).items(), "alert" in gone.read_text()) == (True, False)
    assert (front(paid)["from_export"], "export" in live.read_text(), got.returncode) == (True, False, 1)
    assert "3 written (2 from the export's text), 2 failed" in got.stderr
    assert "PAGETEXT_DENY_HOSTS=127.0.0.1 " in got.stderr

    denied = run("get", "--input", export, "--output-dir", tmp_path / "vault", deny_hosts="127.0.0.1")
    assert "1 written (1 from the export's text), 3 already had a note" in denied.stderr
    made = run("book", "--server", server.url, "--input", export, "-o", tmp_path / "a.epub")
    chapter = text_of(Book((tmp_path / "a.epub").read_bytes()).chapters[0])
    assert (made.returncode, "the export kept" in chapter, PARAGRAPHS[3] in chapter) == (1, True, True)


def test_an_exports_text_stands_in_for_a_sold_domain_and_not_for_a_site_that_moved(server, origin, tmp_path):
    spins = paragraphs(f"Spin wheel number {n} tonight and collect a welcome bonus of {n}00 coins." for n in range(9))
    targets = (
        origin.add("/casino", page("Win big", spins), "sold.localhost"),
        origin.add("/a", story("a"), "new.localhost"),
    )
    links = [origin.add(f"/{n}", redirect(target)) for n, target in enumerate(targets)]
    export = wallabag(tmp_path, *({"url": url, "title": "Oak gates", "content": paragraphs()} for url in links))
    sold, moved = (note.read_text() for note in get(server, tmp_path / "vault", "--input", export).notes)
    assert ("leads to another page" in sold, "Spin" in sold, moved.startswith("# Story a")) == (True, False, True)


def test_each_entry_with_a_text_and_no_link_gets_one_note(server, tmp_path):
    export = wallabag(tmp_path, *({"url": None, "title": "Letter", "content": f"<p>{text}</p>"} for text in PARAGRAPHS))
    first, again = (get(server, tmp_path / "vault", "--input", export) for _ in range(2))
    assert [note.read_text().splitlines()[-1] for note in first.notes] == PARAGRAPHS
    assert (again.notes, "4 already had a note" in again.stderr) == (first.notes, True)


@pytest.mark.parametrize("has_server", [True, False])
def test_a_book_of_notes_keeps_front_matter_remarks_and_pictures_and_asks_no_site(server, origin, tmp_path, has_server):
    urls = publish_illustrated(origin, 'The "gates": a #1'), origin.add("/paid", STUB)
    first, second = get(server, tmp_path, *urls, "--front-matter", "--pictures").notes
    (moved := tmp_path / "read" / first.name).parent.mkdir()
    fields = front(first) | {"authors": ["Ada Quill", "Lock and Key Trust"], "date": "2026-03-02"}
    moved.write_text(f"---\n{yaml.safe_dump(fields)}---\n{first.read_text().split('---', 2)[2]}\nMy remark.[1](#n1)\n")
    seen = len(origin.seen)
    made = run("book", *["--server", server.url] * has_server, moved, second, "-o", tmp_path / "a.epub")
    book = Book((tmp_path / "a.epub").read_bytes())
    assert (made.stderr.count("only part"), made.stderr.count("\n"), len(origin.seen)) == (1, 2, seen)
    assert (book.titles, len(book.chapters[0].findall(".//{*}img"))) == (['The "gates": a #1', "Paid"], 3)
    text = text_of(book.chapters[0])
    assert links_of(book.chapters[0])["1"] == f"{urls[0]}#n1"
    assert all(words in text for words in ("Ada Quill, Lock and Key Trust", "2026-03-02", urls[0], "My remark."))
    assert ("auto_tags" in text, "free opening" in text_of(book.chapters[1])) == (False, True)
