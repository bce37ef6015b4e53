"""The decide step: a pure function of the stored page, what was read and the time. All retry policy is here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pagetext_common import entry
from pagetext_common.errors import Code, Failure
from pagetext_retriever.model.delivery import Delivery
from pagetext_retriever.model.kinds import KINDS, PICTURE
from pagetext_retriever.model.records import Claim, Page, Record
from pagetext_retriever.model.results import Failed, Loss, NewCopy, Reextracted, Result, Unchanged
from pagetext_retriever.model.snapshot import Snapshot
from pagetext_retriever.policy import revisions
from pagetext_retriever.policy.freshness import fresh_seconds, visit_due
from pagetext_retriever.policy.keeping import judge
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
    """The store or the object store could not be read, so there may be a good copy that is not known."""


@dataclass(frozen=True, slots=True)
class Decision:
    outcome: str | None
    """For the log and the metrics. None if the job is not over: it must visit the site, or the web archive."""
    page: Page = ()
    """To be written."""
    visited: Record | None = None
    """The copy that the visit gave, whether or not it is the current one."""
    snapshot: Snapshot | None = None
    """Of that copy."""
    failure: Failure | None = None
    """Why the visit gave no new current copy."""
    retry: Claim | None = None
    deliveries: Sequence[Delivery] = ()
    """The callbacks that its commit has made due."""

    @property
    def record(self) -> Record | None:
        return self.page[0] if self.page else None


def decide(old: Page, result: Result, attempt: Attempt) -> Decision:
    copies = [record for record in old if record.payload]
    current = copies[0] if copies else None
    match result:
        case NewCopy() if current and current.kind == PICTURE.name:
            return Decision("unchanged", copies)
        case NewCopy(Record(archived_at=str(), last_error=Failure() as failure)) if current and not current.archived_at:
            return _note_failure(copies, failure, attempt)
        case NewCopy():
            return _add(copies, result, attempt)
        case Failed() | Unchanged() if attempt.store_failed and not current:
            return replace(_note_failure([Record()], unreadable_store(attempt.settings), attempt), page=())
        case Failed():
            claim = attempt.claim
            if result.loss is Loss.REFUSED and attempt.settings.web_archive and not current:
                # Only its retries lead to the archive, so a link that a client waited for gets them too.
                attempt = replace(attempt, is_promised=True)
            alone = replace(
                result.record, referrer_policy=claim.referrer_policy, page_archived_at=claim.page_archived_at
            )
            return _note_failure(copies or [alone], result.failure, attempt)
        case Unchanged(copy_id) if current and current.copy_id == copy_id:
            return Decision(
                "unchanged", [replace(revisions.without_failure(current), checked_at=attempt.now), *old[1:]]
            )
        case Reextracted(copy_id=copy_id) if current and current.copy_id == copy_id:
            page = _reextracted(copies, result, attempt.claim.url, attempt.now)
            is_done = not attempt.is_promised and visit_due(page[0], attempt.settings) > attempt.now
            return Decision("extracted_again" if is_done else None, page)
    return Decision(None)  # The copy was evicted, purged or replaced meanwhile.


def unreadable_store(settings: RetrieverSettings) -> Failure:
    message = "The server cannot read its store, which may hold this page. Ask again shortly."
    return Failure(Code.UNAVAILABLE, message, retry_after=settings.retry_seconds)


def _add(copies: Page, new: NewCopy, attempt: Attempt) -> Decision:
    claim, record = attempt.claim, revisions.placed(new.record, copies, attempt.now)
    if claim.force:  # Also over a copy that could not be read just now.
        record = replace(record, forced_at=attempt.now)
    if copies and KINDS[record.kind].is_article:
        current, record, objection = judge(copies[0], record, claim, attempt.now)
        if objection:
            aside = replace(record, is_set_aside=True)
            is_known = any(copy.copy_id == aside.copy_id for copy in copies)
            page = revisions.merged([current, *copies[1:], *([] if is_known else [aside])])
            decision = _note_failure(page, objection, attempt, new.interruption)
            return replace(decision, visited=aside, snapshot=None if is_known else new.snapshot)
    retry = None
    if new.interruption:
        # The missing pages are fetched with no client asking, and never as a refresh, which could make the copy worse.
        # Once the retries have run out, each later visit is a single try.
        has_given_up = copies and copies[0].retry_at and not attempt.is_promised and not claim.refresh
        claim = replace(claim, refresh=False, force=False, retries=MOST_RETRIES if has_given_up else claim.retries)
        retry_at, retry = _back_off(claim, new.interruption, attempt)
        record = replace(record, retry_at=retry_at)
    page = revisions.merged([record, *map(revisions.without_failure, copies)])
    return Decision("ok", page, page[0], new.snapshot, retry=retry)


def _note_failure(page: Page, failure: Failure, attempt: Attempt, interruption: Failure | None = None) -> Decision:
    """The page keeps its copies, if it has any."""
    record = page[0]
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
        shorter_text=record.shorter_text if failure.code is Code.WORSE_COPY else None,
    )
    return Decision(failure.code, [record, *page[1:]], failure=failure, retry=retry)


def _back_off(claim: Claim, cause: Failure, attempt: Attempt) -> tuple[float, Claim | None]:
    """The time of the next try, and its claim. After the last retry, the failure is remembered like any other."""
    settings, asked_for = attempt.settings, cause.retry_after or 0
    if claim.retries >= MOST_RETRIES:
        return attempt.now + max(settings.failure_seconds, asked_for), None
    retry_at = attempt.now + max(settings.retry_seconds * 2.0**claim.retries, asked_for)
    return retry_at, replace(claim, retries=claim.retries + 1, not_before=retry_at)


def _reextracted(copies: Page, result: Reextracted, key: str, now: float) -> Page:
    old, new = copies[0], result.record
    record = replace(old, kind=new.kind, version=new.version, shorter_text=None)
    if not new.payload:
        # The old article stays. Without validators the next visit is a full fetch, which extracts the page anew.
        return [replace(record, validators=new.validators), *copies[1:]]
    opened = entry.unpack(new.payload)
    opened.metadata.fetched_at = entry.unpack(old.payload).metadata.fetched_at
    record = replace(
        record,
        payload=opened.pack(key),
        revision=new.revision,
        turn=old.turn + revisions.SAME_VISIT_STEP,
        tag_ids=new.tag_ids,
        tagged_by=new.tagged_by,
        written_by="",
        retry_at=now if result.is_cut_short else 0,
    )
    return revisions.merged([record, replace(revisions.without_failure(old), has_snapshot=False), *copies[1:]])
