"""What an extractor process does: one task after another, each within its limits."""

import ctypes
import gc
import os
import pickle
import resource
import signal
import socket
import struct
import traceback
from contextlib import suppress
from typing import BinaryIO

from pagetext_common.errors import PageError

LENGTH = struct.Struct("<Q")

_GROWTH_BYTES = 24 << 20
_trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # Only glibc has it.


def limit_memory(size: int) -> bool:
    """macOS refuses this limit, and extraction then goes on without it."""
    try:
        resource.setrlimit(resource.RLIMIT_AS, (size, size))
    except (ValueError, OSError):
        return False
    return True


def serve(connection: socket.socket, memory: int) -> None:
    limit_memory(memory)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)  # Answers from the caches go first.
    connection.setblocking(True)
    faults_when_shrunk = 0
    with connection.makefile("rb") as tasks, suppress(EOFError, OSError, pickle.UnpicklingError, MemoryError):
        while True:
            answer = _perform(tasks)
            connection.sendall(LENGTH.pack(len(answer)) + answer)
            del answer
            # Gives memory back to the system after it has grown. Doing so after every task is too slow.
            faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
            if (faults - faults_when_shrunk) * resource.getpagesize() > _GROWTH_BYTES:
                faults_when_shrunk = faults
                gc.collect()  # pdfminer's objects form cycles, which hold the whole file.
                if _trim:
                    _trim(0)


def _perform(tasks: BinaryIO) -> bytes:
    """A task comes as a pickle, followed by its document's bytes."""
    task, seconds, size = pickle.load(tasks)
    work = task.with_body(tasks.read(size))
    # The kernel ends the process after this much CPU time, even within a C library, and even if its parent is gone.
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        return pickle.dumps(work())
    except (PageError, MemoryError) as error:
        return pickle.dumps(error)
    except Exception as error:
        # A library's own exception may not survive pickling. The log reads its frames from the note.
        plain = error if type(error).__module__ == "builtins" else RuntimeError(type(error).__qualname__)
        plain.add_note(traceback.format_exc())
        return pickle.dumps(plain)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
