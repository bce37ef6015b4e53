"""Who may add a job to the queue, so that no host and no client can fill it."""

from collections import Counter

from pagetext_common.errors import Code, PageError
from pagetext_common.exchange import has_several_clients
from pagetext_common.urls import host_of
from pagetext_retriever.model.records import Claim
from pagetext_retriever.settings import RetrieverSettings

_FEW_JOBS = 100


class Capacity:
    """Counts the jobs that run and those that wait for a retry."""

    def __init__(self, settings: RetrieverSettings) -> None:
        self._size, self._retry_seconds, self._used = settings.queue_size, settings.retry_seconds, 0
        self._of_host: Counter[str] = Counter()
        self._of_client: Counter[str] = Counter()

    def check(self, claim: Claim, awaited: bool) -> None:
        """A tenth is kept for hosts with few jobs, and a tenth for asks that wait. One of several clients gets half."""
        tenth, half = self._size // 10, max(1, self._size // 2)
        has_many = self._of_host[host_of(claim.url)] >= min(_FEW_JOBS, tenth)
        if has_several_clients.get() and self._of_client[claim.client] >= half:
            message = f"This client already has its share of the queue, {half:,} pages. Ask again shortly."
        elif self._used >= self._size - tenth * (has_many + (not awaited)):
            message = f"The queue of {self._size:,} pages has no room for this one. Ask again shortly."
        else:
            return
        raise PageError(Code.UNAVAILABLE, message, retry_after=self._retry_seconds)

    def count(self, claim: Claim, change: int) -> None:
        self._used += change
        for counts, name in ((self._of_host, host_of(claim.url)), (self._of_client, claim.client)):
            counts[name] += change
            if not counts[name]:
                del counts[name]
