"""When a page is due again. Records hold only when things happened, so a changed setting applies to all of them."""

import time

from pagetext_common.errors import Failure
from pagetext_retriever.model.records import Record
from pagetext_retriever.settings import RetrieverSettings
from pagetext_retriever.version import Versions

MOST_RETRIES = 3
_FEED_SECONDS, _FEED_STANDS_IN_SECONDS = 300, 24 * 3600


class Freshness:
    def __init__(self, settings: RetrieverSettings, versions: Versions) -> None:
        self._settings, self.versions = settings, versions
        self.feed_seconds = min(_FEED_SECONDS, settings.fresh_seconds)

    def seconds_left(self, record: Record) -> float:
        """For how long the record's article, or else its failure, may be given with no work behind it."""
        if self.is_outdated(record) and (record.has_snapshot or not record.payload):
            return 0
        return self.visit_due(record) - time.time()

    def is_outdated(self, record: Record) -> bool:
        return record.version != self.versions.of(record.hosts)

    def has_usable_copy(self, record: Record) -> bool:
        """A feed has no place for `last_error`, so its readers are told of a failure that has lasted."""
        has_lapsed = record.is_feed and record.failed_at > record.checked_at + _FEED_STANDS_IN_SECONDS
        return bool(record.payload) and not has_lapsed

    def visit_due(self, record: Record) -> float:
        failure, fresh = record.last_error, self.feed_seconds if record.is_feed else self._settings.fresh_seconds
        pause = (failure.retry_after or self._settings.failure_seconds) if failure else 0
        if not record.payload:
            return record.failed_at + pause
        due = max(record.checked_at + fresh, record.failed_at + min(pause, fresh))
        return min(due, record.retry_at or due)

    def next_try(self, failure: Failure, retries: int) -> float:
        """After the last retry, the reason is kept as long as any other failure's."""
        if retries >= MOST_RETRIES:
            return time.time() + max(self._settings.failure_seconds, failure.retry_after or 0)
        return time.time() + max(self._settings.retry_seconds * 2.0**retries, failure.retry_after or 0)
