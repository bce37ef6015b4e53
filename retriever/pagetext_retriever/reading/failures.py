"""Any exception, as the failure that a client is told."""

import logging
from dataclasses import replace

from pagetext_common.errors import REPORT_IT, Code, Failure, PageError
from pagetext_retriever.settings import RetrieverSettings

log = logging.getLogger(__name__)


def failure_of(error: Exception, settings: RetrieverSettings) -> Failure:
    if isinstance(error, PageError):
        failure = error.failure
    else:
        log.error("a page met a fault in pagetext", exc_info=error)
        failure = Failure(Code.INTERNAL, f"pagetext failed on this page. {REPORT_IT}")
    if failure.retryable and failure.retry_after is None:
        return replace(failure, retry_after=settings.retry_seconds)
    return failure
