"""A machine whose clock is wrong or whose disk fails. Run as a script, it is `pagetext` on such a machine."""

import _sqlite3
import ctypes
import errno
import os
import sys
import time
from contextlib import contextmanager

_SLOW_READ_SECONDS = 0.2
_PREAD = ctypes.CFUNCTYPE(
    ctypes.c_ssize_t, ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int64, use_errno=True
)


class _Vfs(ctypes.Structure):
    """https://sqlite.org/c3ref/vfs.html, as far as xSetSystemCall."""

    _fields_ = (
        ("numbers", ctypes.c_int * 3),
        ("pointers", ctypes.c_void_p * 16),
        ("set_system_call", ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)),
    )


def _sqlite_vfs():
    """None where Python's SQLite exports no symbols."""
    if find := getattr(ctypes.CDLL(getattr(_sqlite3, "__file__", None)), "sqlite3_vfs_find", None):
        find.restype = ctypes.POINTER(_Vfs)
        return find(None)
    return None


def require_failing_reads():
    import pytest  # Here, so that a server starts without it.

    if not _sqlite_vfs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this Python's SQLite cannot be given another pread")


@contextmanager
def failing_reads(fails):
    """Each pread, SQLite's or Python's, gives EIO if `fails(descriptor)`. No byte is harmed, and no compiler needed."""
    vfs, real_in_c, real_in_python = _sqlite_vfs(), _PREAD(("pread64", ctypes.CDLL(None))), os.pread

    @_PREAD
    def in_c(*arguments):
        if fails(arguments[0]):
            ctypes.set_errno(errno.EIO)
            return -1
        return real_in_c(*arguments)

    def in_python(*arguments):
        if fails(arguments[0]):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return real_in_python(*arguments)

    def replace(call):
        for name in (b"pread", b"pread64"):
            vfs.contents.set_system_call(vfs, name, call)

    replace(ctypes.cast(in_c, ctypes.c_void_p))
    os.pread = in_python
    try:
        yield
    finally:
        os.pread = real_in_python
        replace(None)


def with_clock(seconds_ahead):
    """The options for a Server in `serve` mode."""
    return {"command": (sys.executable, "-P", __file__, "clock", str(seconds_ahead))}


class Disk:
    """`failing`: every read gives EIO. `slow`: a salvage reads five blocks a second."""

    def __init__(self, folder, fault):
        self._switch = folder / f"{fault} disk"
        self.options = {"command": (sys.executable, "-P", __file__, fault, str(self._switch))}

    @contextmanager
    def faulty(self):
        self._switch.touch()
        try:
            yield
        finally:
            self._switch.unlink()

    @property
    def reads(self):
        """How many have met the fault."""
        return self._switch.stat().st_size


def _meets_fault(switch):
    """Each read that does adds a byte to the switch."""
    try:
        file = os.open(switch, os.O_WRONLY | os.O_APPEND)
    except FileNotFoundError:
        return False
    os.write(file, b".")
    os.close(file)
    return True


def _run(fault, value):
    now, pread = time.time, os.pread

    def slow_pread(*arguments):
        time.sleep(_SLOW_READ_SECONDS * _meets_fault(value))
        return pread(*arguments)

    if fault == "clock":
        time.time = lambda: now() + float(value)
    elif fault == "slow":
        os.pread = slow_pread
    from pagetext.cli import main

    if fault != "failing":
        return main()
    with failing_reads(lambda _: _meets_fault(value)):
        return main()


if __name__ == "__main__":
    sys.exit(_run(sys.argv.pop(1), sys.argv.pop(1)))
