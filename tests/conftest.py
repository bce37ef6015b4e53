import gc
import os
from contextlib import ExitStack, closing

import pytest
import trustme
from hypothesis import settings

from tests.support.object_store import WEED, Bucket, Folder, SeaweedFS
from tests.support.origin import Origin
from tests.support.platforms import StandIns
from tests.support.server import CLIENTS, Server

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")

MODES = ("serve", "cluster")
SHARED = {"server", "keyed", "narrow", "brief", "rendering", "archiving", "polled"}


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Modules and test items live to the end, so the garbage collector need never look at them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a server run in one worker. Extraction's short tests go last, so all workers end together."""
    items[:] = sorted(filter(is_in_a_wanted_mode, items), key=lambda item: "retriever/extract/" in item.nodeid)
    for item in items:
        for name in SHARED.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(f"{name}-{item.callspec.params[name]}"))
        if "stand_ins" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("stand_ins"))
        if needs_s3(item):
            item.add_marker(pytest.mark.xdist_group("s3"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item, nextitem):
    """A group's servers stop with its last test: idle, each would use CPU until the session ends."""
    try:
        return (yield)
    finally:
        if item.config.getoption("loadgroup", False) and nextitem and groups_of(item) - groups_of(nextitem):
            item.session._setupstate.teardown_exact(None)


def groups_of(item):
    return {marker.args[0] for marker in item.iter_markers("xdist_group")}


def needs_s3(item):
    return "bucket" in item.fixturenames or ("objects" in item.fixturenames and item.callspec.params["objects"] == "s3")


def is_in_a_wanted_mode(item):
    only = item.get_closest_marker("only_in")
    return not only or all(item.callspec.params[name] in only.args for name in SHARED.intersection(item.fixturenames))


@pytest.fixture
def origin():
    with closing(Origin()) as running:
        yield running


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session", params=MODES)
def server(request, tmp_path_factory, authority):
    """Default settings, but for a shorter fetch, loopback allowed, and the tests' authority trusted."""
    folder = tmp_path_factory.mktemp(request.param)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    env = {"SSL_CERT_FILE": str(folder / "ca.pem")}
    with Server(request.param, folder, env=env, frontends=2, retrievers=2, fetch_seconds=6) as running:
        yield running


@pytest.fixture(scope="session", params=MODES)
def keyed(request, tmp_path_factory):
    """A server with the clients of tests/support/clients.toml. It has one frontend, so rates are exact."""
    settings = {
        "clients_file": CLIENTS,
        "trusted_proxies": "127.0.0.9",
        "allowed_hosts": "Read.lan, *.svc.example",
        "cors_origins": "https://Reader.example/, moz-extension://0A-1b",
    }
    with Server(request.param, tmp_path_factory.mktemp("keyed"), **settings) as running:
        yield running


@pytest.fixture(scope="session", params=MODES)
def narrow(request, tmp_path_factory):
    """One retriever with low limits, and a name of its own."""
    limits = {"host_concurrency": 1, "extract_pdf_seconds": 2, "extractor_memory_bytes": "700MiB"}
    agent = "reader/1 (+https://reader.example)"
    with Server(request.param, tmp_path_factory.mktemp("narrow"), user_agent=agent, **limits) as running:
        yield running


@pytest.fixture(scope="session", params=MODES)
def brief(request, tmp_path_factory):
    """What it stores is stale, and tried again, after a second."""
    settings = {"fresh_seconds": 1, "failure_seconds": 1, "retry_seconds": 1}
    with Server(request.param, tmp_path_factory.mktemp("brief"), **settings) as running:
        yield running


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory, authority):
    folder = tmp_path_factory.mktemp("platforms")
    authority.cert_pem.write_to_path(folder / "ca.pem")
    with closing(StandIns(authority)) as sites:
        sites.env = {"SSL_CERT_FILE": str(folder / "ca.pem")}
        with Server("serve", folder, env=sites.env, deny_hosts="denied.example", **sites.settings) as sites.server:
            yield sites


@pytest.fixture
def platforms(stand_ins):
    """Stand-ins with no pages yet. Their `server` reaches nothing else."""
    stand_ins.reset()
    return stand_ins


@pytest.fixture(params=MODES)
def mode(request):
    return request.param


@pytest.fixture
def launch(tmp_path):
    """Starts a server of the test's own. Those with the same `name` share a data dir."""

    def start(mode, name="", started=True, **options):
        (tmp_path / name).mkdir(exist_ok=True)
        server = Server(mode, tmp_path / name, **options)
        servers.push(server)
        return server.start() if started else server

    with ExitStack() as servers:
        yield start


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    if not WEED:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("SeaweedFS is not installed: run `make seaweedfs`")
    with closing(SeaweedFS(tmp_path_factory.mktemp("seaweedfs"))) as store:
        store.start()
        yield store


@pytest.fixture
def bucket(seaweedfs):
    """A new prefix in the shared SeaweedFS, which runs again after the test, whatever that did to it."""
    yield Bucket(seaweedfs)
    seaweedfs.start()


@pytest.fixture(params=["s3", "folder"])
def objects(request, tmp_path):
    """An empty object store of each kind."""
    return request.getfixturevalue("bucket") if request.param == "s3" else Folder(tmp_path / "objects")
