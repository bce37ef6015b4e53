import random
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing, suppress

from pagetext_retriever.store.tables import FILE_NAME
from tests.support.articles import purge
from tests.support.callbacks import Receiver
from tests.support.load import assert_own_stories, stories
from tests.support.machine import Disk, require_failing_reads
from tests.support.namespace import in_namespace
from tests.support.origin import Origin, Page
from tests.support.pages import story
from tests.support.server import code, until
from tests.support.stores import count, fill, sql, zero_block


def store(server):
    return closing(sqlite3.connect(server.data_dir / "retriever-1" / "store.sqlite"))


def test_a_kill_during_writes_leaves_every_entry_whole(launch, origin):
    server = launch("serve")
    urls = stories(origin, range(100))
    server.batches(urls, wait=0)
    until(lambda: len(server.logged("job")) > 20)
    server.kill()
    with store(server) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert_own_stories(server.start().batches(urls))
    assert sum(origin.hits(f"/{n}") == 1 for n in range(100)) > 20
    assert not server.metric("pagetext_cache_faults_total")


def spoil(data, chance):
    place = chance.randrange(len(data))
    return chance.choice(
        [
            data[:place],
            data[:place] + bytes(len(data) - place),
            data[:place] + chance.randbytes(40) + data[place + 40 :],
        ]
    )


def test_a_damaged_entry_costs_a_fetch_and_is_replaced(launch, origin):
    server, chance = launch("serve"), random.Random(1)
    gone = [origin.url(f"/gone{n}") for n in range(20)]
    server.batch(gone)
    origin.routes |= {f"/gone{n}": origin.fallback for n in range(20)}
    server.batch(urls := stories(origin, range(50)))
    server.stop()
    with store(server) as database, database:
        database.create_function("spoil", 1, lambda value: spoil(value, chance))
        for table in ("pages", "snapshots"):
            database.execute(f"UPDATE {table} SET value = spoil(value)")
    server.start()
    assert_own_stories(server.batch(urls))
    assert set(map(code, server.batch(gone))) == {"not_found"}
    assert 100 < len(origin.seen) <= 140
    assert sum(result["cache"] == "retriever" for result in server.batch(urls, formats=["text"])) > 40
    server.stop()
    assert {result["cache"] for result in server.start().batch(urls)} == {"retriever"}


def test_a_damaged_answer_in_nginx_costs_no_visit(launch, origin):
    server, chance = launch("cluster"), random.Random(1)
    server.batch(urls := stories(origin, range(30)))
    files = until(lambda: len(found := list(server.data_dir.glob("*/answers/*"))) == 30 and found)
    for path in files:
        path.write_bytes(spoil(path.read_bytes(), chance))
    assert_own_stories(server.batch(urls, formats=["text"]))
    assert len(origin.seen) == 30


def test_a_spell_of_read_errors_loses_nothing(launch, origin, tmp_path):
    require_failing_reads()
    disk = Disk(tmp_path, "failing")
    server = launch("serve", **disk.options)
    assert_own_stories(server.batch(urls := stories(origin, range(40))))
    server.kill()  # This empties SQLite's cache, and leaves the latest rows in its write-ahead log.
    origin.fallback = Page(status=404)
    server.start()
    with disk.faulty():
        for _ in range(3):
            codes = set(map(code, server.batch(urls)))
            assert "unavailable" in codes
            assert codes <= {"ok", "unavailable"}
        assert disk.reads
    until(lambda: "unavailable" not in map(code, server.batch(urls)))
    assert_own_stories(server.batch(urls))
    until(lambda: not list(server.data_dir.glob("*/*damaged*")))
    assert [count(server.data_dir / "retriever-1", table) for table in ("pages", "snapshots")] == [40, 40]


def test_claims_and_callbacks_go_on_after_a_long_salvage(launch, origin, tmp_path):
    disk, receiver, hold = Disk(tmp_path, "slow"), Receiver(origin), threading.Event()
    server = launch("serve", started=False, **disk.options)
    (folder := server.data_dir / "retriever-1").mkdir(parents=True)
    fill(folder, [f"https://a.example/{n}" for n in range(200)])
    # So many that their rows lie behind those pages in the file.
    urls = [origin.add(f"/{n}", Page(story(n), hold=hold)) for n in range(40)]
    handed_off = server.start().batch(urls[:20], wait=0, callback=receiver.callback) + server.batch(urls[20:], wait=0)
    assert set(map(code, handed_off)) == {"pending"}
    server.kill()
    sql(folder, "PRAGMA wal_checkpoint(TRUNCATE)")
    zero_block(folder / FILE_NAME, 1)
    hold.set()
    with disk.faulty():
        server.start()
        until(lambda: disk.reads > 30)
    assert {event["type"] for event in receiver.told(20).values()} == {"article.ready"}
    until(lambda: len(server.logged("job")) == 40)
    origin.routes.clear()
    assert_own_stories(server.batch(urls))


def on_a_small_disk(server):
    server.data_dir.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", server.data_dir], check=True)
    return server


def fill_the_disk(server):
    with suppress(OSError):
        (server.data_dir / "filler").write_bytes(bytes(8 << 20))
    assert shutil.disk_usage(server.data_dir).free == 0


@in_namespace
def test_pages_that_a_full_disk_refused_outlast_a_failed_purge_and_are_written_later(launch):
    server = on_a_small_disk(launch("serve", started=False)).start()
    with closing(Origin()) as origin:
        stored, purged, *held = stories(origin, range(12))
        server.one(stored)
        fill_the_disk(server)
        assert_own_stories(server.batch([purged, *held]))
        origin.fallback = Page(status=404)
        assert [purge(server, url=url).status_code for url in (stored, purged)] == [503, 503]
        assert_own_stories(server.batch(held, formats=["text"]))
        (server.data_dir / "filler").unlink()
        until(lambda: count(server.data_dir / "retriever-1", "pages") >= len(held))
        assert code(server.one(purged)) == "not_found"
        server.stop()
        assert_own_stories(server.start().batch(held))


@in_namespace
def test_a_full_disk_costs_a_fetch(launch, mode):
    server = on_a_small_disk(launch(mode, started=False))
    with closing(Origin()) as origin:
        urls = stories(origin, range(60))
        server.start().batch(urls[:20])
        fill_the_disk(server)
        assert_own_stories(server.batch(urls[:40], formats=["text"]))
        server.stop()
        assert "disk is full" in server.log.read_text()
        assert origin.prefix not in server.log.read_text()
        assert_own_stories(server.start().batch(urls[:40]))
        (server.data_dir / "filler").unlink()
        server.batch(urls[40:])
        assert {result["cache"] for result in server.batch(urls[40:], formats=["text"])} == {"retriever"}
