"""One data dir, started with another number of retrievers."""

import shutil
import threading

from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.store.retired import move_claims
from pagetext_retriever.store.tables import Tables, Write
from tests.support.origin import Page, free_port
from tests.support.pages import story
from tests.support.server import code, until


def warnings(server):
    return [line["message"] for line in server.logged() if line["message"].startswith("the number of retrievers")]


def claims_in(folder, *added):
    tables = Tables(folder, 1 << 30)
    tables.claim(added)
    claims = tables.claims()
    tables.database.close()
    return claims


def test_fewer_retrievers_run_every_claim_on_its_new_owner_and_warn_once(launch, mode, origin):
    before, hold = launch("cluster", retrievers=3), threading.Event()
    urls = [origin.add(f"/{n}", Page(story(n), hold=hold)) for n in range(60)]
    assert set(map(code, before.batch(urls, wait=0))) == {"pending"}
    before.kill()
    assert claims_in(before.data_dir / "retriever-3")
    hold.set()
    server = launch(mode, retrievers=2)
    until(lambda: sum(line["outcome"] == "ok" for line in server.logged("job")) == 60, 60)
    assert {result["cache"] for result in server.batch(urls, wait=0)} == {"retriever"}
    server.kill()
    assert not claims_in(server.data_dir / "retriever-3")
    (warning,) = warnings(server.start())
    assert ("from 3 to 2: about 33%" if mode == "cluster" else "from 3 to 1: about 67%") in warning


def test_a_retriever_that_comes_back_has_its_pages_but_not_those_purged_meanwhile(launch, mode, origin):
    full = launch("cluster", retrievers=2)
    purged, kept = (
        [origin.add(f"/{host}{n}", story(f"{host}{n}"), f"{host}.localhost") for n in range(16)] for host in "ab"
    )
    assert set(map(code, full.batch(purged + kept))) == {"ok"}
    full.kill()
    origin.routes.clear()
    fewer = launch(mode, retrievers=1)
    fewer.http.delete("/1.0/articles", params={"host": "a.localhost"}).raise_for_status()
    fewer.kill()
    assert list(map(code, full.start().batch(purged + kept))) == ["not_found"] * 16 + ["ok"] * 16


def test_pages_that_the_object_store_lacks_are_written_from_a_retired_folder(launch, mode, origin, tmp_path):
    full, urls = launch("cluster", retrievers=2), [origin.add(f"/{n}", story(n)) for n in range(20)]
    assert set(map(code, full.batch(urls))) == {"ok"}
    full.kill()
    fewer = launch(mode, retrievers=1, object_store=tmp_path / "objects")
    assert {result["cache"] for result in fewer.batch(urls)} == {"retriever"}
    assert len(origin.seen) == 20
    assert not warnings(fewer)
    assert "Keep it" not in fewer.log.read_text()


def test_an_unreachable_object_store_leaves_a_retired_folder_for_later(launch):
    env = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}",
        "AWS_ACCESS_KEY_ID": "a",
        "AWS_SECRET_ACCESS_KEY": "b",
    }
    server = launch("serve", started=False, env=env, object_store="s3://pages")
    server.data_dir.mkdir()
    tables = Tables(server.data_dir / "retriever-2", 1 << 30)
    tables.save(Write("https://example.com/", [], [Record()]))
    tables.database.close()
    assert "retriever-2 may hold pages that the object store lacks" in server.start().log.read_text()


def test_a_move_that_failed_or_was_cut_short_is_made_up_for(tmp_path):
    old, new, copy = (tmp_path / name for name in ("old", "new", "copy"))
    claims = claims_in(old, *(Claim(f"https://example.com/{n}", retries=n % 3) for n in range(1200)))
    shutil.copytree(old, copy)
    new.touch()
    move_claims(old, lambda _: new)
    assert claims_in(old) == claims
    new.unlink()
    move_claims(copy, lambda _: new)  # As if killed between the write and the deletion.
    move_claims(old, lambda _: new)
    assert (claims_in(old), claims_in(new)) == ([], claims)
