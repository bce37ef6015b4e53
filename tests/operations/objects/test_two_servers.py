"""Two servers on one folder, whose clocks differ by two hours."""

import itertools
import threading
from contextlib import ExitStack

import pytest

from tests.support.articles import assert_served, publish, purge, revisions, tale, text_at, title_of, titles
from tests.support.machine import with_clock
from tests.support.object_store import Folder, objects_of
from tests.support.origin import Page, redirect
from tests.support.server import Server, code, until

pytestmark = pytest.mark.xdist_group("two-servers")
either_way = pytest.mark.parametrize("step", [1, -1], ids=["behind", "ahead"])
_numbers = itertools.count()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("shared") / "objects")


@pytest.fixture(scope="module")
def pair(tmp_path_factory, folder):
    """The second one's clock is ahead."""
    with ExitStack() as servers:
        yield [
            servers.enter_context(Server("serve", tmp_path_factory.mktemp("pair"), **folder.options, **with_clock(by)))
            for by in (0, 7200)
        ]


def written(server, folder, url, objects=1):
    until(lambda: len(objects_of(folder, url)) >= objects)
    until(lambda: not server.metric("pagetext_object_store_waiting_rows"))


def until_forgotten(server, origin, urls):
    """A server reads the marks before a visit, so each try makes one."""
    until(
        lambda: server.one(origin.url(f"/missing/{next(_numbers)}")) and not any(revisions(server, u) for u in urls), 10
    )


def assert_gone_for_good(pair, folder, origin, urls):
    for server in pair:
        until_forgotten(server, origin, urls)
        until(lambda server=server: not server.metric("pagetext_object_store_waiting_rows"))
    until(lambda: not any(objects_of(folder, url) for url in urls), 10)
    for server in pair:
        until(lambda server=server: set(map(code, server.batch(urls))) == {"not_found"}, 10)


@either_way
def test_a_link_that_redirects_to_a_purged_page_does_not_bring_it_back(pair, folder, origin, step):
    purger, other = pair[::step]
    url = origin.add("/page", tale("purged"))
    assert code(other.one(url)) == "ok"
    written(other, folder, url)
    origin.routes.clear()
    assert purge(purger, url=url).status_code == 200
    other.one(link := origin.add("/link", redirect(url), "short.localhost"))
    assert_gone_for_good(pair, folder, origin, [url, link])


@either_way
def test_a_visit_that_began_before_a_purge_elsewhere_leaves_no_copy(pair, folder, origin, step):
    (purger, writer), hold = pair[::step], threading.Event()
    url = origin.add("/page", Page(tale("purged"), hold=hold))
    assert code(writer.one(url, wait=0)) == "pending"
    until(lambda: origin.hits("/page"))
    origin.routes.clear()
    assert purge(purger, url=url).status_code == 200
    hold.set()
    until(lambda: not writer.jobs())
    assert_gone_for_good(pair, folder, origin, [url])


@either_way
def test_a_page_that_is_fetched_after_a_purge_is_kept(pair, folder, origin, step):
    (purger, writer), host = pair[::step], f"later{step}.localhost"
    url = origin.add("/page", tale("purged"), host)
    assert code(writer.one(url)) == "ok"
    written(writer, folder, url)
    assert purge(purger, host=host).status_code == 200
    until_forgotten(writer, origin, [url])
    later = publish(origin, ["page", "new"], host)
    until(lambda: writer.one(url)["article"]["title"] == "Story page")
    assert_served(writer, later, "miss", "frontend", "retriever")
    for each in later:
        written(writer, folder, each)
    origin.routes.clear()
    assert_served(purger, later, "retriever", "stale")
    assert titles(purger, url) == ["Story page"]


def test_revisions_reach_the_other_server_but_for_those_read_through_a_purged_target(pair, folder, origin):
    writer, reader = pair
    url, target = origin.url("/story"), origin.add("/casino", tale("casino"), "casino.localhost")
    copies = []
    for answer in (tale("monday", site="Gazette"), tale("tuesday", site="Gazette"), redirect(target)):
        copies.append(writer.one(origin.add("/story", answer), refresh=True, formats=["text"])["article"])
    written(writer, folder, url, objects=3)
    origin.routes.clear()
    assert purge(reader, url=target).status_code == 200
    assert reader.one(url)["article"]["title"] == title_of("tuesday")
    assert titles(reader, url) == [title_of("tuesday"), title_of("monday")]
    assert text_at(reader, url, copies[0]["revision"]) == copies[0]["text"]
    assert len(objects_of(folder, url)) == 2


def test_a_host_name_of_4000_bytes_does_not_switch_the_folder_off(pair, folder, origin):
    writer, reader = pair
    assert_served(writer, pages := publish(origin, ["stored"]), "miss")
    written(writer, folder, *pages)
    origin.routes.clear()
    faults = reader.metric("pagetext_object_store_faults_total")
    result = reader.one(origin.url("/", ".".join(["a" * 62] * 64) + ".localhost"))
    assert code(result) not in ("ok", "pending", "unavailable")
    assert_served(reader, pages, "retriever", "stale")
    assert reader.metric("pagetext_object_store_faults_total") == faults


def test_a_damaged_object_is_logged_without_its_address_and_costs_a_fetch(pair, folder, origin):
    writer, reader = pair
    assert_served(writer, pages := publish(origin, ["private-letter"]), "miss")
    written(writer, folder, *pages)
    for name in objects_of(folder, *pages):
        (folder.path / name).write_bytes(folder.read(name)[:200])
    assert_served(reader, pages, "miss")
    assert any("damaged" in line["message"] and line["level"].lower() == "warning" for line in reader.logged())
    assert "private-letter" not in reader.log.read_text()


def test_a_sites_failure_is_unavailable_while_the_object_store_is_down(pair, folder, origin):
    reader, writer = pair
    assert_served(writer, pages := publish(origin, ["removed"]), "miss")
    written(writer, folder, *pages)
    origin.routes.clear()
    folder.take_down()
    try:
        assert code(reader.one(*pages)) == "unavailable"
    finally:
        folder.bring_back()
        until(lambda: code(reader.one(origin.url(f"/missing/{next(_numbers)}"))) == "not_found")
    assert_served(reader, pages, "retriever", "stale")
