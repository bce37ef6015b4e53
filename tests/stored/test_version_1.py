import json
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from pagetext_common import entry
from pagetext_common.segments import as_plain
from pagetext_frontend.lookup.ring import Ring
from pagetext_retriever.store.tables import Tables
from tests.stored.expectations import assert_each_is_a_revision
from tests.support.upgrades import kill_during_first_start

SAMPLES = Path(__file__).with_name("version_1")
ARTICLES = json.loads((SAMPLES / "articles.json").read_bytes())
FORMATS = ["html", "text", "markdown"]
OLD = {"serve": "articles.sqlite", "cluster": "retriever-1/cache"}
# Moves one row at a time, and dies as a SIGKILL would after `sys.argv[2]` articles.
MIGRATE = """
import os, pathlib, sys
from pagetext.launch.data_dir import upgrade
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store import migration
migration._AT_ONCE, move, left = 1, migration._move, iter(range(int(sys.argv[2])))
migration._move = lambda *args: os._exit(9) if next(left, None) is None else move(*args)
upgrade(pathlib.Path(sys.argv[1]), "retriever-1", 1 << 30, RetrieverSettings())
"""


def copy_sample(mode, data_dir):
    data_dir.mkdir(exist_ok=True)
    (shutil.copy if mode == "serve" else shutil.copytree)(SAMPLES / OLD[mode], data_dir / OLD[mode])


def without_time(article):
    return {name: value for name, value in article.items() if name != "fetched_at"}


@pytest.mark.parametrize("killed", [False, True], ids=["whole start", "killed start"])
def test_an_old_data_dir_gives_every_article_whole_with_its_sites_gone(launch, mode, origin, killed):
    server = launch(mode, started=False, fetch_proxy=f"http://127.0.0.1:{origin.port}", fetch_proxy_filters=True)
    copy_sample(mode, server.data_dir)
    if killed:
        kill_during_first_start(server, ARTICLES)
    assert_each_is_a_revision(server.start(), ARTICLES)
    results = server.batch(list(ARTICLES), formats=FORMATS)
    for result, old in zip(results, ARTICLES.values(), strict=True):
        assert without_time(old).items() <= result["article"].items()
        assert result["article"]["last_error"] is None
        assert bool(result["article"]["auto_tags"]) == (old["word_count"] >= 50)
    assert not (server.data_dir / OLD[mode]).exists()


@pytest.mark.parametrize("mode", OLD)
def test_a_migration_that_is_killed_halfway_loses_nothing(mode, tmp_path):
    copy_sample(mode, tmp_path)
    statuses = [subprocess.run([sys.executable, "-c", MIGRATE, tmp_path, n], check=False).returncode for n in "19"]
    tables = Tables(tmp_path / "retriever-1", 1 << 30)
    with closing(tables.database):
        assert statuses == [9, 0]
        assert all(record.payload for (record,) in tables.pages(list(ARTICLES)))


def test_an_old_entry_reads_the_same():
    url, article = next(iter(ARTICLES.items()))
    assert json.loads(as_plain([entry.render(url, (SAMPLES / "entry.ptx1").read_bytes(), FORMATS)[0]])) == article


def test_keys_stay_with_their_retrievers():
    placed = json.loads((SAMPLES / "ring.json").read_bytes())
    ring = Ring(dict.fromkeys(placed.values()))
    assert {url: ring.owner(url).name for url in placed} == placed
