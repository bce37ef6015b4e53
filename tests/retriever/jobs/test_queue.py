import asyncio
from contextlib import closing, contextmanager

import pytest

from pagetext_common.errors import Code, Failure, PageError
from pagetext_common.exchange import client_name, has_several_clients
from pagetext_retriever.jobs.callbacks import Callbacks
from pagetext_retriever.jobs.capacity import Capacity
from pagetext_retriever.jobs.queue import Jobs
from pagetext_retriever.jobs.waiting import wait_for
from pagetext_retriever.model.records import Claim
from pagetext_retriever.policy.decision import Decision
from pagetext_retriever.scheduling.gates import Gate
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store.access import Store

URL = "https://a.example/"


@contextmanager
def queue(folder, work):
    with closing(Store(folder, 1 << 20)) as store:
        capacity = Capacity(settings := RetrieverSettings(queue_size=10))
        yield Jobs(settings, store, {}, work, capacity, Callbacks(settings, store, capacity), lambda _: None)


async def for_ever(*_):
    await asyncio.Event().wait()


def test_asks_share_a_job_and_a_refresh_starts_it_anew(tmp_path):
    async def scene():
        started = []

        async def work(job, notify):
            started.append(job.claim.refresh)
            await (asyncio.sleep(0) if job.claim.refresh else for_ever())
            notify(job, Decision("refreshed"))

        with queue(tmp_path, work) as jobs:
            job = jobs.join(URL)
            await asyncio.sleep(0)
            assert job is jobs.join(URL) is jobs.join(URL, refresh=True) is jobs.join(URL, refresh=True)
            assert ((await job.ended).outcome, started) == ("refreshed", [False, True])

    asyncio.run(scene())


def test_a_job_that_is_being_committed_is_not_promised(tmp_path):
    async def scene():
        async def work(job, notify):
            async with job.committing:
                await asyncio.sleep(0)
                notify(job, Decision("timeout"))

        with queue(tmp_path, work) as jobs:
            job = jobs.join(URL)
            await asyncio.sleep(0)
            assert (await jobs.hand_off(job), job.is_promised) == (False, False)

    asyncio.run(scene())


def test_a_clients_claims_count_towards_its_share_after_a_restart(tmp_path):
    async def scene():
        has_several_clients.set(True)
        with queue(tmp_path, for_ever) as jobs:
            for number in range(5):
                jobs.schedule(Claim(f"https://h{number}.example/", not_before=2e9 * 2, client="a"))
            client_name.set("a")
            with pytest.raises(PageError, match="share of the queue"):
                jobs.join(URL, awaited=True)
            client_name.set("b")
            assert jobs.join(URL).claim.client == "b"

    asyncio.run(scene())


@pytest.mark.parametrize("paused_first", [True, False])
def test_a_long_pause_wakes_the_ask_that_waits(tmp_path, paused_first):
    async def scene():
        gate, pause = Gate(0, "host_slot"), Failure(Code.HTTP_ERROR, "Wait.", 429)
        with queue(tmp_path, lambda job, _: gate.enter(job.ticket)) as jobs:
            if paused_first:
                gate.pause(3000, pause)
            job = jobs.join(URL)
            if not paused_first:
                asyncio.get_running_loop().call_later(0.01, gate.pause, 3000, pause)
            with pytest.raises(PageError) as raised:
                await wait_for(job, 2000)
            assert raised.value.failure.retry_after > 2900

    asyncio.run(scene())
