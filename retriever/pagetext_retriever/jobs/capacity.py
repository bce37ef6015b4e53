"""Who may add a job to the queue, so that no host and no client can fill it."""

from collections import Counter

from pagetext_common.errors import Code, PageError
from pagetext_common.exchange import has_several_clients
from pagetext_common.urls import host_of
from pagetext_retriever.metrics import CALLBACKS_WAITING
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.records import Claim
from pagetext_retriever.settings import RetrieverSettings

_FEW_JOBS = 100


class Capacity:
    """Counts the jobs that run and those that wait for a retry.

    Callbacks count towards their client's share, but have a limit of their own in place of the queue's. So a dead
    receiver takes no room from other clients' pages.
    """

    def __init__(self, settings: RetrieverSettings) -> None:
        self._size, self._retry_seconds, self._used = settings.queue_size, settings.retry_seconds, 0
        self._of_host: Counter[str] = Counter()
        self._of_client: Counter[str] = Counter()
        self._of_receiver: Counter[str] = Counter()
        self._callbacks: dict[str, bool] = {}
        """By webhook id: whether it takes a place of its own in its client's share."""
        CALLBACKS_WAITING.set_function(self._callbacks.__len__)

    def check(self, claim: Claim, awaited: bool) -> None:
        """A tenth is kept for hosts with few jobs, and a tenth for asks that wait. One of several clients gets half."""
        tenth = self._size // 10
        has_many = self._of_host[host_of(claim.url)] >= min(_FEW_JOBS, tenth)
        if refusal := self._refusal_of_share(claim.client):
            raise refusal
        if self._used >= self._size - tenth * (has_many + (not awaited)):
            raise self._refusal(f"The queue of {self._size:,} pages has no room for this one. Ask again shortly.")

    def count(self, claim: Claim, change: int) -> None:
        self._used += change
        _add(self._of_host, host_of(claim.url), change)
        _add(self._of_client, claim.client, change)

    def refusal_of_callback(self, delivery: Delivery, shares_place: bool) -> PageError | None:
        """A tenth is kept for receivers with few callbacks."""
        tenth = self._size // 10
        has_many = self._of_receiver[delivery.server] >= min(_FEW_JOBS, tenth)
        if len(self._callbacks) >= self._size - tenth * has_many:
            advice = "Check that your receiver answers, or ask again without a callback."
            return self._refusal(f"{len(self._callbacks):,} callbacks are not delivered yet, and no more fit. {advice}")
        return None if shares_place else self._refusal_of_share(delivery.client)

    def add_callback(self, delivery: Delivery, shares_place: bool = False) -> None:
        """Replaces an earlier count of the same callback."""
        self.remove_callback(delivery)
        self._callbacks[delivery.webhook_id] = not shares_place
        _add(self._of_receiver, delivery.server, +1)
        _add(self._of_client, delivery.client, not shares_place)

    def remove_callback(self, delivery: Delivery) -> None:
        if delivery.webhook_id in self._callbacks:
            _add(self._of_receiver, delivery.server, -1)
            _add(self._of_client, delivery.client, -self._callbacks.pop(delivery.webhook_id))

    def _refusal_of_share(self, client: str) -> PageError | None:
        half = max(1, self._size // 2)
        if not has_several_clients.get() or self._of_client[client] < half:
            return None
        share = f"its share of the queue, {half:,} pages and undelivered callbacks"
        return self._refusal(f"This client already has {share}. Ask again shortly.")

    def _refusal(self, message: str) -> PageError:
        return PageError(Code.UNAVAILABLE, message, retry_after=self._retry_seconds)


def _add(counts: Counter[str], name: str, change: int) -> None:
    counts[name] += change
    if not counts[name]:
        del counts[name]
