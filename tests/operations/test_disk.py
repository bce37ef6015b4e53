import random
import shutil
import sqlite3
import subprocess
from contextlib import closing, suppress

from tests.support.load import assert_own_stories, stories
from tests.support.namespace import in_namespace
from tests.support.origin import Origin
from tests.support.server import code, until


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


@in_namespace
def test_a_full_disk_costs_a_fetch(launch, mode):
    server = launch(mode, started=False)
    server.data_dir.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", server.data_dir], check=True)
    with closing(Origin()) as origin:
        urls = stories(origin, range(60))
        server.start().batch(urls[:20])
        with suppress(OSError):
            (server.data_dir / "filler").write_bytes(bytes(8 << 20))
        assert shutil.disk_usage(server.data_dir).free == 0
        assert_own_stories(server.batch(urls[:40], formats=["text"]))
        server.stop()
        assert "disk is full" in server.log.read_text()
        assert origin.prefix not in server.log.read_text()
        assert_own_stories(server.start().batch(urls[:40]))
        (server.data_dir / "filler").unlink()
        server.batch(urls[40:])
        assert {result["cache"] for result in server.batch(urls[40:], formats=["text"])} == {"retriever"}
