import os

import psutil

from pagetext_common.spool import Spool


def test_what_waits_in_memory_is_bounded_in_bytes():
    files, content = psutil.Process().num_fds(), os.urandom(1 << 20)
    spools = [Spool(content) for _ in range(80)]
    assert psutil.Process().num_fds() - files == 16
    assert all(spool.read() == b"".join(spool.chunks()) == content for spool in spools)
    spools.clear()
    assert Spool(content) and psutil.Process().num_fds() == files
