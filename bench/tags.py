"""What `auto_tags` costs: CPU for a page, memory for a retriever, and bytes in the wheel."""

import statistics
import subprocess
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

from bench.harness import Report
from pagetext_common import entry
from pagetext_common.errors import PageError
from pagetext_retriever import tags
from pagetext_retriever.model.document import Document
from pagetext_retriever.site_rules import Rule
from pagetext_retriever.tags.tagger import Tagger
from pagetext_retriever.tags.vocabulary import Vocabulary
from pagetext_retriever.tags.votes import CHARACTERS, choose
from pagetext_retriever.workers.task import Finished, Task

URL = "https://site.example/story"
# In a new process, so that numpy counts too.
MEMORY = """
import psutil, pagetext_retriever.settings, pagetext_retriever.model.records
from pagetext_common.article import Metadata
before = psutil.Process().memory_info().rss
from pagetext_retriever.tags.tagger import Tagger, Vocabulary
from pagetext_retriever.tags.votes import choose
choose(Tagger(Vocabulary()).packed, Metadata(url="", word_count=999), " ".join(f"word{n}" for n in range(999)))
print((psutil.Process().memory_info().rss - before) / 1e6)
"""


def measure(report: Report, pages) -> None:
    tagger, seconds = Tagger(Vocabulary()), []
    for page in pages[:300]:
        with suppress(PageError):
            if isinstance(done := Task(URL, Document(URL, "text/html", page, kind="html"), Rule())(), Finished):
                opened = entry.unpack(done.payload)
                text = opened.text_start(CHARACTERS)
                start = time.thread_time()
                choose(tagger.packed, opened.metadata, text)
                seconds.append(time.thread_time() - start)
    report.at_most("tags: CPU for a page", 1000 * statistics.mean(seconds), 5, "ms")
    report.at_most("tags: memory", float(subprocess.check_output([sys.executable, "-c", MEMORY])), 60, "MB more")
    packed = sum(len(zlib.compress(file.read_bytes())) for file in Path(tags.__file__).parent.glob("*.*"))
    report.at_most("tags: in the wheel", packed / 1e6, 15, "MB more")
