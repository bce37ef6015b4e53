"""How an extractor process keeps within its limits."""

import ctypes
import os
import resource
import signal
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_GROWTH_BYTES = 24 << 20
_faults_when_shrunk = 0
_trim = getattr(ctypes.CDLL(None), "malloc_trim", bool)


def confine(memory: int) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)  # Answers from the caches go first.


def then_shrink(work: Callable[[], T]) -> T:
    """An extractor would stay as large as its largest document made it. Shrinking after each is too slow."""
    global _faults_when_shrunk  # noqa: PLW0603
    try:
        return work()
    finally:
        faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        if (faults - _faults_when_shrunk) * resource.getpagesize() > _GROWTH_BYTES:
            _faults_when_shrunk = faults
            _trim(0)
