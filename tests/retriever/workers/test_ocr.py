"""Tesseract and pdfium under a real extractor."""

import asyncio
import os
import signal
from contextlib import closing, suppress

import psutil
import pytest

from pagetext_common import entry
from pagetext_retriever.model.document import Document
from pagetext_retriever.scheduling.gates import Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import Rule
from pagetext_retriever.workers.pool import Extractors
from pagetext_retriever.workers.task import Task
from tests.support.scans import pictures, prose, scan, typeset
from tests.support.server import alive, until

URL = "https://example.com/scan.pdf"


@pytest.fixture(scope="module")
def slip():
    return pictures(typeset(prose(1), size=(340, 260)))[0]


async def extract(body, **options):
    settings = RetrieverSettings(ocr_languages="eng", **options)
    task = Task(URL, Document(URL, "application/pdf", body, kind="pdf"), Rule(), settings=settings.for_readers)
    with closing(Extractors(settings)) as extractors:
        return entry.unpack((await extractors.run(task, Ticket())).payload).metadata


def test_the_pages_read_by_the_cpu_limit_come_as_incomplete(slip):
    found = asyncio.run(extract(scan([slip] * 30), extract_pdf_seconds=3))
    assert (found.ocr, found.incomplete, found.word_count > 30) == (True, True, True)


def test_a_page_of_five_metres_is_read_within_the_memory_limit(slip):
    found = asyncio.run(extract(scan([slip], dpi=5), extractor_memory_bytes="700MiB"))
    assert found.word_count == len(prose(1)[0].split())


def running_tesseract():
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "--psm" in child.cmdline():
                child.suspend()  # So that it cannot end by itself.
                return child
    return None


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_tesseract_is_confined_and_dies_with_its_extractor(slip, number):
    async def scene():
        work = asyncio.create_task(extract(scan([slip] * 10)))
        tesseract = await asyncio.to_thread(until, running_tesseract, step=0.01)
        assert tesseract.rlimit(psutil.RLIMIT_FSIZE) == (0, 0)
        assert 0 < tesseract.rlimit(psutil.RLIMIT_AS)[1] < tesseract.parent().rlimit(psutil.RLIMIT_AS)[1]
        os.kill(tesseract.ppid(), number)
        until(lambda: not alive(tesseract))
        work.cancel()
        await asyncio.wait([work])

    asyncio.run(scene())
