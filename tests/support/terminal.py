import os
import pty
import subprocess
import termios
from contextlib import suppress

from tests.support.server import PAGETEXT, environment


def on_a_terminal(*arguments):
    """What a command that succeeds writes to standard error, when that is a terminal."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = [PAGETEXT, *arguments]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=environment(), check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    return shown
