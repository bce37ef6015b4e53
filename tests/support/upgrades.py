"""Stores of an older release, and killing a server while it first opens one."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from tempfile import TemporaryDirectory

from tests.support.releases import check_out, running_from
from tests.support.server import until

_FILL = """
import pathlib, sys
from tests.support.stores import fill
fill(pathlib.Path(sys.argv[1]), sys.stdin.read().split(), snapshot_size=1500)
"""


def fill_as_0_3(folder, urls):
    """With that release's own code, for stores that are too large to keep as samples."""
    with TemporaryDirectory() as checkout:
        env = running_from(check_out("0.3.0", checkout))["env"]
        subprocess.run([sys.executable, "-Pc", _FILL, folder], input="\n".join(urls), env=env, text=True, check=True)


def _store_files(data_dir):
    """The size and time of each, or None if one vanished while they were listed."""
    with suppress(FileNotFoundError):
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in data_dir.glob("*/store*")}


def kill_during_first_start(server, urls):
    """With SIGKILL: at its first change to a store, at its third, as soon as it is ready, and while it reads `urls`."""
    for changes in (1, 3):
        states = [_store_files(server.data_dir)]
        server.log.write_text("")
        server.spawn()

        def is_far_enough(states=states, changes=changes):
            assert server.process.poll() is None, server.log.read_text()
            if (now := _store_files(server.data_dir)) != states[-1]:
                states.append(now)
            return len(states) > changes or "listening on" in server.log.read_text()

        until(is_far_enough, 60, step=0.002)
        server.kill()
    server.start().kill()
    server.start()
    with ThreadPoolExecutor(4) as pool:
        # This route reads the old rows, and starts no visit that could change them.
        asks = [pool.submit(server.http.get, "/1.0/revisions", params={"url": url}) for url in urls]
        next(as_completed(asks)).result().raise_for_status()
        server.kill()
