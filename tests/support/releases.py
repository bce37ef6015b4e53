"""The code of past releases, taken from git history."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

RELEASES = {"0.1.0": "6d585fc", "0.2.0": "bc3eb16", "0.3.0": "1b56470"}
_REPOSITORY = Path(__file__).parents[2]
_SOURCE_ROOTS = ("", "common", "frontend", "nginx", "retriever")


def check_out(version, folder):
    """Without the history, as in a tarball or a shallow clone, the test is skipped. Under CI it fails."""
    commit = RELEASES[version]
    archive = subprocess.run(["git", "archive", commit], cwd=_REPOSITORY, capture_output=True, check=False)
    if archive.returncode:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"Release {version} needs commit {commit} from a full clone: {archive.stderr.decode().strip()}")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return Path(folder)


def running_from(checkout):
    """The options with which a Server runs that code, on today's libraries."""
    env = {"PYTHONPATH": os.pathsep.join(str(checkout / root) for root in _SOURCE_ROOTS)}
    where = [sys.executable, "-P", "-c", "import pagetext_frontend; print(pagetext_frontend.__file__)"]
    assert subprocess.check_output(where, env=env, text=True).startswith(str(checkout))
    return {"command": (sys.executable, "-P", "-m", "pagetext"), "env": env}
