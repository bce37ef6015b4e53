import signal
import subprocess
import threading

import yaml

from tests.support.books import Book
from tests.support.exports import EXPORTS, WITH_NO_TAGS_OR_DATES, WITH_TEXTS, Row
from tests.support.origin import Page
from tests.support.pages import PARAGRAPHS, paragraphs, story
from tests.support.server import LOOPBACK, PAGETEXT, environment, run, until


def move_in(origin, folder, products, each):
    """Exports, a fifth of whose links are dead, become a vault in two runs, of which the first is killed."""
    hold, inputs, wanted, vault = threading.Event(), [], {}, folder / "vault"
    for product in products:
        rows = []
        for n in range(each):
            path, is_dead = f"/{product}/{n}", n % 5 == 0
            rows.append(Row(origin.url(path), f"Secret {n}", ("secret plans", "boats"), html=paragraphs()))
            if not is_dead:
                origin.add(path, Page(story(path), hold=hold if len(wanted) > len(products) * each * 0.4 else None))
            if not is_dead or product in WITH_TEXTS:
                own = (
                    {}
                    if product in WITH_NO_TAGS_OR_DATES
                    else {"tags": ["secret-plans", "boats"], "saved": rows[0].saved}
                )
                wanted[origin.url(path)] = own | ({"from_export": True} if is_dead else {"title": f"Story {path}"})
        inputs += ["--input", EXPORTS[product](folder, rows)]
    command = ["get", *inputs, "--output-dir", vault, "--front-matter"]

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([PAGETEXT, *command], env=environment(**LOOPBACK), **quiet) as killed:
        until(lambda: len(list(vault.glob("*.md"))) > len(wanted) * 0.3, 90)
        killed.send_signal(signal.SIGKILL)
    first, asked = notes_in(vault), len(origin.seen)
    hold.set()
    again = run(*command, **LOOPBACK)

    assert f"{len(first)} already had a note" in again.stderr
    assert not first.keys() & {origin.url(seen.path) for seen in origin.seen[asked:]}
    notes = notes_in(vault)
    assert (notes.keys(), len(list(vault.glob("*.md")))) == (wanted.keys(), len(wanted))
    assert all(wanted[url].items() <= fields.items() for url, fields in notes.items())
    assert {seen.path for seen in origin.seen} == {f"/{product}/{n}" for product in products for n in range(each)}
    assert not any("secret" in f"{seen.headers}{seen.body}".lower() for seen in origin.seen)
    return inputs, wanted


def notes_in(vault):
    """The front matter of each, by its URL. Each must be whole."""
    notes = [note.read_text().split("---\n") for note in vault.glob("*.md")]
    assert all(body.endswith(f"{PARAGRAPHS[-1]}\n") for _, _, body in notes)
    return {fields["url"]: fields for fields in (yaml.safe_load(front) for _, front, _ in notes)}


def test_every_products_export_becomes_a_vault_through_a_kill_and_a_book(origin, tmp_path):
    inputs, wanted = move_in(origin, tmp_path, EXPORTS, 10)
    made = run("book", *inputs, "--output", tmp_path / "a.epub", **LOOPBACK)
    titles = Book((tmp_path / "a.epub").read_bytes()).titles
    assert (made.returncode, len(titles), titles[-1]) == (1, len(wanted) + 1, "Links that could not be read")


def test_a_row_without_its_header_stops_the_command_before_anything_is_sent(origin):
    rows = f"{origin.url('/a')}\n{origin.url('/b')},Title,,Private,1700000000,[]\n"
    got = run("get", stdin=rows, **LOOPBACK)
    assert (got.returncode, "line 2" in got.stderr, origin.connections) == (2, True, 0)
