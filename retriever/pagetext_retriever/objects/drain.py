"""Writes to the object store what a retriever had not yet written when it left the ring."""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

_STALLED_SECONDS = 30


def drain(folder: Path, address: str, keep_snapshots: bool) -> bool:
    """False if some pages may be left. Like the check at the start, it needs a process of its own."""
    command = [sys.executable, "-Pm", __name__, str(folder), address, str(keep_snapshots)]
    return not subprocess.run(command, capture_output=True, check=False).returncode


async def _write_all(folder: Path, address: str, keep_snapshots: bool, launcher: int) -> bool:
    from pagetext_retriever.objects.object_store import ObjectStore
    from pagetext_retriever.store.access import Store

    with closing(Store(folder, budget=sys.maxsize)) as store:
        objects = ObjectStore(address, folder, store, keep_snapshots, on_purge=lambda: None)
        await store.open(keep_snapshots)
        await objects.start()
        before, deadline = 0, 0.0
        while left := await store.call(store.copies.count_waiting):
            if left != before:
                before, deadline = left, time.monotonic() + _STALLED_SECONDS
            if objects.is_down or time.monotonic() > deadline or os.getppid() != launcher:
                break
            await asyncio.sleep(0.05)
        objects.stop()
        return not left


if __name__ == "__main__":
    # obstore's threads can abort the process while the interpreter shuts down.
    os._exit(not asyncio.run(_write_all(Path(sys.argv[1]), sys.argv[2], sys.argv[3] == "True", os.getppid())))
