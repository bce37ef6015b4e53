"""What a retriever records of its work: a log line for each job, and metrics."""

import logging
from itertools import product

from prometheus_client import Counter, Gauge, Histogram

from pagetext_common.logs import fields
from pagetext_common.metrics import SECONDS

log = logging.getLogger(__name__)

FETCH_SECONDS = Histogram("pagetext_fetch_seconds", "One request to a site.", buckets=SECONDS)
EXTRACT_SECONDS = Histogram("pagetext_extract_seconds", "One task of an extractor.", ["kind"], buckets=SECONDS)
RENDER_SECONDS = Histogram("pagetext_render_seconds", "One page in the browser.", buckets=SECONDS)
RENDERS_WAITING = Gauge("pagetext_renders_waiting", "Pages that wait for a browser.")
QUEUE_DEPTH = Gauge("pagetext_queue_depth", "Jobs that wait or run.", ["state"])
RETRIES_WAITING = Gauge("pagetext_retries_waiting", "Claims that wait for their next try.")
CALLBACKS_WAITING = Gauge("pagetext_callbacks_waiting", "Callbacks that wait for their page or their receiver.")
CALLBACK_TRIES = Counter("pagetext_callbacks", "Tries of callbacks, by how they ended.", ["outcome"])
for _outcome in ("delivered", "failed", "gone", "given_up"):  # An alert sees a rise only from a known zero.
    CALLBACK_TRIES.labels(_outcome)
WEB_ARCHIVE_CALLS = Counter("pagetext_web_archive_calls", "Calls to the web archive.", ["api", "outcome"])
for _labels in product(("playback", "cdx"), ("answered", "rate_limited", "failed")):
    WEB_ARCHIVE_CALLS.labels(*_labels)
_JOBS = Counter("pagetext_jobs", "Jobs ended, by how or by an error's code.", ["outcome"])


def job_ended(url: str, outcome: str, seconds: float) -> None:
    _JOBS.labels(outcome).inc()
    log.info("job", extra=fields(url, outcome=outcome, seconds=round(seconds, 3)))
