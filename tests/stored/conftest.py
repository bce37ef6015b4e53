import shutil
from pathlib import Path

import pytest

from tests.support.origin import Page
from tests.support.server import key

HERE = Path(__file__).parent


@pytest.fixture
def opening(launch, origin):
    """Makes a server, not yet started, on a copy of a sample data dir. Every site is `origin`, and answers 410."""
    origin.fallback = Page(status=410)

    def prepare(mode, sample=None, name="", **settings):
        settings |= {"fetch_proxy": f"http://127.0.0.1:{origin.port}", "fetch_proxy_filters": True}
        server = launch(mode, name, False, retrievers=2, clients_file=HERE / "version_2/clients.toml", **settings)
        server.http.headers.update(key("admin-secret"))
        if sample:
            shutil.copytree(HERE / sample, server.data_dir)
        return server

    return prepare


@pytest.fixture
def old_objects(tmp_path):
    """A copy of the object store that 0.3.0 wrote."""
    return shutil.copytree(HERE / "version_3/objects", tmp_path / "objects")
