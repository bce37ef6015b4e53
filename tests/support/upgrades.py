"""Killing a server while it first opens what an older release stored."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress

from tests.support.server import until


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
