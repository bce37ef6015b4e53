"""The decide step: a pure function of the old record, what was read and the time. All retry policy is here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pagetext_common import entry
from pagetext_common.errors import Code, Failure
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.kinds import KINDS, PICTURE
from pagetext_retriever.model.records import Claim, Record
from pagetext_retriever.model.results import Failed, NewCopy, Reextracted, Result, Unchanged
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.policy.freshness import fresh_seconds, visit_due
from pagetext_retriever.policy.keeping import objection
from pagetext_retriever.settings import RetrieverSettings

MOST_RETRIES = 3


@dataclass(frozen=True, slots=True)
class Attempt:
    """The circumstances of a job, at the moment of its decision."""

    claim: Claim
    """Its URL, options and number of retries, whether or not it has been promised."""
    is_promised: bool
    """Whether a client was told `pending`, so that a retryable failure must be tried again."""
    now: float
    settings: RetrieverSettings
    store_failed: bool = False
    """The old record could not be read, so there may be a good copy that is not known."""


@dataclass(frozen=True, slots=True)
class Decision:
    outcome: str | None
    """For the log and the metrics. None if the job is not over, and must visit the site."""
    record: Record | None = None
    """To be written."""
    snapshot: Snapshot | None = None
    failure: Failure | None = None
    """Why the visit gave no new copy."""
    retry: Claim | None = None
    deliveries: Sequence[Delivery] = ()
    """The callbacks that its commit has made due."""


def decide(old: Record | None, result: Result, attempt: Attempt) -> Decision:
    copy = old if old and old.payload else None
    match result:
        case NewCopy() if copy and copy.kind == PICTURE.name:
            return Decision("unchanged", copy)
        case NewCopy(Record(archived_at=str(), last_error=Failure() as failure)) if copy and not copy.archived_at:
            return _note_failure(copy, failure, attempt)
        case NewCopy():
            return _keep_better(copy, result, attempt)
        case Failed() | Unchanged() if attempt.store_failed:
            message = "The server cannot read its store, which may hold this page. Ask again shortly."
            failure = Failure(Code.UNAVAILABLE, message, retry_after=attempt.settings.retry_seconds)
            return replace(_note_failure(Record(), failure, attempt), record=None)
        case Failed():
            return _note_failure(copy or result.record, result.failure, attempt)
        case Unchanged() if copy:
            cleared = replace(copy, last_error=None, failed_at=0, failing_since=0, retry_at=0, shorter_text=None)
            return Decision("unchanged", replace(cleared, checked_at=attempt.now))
        case Reextracted() if copy:
            record = _reextracted(copy, result, attempt.claim.url, attempt.now)
            is_done = not attempt.is_promised and visit_due(record, attempt.settings) > attempt.now
            return Decision("extracted_again" if is_done else None, record)
    return Decision(None)  # The copy was evicted or purged meanwhile.


def replaces_target(old: Record | None, new: Record, started: float) -> bool:
    """Whether the page at which a redirect ended takes the copy of a visit that began at `started`."""
    if old is None:
        return True
    return max(old.checked_at, old.failed_at) <= started and not (old.payload and _objection(old, new))


def replaces_object(other: Record, own: Record) -> bool:
    """Whether a row replaces the object store's copy, perhaps unseen. The later visit wins, unless it is worse."""
    if own.kind == PICTURE.name:  # The first copy stays, since a later one may be a notice against hotlinks.
        return own.checked_at <= other.checked_at
    older, newer = (other, own) if other.checked_at <= own.checked_at else (own, other)
    if newer.archived_at and not older.archived_at:  # A web archive's copy never replaces the site's own.
        return older is own
    stands = newer.forced_at > older.checked_at or not _objection(replace(older, shorter_text=None), newer)
    # One visit, extracted again, may well be shorter.
    return (newer is own) == stands or own.checked_at == other.checked_at


def _keep_better(old: Record | None, new: NewCopy, attempt: Attempt) -> Decision:
    refresh = attempt.claim.refresh
    if old and not refresh and (worse := _objection(old, new.record)):
        checksum = entry.unpack(new.record.payload).text_checksum
        return _note_failure(old, worse, attempt, new.interruption, checksum)
    is_forced = refresh or (
        old and old.shorter_text is not None and _objection(replace(old, shorter_text=None), new.record)
    )
    forced_at = attempt.now if is_forced else old.forced_at if old else 0
    record = replace(new.record, accepted_at=attempt.now, forced_at=forced_at)
    if not new.interruption:
        return Decision("ok", record, new.snapshot)
    # The missing pages are fetched with no client asking, and never as a refresh, which could make the copy worse.
    # Once the retries have run out, each later visit is a single try.
    has_given_up = old and old.retry_at and not attempt.is_promised and not refresh
    claim = replace(attempt.claim, refresh=False, retries=MOST_RETRIES if has_given_up else attempt.claim.retries)
    retry_at, retry = _back_off(claim, new.interruption, attempt)
    return Decision("ok", replace(record, retry_at=retry_at), new.snapshot, retry=retry)


def _objection(old: Record, new: Record) -> Failure | None:
    if not KINDS[new.kind].is_article:
        return None
    return objection(entry.unpack(old.payload), entry.unpack(new.payload), old.shorter_text)


def _note_failure(
    record: Record,
    failure: Failure,
    attempt: Attempt,
    interruption: Failure | None = None,
    shorter_text: int | None = None,
) -> Decision:
    """The record keeps its copy, if it has one."""
    if failure.retryable and KINDS[record.kind].is_polled:
        failure = replace(failure, retry_after=max(failure.retry_after or 0, fresh_seconds(record, attempt.settings)))
    cause = interruption or failure
    retry_at, retry = _back_off(attempt.claim, cause, attempt) if cause.retryable and attempt.is_promised else (0, None)
    record = replace(
        record,
        last_error=failure,
        failed_at=attempt.now,
        failing_since=record.failing_since or attempt.now,
        retry_at=retry_at,
        shorter_text=shorter_text,
    )
    return Decision(failure.code, record, failure=failure, retry=retry)


def _back_off(claim: Claim, cause: Failure, attempt: Attempt) -> tuple[float, Claim | None]:
    """The time of the next try, and its claim. After the last retry, the failure is remembered like any other."""
    settings, asked_for = attempt.settings, cause.retry_after or 0
    if claim.retries >= MOST_RETRIES:
        return attempt.now + max(settings.failure_seconds, asked_for), None
    retry_at = attempt.now + max(settings.retry_seconds * 2.0**claim.retries, asked_for)
    return retry_at, replace(claim, retries=claim.retries + 1, not_before=retry_at)


def _reextracted(old: Record, result: Reextracted, key: str, now: float) -> Record:
    new = result.record
    record = replace(old, kind=new.kind, version=new.version, shorter_text=None)
    if not new.payload:
        # The old article stays. Without validators the next visit is a full fetch, which extracts the page anew.
        return replace(record, validators=new.validators)
    opened = entry.unpack(new.payload)
    opened.metadata.fetched_at = entry.unpack(old.payload).metadata.fetched_at
    return replace(
        record,
        payload=opened.pack(key),
        tag_ids=new.tag_ids,
        tagged_by=new.tagged_by,
        retry_at=now if result.is_cut_short else 0,
    )
