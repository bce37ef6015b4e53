"""What a callback says, and when it is tried again. Both are pure functions."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime

import orjson

from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.policy.decision import Decision

_GIVE_UP_SECONDS, _LONGEST_PAUSE_SECONDS = 24 * 3600, 3600


def made_due(waiting: Iterable[Delivery], decision: Decision, refresh: bool, now: float) -> list[Delivery]:
    """Empty while the page's work goes on. It has failed if an ask that had waited so long would get an error."""
    if decision.outcome is None or decision.retry:
        return []
    has_article = decision.visited or (decision.record and decision.record.payload and not refresh)
    error = {"error": decision.failure.to_fields()} if decision.failure and not has_article else {}
    event = {
        "type": "article.failed" if error else "article.ready",
        "timestamp": datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    return [
        replace(each, body=orjson.dumps(event | {"data": {"url": each.spelling, **error}}).decode(), due_since=now)
        for each in waiting
    ]


def next_try(delivery: Delivery, now: float, retry_seconds: int) -> float | None:
    """After a try that failed. None if that was the last."""
    last = delivery.due_since + _GIVE_UP_SECONDS
    pause = min(retry_seconds << delivery.failed_tries, max(retry_seconds, _LONGEST_PAUSE_SECONDS))
    return min(now + pause, last) if now < last else None
