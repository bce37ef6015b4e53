"""How an extractor process keeps within its limits."""

import ctypes
import os
import resource
import signal
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_KEPT_BYTES = 4 << 20
_trim = getattr(ctypes.CDLL(None), "malloc_trim", bool)


def confine(memory: int) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)  # Answers from the caches go first.


def then_shrink(work: Callable[[], T]) -> T:
    """Otherwise every extractor would stay as large as its largest document made it."""
    try:
        return work()
    finally:
        _trim(_KEPT_BYTES)
