"""Each SDK is built once, and one process makes all of its calls, to one server."""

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


def today_and(*releases):
    both = [f"{language}-{version}" for version in ("today", *releases) for language in ("python", "typescript")]
    return [*both, "python-today-asyncio"]


EVERY_SDK = today_and(*RELEASES)


@pytest.fixture(scope="session")
def reader(tmp_path_factory):
    settings = {"queue_size": 110, "retry_seconds": 1, "callback_networks": "127.0.0.0/8"}
    folder = tmp_path_factory.mktemp("sdks")
    # With a slow key each, no SDK waits for the rate that another has used.
    slow = (f'[clients.slow{n}]\nsecret = "slow-{name}"\nrate = "1/second"' for n, name in enumerate(EVERY_SDK))
    (folder / "clients.toml").write_text("\n".join([CLIENTS.read_text(), *slow]))
    with Server("serve", folder, clients_file=folder / "clients.toml", **settings) as running:
        running.http.headers.update(key("operator's secret"))
        yield running


@pytest.fixture(scope="session")
def installed(tmp_path_factory, reader):
    """From an SDK's name to the function that calls it."""

    @functools.cache
    def release(version):
        return check_out(version, tmp_path_factory.mktemp("release")) / "clients"

    @functools.cache
    def packaged(language):
        folder = tmp_path_factory.mktemp(language)
        shutil.copytree(SOURCES / language, folder / "source", ignore=shutil.ignore_patterns("node_modules", "dist"))
        (install_python if language == "python" else install_typescript)(folder)
        return folder

    def released(language, version):
        """Its packaging and its types can no longer change, so its code is only put where an import finds it."""
        source = release(version) / language
        if language == "typescript":  # A package may import itself by name.
            compiler = packaged(language) / "source/node_modules/.bin/tsc"
            subprocess.run([compiler, "--noCheck", "--declaration", "false"], cwd=source, check=True)
        return source

    @functools.cache
    def start(name):
        language, version, *arguments = name.split("-")
        folder = packaged(language) if version == "today" else released(language, version)
        program, script = (sys.executable, "call.py") if language == "python" else ("node", "call.mjs")
        command = [program, shutil.copy(HERE / script, folder), *arguments]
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


def install_typescript(folder):
    # Packing compiles it, so `npm ci` need not.
    quick = "--no-audit --no-fund --prefer-offline"
    subprocess.run(f"npm ci --ignore-scripts {quick} && npm pack", shell=True, cwd=folder / "source", check=True)
    subprocess.run(f"npm install {quick} --prefix . ./source/*.tgz", shell=True, cwd=folder, check=True)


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


@pytest.fixture(params=EVERY_SDK)
def sdk(request, installed):
    return installed(request.param)


@pytest.fixture(params=today_and(*(version for version in RELEASES if version != "0.1.0")))
def sdk_since_0_2(request, installed):
    return installed(request.param)


@pytest.fixture(params=today_and(*(version for version in RELEASES if version not in ("0.1.0", "0.2.0"))))
def sdk_since_0_3(request, installed):
    return installed(request.param)


@pytest.fixture(params=today_and())
def sdk_today(request, installed):
    return installed(request.param)
