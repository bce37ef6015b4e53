import asyncio
import gc
import os
import tempfile
from pathlib import Path

import pytest

from pagetext_common.async_spool import AsyncSpool
from pagetext_common.errors import PageError
from pagetext_common.spool import Spool


def nameless_files():
    return sum(os.path.realpath(link).endswith("(deleted)") for link in Path("/proc/self/fd").iterdir())


def test_what_waits_in_memory_is_bounded_in_bytes():
    gc.collect()  # Earlier tests' spools count until they are collected.
    files, content = nameless_files(), os.urandom(1 << 20)
    spools = [Spool(content) for _ in range(80)]
    assert nameless_files() - files == 16
    assert all(spool.read() == b"".join(spool.chunks()) == content for spool in spools)
    spools.clear()
    assert Spool(content) and nameless_files() == files


def test_a_write_that_fails_in_the_writer_thread_is_reported(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(PageError, match="no room"):
        asyncio.run(AsyncSpool.of(bytes(3 << 20)))
