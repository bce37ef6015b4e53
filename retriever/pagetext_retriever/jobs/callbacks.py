"""The callbacks that wait for their pages' work to end."""

import secrets
import time
from collections.abc import Iterable, Sequence

from pagetext_common.exchange import Subscription, client_name
from pagetext_retriever.jobs.capacity import Capacity
from pagetext_retriever.jobs.deliveries import Deliveries
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.records import Claim
from pagetext_retriever.policy.callbacks import made_due
from pagetext_retriever.policy.decision import Decision
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.store.access import Store


class Callbacks:
    def __init__(self, settings: RetrieverSettings, store: Store, capacity: Capacity) -> None:
        self._store, self._capacity = store, capacity
        self._deliveries = Deliveries(settings, store, capacity.remove_callback)
        self._waiting: dict[str, dict[tuple[str, str, str], Delivery]] = {}

    def resume(self, stored: Iterable[Delivery], claims: Iterable[Claim]) -> list[Claim]:
        """Gives the claims, and a new one for each page whose own was lost to damage or ended by an older release."""
        claimed = {claim.url: claim for claim in claims}
        for delivery in stored:
            waiting = self._waiting.get(delivery.page, {}).get(delivery.identity)
            if self._deliveries.has_started(delivery) or (waiting and waiting.webhook_id == delivery.webhook_id):
                continue
            if delivery.body:
                self._capacity.add_callback(delivery)
                self._deliveries.start(delivery)
            elif waiting:  # Two retrievers' stores were merged.
                self._store.end_delivery(delivery)
            else:
                self._wait(delivery, claimed.setdefault(delivery.page, Claim(delivery.page, client=delivery.client)))
        return list(claimed.values())

    def add(self, claim: Claim, subscription: Subscription) -> list[Delivery]:
        """Gives those that are new, for the caller to store. Raises PageError, and adds none, if there is no room."""
        added: list[Delivery] = []
        for spelling in subscription.spellings:
            delivery = Delivery(
                webhook_id=f"msg_{secrets.token_hex(16)}",
                page=claim.url,
                spelling=spelling,
                receiver=subscription.receiver,
                secret=subscription.secret,
                client=client_name.get(),
            )
            if delivery.identity not in self._waiting.get(claim.url, ()):
                if refusal := self._capacity.refusal_of_callback(delivery, self._shares_place(delivery, claim)):
                    self.withdraw(added)
                    raise refusal
                self._wait(delivery, claim)
                added.append(delivery)
        return added

    def withdraw(self, deliveries: Sequence[Delivery]) -> None:
        """For those whose URL will not be answered `pending` after all."""
        for delivery in deliveries:
            if (waiting := self._waiting.get(delivery.page, {})).get(delivery.identity) is delivery:
                del waiting[delivery.identity]
                self._capacity.remove_callback(delivery)
                if not waiting:
                    del self._waiting[delivery.page]

    def due(self, claim: Claim, decision: Decision) -> list[Delivery]:
        """What the commit of this decision must write."""
        waiting = self._waiting.get(claim.url)
        return made_due(waiting.values(), decision, claim.refresh, time.time()) if waiting else []

    def notify(self, claim: Claim, decision: Decision) -> None:
        """Starts the deliveries. They are stored here if the work has ended with no commit, as at a purge."""
        for delivery in (due := decision.deliveries or self.due(claim, decision)):
            if not decision.deliveries:
                self._store.save_delivery(delivery)
            self._capacity.add_callback(delivery)
            self._deliveries.start(delivery)
        if due:
            del self._waiting[claim.url]

    async def stop(self) -> None:
        await self._deliveries.stop()

    def _wait(self, delivery: Delivery, claim: Claim) -> None:
        self._capacity.add_callback(delivery, self._shares_place(delivery, claim))
        self._waiting.setdefault(delivery.page, {})[delivery.identity] = delivery

    def _shares_place(self, delivery: Delivery, claim: Claim) -> bool:
        """A link and its first callback take one place in their client's share."""
        return delivery.client == claim.client and delivery.page not in self._waiting
