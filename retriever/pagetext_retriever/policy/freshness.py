"""When a record is stale. Records hold only when things happened, so a changed setting applies to all of them."""

import time
from collections.abc import Callable

from pagetext_retriever.model.kinds import KINDS
from pagetext_retriever.model.records import Record
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.version import Versions

_FEED_SECONDS = 300
_POLLED_COPY_STANDS_IN_SECONDS = 24 * 3600


def fresh_seconds(record: Record, settings: RetrieverSettings) -> int:
    if KINDS[record.kind].is_polled:
        return settings.feed_seconds or min(_FEED_SECONDS, settings.fresh_seconds)
    return settings.fresh_seconds


def visit_due(record: Record, settings: RetrieverSettings) -> float:
    """The time from which an ask causes another visit."""
    pause = (record.last_error.retry_after or settings.failure_seconds) if record.last_error else 0
    if not record.payload:
        return record.failed_at + pause
    fresh = fresh_seconds(record, settings)
    due = max(record.checked_at + fresh, record.failed_at + min(pause, fresh))
    return min(due, record.retry_at or due)


def has_usable_copy(record: Record) -> bool:
    """A feed has no place for `last_error`, so its readers get the failure once that has lasted a day."""
    has_lasted = 0 < record.failing_since < record.failed_at - _POLLED_COPY_STANDS_IN_SECONDS
    return bool(record.payload) and not (has_lasted and KINDS[record.kind].is_polled)


class Freshness:
    def __init__(self, settings: RetrieverSettings, versions: Versions, has_object_store: Callable[[], bool]) -> None:
        """`has_object_store` says whether one can be read now."""
        self._settings, self._versions, self._has_object_store = settings, versions, has_object_store

    def seconds_left(self, record: Record) -> float:
        """For how long the record's copy, or else its failure, may be served without starting a job."""
        if self.is_outdated(record) and (not record.payload or self.may_have_snapshot(record)):
            return 0
        return visit_due(record, self._settings) - time.time()

    def is_outdated(self, record: Record) -> bool:
        """Whether the extraction code or a site rule has changed since the record was made."""
        return record.version != self._versions.of(record.kind, record.hosts)

    def may_have_snapshot(self, record: Record) -> bool:
        is_kept = self._settings.snapshots and KINDS[record.kind].has_snapshot
        return record.has_snapshot or (is_kept and bool(record.payload) and self._has_object_store())
