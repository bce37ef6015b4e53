"""What the launcher needs of its machine, and what it leaves there."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from pagetext.launch.supervision import private_dir
from tests.support.apps import BROWSER, app
from tests.support.origin import free_port
from tests.support.server import run


@pytest.fixture
def temporary():
    """Short enough for sockets, unlike `tmp_path`."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


@pytest.mark.skipif(not shutil.which("systemd-tmpfiles"), reason="systemd is not installed")
def test_systemd_does_not_age_the_private_folder(temporary, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    (rule := tmp_path / "age.conf").write_text(f"d {temporary} - - - 0\n")
    with private_dir() as folder:
        for file in (ours := Path(folder, "gateway.conf"), other := temporary / "other"):
            file.touch()
        subprocess.run(["systemd-tmpfiles", "--clean", rule], check=True)
        assert (ours.exists(), other.exists()) == (True, False)


@pytest.mark.parametrize("command", [["cluster"], ["retriever"], ["doctor", "retriever"]])
def test_an_old_nginx_is_named(tmp_path, command):
    (nginx := tmp_path / "nginx").write_text("#!/bin/sh\necho 'nginx version: nginx/1.18.0 (Ubuntu)' >&2\n")
    nginx.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    ended = run(*command, "--port", free_port(), "--data-dir", tmp_path / "data", env=env)
    assert ended.returncode
    assert "is version 1.18.0, and pagetext needs 1.19.5" in ended.stdout + ended.stderr


@pytest.mark.parametrize("browser", ["chromium", "chromium-headless-shell"])
def test_a_render_leaves_no_files(launch, origin, temporary, browser):
    env = {"HOME": str(temporary), "TMPDIR": str(temporary)}
    server = launch("serve", env=env, render_seconds=40, **BROWSER | {"browser": shutil.which(browser)})
    assert server.one(origin.add("/app", app("draw()")), wait=60)["article"]["rendered"]
    server.stop()
    assert not [path for path in temporary.rglob("*") if "chromium" in path.name or "render" in path.name]
