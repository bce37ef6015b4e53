import asyncio
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from pagetext_common.errors import PageError
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import Rule
from pagetext_retriever.workers.pool import Extractors
from pagetext_retriever.workers.task import Task
from tests.support.server import alive, until

SPIN = "import os, sys; open(sys.argv[1], 'w').write(str(os.getpid()))\nwhile True: pass"


class Call:
    """Unpickles as this call. An extractor cannot import a class from this file."""

    def __init__(self, *call):
        self.call = call

    def __reduce__(self):
        return self.call


def test_a_child_process_counts_towards_its_tasks_cpu_and_ends_with_it(tmp_path):
    spin = Call(subprocess.run, ([sys.executable, "-c", SPIN, str(tmp_path / "pid")],))

    async def scene():
        with closing(Extractors(RetrieverSettings(extract_html_seconds=0.5))) as extractors:
            await extractors.run(Task("", None, Rule(), visited=[spin]), Ticket())

    with pytest.raises(PageError, match=r"over 0\.5 s of CPU"):
        asyncio.run(scene())
    pid = int((tmp_path / "pid").read_text())
    until(lambda: not (psutil.pid_exists(pid) and alive(psutil.Process(pid))))
