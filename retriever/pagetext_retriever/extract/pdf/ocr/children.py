"""Work in a child process, within what is left of the task's CPU time and memory. A page can only fail itself."""

import ctypes
import os
import resource
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress

import psutil

_prctl = getattr(ctypes.CDLL(None), "prctl", None)  # Only Linux has it.
_PR_SET_PDEATHSIG = 1


class ChildFailed(Exception):
    """It crashed, or ran out of memory or time."""


def cpu_seconds() -> float:
    """Of this process, and of its children that have ended."""
    return sum(os.times()[:4])


def run(command: list[str], given: bytes, deadline: float) -> bytes:
    """What a program prints. `deadline` is a value of `cpu_seconds`."""
    confine, (limit, _) = _confinement(deadline), resource.getrlimit(resource.RLIMIT_AS)
    memory = limit if limit == resource.RLIM_INFINITY else limit - psutil.Process().memory_info().rss

    def prepare() -> None:
        confine()
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

    # OpenMP's threads spend most of their time waiting for each other, at full CPU.
    env = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        return subprocess.run(command, input=given, capture_output=True, check=True, env=env, preexec_fn=prepare).stdout
    except (OSError, subprocess.SubprocessError) as error:
        raise ChildFailed from error


def call(function: Callable[[], bytes], deadline: float) -> bytes:
    """What a function returns in a fork, since a C library cannot be stopped in any other way."""
    confine = _confinement(deadline)
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source:
        with os.fdopen(writing, "wb") as sink:
            if not (child := os.fork()):
                try:
                    confine()
                    sink.write(function())
                    sink.flush()
                    os._exit(0)
                finally:
                    os._exit(1)
        result = source.read()
    if os.waitpid(child, 0)[1]:
        raise ChildFailed
    return result


def _confinement(deadline: float) -> Callable[[], None]:
    """What a new child must call. All that it sets outlasts an exec."""
    parent, seconds = os.getpid(), deadline - cpu_seconds()
    if seconds <= 0:
        raise ChildFailed

    def confine() -> None:
        if _prctl:
            _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        for size in (resource.RLIMIT_FSIZE, resource.RLIMIT_CORE):
            resource.setrlimit(size, (0, 0))

    return confine
