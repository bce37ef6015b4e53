import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from tests.conftest import MODES
from tests.support.pages import story
from tests.support.server import Server

ROOT = Path(__file__).parents[2]
UV = str(Path(sys.executable).with_name("uv"))


def call(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def wheel(folder):
    call(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def repository(folder):
    for name in call("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    call("git", "init", cwd=folder)
    call("git", "add", ".", cwd=folder)
    call("git", "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "All", cwd=folder)
    return f"git+file://{folder}"


def test_the_wheel_names_the_licence_of_its_data(tmp_path):
    with zipfile.ZipFile(wheel(tmp_path)) as archive:
        files = {Path(name).name: name for name in archive.namelist()}
        metadata, notice = (archive.read(files[name]).decode() for name in ("METADATA", "NOTICE"))
    assert "License-Expression: MIT AND CC-BY-SA-4.0" in metadata
    assert "LICENSE" in files
    assert {path in notice for path in files.values() if path.endswith(".npz")} == {True}


@pytest.mark.parametrize("source", [wheel, repository])
def test_an_install_outside_the_checkout_serves_in_both_modes(source, tmp_path, origin):
    venv = tmp_path / "a venv"
    call(UV, "venv", "--python", sys.executable, venv)
    call(UV, "pip", "install", "--python", venv, "--no-deps", source(tmp_path / "source"))
    # Borrow the dependencies. A path added this way does not bring the editable checkout with it.
    (next(venv.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for mode in MODES:
        with Server(mode, tmp_path, command=[venv / "bin/pagetext"]) as server:
            assert server.one(origin.add(f"/{mode}", story(mode)))["article"]["title"] == f"Story {mode}"
            server.stop()
