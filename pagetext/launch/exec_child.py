"""Starts a program so that it ends when its parent does.

Its command is read from a file, so no path of the operator's has to be quoted for supervisor.
"""

import ctypes
import json
import os
import signal
import sys
from pathlib import Path

PARENT_DEATH_SIGNAL = 1
ADOPT_ORPHANS = 36


def prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


if __name__ == "__main__":
    program = json.loads(Path(sys.argv[1]).read_text())
    log = os.open(
        Path(sys.argv[1]).with_suffix(".log"), os.O_WRONLY | os.O_NONBLOCK
    )  # Fails if the pipe has no reader.
    os.set_blocking(log, True)
    os.dup2(log, 1)
    os.dup2(log, 2)
    prctl(PARENT_DEATH_SIGNAL, signal.SIGTERM)
    if program["socket"]:
        Path(program["socket"]).unlink(missing_ok=True)  # A killed program leaves its socket file behind.
    for leftover in Path(program["scratch"]).glob("*") if program["scratch"] else ():
        leftover.unlink(missing_ok=True)
    os.execv(program["command"][0], program["command"])
