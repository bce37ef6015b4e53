"""How an ask waits for a job."""

import asyncio
import time
from typing import Any

from pagetext_common.errors import Failure, PageError
from pagetext_retriever.jobs.job import Job


async def wait_for(job: Job, seconds: float) -> None:
    """Until it ends, or the time does. Raises PageError as soon as its host is paused for longer than that."""
    if not seconds:
        return
    deadline, long_pause = time.monotonic() + seconds, asyncio.Future[Failure]()

    def hear(pause: Failure) -> None:
        if _outlasts(pause, deadline - time.monotonic()) and not long_pause.done():
            long_pause.set_result(pause)

    refuse_longer_pause(job.paused_by, seconds)
    with job.ticket.awaited(), job.ticket.on_pause(hear):
        either: list[asyncio.Future[Any]] = [job.ended, long_pause]
        await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    if long_pause.done() and not job.ended.done():
        refuse_longer_pause(long_pause.result(), 0)


def refuse_longer_pause(pause: Failure | None, seconds: float) -> None:
    """A client that got `pending` instead would ask again and again for as long as the pause lasts."""
    if pause and _outlasts(pause, seconds):
        raise PageError(pause.code, pause.message, pause.origin_status, pause.retry_after)


def _outlasts(pause: Failure, seconds: float) -> bool:
    return (pause.retry_after or 0) >= seconds + 1
