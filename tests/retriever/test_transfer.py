import asyncio
import os
import tempfile
import threading

import pytest

from pagetext_common.spool import Spool
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.transfer import Transfers
from tests.support.origin import Page


@pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")  # pycurl duplicates ours, and drops it.
def test_a_stalled_disk_pauses_the_download_and_not_the_event_loop(origin, monkeypatch):
    content, disk_works, backlogs = b"%PDF-1.4\n" + os.urandom(30 << 20), threading.Event(), [0]
    url = origin.add("/large", Page(content, headers={"Content-Type": "application/pdf"}))
    create, enqueue = tempfile.TemporaryFile, Spool.enqueue

    def create_when_disk_works(**options):
        assert disk_works.wait(20), "the event loop was blocked"
        return create(**options)

    def enqueue_and_measure(spool, chunk):
        enqueue(spool, chunk)
        backlogs.append(spool.backlog)

    monkeypatch.setattr(tempfile, "TemporaryFile", create_when_disk_works)
    monkeypatch.setattr(Spool, "enqueue", enqueue_and_measure)

    async def download():
        transfers = Transfers(RetrieverSettings(fetch_allow_networks="127.0.0.0/8"))
        with transfers.session() as curl:
            transfer, chunks = asyncio.create_task(transfers.get(curl, url, [], 60)), 0
            while not (any(backlogs) and chunks == len(backlogs)) and not transfer.done():  # Until no more arrives.
                chunks = len(backlogs)
                await asyncio.sleep(0.2)
            disk_works.set()
            response = await transfer
        await transfers.close()
        return response.body.read()

    assert asyncio.run(download()) == content
    assert 2 << 20 < max(backlogs) < 8 << 20
