"""Sends the callbacks that are due, with back-off. It shares no slot and no connection with the pages."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import replace

from pagetext_common.errors import Code
from pagetext_common.logs import fields
from pagetext_common.tasks import spawn
from pagetext_common.urls import host_of
from pagetext_retriever.metrics import CALLBACK_TRIES
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.policy.callbacks import next_try
from pagetext_retriever.scheduling.gates import HostGates, SharedGate, Ticket
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.sources.webhooks import Webhooks
from pagetext_retriever.store.access import Store

log = logging.getLogger(__name__)

_SLOTS, _SLOTS_OF_A_RECEIVER = 256, 8
_GONE = 410


class Deliveries:
    def __init__(self, settings: RetrieverSettings, store: Store, on_end: Callable[[Delivery], None]) -> None:
        self._settings, self._store, self._on_end, self._webhooks = settings, store, on_end, Webhooks(settings)
        self._receivers = HostGates(_SLOTS_OF_A_RECEIVER)
        self._slots = SharedGate(_SLOTS, "fetch_slot", is_crowded=lambda: False)
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def start(self, delivery: Delivery) -> None:
        self._tasks[delivery.webhook_id] = task = spawn(self._deliver(delivery))
        task.add_done_callback(lambda _: self._tasks.pop(delivery.webhook_id, None))

    def has_started(self, delivery: Delivery) -> bool:
        return delivery.webhook_id in self._tasks

    async def stop(self) -> None:
        """Their rows stay on disk, for the next start."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        await self._webhooks.close()

    async def _deliver(self, delivery: Delivery) -> None:
        while True:
            await asyncio.sleep(delivery.not_before - time.time())
            answer = await self._try(delivery)
            is_taken = isinstance(answer, int) and 200 <= answer < 300
            if is_taken or answer == _GONE:
                _record(delivery, "delivered" if is_taken else "gone", answer)
                break
            if (not_before := next_try(delivery, time.time(), self._settings.retry_seconds)) is None:
                _record(delivery, "given_up", answer)
                break
            _record(delivery, "failed", answer)
            delivery = replace(delivery, failed_tries=delivery.failed_tries + 1, not_before=not_before)
            self._store.save_delivery(delivery)
        self._store.end_delivery(delivery)
        self._on_end(delivery)

    async def _try(self, delivery: Delivery) -> int | Code:
        """A receiver is an address without its query. However many a server has, they share one party's slots."""
        receiver = delivery.receiver.partition("?")[0]
        ticket = Ticket(delivery.server, delivery.client)
        async with self._receivers[receiver].slot(ticket), self._slots.slot(ticket):
            try:
                return await self._webhooks.post(delivery)
            except Exception:
                log.exception("a callback met a fault in pagetext")
                return Code.INTERNAL


def _record(delivery: Delivery, outcome: str, answer: int | Code) -> None:
    """Of the receiver's address only the host is logged, since the rest may hold a token."""
    CALLBACK_TRIES.labels(outcome).inc()
    about = {"webhook_id": delivery.webhook_id, "receiver": host_of(delivery.receiver), "answer": answer}
    level = logging.WARNING if outcome == "given_up" else logging.INFO
    log.log(level, "callback", extra=fields(delivery.page, outcome=outcome, tries=delivery.failed_tries + 1, **about))
