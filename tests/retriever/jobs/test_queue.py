import asyncio
from contextlib import closing, contextmanager

from pagetext_common.errors import Code, Failure
from pagetext_retriever.jobs.job import Outcome
from pagetext_retriever.jobs.queue import Jobs
from pagetext_retriever.policy.freshness import Freshness
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.site_rules import SiteRules
from pagetext_retriever.store.access import Store
from pagetext_retriever.version import Versions

URL = "https://a.example/"
SETTINGS = RetrieverSettings().model_copy(update={"retry_seconds": 0.005})


@contextmanager
def queue(folder, work):
    with closing(Store(folder, 1 << 20)) as store:
        yield Jobs(SETTINGS, store, Freshness(SETTINGS, Versions(SiteRules())), work), store


def test_a_claim_is_retried_three_times_and_then_released(tmp_path):
    async def scene():
        tries = asyncio.Queue()

        async def fail(job):
            await asyncio.sleep(0)
            tries.put_nowait(job)
            return Outcome("timeout", failure=Failure(Code.TIMEOUT, ""))

        with queue(tmp_path, fail) as (jobs, store):
            await jobs.hand_off(jobs.join(URL))
            assert [(await tries.get()).retries for _ in range(4)] == [0, 1, 2, 3]
            assert await store.open(keep_snapshots=True) == []

    asyncio.run(scene())


def test_asks_share_a_job_and_a_refresh_starts_it_anew(tmp_path):
    async def scene():
        started = []

        async def work(job):
            started.append(job.refresh)
            await asyncio.sleep(0 if job.refresh else 60)
            return Outcome("refreshed")

        with queue(tmp_path, work) as (jobs, _):
            job = jobs.join(URL)
            await asyncio.sleep(0)
            assert job is jobs.join(URL) is jobs.join(URL, refresh=True) is jobs.join(URL, refresh=True)
            assert ((await job.outcome).word, started) == ("refreshed", [False, True])

    asyncio.run(scene())
