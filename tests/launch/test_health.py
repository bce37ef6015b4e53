import signal
import subprocess
import sys

import psutil

from pagetext.launch import health
from pagetext.launch.programs import Program
from tests.support.server import until

BUSY = [sys.executable, "-c", "print(flush=True)\nwhile True: pass"]


def kill_as_silent(suspended, even_if_busy):
    """What the watchdog decides about a frontend that does not answer, and the signal that ends that frontend."""
    with subprocess.Popen(BUSY, stdout=subprocess.PIPE) as frontend:
        try:
            frontend.stdout.readline()
            if suspended:
                frontend.send_signal(signal.SIGSTOP)
            status = psutil.STATUS_STOPPED if suspended else psutil.STATUS_RUNNING
            until(lambda: psutil.Process(frontend.pid).status() == status)
            killed = health._kill(Program("frontend-1", BUSY, None, 4), even_if_busy)
        finally:
            frontend.terminate()
            frontend.send_signal(signal.SIGCONT)
    return killed, -frontend.returncode


def test_a_silent_frontend_that_still_asks_for_the_cpu_is_spared_at_first():
    assert kill_as_silent(suspended=False, even_if_busy=False) == (False, signal.SIGTERM)
    assert kill_as_silent(suspended=False, even_if_busy=True) == (True, signal.SIGKILL)


def test_a_silent_frontend_that_does_not_run_is_killed():
    assert kill_as_silent(suspended=True, even_if_busy=False) == (True, signal.SIGKILL)
