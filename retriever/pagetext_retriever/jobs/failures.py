"""Any exception, as the failure that a client is told."""

import logging
from dataclasses import replace

from pagetext_common.errors import Code, Failure, PageError
from pagetext_retriever.settings import RetrieverSettings

log = logging.getLogger(__name__)


def failure_of(error: Exception, settings: RetrieverSettings) -> Failure:
    if isinstance(error, PageError):
        failure = error.failure
    else:
        log.error("a page met a fault in pagetext", exc_info=error)
        failure = Failure(Code.INTERNAL, "pagetext failed on this page. The server's log has the details.")
    if failure.retryable and failure.retry_after is None:
        return replace(failure, retry_after=settings.retry_seconds)
    return failure
