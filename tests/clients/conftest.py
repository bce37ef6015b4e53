"""Each SDK is packaged and installed once, and one process makes all of its calls, to one server."""

import functools
import itertools
import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.releases import RELEASES, check_out
from tests.support.server import CLIENTS, Server, key

HERE = Path(__file__).parent
SOURCES = HERE.parents[1] / "clients"


def both(*versions):
    return [f"{language}-{version}" for version in versions for language in ("python", "typescript")]


@pytest.fixture(scope="session")
def reader(tmp_path_factory):
    settings = {"queue_size": 110, "retry_seconds": 1, "callback_networks": "127.0.0.0/8"}
    with Server("serve", tmp_path_factory.mktemp("sdks"), clients_file=CLIENTS, **settings) as running:
        running.http.headers.update(key("operator's secret"))
        yield running


@pytest.fixture(scope="session")
def installed(tmp_path_factory, reader):
    """From an SDK's name to the function that calls it."""

    @functools.cache
    def sources(version):
        return SOURCES if version == "today" else check_out(version, tmp_path_factory.mktemp("release")) / "clients"

    @functools.cache
    def start(name):
        language, version = name.split("-")
        folder = tmp_path_factory.mktemp(language)
        ignore = shutil.ignore_patterns("node_modules", "dist")
        shutil.copytree(sources(version) / language, folder / "source", ignore=ignore)
        command = install_python(folder) if language == "python" else install_typescript(folder)
        process = processes.enter_context(
            subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        processes.callback(process.kill)
        return caller(process, reader.url + "/")

    with ExitStack() as processes:
        yield start


def install_python(folder):
    uv = Path(sys.executable).with_name("uv")
    install = [uv, "pip", "install", "-q", "--python", sys.executable, "--no-deps", "--target", folder]
    subprocess.run([*install, folder / "source"], check=True)
    return [sys.executable, shutil.copy(HERE / "call.py", folder)]


def install_typescript(folder):
    # Packing compiles it, so `npm ci` need not.
    quick = "--no-audit --no-fund --prefer-offline"
    subprocess.run(f"npm ci --ignore-scripts {quick} && npm pack", shell=True, cwd=folder / "source", check=True)
    subprocess.run(f"npm install {quick} --prefix . ./source/*.tgz", shell=True, cwd=folder, check=True)
    return ["node", shutil.copy(HERE / "call.mjs", folder)]


def caller(process, base):
    numbers = itertools.count()

    def ask(urls, call="articles", key="secret", url=base, **options):
        number = next(numbers)
        print(json.dumps([number, url, key, call, urls, options]), file=process.stdin, flush=True)
        for of_call, *value in map(json.loads, process.stdout):
            if of_call == number:  # A test that failed may have left its lines unread.
                if not value:
                    return
                yield value[0]
        pytest.fail("The SDK crashed.")

    return ask


@pytest.fixture(params=both("today", *RELEASES))
def sdk(request, installed):
    return installed(request.param)


@pytest.fixture(params=both("today", *(version for version in RELEASES if version != "0.1.0")))
def sdk_since_0_2(request, installed):
    return installed(request.param)


@pytest.fixture(params=both("today"))
def sdk_today(request, installed):
    return installed(request.param)
